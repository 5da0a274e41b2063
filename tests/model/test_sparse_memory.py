"""The peak memory of sparse fits, each measured in a process of its own."""

import sys
import textwrap

import pytest

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")]

PRELUDE = """
import pathlib
import numpy as np, ridgekit as rk
from scipy import sparse

random = np.random.default_rng(0)
peak = lambda: int(pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) // 1024
"""


@pytest.fixture
def megabytes(run_python):
    """How far `work` raises the peak that `setup` left."""

    def measure(setup, work):
        parts = [PRELUDE, setup, "before = peak()", work, "print(peak() - before)"]
        finished = run_python("\n".join(map(textwrap.dedent, parts)))
        assert finished.returncode == 0, finished.stderr
        return int(finished.stdout)

    return measure


def test_wide_data_take_far_less_than_their_dense_copy(megabytes):
    setup = """
        X = sparse.random_array((600, 500_000), density=2e-4, format="csr", rng=random)  # 2.4 GB if dense
        X, y = X[np.arange(610) % 600], random.standard_normal(610)
    """
    work = """
        for k in (0, "loo", "cv"):
            assert rk.fit(X, y, k).route.startswith("dual")
        rk.fit(X, y > 0, family="binomial")
    """
    assert megabytes(setup, work) < 400


def test_empty_columns_cost_standard_errors_little(megabytes):
    setup = """
        X = sparse.random_array((100, 2**20), density=5e-5, format="csr", rng=random)
        fit = rk.fit(X, random.standard_normal(100), 1, solver="direct")
    """
    assert megabytes(setup, "fit.se") < 250  # 64 eigenvectors of this length would take 512


def test_memory_does_not_grow_with_the_steps_of_a_team(megabytes):
    setup = """
        n = 40_000  # Differences of neighbours are ill conditioned, so a small k takes many steps.
        steps = sparse.diags_array([1.0, -1.0], offsets=[0, -1], shape=(n + 1, n))
        X, y = sparse.vstack([steps] * 3, format="csr"), random.standard_normal(3 * (n + 1))
        rk.fit(X, y, 10, scale="none", threads=2)
    """
    assert megabytes(setup, 'rk.fit(X, y, 3e-3, scale="none", threads=2)') < 50


@pytest.mark.parametrize("formula", ["y ~ x * C(user)", "y ~ 0 + C(user) + C(item)"])
def test_a_formula_takes_no_matrix_of_its_levels(megabytes, formula):
    setup = """
        table = {name: random.integers(15_000, size=100_000) for name in ("user", "item")}
        table |= {name: random.standard_normal(100_000) for name in "xy"}
        rk.fit("y ~ C(user)", table, 1e5)
    """
    assert megabytes(setup, f"rk.fit({formula!r}, table, 1e5)") < 150  # one such matrix takes 1,800
