"""`ridgekit.fit`, for a family other than the Gaussian."""

import dataclasses
from typing import Any

import numpy as np

from ridgekit import _core
from ridgekit._data import Data, prepare
from ridgekit._data.arrays import Array
from ridgekit._data.sparse import Sparse
from ridgekit._model.calls import call_core
from ridgekit._model.folds import folds_of, read_cv
from ridgekit._model.glm.fitted import GlmFit
from ridgekit._model.glm.reading import core_glm, read_data
from ridgekit._model.options import Glm, Options
from ridgekit._model.parts import EVERY_TARGET
from ridgekit._model.robust import find_robust, prepare_robust
from ridgekit._model.used_rows import UsedRows
from ridgekit._rules.choice import KSpec
from ridgekit._support.libraries import library_of
from ridgekit._support.progress import share_bar


def fit_glm(
    X: Any,
    y: Any,
    k: KSpec,
    glm: Glm,
    options: Options,
    reading: dict[str, Any],
    cv: Any = None,
    cov: str = "classical",
    cluster: Any = None,
    solver: str = "auto",
    progress: bool | None = None,
    intervals: bool = True,
) -> GlmFit:
    """`reading` holds keywords of `prepare`. Without `intervals`, it seeks no maximum-likelihood fit."""
    is_robust = cov != "classical" or cluster is not None
    if is_robust and glm.family == "huber":
        raise ValueError("cov and cluster are for a likelihood; Huber's intervals are its M-estimate's")
    clusters = None

    def read(X: Any, y: Any) -> Data:
        nonlocal clusters
        if not is_robust:
            return prepare(X, y, offset=glm.offset, sparse=True, **reading)
        data, clusters = prepare_robust(X, y, cov, cluster, offset=glm.offset, sparse=True, **reading)
        return data

    data, outcome = read_data(X, y, glm, read)
    choice, options = options.choice(k), options.applied_to(data.layout)
    folds = folds_of(read_cv(cv, data, choice), data, choice)
    arguments = data, choice, options, folds, core_glm(glm, data), intervals
    if type(data.x) is Sparse:
        with share_bar(progress, "Fitting") as report:
            state = call_core(_core.fit_glm, *arguments, "direct" if is_robust else solver, report)
    else:
        state = call_core(_core.fit_glm, *arguments, solver, None)
    state |= {"scale": str(options.scale), "has_intercept": options.intercept}
    fit = GlmFit(state, data.layout, outcome, k, data.dropped, data.weights is not None)
    if type(X) is not np.ndarray:
        state["library"] = library_of(X, y)
    if is_robust:
        fit._require_likelihood('cov="hc3"' if cluster is None else "cluster")
        state |= _sandwich(state["ml_params"], glm.family, data, options, clusters)
    return fit


def _sandwich(
    params: Array, family: str, data: Data, options: Options, clusters: Array | None
) -> dict[str, Any]:
    """Robust variances of the maximum-likelihood slopes.

    They are those of OLS in the last step of IRLS, which regresses (y − μ) / W on X with the weights wW.
    """
    assert data.y is not None
    rows = UsedRows.read(data, "raise")
    eta = _core.linear_predictor(rows.x, params[1:], np.zeros(len(params) - 1), params[0])
    eta += 0 if data.offset is None else data.offset[rows.positions]
    mean = _core.glm_means(family, eta)
    variance = mean * _core.glm_means(family, -eta) if family == "binomial" else mean
    residuals, weights = np.zeros((2, len(data.y)))
    residuals[rows.positions] = np.divide(rows.y[:, 0] - mean, variance, out=0 * mean, where=variance > 0)
    weights[rows.positions] = rows.weights[:, 0] * variance
    working = dataclasses.replace(data, y=residuals, weights=weights)
    model = call_core(_core.fit, working, options.choice(0), options, None).model()
    variances, counts = find_robust([(model, EVERY_TARGET)], working, clusters, False, options.threads)
    return {"ml_variances": np.append(np.nan, variances[0]), "clusters": int(counts[0])}
