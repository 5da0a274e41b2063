"""Rules and scikit-learn estimators behind one call, which fits a block of subsamples and predicts."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ridgekit import _core
from ridgekit._analysis.validation.strata import Stratum
from ridgekit._data import Data, Layout
from ridgekit._data.sparse import Sparse
from ridgekit._model.batch import fit_stack
from ridgekit._model.calls import call_core
from ridgekit._model.glm.reading import core_glm
from ridgekit._model.options import Glm, Options
from ridgekit._rules.competitors import is_competitor, is_regressor, label_entrants, seeded, slopes_by

Floats = NDArray[np.float64]

# As in scikit-learn's log_loss. A tree's certainty in one wrong row would otherwise make its mean infinite.
_LEAST_PROBABILITY = np.finfo(np.float64).eps


@dataclass(frozen=True)
class Trial:
    """One estimator's fits to a block of subsamples; a fit that failed has NaN predictions."""

    k: Floats  # (subsamples,)
    predictions: Floats  # (subsamples, rows of the stratum); with a family they are η, offset included
    failure: str | None  # why the first failed fit failed


# Takes a stratum and the training rows of each subsample.
Estimator = Callable[[Stratum, NDArray[np.intp]], Trial]


def make_estimators(
    rules: Any, seed: int, options: Options, layout: Layout, glm: Glm | None
) -> dict[str, Estimator]:
    """The `rules` of `validate` by label. The `options` have been applied to `layout`."""
    estimators: dict[str, Estimator] = {}
    for label, rule in label_entrants(rules).items():
        if glm is not None and is_competitor(rule):
            _check_competitor(rule, label, glm)
        if is_regressor(rule):
            estimators[label] = partial(_try_estimator, seeded(rule, seed), glm.family if glm else "gaussian")
        elif is_competitor(rule):
            estimators[label] = partial(_try_slopes, slopes_by(rule, label, seed))
        else:
            options.choice(rule)  # A misspelt rule fails now, not after a slow regressor has run.
            estimators[label] = partial(_try_ridge, rule, options, layout, glm)
    return estimators


def _check_competitor(competitor: Any, label: str, glm: Glm) -> None:
    if glm.offset is not None:
        raise ValueError(f"{label!r} cannot be given the offset, so it would not be fitting the same model")
    if glm.family != "huber" and not is_regressor(competitor):
        raise ValueError(
            f"{label!r} gives only slopes, and a {glm.family} model's intercept does not follow from the "
            "means; use a scikit-learn estimator"
        )
    if glm.family == "binomial" and not hasattr(competitor, "predict_proba"):
        raise ValueError(f"{label!r} has no predict_proba, and log loss needs probabilities")


def _try_ridge(
    k: Any, options: Options, layout: Layout, glm: Glm | None, stratum: Stratum, train: NDArray[np.intp]
) -> Trial:
    x, y, offset = stratum.x, stratum.y, stratum.offset
    if glm is not None and glm.family == "binomial" and np.ptp(y[train]) == 0:
        # fit_stack refuses a stack with one class throughout, but other groups may still work.
        nothing = np.full((len(train), len(y)), np.nan)
        return Trial(nothing[:, 0], nothing, "the training rows have only one class")
    if isinstance(x, Sparse):
        data = Data(x, y, None, None, 0, layout, offset=offset)
        trial = _try_sparse_ridge(options.choice(k), options, glm, data, train)
    else:
        if glm is not None and offset is not None:
            glm = glm._replace(offset=offset[train])
        fits = fit_stack(x[train], y[train], None, k, options, layout, glm=glm)
        predictions = fits.coef @ x.T + fits.intercept[:, np.newaxis]
        trial = Trial(fits.k, predictions, next(map(str, fits.status[fits.status != "ok"]), None))
    return trial if offset is None else replace(trial, predictions=trial.predictions + offset)


def _try_sparse_ridge(
    choice: _core.Choice, options: Options, glm: Glm | None, data: Data, train: NDArray[np.intp]
) -> Trial:
    """One subsample at a time, since a stack of them would be dense."""
    ks, predictions, failure = np.full(len(train), np.nan), np.full((len(train), len(data.x)), np.nan), None
    for number, rows in enumerate(train):
        arguments = replace(data, rows=rows), choice, options, None
        try:
            if glm is None:
                fit = call_core(_core.fit, *arguments)
                ks[number], predictions[number] = fit.k[0], fit.predict(data.x)[:, 0]
            else:
                state = call_core(_core.fit_glm, *arguments, core_glm(glm, data), False, "auto", None)
                line = state["coef"], state["centre"], state["at_centre"]
                ks[number], predictions[number] = state["k"], _core.linear_predictor(data.x, *line)
        except ValueError as error:
            failure = failure or str(error)
    return Trial(ks, predictions, failure)


def _try_estimator(estimator: Any, family: str, stratum: Stratum, train: NDArray[np.intp]) -> Trial:
    from sklearn.base import clone

    predictions = np.full((len(train), len(stratum.y)), np.nan)
    failure = None
    x: Any = stratum.x
    if isinstance(x, Sparse):  # An estimator gets a sparse matrix only if the caller gave one.
        x = x.dense() if x.is_coded else x.matrix
    for prediction, rows in zip(predictions, train, strict=True):
        try:
            prediction[:] = _linear_predictor(clone(estimator).fit(x[rows], stratum.y[rows]), family, x)
        except ValueError as error:  # Such as fewer rows than folds: other groups may still work.
            failure = failure or " ".join(str(error).split())
    return Trial(np.full(len(train), np.nan), predictions, failure)


def _linear_predictor(fitted: Any, family: str, x: Any) -> Any:
    """η, from a scikit-learn estimator's probabilities or means."""
    if family == "binomial":
        probabilities = np.asarray_chkfinite(fitted.predict_proba(x), dtype=np.float64)
        if probabilities.shape[1] != 2:
            raise ValueError("the training rows have only one class")
        logs = np.log(np.maximum(probabilities, _LEAST_PROBABILITY))
        return logs[:, 1] - logs[:, 0]
    means = np.ravel(np.asarray_chkfinite(fitted.predict(x), dtype=np.float64))
    if family != "poisson":
        return means
    if means.min() <= 0:
        raise ValueError("it predicts a rate that is not positive")
    return np.log(means)


def _try_slopes(
    slopes: Callable[[Floats, Floats], Floats], stratum: Stratum, train: NDArray[np.intp]
) -> Trial:
    """A function of (X, y) gets centred columns, and its line passes through the training means."""
    if isinstance(stratum.x, Sparse) and not stratum.x.is_coded:
        raise ValueError(
            "a function of (X, y) gets centred columns, which a sparse X cannot give; use a regressor"
        )
    x = stratum.x.dense() if isinstance(stratum.x, Sparse) else stratum.x
    predictions = np.full((len(train), len(stratum.y)), np.nan)
    failure = None
    for prediction, rows in zip(predictions, train, strict=True):
        centred, y = x - x[rows].mean(axis=0), stratum.y[rows]
        (coef,) = slopes(centred[rows], y[np.newaxis].copy())
        if np.isfinite(coef).all():
            prediction[:] = y.mean() + centred @ coef
        else:
            failure = "the slopes are not finite"
    return Trial(np.full(len(train), np.nan), predictions, failure)
