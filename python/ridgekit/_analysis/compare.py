"""Many estimates from one decomposition: by rule, and along k."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ridgekit import _core
from ridgekit._data import Data, as_numbers
from ridgekit._data.arrays import Array, as_one_array
from ridgekit._model.calls import call_core
from ridgekit._model.comparison import comparison_table, side_by_side
from ridgekit._model.glm.reading import prepare_for
from ridgekit._model.glm.tables import compare_glm, path_glm
from ridgekit._model.inference import upper_tail
from ridgekit._model.options import Glm, Options, read_glm, read_options
from ridgekit._rules.choice import RuleList
from ridgekit._rules.competitors import is_competitor, label_entrants
from ridgekit.tables._plain import PlainTable, returns_frame


@returns_frame
def compare(
    X: Any,
    y: Any = None,
    rules: RuleList = None,
    *,
    scale: str = "sd",
    intercept: bool = True,
    unpenalized: Any = None,
    penalty: Any = None,
    family: str = "gaussian",
    offset: Any = None,
    one_step: bool = False,
    weights: Any = None,
    missing: str = "raise",
    literal: bool = False,
    standardized: bool = False,
    level: float = 0.95,
    threads: int | None = None,
) -> PlainTable:
    """Fit one response by several rules, and tabulate them.

    Args:
        rules: Values for `fit`'s k, in a list or by label. By default, the paper's fourteen and auto.
            A scikit-learn regressor, or a function of (X, y) that returns the slopes, is fitted to the scaled
            predictors, and gets coefficients and loo_mse alone.
        standardized: Give the coefficients on the scaled predictors, and them and `mse` with y at unit sd.
            The scales are `Fit.column_scales`, which hold the root of any penalty factor.
        level: Of the prediction intervals behind `coverage`.

    The other arguments are those of `fit`.

    Returns:
        A row per rule: k, edf, mse (plug-in, of the scaled coefficients), abs_shrinkage and rel_shrinkage
        (of Σ|β| from OLS), coverage (the percentage of y inside their prediction intervals), loo_mse,
        intercept and coef_<name>. An undefined rule's row is NaN; ``attrs["undefined"]`` says why.
        After k comes parameter_<name>, for each other number that a shrinkage family binds.
        With a `family` the columns are as for `path`, and `standardized` scales only the predictors.
    """
    options = read_options(scale, intercept, literal, threads, unpenalized, penalty)
    glm = read_glm(family, offset, one_step)
    if glm is not None and level != 0.95:
        raise ValueError(f"level is for the coverage of prediction intervals, which a {family} fit lacks")
    data = prepare_for(X, y, glm, options, weights=weights, missing=missing)
    return compare_data(data, rules, options, level, standardized, glm)


def compare_data(
    data: Data,
    rules: RuleList,
    options: Options,
    level: float,
    standardized: bool = False,
    glm: Glm | None = None,
) -> PlainTable:
    """`compare`, for rows that are already read."""
    entrants = label_entrants(rules)
    upper_tail(level)
    # If all are competitors, OLS stands in, to give the table its columns.
    labelled = {label: rule for label, rule in entrants.items() if not is_competitor(rule)} or {"ols": 0}
    choices = [options.choice(rule) for rule in labelled.values()]
    if glm is not None:
        if any(map(is_competitor, entrants.values())):
            raise ValueError(
                f"only rules for k can be compared on a {glm.family} fit; validate takes estimators"
            )
        by_label = dict(zip(labelled, choices, strict=True))
        return PlainTable.of_numbers(compare_glm(data, by_label, glm, options, standardized))
    result = call_core(_core.compare, data, choices, options.applied_to(data.layout), level)
    table = comparison_table(result, list(labelled), data.layout.names, standardized, data.dropped, choices)
    if not any(map(is_competitor, entrants.values())):
        return table
    from ridgekit._analysis.competitors import with_competitors  # which imports all of `fit`

    basis = result.model.basis
    if not (
        basis.intercept and basis.is_plain and data.weights is None and isinstance(data.x, np.ndarray | list)
    ):
        raise ValueError(
            "a competitor is fitted to dense, scaled columns with an intercept, so it cannot join a "
            "comparison with weights, penalty factors, unpenalised terms, recoded categories or sparse data"
        )
    assert data.y is not None
    rows = slice(None) if data.rows is None else data.rows
    x, y = as_one_array(data.x)[rows].astype(np.float64), data.y[rows].astype(np.float64).ravel()
    return PlainTable.of_numbers(
        with_competitors(table.to_frame(), entrants, x, y, options.scale, standardized)
    )


@returns_frame
def path(
    X: Any,
    y: Any = None,
    ks: Sequence[float] | Array | None = None,
    *,
    scale: str = "sd",
    intercept: bool = True,
    unpenalized: Any = None,
    penalty: Any = None,
    family: str = "gaussian",
    offset: Any = None,
    one_step: bool = False,
    weights: Any = None,
    missing: str = "raise",
    threads: int | None = None,
) -> PlainTable:
    """Follow one response's fit along k.

    Args:
        ks: By default 0, and a hundred values on a log scale that spans the eigenvalues.

    The other arguments are those of `fit`.

    Returns:
        A row per k: k, edf, rss; the plug-in variance, bias2 and mse, which are NaN where OLS is undefined;
        the criteria aicc, gcv, reml and loo; intercept, coef_<name> and vif_<name>.
        With a `family`: k, edf, deviance, loo (as `GlmFit.cv_error`; NaN for one step), mse (plug-in, of the
        one-step estimate; NaN without a maximum-likelihood fit), intercept and coef_<name>.
    """
    grid = np.empty(0) if ks is None else np.atleast_1d(as_numbers(ks, "ks"))
    if ks is not None and (grid.ndim != 1 or grid.size == 0):
        raise ValueError(f"ks must be a list of at least one k, but has shape {grid.shape}")
    options = read_options(scale, intercept, False, threads, unpenalized, penalty)
    glm = read_glm(family, offset, one_step)
    return path_data(prepare_for(X, y, glm, options, weights=weights, missing=missing), grid, options, glm)


def path_data(data: Data, grid: Array, options: Options, glm: Glm | None = None) -> PlainTable:
    """`path`, for rows that are already read. An empty `grid` stands for the default one."""
    if glm is not None:
        return PlainTable.of_numbers(path_glm(data, grid, glm, options))
    names = data.layout.names
    result = call_core(_core.path, data, grid, options.applied_to(data.layout))
    model = result.model
    statistics, (coef, intercepts) = model.statistics(), model.coefficients()
    columns = {
        "k": model.k,
        **{name: statistics[name] for name in ("edf", "rss", "variance", "bias2", "mse")},
        **{name: getattr(result, name) for name in ("aicc", "gcv", "reml", "loo")},
        "intercept": intercepts,
    }
    per_predictor = {"coef": coef, "vif": model.variance_inflation()}
    return PlainTable(*side_by_side(columns, per_predictor, names), attrs={"dropped": data.dropped})
