"""The minimum at a given k, against plain NumPy, scikit-learn and statsmodels."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
import statsmodels.api as sm
from scipy.special import expit
from sklearn.linear_model import LogisticRegression, PoissonRegressor

import ridgekit as rk
from reference import glm

FAMILIES = ["binomial", "poisson", "huber"]
each_family = pytest.mark.parametrize("family", FAMILIES)


def params(fit):
    return np.append(fit.intercept, fit.coef) if fit.has_intercept else fit.coef


def assert_near(ours, theirs, digits=9):
    assert np.linalg.norm(ours - theirs) <= 10.0**-digits * np.linalg.norm(theirs)


@each_family
@pytest.mark.parametrize(("n", "p"), [(40, 1), (101, 8), (30, 70), (61, 60), (601, 131), (9001, 13)])
@pytest.mark.parametrize("k", [0.3, 40, 1e7])
def test_tall_and_wide(family, n, p, k):
    X, y = glm.draw(family, n, p)
    A, penalty = glm.design(X)
    b = glm.solve(family, A, y, k * penalty)
    fit = rk.fit(X, y, k, family=family)
    assert_near(fit.coef, b[1:], 8 if family == "huber" else 9)
    np.testing.assert_allclose(fit.predict(X, link=True), A @ b, atol=1e-8)
    np.testing.assert_allclose(fit.predict(X), glm.mean_of(family, A @ b), rtol=1e-8, atol=1e-8)
    information = glm.hessian(family, A, y, b, np.ones(n))
    edf = np.trace(np.linalg.solve(information + np.diag(k * penalty), information)) - 1
    assert fit.edf == pytest.approx(edf, rel=1e-3 if family == "huber" else 1e-5, abs=1e-9)


@pytest.mark.parametrize(
    ("family", "k"), [("binomial", 1e-3), ("binomial", 0.3), ("poisson", 0.3), ("huber", 400)]
)
def test_wide_enough_for_steps_to_be_lengthened(family, k):
    test_tall_and_wide(family, 141, 203, k)


@each_family
@pytest.mark.parametrize("p", [6, 90])
@pytest.mark.parametrize("scale", ["sd", "correlation", "none"])
@pytest.mark.parametrize("intercept", [True, False])
def test_weights_offsets_and_penalty_factors(family, p, scale, intercept):
    X, y = glm.draw(family, 70, p)
    rng = np.random.default_rng(1)
    w, offset, factors = rng.integers(0, 4, 70) / 2, rng.normal(size=70) / 2, rng.uniform(0.5, 2, p)
    factors[[1, 4]] = 0
    A, penalty = glm.design(X, w, scale, intercept, factors)
    fit = rk.fit(
        X, y, 2, family=family, weights=w, offset=offset, penalty=factors, scale=scale, intercept=intercept
    )
    assert_near(params(fit), glm.solve(family, A, y, 2 * penalty, w, offset), 8)
    assert (fit.n, fit.unpenalized) == (np.count_nonzero(w), ["x1", "x4"])


@pytest.mark.parametrize("k", [1e-12, 2])
def test_the_deviance_that_newton_sees_has_rows_of_any_weight(k):
    """Rows of weight 1 share a logarithm. The null deviance is that sum; a tiny k needs its digits."""
    X, _ = glm.draw("binomial", 1203, 3)
    y, w = 1.0 * (X[:, 0] > np.median(X[:, 0])), np.resize([1, 1, 0.5, 1, 3], 1203)
    fit, mean = rk.fit(X, y, k, family="binomial", weights=w, scale="none"), np.average(y, weights=w)
    assert fit.null_deviance == pytest.approx(-2 * w @ np.log(np.where(y, mean, 1 - mean)), rel=1e-13)
    signs = 2 * y - 1
    scores = w * signs * expit(-signs * fit.predict(X, link=True))
    assert_near(k * fit.coef, X.T @ scores, 6)


@pytest.mark.parametrize("family", ["binomial", "poisson"])
@pytest.mark.parametrize("intercept", [True, False])
def test_a_fit_that_ends_at_its_first_hessian(family, intercept):
    """On tall data that Hessian comes from the Gaussian reduction. Only the edf can show a fault in it."""
    X, y = glm.draw(family, 9001, 13)
    w, k = np.resize([1, 2, 0.5], 9001), 1e12
    A, penalty = glm.design(X, w, "sd", intercept)
    information = glm.hessian(family, A, y, glm.solve(family, A, y, k * penalty, w), w)
    shares = np.diag(np.linalg.solve(information + np.diag(k * penalty), information))
    fit = rk.fit(X, y, k, family=family, weights=w, intercept=intercept)
    assert fit.edf == pytest.approx(shares[penalty > 0].sum(), rel=1e-5)


def test_an_unpenalised_column_that_separates_wide_data_is_named():
    X, y = glm.draw("binomial", 150, 400)
    X[:, 0] = y * (np.arange(150) < 20)
    with pytest.raises(ValueError, match="separation: the unpenalised columns"):
        rk.fit(X, y, 0.5, family="binomial", penalty=np.arange(400) > 0)


def test_k_is_scikit_learns_penalty_without_scaling():
    X, y = glm.draw("binomial", 200, 5)
    theirs = LogisticRegression(C=1 / 3, solver="newton-cholesky", tol=1e-13).fit(X, y)
    assert_near(rk.fit(X, y, 3, family="binomial", scale="none").coef, theirs.coef_[0], 8)
    X, y = glm.draw("poisson", 200, 5)
    theirs = PoissonRegressor(alpha=3 / 200, solver="newton-cholesky", tol=1e-13).fit(X, y)
    fit = rk.fit(X, y, 3, family="poisson", scale="none")
    assert_near(fit.coef, theirs.coef_, 8)
    assert fit.score(X[:50], y[:50]) == pytest.approx(theirs.score(X[:50], y[:50]))


def test_k_of_zero_is_statsmodels_m_estimate_on_the_stack_loss_data():
    data = sm.datasets.stackloss.load()
    theirs = sm.RLM(data.endog, sm.add_constant(data.exog)).fit(conv="coefs", tol=1e-13, maxiter=500)
    fit = rk.fit(data.exog, data.endog, 0, family="huber")
    assert_near(params(fit), theirs.params.to_numpy(), 8)
    assert fit.huber_scale == pytest.approx(theirs.scale)


@each_family
def test_an_infinite_k_leaves_the_unpenalised_terms(family):
    X, y = glm.draw(family, 80, 4)
    fit = rk.fit(X, y, np.inf, family=family, unpenalized=[0])
    assert (fit.coef[1:] == 0).all()
    assert fit.edf == 0
    assert_near(params(fit)[:2], glm.solve(family, glm.design(X[:, :1])[0], y, np.zeros(2)), 8)


@each_family
@pytest.mark.parametrize("k", [0, 1e-9, 1])
def test_copied_and_constant_columns_share_their_effect(family, k):
    X, y = glm.draw(family, 150, 3)
    A, penalty = glm.design(X)
    b = glm.solve(family, A, y, k * penalty * [1, 0.5, 1, 1])
    fit = rk.fit(np.column_stack([X, X[:, 0], np.full(150, 7.0)]), y, k, family=family)
    assert_near(fit.coef, np.array([b[1] / 2, b[2], b[3], b[1] / 2, 0]), 8)


@each_family
def test_large_offsets_and_odd_units_lose_nothing(family):
    X, y = glm.draw(family, 120, 4)
    X, units = np.round(X * 64) / 64, 2.0 ** np.array([-40, 0, 30, 5])
    plain, moved = (rk.fit(x, y, 0.5, family=family) for x in (X, (X + 2.0**30) * units))
    assert_near(moved.coef * units, plain.coef)
    np.testing.assert_allclose(moved.predict((X + 2.0**30) * units), plain.predict(X), rtol=1e-6)


def test_nearly_dependent_columns_span_the_same_model():
    t = np.linspace(1, 2, 400)
    y = np.random.default_rng(2).poisson(np.exp(1 + np.sin(6 * t)))
    basis = np.polynomial.legendre.legvander(2 * t - 3, 8)
    expected = basis @ glm.solve("poisson", basis, y, np.zeros(9))
    powers = t[:, None] ** np.arange(1, 9)
    np.testing.assert_allclose(
        rk.fit(powers, y, 0, family="poisson").predict(powers, link=True), expected, atol=1e-5
    )


def test_huge_counts_and_wild_outliers():
    X, _ = glm.draw("poisson", 100, 3)
    y = np.random.default_rng(3).poisson(np.exp(22 + X @ [0.3, -0.2, 0.1]))
    for intercept in (True, False):
        fit = rk.fit(X, y, 1, family="poisson", intercept=intercept)
        A, penalty = glm.design(X, intercept=intercept)
        assert_near(params(fit), glm.solve("poisson", A, y, penalty), 8)
    X, y = glm.draw("huber", 100, 3)
    mild, wild = (rk.fit(X, np.append(size, y[1:]), 1, family="huber") for size in (1e3, 1e15))
    assert_near(params(wild), params(mild), 8)


def test_shares_with_their_trials_are_the_rows_that_they_stand_for():
    rng = np.random.default_rng(4)
    X, trials = rng.integers(0, 3, (30, 3)).astype(float), rng.integers(1, 9, 30)
    hits = rng.binomial(trials, 0.4)
    rows = np.repeat(X, trials, axis=0)
    outcomes = np.concatenate([np.arange(count) < hit for count, hit in zip(trials, hits, strict=True)])
    grouped = rk.fit(X, hits / trials, 2, family="binomial", weights=trials, scale="none")
    assert_near(params(grouped), params(rk.fit(rows, outcomes, 2, family="binomial", scale="none")))
    theirs = sm.GLM(hits / trials, sm.add_constant(X), sm.families.Binomial(), var_weights=trials).fit()
    assert rk.fit(X, hits / trials, 0, family="binomial", weights=trials).deviance == pytest.approx(
        theirs.deviance
    )


@each_family
def test_a_categorys_reference_level_does_not_matter(family):
    X, y = glm.draw(family, 90, 2)
    frame = pd.DataFrame({"a": X[:, 0], "site": np.resize(list("pqrrst"), 90), "y": y})
    renamed = frame.assign(site=frame["site"].map(dict(zip("pqrst", "zcayb", strict=True))))
    first, second = (
        rk.fit("y ~ a + site", each, 5, family=family).predict(each) for each in (frame, renamed)
    )
    assert_near(first, second, 8)


@each_family
@pytest.mark.parametrize("shape", [(300, 40), (60, 200)])
@pytest.mark.parametrize("solver", ["direct", "iterative"])
def test_sparse_data_give_the_dense_model(family, shape, solver):
    X, y = glm.draw(family, *shape)
    rng = np.random.default_rng(5)
    X[:, 2:] *= rng.random((shape[0], shape[1] - 2)) < 0.15
    X[:, 1] += 1e4
    w, offset = rng.integers(0, 3, shape[0]) + 0.0, rng.normal(size=shape[0]) / 3
    given = {"family": family, "weights": w, "offset": offset, "unpenalized": [0], "penalty": {3: 4.0}}
    dense, sparse = rk.fit(X, y, 6, **given), rk.fit(scipy.sparse.csr_array(X), y, 6, solver=solver, **given)
    assert_near(sparse.coef, dense.coef, 8)
    assert_near(sparse.predict(scipy.sparse.csc_array(X), offset=0), dense.predict(X, offset=0), 8)
    assert (sparse.deviance, sparse.unpenalized) == (pytest.approx(dense.deviance), ["x0"])
    assert (sparse.edf is None) == (solver == "iterative")


@pytest.mark.parametrize(("n", "p", "k"), [(25, 70, 0.01), (60, 70, 1e-4), (200, 2, 0.1), (200, 30, 1e-3)])
def test_huber_converges_where_its_scale_is_tiny(n, p, k):
    """Most rows can be fitted almost exactly, so the loss is nearly the absolute error."""
    for seed in range(8):
        rng = np.random.default_rng(seed)
        X = np.exp(rng.normal(size=(n, p)))
        y = X @ rng.normal(size=p) + 50 * (np.arange(n) % 10 == 0)
        fit = rk.fit(X, y, k, family="huber", scale="none")
        eta = fit.predict(X)
        assert fit.huber_scale == pytest.approx(glm.huber_scale(y, eta, np.ones(n)), rel=1e-3)
        score = np.clip(y - eta, -1.345 * fit.huber_scale, 1.345 * fit.huber_scale)
        assert_near(X.T @ score, k * fit.coef, 2)


@pytest.mark.slow
@pytest.mark.parametrize(("n", "p", "copies"), [(3000, 1030, 0), (300_000, 60, 2)])
def test_large_fits_solve_their_equations(n, p, copies):
    """Threads share one Hessian in the first; the second is too large to keep its principal components."""
    X, y = glm.draw("binomial", n, p)
    X[:, :copies] = X[:, [-1]]
    fit = rk.fit(X, y, 300, family="binomial", scale="none", weights=np.ones(n))
    assert_near((X - X.mean(axis=0)).T @ (y - fit.predict(X)), 300 * fit.coef, 7)
