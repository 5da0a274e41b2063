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
