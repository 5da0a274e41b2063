"""Tall data are summed once, fold by fold. k and its error must be those of refitting each fold."""

from functools import partial

import numpy as np
import pytest
import scipy.sparse
from sklearn.model_selection import KFold, RepeatedKFold, ShuffleSplit, TimeSeriesSplit

import reference as ref
import ridgekit as rk

ROWS = 403


def resampled():
    """Training rows that repeat, and so are not whole pieces although they cover them."""
    return [(np.r_[train[1:], train[-1]], test) for train, test in KFold(4).split(np.arange(ROWS))]


SPLITTERS = {
    "contiguous": KFold(6),
    "shuffled": KFold(5, shuffle=True, random_state=0),
    "in time": TimeSeriesSplit(4),
    "with a gap": TimeSeriesSplit(4, gap=7),
    "repeated": RepeatedKFold(n_splits=3, n_repeats=2, random_state=0),
    "overlapping": ShuffleSplit(4, test_size=0.3, random_state=0),
}


def problem(kind):
    X, y = ref.collinear(ROWS, 6, noise=3)
    random = np.random.default_rng(1)
    if kind == "offset":
        X, y = X + 1e5, y + 1e5
    elif kind == "trend":
        X[:, 0] += np.arange(ROWS) ** 2
    elif kind == "outlier":
        X[5, 1] = 1e6
    elif kind == "dummy of one fold":
        X[:, 2] = np.arange(ROWS) < 30
    elif kind == "all dummies":
        X = np.column_stack([X, np.eye(3)[random.integers(3, size=ROWS)]])
    elif kind == "nearly dependent":
        X[:, 3] = X[:, 2] + 1e-5 * random.standard_normal(ROWS)
    elif kind == "nearly exact":
        y = X @ np.arange(1.0, 7) + 1e-6 * random.standard_normal(ROWS)
    return X, y


def assert_as_refitted(X, y, cv, folds, **options):
    fit, spectrum = rk.fit(X, y, "cv", cv=cv, **options), ref.decompose(X, y, **options)
    error = partial(ref.cv_error, spectrum, folds=folds)
    assert error(fit.k) <= error(ref.minimise(error, spectrum)) * (1 + 1e-6)
    weight = sum(spectrum.weights[test].sum() for _, test in folds)
    assert fit.cv_error == pytest.approx(error(fit.k) / weight, rel=1e-6, abs=0)
    assert fit.coef == pytest.approx(ref.fit(X, y, fit.k, **options).coef, rel=1e-6)


@pytest.mark.parametrize("split", ["contiguous", "shuffled", "in time"])
@pytest.mark.parametrize(
    "kind",
    ["offset", "trend", "outlier", "dummy of one fold", "all dummies", "nearly dependent", "nearly exact"],
)
def test_hard_data(kind, split):
    X, y = problem(kind)
    assert_as_refitted(
        X, y, 6 if split == "contiguous" else SPLITTERS[split], list(SPLITTERS[split].split(X))
    )


@pytest.mark.parametrize("split", [*SPLITTERS, "resampled"])
@pytest.mark.parametrize(
    "options",
    [{}, {"intercept": False}, {"weights": 1.0 + np.arange(ROWS) % 4}],
    ids=["plain", "raw", "weighted"],
)
def test_any_folds(split, options):
    X, y = problem("plain")
    folds = resampled() if split == "resampled" else list(SPLITTERS[split].split(X))
    assert_as_refitted(X, y, folds, folds, **options)


@pytest.mark.parametrize("kind", ["plain", "nearly dependent"])
def test_rows_without_weight_are_absent(kind):
    X, y = problem(kind)
    kept = np.arange(ROWS) % 5 > 0
    expected = rk.fit(X[kept], y[kept], "cv")
    fit = rk.fit(np.where(kept[:, None], X, np.nan), y, "cv", weights=kept * 1.0)
    assert (fit.k, fit.cv_error) == pytest.approx((expected.k, expected.cv_error), rel=1e-4)


def test_unpenalised_columns_and_many_targets():
    X, y = problem("plain")
    Y = y[:, None] + np.random.default_rng(2).standard_normal((ROWS, 6)) * np.arange(1, 7)
    fit = rk.fit(X, Y, "cv", scale="none", unpenalized=[0, 4])
    A, penalised = np.column_stack([X, np.ones(ROWS)]), np.diag([0, 1, 1, 1, 0, 1, 0])

    def error(target, k):
        squares = 0
        for train, test in KFold(5).split(X):
            coef = np.linalg.solve(A[train].T @ A[train] + k * penalised, A[train].T @ target[train])
            squares += np.sum((target[test] - A[test] @ coef) ** 2)
        return squares / ROWS

    for target, k, least in zip(Y.T, fit.k, fit.cv_error, strict=True):
        assert least == pytest.approx(error(target, min(k, 1e15)), rel=1e-7)
        assert all(least <= error(target, other) * (1 + 1e-7) for other in np.logspace(-3, 6, 30))


def test_a_bad_value_is_named():
    X, y = problem("plain")
    X[200, 3] = np.inf
    with pytest.raises(ValueError, match="row 200"):
        rk.fit(X, y, "cv")


def held_out_error(A, y, penalised, folds, k):
    errors = []
    for train, test in folds:
        rows = np.vstack([A[train], np.sqrt(min(k, 1e20)) * np.diag(penalised)])
        coef = np.linalg.lstsq(rows, np.r_[y[train], np.zeros(len(penalised))], rcond=1e-14)[0]
        errors += list(y[test] - A[test] @ coef)
    return np.mean(np.square(errors))


@pytest.mark.parametrize("rows", [24, ROWS])
@pytest.mark.parametrize("controls", [0, 1])
@pytest.mark.parametrize("form", [np.asarray, scipy.sparse.csr_array])
def test_a_fold_counts_although_k_cannot_change_its_error(rows, controls, form):
    """The first folds train on the time before a policy began."""
    random = np.random.default_rng(3)
    X = np.column_stack([np.arange(rows) > 0.55 * rows, random.standard_normal((rows, controls))])
    y = 3 * X.sum(axis=1) + random.standard_normal(rows)
    folds = list(TimeSeriesSplit(4).split(X))
    fit = rk.fit(form(X), y, "cv", cv=folds, scale="none", unpenalized=[1] * controls)
    A = np.column_stack([X, np.ones(rows)])
    assert fit.cv_error == pytest.approx(held_out_error(A, y, np.eye(2 + controls)[0], folds, fit.k))


@pytest.mark.parametrize("outlier", [1e8, 1e9, 1e10])
def test_an_outlier_that_is_only_trained_on(outlier):
    """It ruins least squares, whose error then swamps that at a large k."""
    random = np.random.default_rng(4)
    X, y = random.standard_normal((ROWS, 6)), random.standard_normal(ROWS)
    y[0] = outlier
    folds = list(TimeSeriesSplit(4).split(X))
    fit = rk.fit(X, y, "cv", cv=folds, scale="none", intercept=False)
    error = partial(held_out_error, X, y, np.ones(6), folds)
    assert fit.cv_error == pytest.approx(error(fit.k))
    assert fit.cv_error <= min(map(error, np.logspace(6, 16, 50))) * (1 + 1e-6)


@pytest.mark.parametrize("seed", range(12))
def test_the_narrow_dip_in_which_a_far_row_is_predicted_well(seed):
    """That row's slope changes sign as k grows, and on either side its error is 1e12 times the others'."""
    random = np.random.default_rng(seed)
    common, own = random.standard_normal((2, 60))
    X = np.column_stack([common + 0.3 * own, common - 0.3 * own])
    y = X @ [3, -1] + 0.1 * random.standard_normal(60)
    X[-1, 1] = 1e7
    folds = [(np.arange(45), np.arange(45, 60))]
    fit = rk.fit(X, y, "cv", cv=folds, scale="none", intercept=False)
    assert fit.cv_error == pytest.approx(held_out_error(X, y, np.ones(2), folds, fit.k), rel=1e-5)
    assert fit.cv_error < np.var(y)
