"""Every SIMD level agrees with the baseline. The level is fixed per process, so each gets its own."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import reference as ref
import ridgekit as rk

LEVELS = ["baseline", "avx2", "avx512"]

WORK = """
    import sys
    import numpy as np
    import ridgekit as rk

    rng, results = np.random.default_rng(0), {}
    for p in [*range(1, 20), 23, 31, 32, 33, 40, 65, 130]:
        for n in [max(p // 2, 5), 2 * p + 7, 1031]:
            X = rng.standard_normal((n, p)) + rng.standard_normal((n, 1)) + 5
            y, weights = X[:, 0] + 2 * rng.standard_normal(n), rng.uniform(0.5, 2, n)
            fit = rk.fit(X, y, 1)
            results[f"given {n} {p}"] = np.r_[fit.coef, fit.se, fit.predict(X), fit.leverage(X)]
            results[f"float32 {n} {p}"] = rk.fit(X.astype("f4", order="F"), y, 1, weights=weights).coef
            for k in ["auto", "loo"]:
                results[f"searched {k} {n} {p}"] = rk.fit(X, y, k).coef
        results[f"stream {p}"] = rk.Moments().update(X, y).fit(1).coef
        results[f"rules {p}"] = rk.compare(X, y, ["kibria_gm", "luqman2", "suhail95", "liu"]).to_numpy()
        if p <= 33:
            stacked = X[:935].reshape(11, 85, p), y[:935].reshape(11, 85)
            results[f"batch {p}"] = [rk.fit_batch(*stacked, k).coef for k in (1, "hkb", "kibria_med")]
            results[f"searched batch {p}"] = rk.fit_batch(*stacked).coef
            results[f"rolling {p}"] = rk.fit_rolling(X[:131], y[:131], 50, "lw").coef
        X[:, -1] = X[:, 0] + 1e-4 * X[:, -1]
        results[f"ill-conditioned {p}"] = rk.fit(X, y, 0).coef
    np.savez(sys.argv[1], level=rk.simd_level(), **results)
"""


@pytest.fixture(scope="module")
def results_at(run_python, tmp_path_factory):
    def run(level):
        path = tmp_path_factory.mktemp(level) / "results.npz"
        finished = run_python(WORK, path, RIDGEKIT_SIMD=level)
        assert finished.returncode == 0, finished.stderr
        with np.load(path) as archive:
            results = dict(archive)
        assert results.pop("level") == level
        return results

    return run


@pytest.fixture(scope="module")
def baseline(results_at):
    return results_at("baseline")


@pytest.mark.parametrize("level", LEVELS[1:])
def test_a_level_agrees_with_the_baseline(level, results_at, baseline):
    if rk.simd_level() not in LEVELS[LEVELS.index(level) :]:
        pytest.skip(f"{level} is above the level in use here")
    results = results_at(level)
    for name, expected in baseline.items():
        tolerance = 1e-5 if name.startswith("searched") else 1e-8
        size = (
            np.abs(np.nan_to_num(expected)).max(axis=0)
            if name.startswith("rules")
            else np.nanmax(abs(expected))
        )
        size = np.where(size > 0, size, 1)
        assert_allclose(results[name] / size, expected / size, atol=tolerance, err_msg=name)


def test_the_baseline_is_right(run_python):
    X, y = ref.hald()
    script = f"import ridgekit as rk; print(rk.fit({X.tolist()}, {y.tolist()}, 'hkb').k)"
    assert float(run_python(script, RIDGEKIT_SIMD="baseline").stdout) == pytest.approx(ref.fit(X, y, "hkb").k)


def test_an_unknown_level_is_an_error_that_names_the_variable(run_python):
    finished = run_python("import ridgekit as rk; rk.simd_level()", RIDGEKIT_SIMD="sse9")
    assert finished.returncode == 1
    assert "RIDGEKIT_SIMD" in finished.stderr.splitlines()[-1]
