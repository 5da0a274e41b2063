"""Many Python threads at once get what one gets alone. Free-threaded Python puts this to the real test."""

import pickle
import sys
import sysconfig
import threading
import types
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_equal

import ridgekit as rk

THREADS, ROUNDS = 8, 6

rng = np.random.default_rng(0)
X = rng.integers(0, 9, (120, 5)) + 3.0 * rng.standard_normal((120, 1))
y = X.sum(axis=1) + 4 * rng.standard_normal(120)
WIDE = rng.standard_normal((90, 70))  # enough columns for LAPACK
COLUMNS = dict(zip("abcde", X.T, strict=True)) | {"y": y, "site": np.arange(120) % 6}


@pytest.fixture(autouse=True)
def _switch_threads_often():
    usual = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    yield
    sys.setswitchinterval(usual)


def at_once(work, *arguments):
    """What each of several threads gets from `work`, when they all start together."""
    start = threading.Barrier(THREADS)

    def run(_):
        start.wait()
        return work(*arguments)

    with ThreadPoolExecutor(THREADS) as pool:
        return list(pool.map(run, range(THREADS)))


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="needs free-threaded Python")
def test_the_gil_stays_off(run_python):
    result = run_python("import sys, ridgekit; ridgekit.fit; print(sys._is_gil_enabled())")
    assert (result.stdout, result.stderr) == ("False\n", "")


CALLS = {
    "small fits": lambda: [rk.fit(X, y, k).coef for k in (0.5, "auto", "loo", "cv", "2 * hkb") * 10],
    "LAPACK": lambda: rk.fit(WIDE, y[:90]).se,
    "a model formula": lambda: rk.fit("y ~ a * b + C(site)", COLUMNS).coef,
    "a family": lambda: rk.fit(X, y > np.median(y), family="binomial").coef,
    "a Python rule": lambda: rk.fit_batch(X.reshape(6, 20, 5), y.reshape(6, 20), lambda s2: s2).coef,
    "compare": lambda: rk.compare(X, y).to_numpy(),
    "simulate": lambda: rk.simulate(20, 3, 0.9, replications=200, threads=2)["emse"].to_numpy(),
}


@pytest.mark.parametrize("name", CALLS)
def test_calls_on_shared_data(name):
    for _ in range(ROUNDS):
        assert_equal(at_once(CALLS[name]), [CALLS[name]()] * THREADS)


def read_fit(fit):
    return [fit.se, fit.edf, fit.conf_int(), fit.predict(X), str(fit.summary()), copy_of(fit).vif]


def read_diagnosis(diagnosis):
    return [diagnosis.correlation, diagnosis.condition_indices, str(diagnosis), copy_of(diagnosis).vif]


def copy_of(shared):
    return pickle.loads(pickle.dumps(shared))


SHARED = {
    "Fit": (lambda: rk.fit(X, y), read_fit),
    "GlmFit": (lambda: rk.fit(X, y, family="huber"), lambda fit: [fit.predict(X), str(fit.summary())]),
    "Diagnosis": (lambda: rk.diagnose(X, y), read_diagnosis),
    "Fits": (
        lambda: rk.fit_groups(COLUMNS, "y", "site"),
        lambda fits: [list(fits.status), list(fits.groups), fits.predict(COLUMNS), copy_of(fits).coef],
    ),
    "Moments": (lambda: rk.Moments().update(X, y), lambda sums: [sums.fit().se, (sums + sums).fit(1).coef]),
}


@pytest.mark.parametrize("name", SHARED)
def test_the_first_reading_of_a_shared_result(name):
    make, read = SHARED[name]
    expected = read(make())
    for _ in range(ROUNDS):
        assert_equal(at_once(read, make()), [expected] * THREADS)


def test_no_update_of_shared_moments_is_lost():
    sums = rk.Moments()
    at_once(lambda: [sums.update(X, y) for _ in range(20)])
    assert sums.n == THREADS * 20 * len(y)


@pytest.mark.parametrize("library", ["pandas", "polars", "pyarrow", "numpy.ma"])
def test_a_library_that_another_thread_is_importing(monkeypatch, library):
    np.ma.masked_array([])  # NumPy then holds the real module
    monkeypatch.setitem(sys.modules, library, types.ModuleType(library))
    assert_equal(rk.fit(X.tolist(), y.tolist(), 1).coef, rk.fit(X, y, 1).coef)
