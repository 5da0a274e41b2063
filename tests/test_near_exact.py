"""Telling an exact fit from data that only resemble one."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import reference as ref
import ridgekit as rk


def test_noise_is_no_exact_fit_when_columns_are_dependent_but_for_their_last_digits():
    for seed in range(60):
        random = np.random.default_rng(seed)
        base = random.standard_normal((14, 5))
        X = np.char.mod("%.14g", np.c_[base, base @ random.standard_normal((5, 5))]).astype(float)
        y = base[:, 0] + random.standard_normal(14)
        fit = rk.fit(X, y)
        assert fit.rss == pytest.approx(np.sum((y - fit.predict(X)) ** 2), rel=0.1), seed


@pytest.mark.parametrize("levels", [2, 5])
def test_a_full_set_of_dummies_that_determines_y_is_an_exact_fit(levels):
    group = np.random.default_rng(0).integers(levels, size=1000)
    X, y = np.eye(levels)[group], np.array([1.0, 4, 2, 8, 5])[group]
    fit = rk.fit(X, y)
    assert (fit.k, fit.s2) == (0, 0)
    assert_allclose(fit.predict(X), y)


def test_an_exact_y_on_columns_of_low_rank_is_an_exact_fit():
    random = np.random.default_rng(0)
    for n, p in (11, 10), (20, 40):
        X = random.standard_normal((n, 3)) @ random.standard_normal((3, p))
        y = X @ random.standard_normal(p)
        assert rk.fit(X, y).k == rk.Moments().update(X, y).fit().k == 0


@pytest.mark.parametrize("k", ["auto", "gcv", "loo"])
def test_wide_data_written_twice_choose_the_model_of_one_copy(k):
    X, y = ref.collinear(40, 60, noise=30)
    assert_allclose(rk.fit(np.tile(X, (2, 1)), np.tile(y, 2), k).coef, rk.fit(X, y, k).coef, rtol=1e-4)


@pytest.mark.parametrize("p", [10, 30])
def test_a_row_of_weight_zero_is_absent_from_a_fit_that_interpolates(p):
    X, y = ref.base(12, p)
    weights = np.r_[0.0, np.ones(11)]
    assert rk.fit(X, y, "loo", weights=weights).k == pytest.approx(rk.fit(X[1:], y[1:], "loo").k, rel=1e-5)
    press = rk.fit(X, y, 1, weights=weights).press(X, y, weights)
    assert press == pytest.approx(rk.fit(X[1:], y[1:], 1).press(X[1:], y[1:]))


def test_a_row_of_leverage_one_beside_nearly_equal_columns():
    random = np.random.default_rng(16)
    X = random.standard_normal((60, 5))
    X[:, 4], X[:, 1] = np.arange(60) == 0, X[:, 0] + 1e-6 * X[:, 1]
    y = X.sum(1) + random.standard_normal(60)
    errors = []
    for row in range(60):
        rest, response = np.delete(X, row, 0), np.delete(y, row)
        slopes = np.linalg.lstsq(rest - rest.mean(0), response - response.mean(), rcond=1e-12)[0]
        errors.append(y[row] - response.mean() - (X[row] - rest.mean(0)) @ slopes)
    # That row's own error is only roughly known, since it rests on a component of length 1e-6.
    assert rk.fit(X, y, 0).press(X, y) == pytest.approx(np.sum(np.square(errors)), rel=1e-2)


@pytest.mark.parametrize("outlier", [1e5, 1e7, 1e10])
@pytest.mark.parametrize("n", [40, 257, 700])
@pytest.mark.parametrize("follows", [False, True])
def test_press_counts_the_whole_error_of_a_far_outlier(outlier, n, follows):
    X, y = ref.collinear(n, 3, rho=0.3)
    X[-1, 1] = outlier
    y[-1] += follows * outlier / 7
    rest = np.c_[np.ones(n - 1), X[:-1]]
    error = y[-1] - np.r_[1, X[-1]] @ np.linalg.lstsq(rest, y[:-1])[0]
    assert rk.fit(X, y, 0).press(X, y) == pytest.approx(error**2, rel=1e-3)


@pytest.mark.parametrize("distinct", [19, 20, 21])
@pytest.mark.parametrize("k", ["auto", "loo"])
def test_a_bootstrap_that_can_just_be_interpolated_is_no_exact_fit(distinct, k):
    X, y = ref.collinear(distinct, 20, noise=30)
    twice = rk.fit(np.tile(X, (2, 1)), np.tile(y, 2), k)
    assert twice.k > 0
    assert_allclose(twice.coef, rk.fit(X, y, k).coef, rtol=1e-4)


@pytest.mark.parametrize("k", ["reml", "gcv", "loo", 0, 3])
@pytest.mark.parametrize("shape", [(20, 50), (90, 300)], ids=str)
def test_wide_data_that_come_centred_choose_the_model_with_an_intercept(shape, k):
    X, y = ref.collinear(*shape, noise=30)
    X += 1000
    fit, expected = (
        rk.fit(X - X.mean(0), y - y.mean(), k, scale="none", intercept=False),
        ref.fit(X, y, k, scale="none"),
    )
    assert (fit.intercept, fit.rank) == (0, shape[0] - 1)
    assert ref.relative_error(fit.coef, expected.coef) < (1e-4 if isinstance(k, str) else 1e-9)


def test_wide_data_that_come_centred_keep_their_scale():
    X, y = ref.collinear(20, 50)
    X, y = X - X.mean(0), y - y.mean()
    assert_allclose(rk.fit(X, y, 3, intercept=False).coef, ref.qr_coef(X, y, 3, intercept=False), rtol=1e-9)
