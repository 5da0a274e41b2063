"""How well the estimators predict, averaged over subsamples."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ridgekit import _core
from ridgekit._analysis.validation.estimators import Estimator, Floats
from ridgekit._analysis.validation.strata import Stratum

_CORRELATIONS = ("r_train", "r_test", "shrinkage")
# By family. The last is the loss, which the gap compares.
MEASURES = {
    "gaussian": (*_CORRELATIONS, "test_mse"),
    "binomial": ("auc", "log_loss"),
    "poisson": ("deviance",),
    "huber": (*_CORRELATIONS, "test_mae"),
}
# A correlation over two rows is always 1 or -1.
FEWEST_ROWS = 3
# Predictions this close, relative to the largest, are tied: a matrix product may round equal rows unequally.
_TIED = 1e-12


def evaluate(
    stratum: Stratum,
    subsamples: Iterable[tuple[NDArray[np.intp], NDArray[np.intp]]],
    estimators: Mapping[str, Estimator],
    family: str,
) -> dict[str, dict[str, Any]]:
    """Each estimator's entries in the result table."""
    blocks: dict[str, list[Floats]] = {label: [] for label in estimators}
    failures: dict[str, str] = {}
    for train, test in subsamples:
        for label, estimator in estimators.items():
            trial = estimator(stratum, train)
            measures = _measure(family, trial.predictions, stratum.y, train, test)
            blocks[label].append(np.stack([trial.k, *measures]))
            if trial.failure:
                failures.setdefault(label, trial.failure)

    scores = {label: np.hstack(parts) for label, parts in blocks.items()}
    first_loss = next(iter(scores.values()))[-1]
    return {label: _average(family, scores[label], first_loss, failures.get(label)) for label in scores}


def _measure(
    family: str, predictions: Floats, y: Floats, train: NDArray[np.intp], test: NDArray[np.intp]
) -> list[Floats]:
    """The family's `MEASURES` for each subsample. The loss is NaN where the fit failed."""
    predicted, observed = np.take_along_axis(predictions, test, axis=1), y[test]
    if family in ("binomial", "poisson"):
        each = _core.unit_deviances(family, observed.ravel(), predicted.ravel(), 0).reshape(test.shape)
        deviance = np.where(np.isnan(predicted[:, 0]), np.nan, each.mean(axis=1))
        return [_auc(predicted, observed), deviance / 2] if family == "binomial" else [deviance]
    r_train = _correlation(np.take_along_axis(predictions, train, axis=1), y[train])
    r_test, errors = _correlation(predicted, observed), predicted - observed
    return [
        r_train,
        r_test,
        r_train - r_test,
        np.mean(abs(errors) if family == "huber" else errors**2, axis=1),
    ]


def _auc(predicted: Floats, observed: Floats) -> Floats:
    """The area under the ROC curve along each row, or NaN for one class.

    It is the share of (1, 0) pairs that are in the right order, a tie counting half: Mann and Whitney's U,
    from the mid-ranks of the ones.
    """
    order = predicted.argsort(axis=1)
    ordered, is_one = (np.take_along_axis(values, order, axis=1) for values in (predicted, observed))
    tolerance = _TIED * abs(ordered).max(axis=1, keepdims=True)
    starts = np.flatnonzero(~(np.diff(ordered, axis=1, prepend=-np.inf) <= tolerance))  # of each run of ties
    lengths, rows = np.diff(starts, append=ordered.size), ordered.shape[1]
    ranks = np.repeat(starts % rows + (lengths + 1) / 2, lengths).reshape(ordered.shape)
    ones = is_one.sum(axis=1)
    pairs = ones * (rows - ones)
    result: Floats = np.full(len(pairs), np.nan)
    np.divide(np.vecdot(ranks, is_one) - ones * (ones + 1) / 2, pairs, out=result, where=pairs > 0)
    return result


def _correlation(predicted: Floats, observed: Floats) -> Floats:
    """Pearson's r along each row.

    Constant predictions, as at infinite k, rank nothing and score 0. A constant y has no r: it gives NaN.
    So do too few rows.
    """
    if observed.shape[1] < FEWEST_ROWS:
        return np.full(len(observed), np.nan)
    first, second = (values - values.mean(axis=1, keepdims=True) for values in (predicted, observed))
    y_varies = np.ptp(second, axis=1) != 0
    both_vary = y_varies & (np.ptp(first, axis=1) != 0)
    lengths = np.linalg.norm(first, axis=1) * np.linalg.norm(second, axis=1)
    result: Floats = np.where(y_varies, 0.0, np.nan)
    np.divide(np.vecdot(first, second), lengths, out=result, where=both_vary)
    return result


@np.errstate(
    over="ignore", invalid="ignore"
)  # A rate that is extrapolated far may have an infinite deviance.
def _average(family: str, scores: Floats, first_loss: Floats, failure: str | None) -> dict[str, Any]:
    """Means and standard errors over the subsamples on which the estimator worked."""
    worked = ~np.isnan(scores[-1])
    k, *samples = scores[:, worked]
    gap = samples[-1] - first_loss[worked]
    result: dict[str, Any] = {"undefined": int(np.sum(~worked)), "status": failure or "ok"}
    if worked.any():
        # The median. np.median would import numpy.ma, which is a tenth of a small command.
        result["k"] = np.sort(k)[(len(k) - 1) // 2 : len(k) // 2 + 1].mean()
    for name, sample in zip((*MEASURES[family], "gap"), (*samples, gap), strict=True):
        values = sample[~np.isnan(sample)]
        if len(values) > 0:
            result[name] = values.mean()
        if len(values) > 1:
            result[f"{name}_se"] = values.std(ddof=1) / np.sqrt(len(values))
    return result
