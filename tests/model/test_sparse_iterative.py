"""The iterative route: its choice of k, its limits, and what it can and cannot give."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse

import ridgekit as rk


def indicators(n, p, ones, seed=0, signal=1.0):
    """Column j's frequency goes as 1 / (j + 20). Returns X, y and the mean of y."""
    random = np.random.default_rng(seed)
    shares = 1 / (np.arange(p) + 20)
    columns = random.choice(p, n * ones, p=shares / shares.sum())
    X = sparse.csr_array((np.ones(n * ones), columns, np.arange(n + 1) * ones), (n, p))
    mean = X @ (signal * random.standard_normal(p))
    return X, mean + random.standard_normal(n), mean


@pytest.mark.parametrize("k", ["auto", "aicc", "gcv", "reml"])
@pytest.mark.parametrize(("scale", "signal"), [("none", 1), ("none", 0.1), ("sd", 0.5)])
def test_the_estimated_k_predicts_as_well_as_the_exact_one(k, scale, signal):
    X, y, mean = indicators(6000, 400, 5, signal=signal)
    exact, estimated = (
        rk.fit(X[:2000], y[:2000], k, scale=scale, solver=each) for each in ("direct", "iterative")
    )
    errors = [1 + np.mean((fit.predict(X[2000:]) - mean[2000:]) ** 2) for fit in (exact, estimated)]
    assert errors[1] == pytest.approx(errors[0], rel=0.002)
    assert estimated.k == pytest.approx(exact.k, rel=0.1)
    assert estimated.edf == pytest.approx(exact.edf, rel=0.05)
    assert estimated.adj_r2 == pytest.approx(exact.adj_r2, abs=0.005)


def measurements(kind, n):
    """Columns with a tiny component, the mean of y that it carries, and options."""
    random = np.random.default_rng(1)
    year, hidden = random.integers(2000, 2021, n).astype(float), 10 * random.standard_normal(n)
    start = 1.7e9 + 3e7 * random.random(n)
    curve = (year - 2010) ** 2 / 10
    return {
        "square": ([year, year**2], curve, {}),
        "square of an unpenalised column": ([year, year**2], curve, {"unpenalized": [0]}),
        "duration": ([start, start + 60 * hidden], hidden, {"weights": random.uniform(1, 2, n // 2)}),
        "small unit": ([1e-5 * hidden], hidden, {"scale": "none"}),
        "irrelevant": ([year, year**2], 0, {}),
        "dependent": ([year, 3 * year + 1], year, {}),
    }[kind]


@pytest.mark.parametrize(
    "kind", ["square", "square of an unpenalised column", "duration", "small unit", "irrelevant", "dependent"]
)
def test_the_estimated_k_sees_what_nearly_dependent_measurements_carry(kind):
    X, y, mean = indicators(6000, 200, 4, signal=0.5)
    columns, carried, options = measurements(kind, 6000)
    X = sparse.csr_array(sparse.hstack([np.column_stack(columns), X]))
    y, mean = y + carried, mean + carried
    exact, estimated = (
        rk.fit(X[:3000], y[:3000], solver=each, **options) for each in ("direct", "iterative")
    )
    errors = [1 + np.mean((fit.predict(X[3000:]) - mean[3000:]) ** 2) for fit in (exact, estimated)]
    assert errors[1] == pytest.approx(errors[0], rel=0.005)


def test_k_may_be_as_small_as_a_trend_for_each_firm_needs():
    random = np.random.default_rng(0)
    firm, year = random.integers(120, size=6000), random.integers(2000, 2021, 6000)
    mean = random.standard_normal(120)[firm] * (year - 2010)
    frame = pd.DataFrame({"firm": firm, "year": year, "y": mean + random.standard_normal(6000)})
    exact, estimated = (
        1
        + np.mean((rk.fit("y ~ C(firm) * year", frame[:3000], solver=each).predict(frame) - mean)[3000:] ** 2)
        for each in ("direct", "iterative")
    )
    assert estimated == pytest.approx(exact, rel=0.005)


@pytest.mark.parametrize("scale", ["sd", "none"])
def test_a_tiny_direction_among_many_columns_is_never_taken_for_noise(scale):
    random = np.random.default_rng(0)
    firm, within = random.integers(300, size=4000), random.standard_normal(4000)
    size = random.standard_normal(300)[firm] + 1e-5 * within
    frame = pd.DataFrame({"firm": firm, "size": size, "y": 10 * within + random.standard_normal(4000)})
    assert rk.fit("y ~ C(firm) + size", frame, scale=scale, solver="direct").r2 > 0.98
    with pytest.raises(ValueError, match="tiny difference between columns"):
        rk.fit("y ~ C(firm) + size", frame, scale=scale, solver="iterative")


@pytest.mark.parametrize(("rows", "targets"), [(4000, 2), (330, 1)], ids=["shared", "nearly square"])
def test_nor_is_it_for_a_shared_k_or_for_few_spare_rows(rows, targets):
    random = np.random.default_rng(0)
    firm, within = np.arange(rows) % 300, random.standard_normal((rows, 1))
    size = random.standard_normal(300)[firm] + 1e-5 * within[:, 0]
    X = sparse.hstack([sparse.eye_array(300).tocsr()[firm], size[:, np.newaxis]], format="csr")
    Y = 100 * within + random.standard_normal((rows, targets))
    with pytest.raises(ValueError, match="tiny difference between columns"):
        rk.fit(X, Y, "gcv", shared_k=True, solver="iterative")


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["bootstrap", "twice", "noisy rare columns"])
def test_a_close_least_squares_fit_is_no_sign_of_a_tiny_direction(kind):
    X, y, _ = indicators(2500, 1500, 8, signal=0.3)
    random, rows = np.random.default_rng(1), np.arange(2500)
    if kind == "noisy rare columns":
        y += random.standard_normal(2500) * np.minimum(X[:, 700:].sum(1), 3) ** 2
    else:
        rows = np.tile(rows, 2) if kind == "twice" else random.choice(rows, 2500)
    fit = rk.fit(X[rows], y[rows], scale="none", solver="iterative")
    assert fit.k == pytest.approx(rk.fit(X[rows].toarray(), y[rows], scale="none").k, rel=0.15)


@pytest.mark.parametrize("k", ["auto", "reml"])
@pytest.mark.parametrize("copies", [False, True])
def test_wide_data_of_few_rows_get_the_exact_k(k, copies):
    X, y, _ = indicators(150, 900, 12, signal=0.3)
    rows = np.random.default_rng(0).integers(150, size=150) if copies else np.arange(150)
    fit, dense = (
        rk.fit(X[rows], y[rows], k, scale="none", solver="iterative"),
        rk.fit(X[rows].toarray(), y[rows], k, scale="none"),
    )
    assert fit.k == pytest.approx(dense.k, rel=1e-6)
    assert fit.edf == pytest.approx(dense.edf, rel=1e-6)
    assert fit.effective_n == dense.effective_n


@pytest.mark.slow
def test_copies_of_many_wide_rows_do_not_look_like_an_exact_fit():
    X, y, _ = indicators(1200, 4000, 12, signal=0.3)
    twice = np.tile(np.arange(1200), 2)
    fit = rk.fit(X[twice], y[twice], scale="none")
    assert (fit.route, fit.effective_n) == ("iterative", 1200)
    assert fit.k == pytest.approx(2 * rk.fit(X, y, scale="none").k, rel=0.1)


def test_targets_have_their_own_k_or_share_one():
    X, y, mean = indicators(2000, 300, 5)
    Y = np.column_stack([y, y - 0.8 * mean, np.ones(2000)])
    for shared_k in (False, True):
        exact, found = (
            rk.fit(X, Y, "reml", shared_k=shared_k, solver=each) for each in ("direct", "iterative")
        )
        assert_allclose(found.k[:2], exact.k[:2], rtol=0.05)
        assert not found.coef[2].any()
    assert_allclose(
        rk.fit(X, Y, [1, 50, 2], solver="iterative").coef, rk.fit(X, Y, [1, 50, 2]).coef, atol=1e-8
    )


def test_past_the_limit_of_the_direct_route():
    X, y, _ = indicators(40_000, 30_000, 5)
    fit = rk.fit(X, y, 2, scale="none")
    residuals = y - fit.predict(X)
    # The gradient over k bounds the error.
    assert np.linalg.norm(X.T @ residuals - 2 * fit.coef) / 2 < 1e-9 * np.linalg.norm(fit.coef)
    assert abs(residuals.mean()) < 1e-12
    for call, cause in [
        (lambda: rk.fit(X, y, "loo"), "too large to decompose, and .* by auto, aicc, gcv or reml"),
        (lambda: rk.fit(X, y, 0), "too large to decompose, and .* k above 0"),
        (lambda: rk.fit(X, y, 1, solver="direct"), "too large to decompose"),
        (lambda: rk.path(X, y), "too large to decompose"),
    ]:
        with pytest.raises(ValueError, match=cause):
            call()


@pytest.mark.parametrize("k", [2, "auto"])
def test_it_summarises_pickles_and_saves_but_has_no_inference(k, tmp_path):
    X, y, _ = indicators(5000, 2500, 5)
    fit = rk.fit(X, y, k, unpenalized=0)
    fit.save(tmp_path / "model.json")
    for each in (
        fit,
        rk.load(tmp_path / "model.json"),
        pickle.loads(pickle.dumps(pickle.loads(pickle.dumps(fit)))),
    ):
        assert np.array_equal(each.predict(X), fit.predict(X))
        assert each.r2 == pytest.approx(fit.score(X, y))
        text = str(each.summary())
        assert "Estimates only" in text
        assert ("AIC" in text) == (k == "auto")
        for figure in ("se", "vif", "rank", "variance_components", *(["edf", "aic"] if k == 2 else [])):
            with pytest.raises(ValueError, match=r'iterative solver.*solver="direct"'):
                getattr(each, figure)


def test_it_says_when_it_does_not_converge():
    X, y, _ = indicators(1000, 100, 3)  # The columns sum to a constant.
    with pytest.raises(ValueError, match=r"did not converge.*use a larger k"):
        rk.fit(X, y, 1e-14, scale="none", solver="iterative")


def test_a_solver_that_cannot_serve_is_refused():
    X, y, _ = indicators(100, 30, 3)
    for x, options, cause in [
        (X.toarray(), {}, "this one is dense"),
        (X, {"k": "hkb"}, "takes a number for k"),
        (X, {"blocks": np.arange(30) % 2}, "need a decomposition"),
        (X, {"solver": "lsqr"}, "unknown solver"),
    ]:
        with pytest.raises(ValueError, match=cause):
            rk.fit(x, y, **{"solver": "iterative"} | options)


def test_it_shows_progress(capsys):
    X, y, _ = indicators(1000, 100, 3)
    rk.fit(X, y, solver="iterative", progress=True)
    assert "Fitting: 100%" in capsys.readouterr().err


def test_ctrl_c_stops_it(run_python):
    finished = run_python(
        """
        import signal, threading, time
        import numpy as np, ridgekit as rk
        from scipy import sparse

        n = 1_000_000  # Differences of neighbours are so ill conditioned that this would take minutes.
        X = sparse.diags_array([1.0, -1.0], offsets=[0, -1], shape=(n + 1, n), format="csr")
        y = np.random.default_rng(0).standard_normal(n + 1)
        signal.signal(signal.SIGINT, signal.default_int_handler)
        rk.fit(X, y, 1e3, scale="none")
        threading.Timer(0.5, signal.raise_signal, [signal.SIGINT]).start()
        start = time.monotonic()
        try:
            rk.fit(X, y, 1e-9, scale="none")
        except KeyboardInterrupt:
            print(time.monotonic() - start)
        """
    )
    assert float(finished.stdout) < 10, finished.stderr


@pytest.mark.parametrize("family", ["binomial", "poisson", "huber"])
def test_a_family_refuses_dependent_unpenalised_columns(family):
    X, y, _ = indicators(500, 50, 3)
    X = sparse.hstack([X, X[:, [1]] + X[:, [2]]])
    with pytest.raises(ValueError, match="'x1', 'x2', 'x50' are linearly dependent"):
        rk.fit(X, y > 0, 1, family=family, unpenalized=[1, 2, 50], solver="iterative")


@pytest.mark.parametrize("k", ["cv", "auto"])
def test_with_a_family_copies_of_a_row_are_held_out_together(k):
    X, y, _ = indicators(300, 400, 8, signal=0.4)
    twice = np.tile(np.arange(300), 2)
    options = {"family": "binomial", "scale": "none"}
    fit = rk.fit(X[twice], y[twice] > 0, k, solver="iterative", **options)
    # Twice the deviance takes twice the k. Other folds move it a little; copies that leak, a hundredfold.
    assert 1 / 3 < fit.k / (2 * rk.fit(X.toarray(), y > 0, k, **options).k) < 3


@pytest.mark.parametrize(("cases", "effect"), [(4000, 1), (60_000, 0.2)])
def test_with_a_family_a_frequency_table_is_tuned_as_its_cases_are(cases, effect):
    random = np.random.default_rng(0)
    level = random.integers(200, size=cases)
    y = random.random(cases) < 1 / (1 + np.exp(-effect * random.standard_normal(200)[level]))
    (levels, classes), counts = np.unique([level, y], axis=1, return_counts=True)
    X, options = sparse.eye_array(200, format="csr"), {"family": "binomial", "scale": "none"}
    fit = rk.fit(X[levels], classes, weights=counts, solver="iterative", **options)
    assert 1 / 2 < fit.k / rk.fit(X[level], y, solver="direct", **options).k < 2


def test_with_a_family_a_table_of_millions_is_tuned_as_finely():
    random = np.random.default_rng(0)
    successes = random.binomial(10**7, 0.5 + 4e-4 * random.standard_normal(200))
    X = sparse.eye_array(200, format="csr")[np.repeat(np.arange(200), 2)]
    options = {"weights": np.c_[10**7 - successes, successes].ravel(), "family": "binomial", "scale": "none"}
    exact, iterative = (rk.fit(X, [0, 1] * 200, solver=each, **options).k for each in ("direct", "iterative"))
    assert 1 / 2 < iterative / exact < 2


def test_validating_large_data_leaves_out_least_squares_unless_asked():
    X, y, _ = indicators(6000, 2100, 8, signal=1)
    assert list(rk.validate(X, y, repeats=2)["rule"]) == ["auto"]
    assert list(rk.validate(X[:, :50], y, repeats=2)["rule"]) == ["ols", "auto"]
