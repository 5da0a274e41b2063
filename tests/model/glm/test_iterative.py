"""The iterative route where the penalty is tiny beside the Hessian, against plain NumPy."""

import numpy as np
import pytest
import scipy.sparse

import ridgekit as rk
from reference import glm

POISSON = {"family": "poisson", "scale": "none"}


def counts(rows, levels, typical, spread=0.3):
    """Two crossed categories, with a dummy for every level, so that the columns are dependent."""
    rng = np.random.default_rng(0)
    X = np.hstack([np.eye(levels)[rng.integers(levels, size=rows)] for _ in range(2)])
    return X, rng.poisson(typical * np.exp(X @ rng.normal(0, spread, 2 * levels))) + 0.0


def exact_slopes(X, y, k):
    """Fitted in the row space of the centred X, where the penalty keeps the slopes at any k."""
    centred = X - X.mean(axis=0)
    axes = np.linalg.svd(centred, full_matrices=False)[2][: np.linalg.matrix_rank(centred)].T
    A, penalty = glm.design(centred @ axes, scale="none")
    return axes @ glm.solve("poisson", A, y, k * penalty, offset=np.log(y.mean()))[1:]


def distance(found, exact):
    return np.linalg.norm(found - exact) / np.linalg.norm(exact)


@pytest.mark.parametrize(("rows", "levels"), [(1500, 50), (150, 120)])
@pytest.mark.parametrize("k", [1, 1e-4, 1e-8])
def test_huge_counts_do_not_hide_an_error_along_dependent_columns(rows, levels, k):
    X, _ = counts(rows, levels, 1)
    y = np.exp(X @ np.linspace(-0.5, 0.5, 2 * levels)) * 1e8  # no noise, so rounding cannot stop the solver
    fit = rk.fit(scipy.sparse.csr_array(X), y, k, solver="iterative", **POISSON)
    assert distance(fit.coef, exact_slopes(X, y, k)) < 1e-6


def test_a_k_that_is_lost_in_rounding_is_refused():
    X, y = counts(1500, 50, 20)
    with pytest.raises(ValueError, match="did not converge at k = 1e-12"):
        rk.fit(scipy.sparse.csr_array(X), y, 1e-12, solver="iterative", **POISSON)


@pytest.mark.parametrize("rows", [1500, 150])
def test_counts_of_very_unequal_size(rows):
    X, y = counts(rows, 100, 1000, spread=1.5)
    fit = rk.fit(scipy.sparse.csr_array(X), y, 1.0, solver="iterative", **POISSON)
    assert distance(fit.coef, exact_slopes(X, y, 1.0)) < 1e-8


@pytest.mark.parametrize("columns", [500, 700, 3000])
def test_large_counts_on_columns_in_unlike_units(columns):
    rng = np.random.default_rng(0)
    X = rng.random((600, columns)) * (rng.random((600, columns)) < 10 / columns)
    y = rng.poisson(1000 * np.exp(X @ rng.normal(size=columns) / 2)) + 0.0
    X *= 10 ** rng.uniform(-2, 2, columns)
    fit = rk.fit(scipy.sparse.csr_array(X), y, 1.0, solver="iterative", **POISSON)
    assert distance(fit.coef, exact_slopes(X, y, 1.0)) < 1e-8


def test_a_fold_does_not_remember_its_test_rows():
    """Some levels are only in a fold's test rows, so their effects must go back to 0."""
    X, y = counts(900, 150, 1e7)
    fit = rk.fit(scipy.sparse.csr_array(X), y, "cv", solver="iterative", **POISSON)
    errors = []
    for test in np.array_split(np.arange(len(y)), 5):
        X_train, y_train = np.delete(X, test, axis=0), np.delete(y, test)
        slopes = exact_slopes(X_train, y_train, fit.k)
        intercept = np.log(y_train.sum() / np.exp(X_train @ slopes).sum())
        errors.extend(glm.deviances("poisson", y[test], intercept + X[test] @ slopes))
    assert fit.cv_error == pytest.approx(np.mean(errors), rel=0.02)
