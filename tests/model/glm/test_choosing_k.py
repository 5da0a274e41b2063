"""Criteria, rules and one-step estimates."""

import numpy as np
import pytest
import scipy.sparse
from sklearn.datasets import load_breast_cancer, load_iris

import ridgekit as rk
from reference import glm

each_family = pytest.mark.parametrize("family", ["binomial", "poisson", "huber"])
each_likelihood = pytest.mark.parametrize("family", ["binomial", "poisson"])
GRID = np.geomspace(0.03, 3000, 16)


@each_family
@pytest.mark.parametrize(("n", "p"), [(60, 6), (200, 15), (40, 90)])
def test_the_default_minimises_the_approximate_leave_one_out_error(family, n, p):
    X, y = glm.draw(family, n, p, strength=1.5)
    w, offset = np.resize([1, 2, 0.5], n), np.resize([0.2, -0.1], n)
    A, penalty = glm.design(X, w)
    fit = rk.fit(X, y, family=family, weights=w, offset=offset)
    own, *others = (glm.approximate_loo(family, A, y, k * penalty, w, offset) for k in (fit.k, *GRID))
    assert fit.cv_error == pytest.approx(own, rel=2e-3 if family == "huber" else 1e-5)
    assert own <= min(others) * (1.01 if family == "huber" else 1.0002)  # Huber's curve jumps
    np.testing.assert_allclose(
        fit.coef, rk.fit(X, y, fit.k, family=family, weights=w, offset=offset).coef, 1e-7
    )


@each_family
def test_the_approximation_is_near_explicit_refits(family):
    X, y = glm.draw(family, 80, 7, strength=1.2)
    A, penalty = glm.design(X)
    fit = rk.fit(X, y, family=family)
    rows = np.arange(80)[:, None]
    exact = [glm.held_out(family, A, y, factor * fit.k * penalty, rows) for factor in (1, 1 / 8, 8)]
    assert fit.cv_error == pytest.approx(exact[0], rel=0.03)
    assert exact[0] < min(exact[1:])


def test_the_lower_of_two_minima_is_found():
    """The signal lies on a direction so weak that the search starts on a plateau far above its k."""
    rng = np.random.default_rng(0)
    common, apart = rng.normal(size=(2, 300))
    X = np.column_stack([common, common + 1e-3 * apart, rng.normal(size=(300, 4))])
    y = rng.random(300) < glm.mean_of("binomial", 2 * apart + 0.3 * common)
    fit = rk.fit(X, y, family="binomial")
    assert fit.k < 1e-4
    assert fit.score(X, y) > 0.2


@each_likelihood
def test_reml_minimises_laplaces_approximation(family):
    X, y = glm.draw(family, 90, 8)
    A, penalty = glm.design(X, factors=np.arange(8) / 3)
    k = rk.fit(X, y, "reml", family=family, penalty=np.arange(8) / 3).k
    own, *others = (glm.laplace(family, A, y, each * penalty) for each in (k, 0.9 * k, 1.1 * k, *GRID))
    assert own <= min(others) + 2e-3


@each_family
def test_cv_refits_its_folds(family):
    X, y = glm.draw(family, 90, 8)
    A, penalty = glm.design(X)
    groups = np.arange(90) % 3
    for given, tests in (
        ({}, np.split(np.arange(90), 5)),
        ({"groups": groups}, np.arange(90).reshape(30, 3).T),
    ):
        fit = rk.fit(X, y, "cv", family=family, **given)
        own, *others = (glm.held_out(family, A, y, k * penalty, tests) for k in (fit.k, *GRID[::2]))
        assert fit.cv_error == pytest.approx(own, rel=1e-3)
        assert own <= min(others) * 1.001


def test_separated_classes_get_a_positive_k_and_a_finite_fit():
    X, species = load_iris(return_X_y=True)
    fit = rk.fit(X, species == 0, family="binomial")
    chances = fit.predict(X)
    assert 1e-4 < fit.k < 1
    assert ((chances > 0.5) == (species == 0)).all()
    assert np.abs(fit.coef_scaled).max() < 10


def test_noise_keeps_slopes_that_rank_the_rows():
    X, _ = glm.draw("binomial", 60, 5)
    X = np.vstack([X, X])
    y = np.arange(120) < 60
    y[0] = False
    fit = rk.fit(X, y, family="binomial")
    assert 0.15 < fit.edf < 0.25
    assert rk.fit(X, y, "loo", family="binomial").edf < 0.001


def test_copied_rows_do_not_vouch_for_each_other():
    X, y = glm.draw("binomial", 50, 120)
    once, twice = (rk.fit(np.tile(X, (times, 1)), np.tile(y, times), family="binomial") for times in (1, 2))
    assert twice.k == pytest.approx(2 * once.k, rel=0.1)


def test_the_breast_cancer_data_are_predicted_well():
    X, y = load_breast_cancer(return_X_y=True)
    fit = rk.fit(X[::2], y[::2], family="binomial")
    assert glm.deviances("binomial", y[1::2], fit.predict(X[1::2], link=True)).mean() / 2 < 0.17


@each_likelihood
def test_the_iterative_choice_predicts_as_well_as_the_exact_one(family):
    rng = np.random.default_rng(1)
    X = scipy.sparse.random_array((6000, 150), density=0.05, rng=rng, format="csr")
    mean = glm.mean_of(family, X @ rng.normal(size=150) / 2)
    y = rng.random(6000) < mean if family == "binomial" else rng.poisson(mean)
    errors = [
        glm.deviances(family, y[2000:] + 0.0, fit.predict(X[2000:], link=True)).mean()
        for fit in (
            rk.fit(X[:2000], y[:2000], family=family, solver=each) for each in ("direct", "iterative")
        )
    ]
    assert errors[1] < 1.005 * errors[0]


def at_the_maximum(family, X, y):
    """On unit-sd columns: the unpenalised slopes, S with the intercept projected out, and s²."""
    Z = (X - X.mean(axis=0)) / X.std(axis=0, ddof=1)
    A, ones = glm.design(Z)[0], np.ones(len(y))
    b = glm.solve(family, A, y, np.zeros(A.shape[1]))
    score, curvature = glm.derivatives(family, y, A @ b, ones)
    H = A.T @ A if family == "huber" else glm.hessian(family, A, y, b, ones)
    s2 = score @ score / (len(y) - A.shape[1]) / curvature.mean() ** 2 if family == "huber" else 1
    return b, H, H[1:, 1:] - np.outer(H[0, 1:], H[0, 1:]) / H[0, 0], s2


@each_family
def test_rules_see_the_maximum_likelihood_fit(family):
    X, y = glm.draw(family, 150, 5)
    b, H, S, s2 = at_the_maximum(family, X, y)
    lam, vectors = np.linalg.eigh(S)
    alpha = vectors.T @ b[1:]
    expected = {"hkb": 5 * s2 / np.sum(alpha**2), "kibria_med": np.median(s2 / alpha**2)}
    assert rk.fit(X, y, "2 * cule", family=family).k == pytest.approx(
        2 * rk.fit(X, y, "cule", family=family).k
    )
    for rule, k in expected.items():
        full, stepped = (rk.fit(X, y, rule, family=family, one_step=each) for each in (False, True))
        assert full.k == stepped.k == pytest.approx(k, rel=1e-7)
        np.testing.assert_allclose(full.coef, rk.fit(X, y, k, family=family).coef, 1e-6)
        step = np.linalg.solve(H + np.diag([0, *[k] * 5]), H @ b)
        np.testing.assert_allclose(stepped.coef_scaled, step[1:], 1e-6)
        assert stepped.predict(X.mean(axis=0), link=True)[0] == pytest.approx(step[0], rel=1e-6)
        assert stepped.edf == pytest.approx(np.sum(lam / (lam + k)))
        assert stepped.deviance == pytest.approx(np.sum(stepped.residuals(X, y, kind="deviance") ** 2))
        mse = np.sum((s2 * lam + k**2 * alpha**2) / (lam + k) ** 2)
        assert rk.compare(X, y, [rule], family=family)["mse"].item() == pytest.approx(mse)


@each_family
def test_a_shrinkage_family_is_always_one_step(family):
    X, y = glm.draw(family, 150, 5)
    b, _, S, _ = at_the_maximum(family, X, y)
    fit = rk.fit(X, y, "family; (lam + 0.5) / (lam + 1)", family=family)
    S /= np.trace(S) / 5  # its home scale
    liu = np.linalg.solve(S + np.eye(5), (S + 0.5 * np.eye(5)) @ b[1:])
    np.testing.assert_allclose(fit.coef_scaled, liu, 1e-6)
    assert fit.one_step
    bound = "family; d = 1 / 4; (lam + d) / (lam + 1)"
    assert rk.fit(X, y, bound, family=family).parameters == {"d": 0.25}
    assert rk.compare(X, y, [bound], family=family)["parameter_d"].item() == 0.25


@each_family
def test_compare_and_path_hold_the_single_fits(family):
    X, y = glm.draw(family, 70, 4)
    table = rk.compare(X, y, family=family)
    assert table.attrs["undefined"] == {}
    for rule, row in table.iterrows():
        np.testing.assert_allclose(
            row.filter(like="coef_"), rk.fit(X, y, rule, family=family).coef, 1e-3, 1e-9
        )
    path = rk.path(X, y, family=family)
    assert path["k"].is_monotonic_increasing
    assert path["k"][0] == 0
    assert path["edf"][1] > 3.8 > 0.02 > path["edf"].iloc[-1]
    A, penalty = glm.design(X)
    row = path.iloc[len(path) // 2]
    np.testing.assert_allclose(row["intercept":], glm.solve(family, A, y, row["k"] * penalty), 1e-7)
    assert row["loo"] == pytest.approx(glm.approximate_loo(family, A, y, row["k"] * penalty), rel=1e-4)


def test_without_a_maximum_rules_are_undefined_and_the_rest_go_on():
    X, species = load_iris(return_X_y=True)
    table = rk.compare(X, species == 0, ["ols", "hkb", 1, "auto"], family="binomial")
    assert list(table.attrs["undefined"]) == ["ols", "hkb"]
    assert table.iloc[:2].isna().all(axis=None)
    assert table.iloc[2:].drop(columns="mse").notna().all(axis=None)
    assert rk.path(X, species == 0, family="binomial")["k"][0] > 0
    with pytest.raises(rk.UndefinedRuleError, match="separation"):
        rk.fit(X, species == 0, "hkb", family="binomial")
    with pytest.raises(ValueError, match="separation"):
        rk.path(X, species == 0, [0, 1], family="binomial")


def test_a_small_sample_that_is_separated_by_luck_is_not_believed():
    x = np.r_[np.linspace(-2, -0.3, 10), np.linspace(0.3, 2, 10)][:, None]
    fit = rk.fit(x, x[:, 0] > 0, family="binomial")
    assert 0.5 < fit.deviance <= 2
    batch = rk.fit_batch(x[None], x.T > 0, family="binomial", weights=np.full((1, 20), 0.01))
    assert batch.k[0] == pytest.approx(fit.k)


def test_a_path_is_whole_where_the_maximum_all_but_separates():
    x = np.linspace(-1, 1, 6000)
    y = x > 0
    y[[2999, 3000]] = True, False
    assert rk.path(x[:, None], y, family="binomial")["edf"].between(0.1, 0.9).sum() > 5


def test_a_path_with_no_fit_says_so():
    X, species = load_iris(return_X_y=True)
    with pytest.raises(ValueError, match="no path"):
        rk.path(X, species == 0, family="binomial", unpenalized=[0, 1, 2, 3])


def test_compare_refuses_a_level_that_it_cannot_use():
    with pytest.raises(ValueError, match="level is for"):
        rk.compare(*glm.draw("poisson", 30, 2), family="poisson", level=0.9)


@pytest.mark.parametrize("family", ["binomial", "poisson"])
def test_a_standardised_one_step_intercept_is_at_the_predictors_means(family):
    random = np.random.default_rng(0)
    X = random.normal(3, 1, (60, 3))
    counts = random.poisson(np.exp(X[:, 0] - 3))
    y = counts if family == "poisson" else counts > 0
    table = rk.compare(X, y, ["ols", "hkb", "liu"], family=family, one_step=True, standardized=True)
    for rule, intercept in table["intercept"].items():
        fit = rk.fit(X, y, rule, family=family, one_step=True)
        assert intercept == pytest.approx(fit.intercept + X.mean(axis=0) @ fit.coef, abs=1e-9)


@pytest.mark.parametrize(("n", "p", "seed"), [(40, 100, 0), (100, 110, 1), (100, 80, 36)])
def test_huber_keeps_gross_outliers_out_where_it_could_fit_every_row(n, p, seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n + 1000, p))
    mean = X @ rng.normal(size=p)
    mean /= mean.std()
    y = (mean + 0.1 * rng.normal(size=n + 1000))[:n]
    y[::12] += 1e4 * rng.choice([-1, 1], len(y[::12]))
    fit = rk.fit(X[:n], y, family="huber")
    assert np.std(fit.predict(X[n:]) - mean[n:]) < 1.5  # it is in the thousands if an outlier is fitted


@pytest.mark.parametrize("k", ["auto", "cv"])
@pytest.mark.parametrize("unit", [1e-8, 1e8])
def test_hubers_choice_is_free_of_the_unit_of_the_weights(k, unit):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 20))
    y = X @ rng.normal(size=20) + rng.normal(size=200) / 20
    plain, weighted = (rk.fit(X, y, k, family="huber", weights=np.full(200, w)) for w in (1, unit))
    assert weighted.coef == pytest.approx(plain.coef, abs=2e-3)
