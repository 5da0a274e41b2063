"""Problems of up to eight columns have kernels for each order. The reference is NumPy's least squares."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import ridgekit as rk

ORDERS = range(1, 10)


def sample(n, p):
    random = np.random.default_rng([n, p])
    X = (random.standard_normal((n, p)) + random.standard_normal((n, 1))) * 3.0 ** np.arange(p)
    X[:, -1] = np.arange(n) % 3
    return X, X @ 3.0 ** -np.arange(p) + 3 * random.standard_normal(n)


def by_least_squares(X, y, k, intercept=True):
    n, p = X.shape
    centre, mean = (X.mean(0), y.mean()) if intercept else (np.zeros(p), 0)
    sd = np.sqrt(((X - centre) ** 2).sum(0) / (n - intercept))
    stacked = np.vstack([(X - centre) / sd, np.sqrt(k) * np.eye(p)])
    coef = np.linalg.lstsq(stacked, np.r_[y - mean, np.zeros(p)])[0] / sd
    return np.r_[mean - centre @ coef, coef]


@pytest.mark.parametrize("p", ORDERS)
@pytest.mark.parametrize("intercept", [True, False])
def test_each_order(p, intercept):
    for n in (p + 7, 41, 256, 257):
        X, y = sample(n, p)
        for k in (0, 2.5, "hkb", "auto"):
            fit = rk.fit(X, y, k, intercept=intercept)
            expected = by_least_squares(X, y, fit.k, intercept)
            assert_allclose(np.r_[fit.intercept, fit.coef], expected, rtol=1e-8, atol=1e-12)


@pytest.mark.parametrize("p", ORDERS)
def test_what_lies_beside_the_rows_is_ignored(p):
    X, y = sample(30, p)
    expected = rk.fit(X, y, 1).coef
    before_nan = np.vstack([X, np.full((8, p), np.nan)])[:30]
    beside_nan = np.hstack([X, np.full((30, 1), np.nan)])[:, :p]
    unaligned = np.frombuffer(b" " + X.tobytes(), offset=1).reshape(X.shape)
    for rows in (before_nan, beside_nan, unaligned, np.asfortranarray(X)):
        assert_array_equal(rk.fit(rows, y, 1).coef, expected)


@pytest.mark.parametrize("p", ORDERS)
def test_a_large_offset_changes_no_slope(p):
    X, y = sample(40, p)
    X = X.round()
    assert_allclose(rk.fit(X + 2.0**40, y, 1).coef, by_least_squares(X, y, 1)[1:], rtol=1e-9)


@pytest.mark.parametrize("p", ORDERS)
def test_every_column_is_checked(p):
    for j in range(p):
        X, y = sample(20, p)
        X[:, j] = 0.1
        assert rk.fit(X, y, 1).coef[j] == 0
        for value, cause in ((np.nan, "NaN"), (np.inf, "infinit"), (1e200, "too large")):
            X[-1, j] = value
            with pytest.raises(ValueError, match=cause):
                rk.fit(X, y, 1)


@pytest.mark.parametrize("p", range(2, 10))
def test_ill_conditioning_is_seen_at_each_order(p):
    X, y = sample(40, p)
    X[:, 0] = X[:, 1] + 1e-5 * X[:, 0]
    assert_allclose(rk.fit(X, y, 0).coef[:2], by_least_squares(X, y, 0)[1:3], rtol=1e-8)
