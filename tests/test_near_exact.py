"""Telling an exact fit from data that only resemble one."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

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
