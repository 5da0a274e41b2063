"""Many estimates of one model as a table, from rows or from Moments."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from ridgekit import _core
from ridgekit._data.arrays import Array
from ridgekit._rules.parameters import parameter_columns
from ridgekit.tables._plain import PlainTable

if TYPE_CHECKING:
    import pandas as pd


def comparison_table(
    result: _core.Comparison,
    labels: list[str],
    names: list[str],
    standardized: bool,
    dropped: int,
    choices: Sequence[_core.Choice] = (),
) -> PlainTable:
    """The table that `compare` describes; without rows there is no coverage or loo_mse."""
    model, basis = result.model, result.model.basis
    statistics, (coef, intercept) = model.statistics(), model.coefficients()
    mse, shrinkage = statistics["mse"], result.abs_shrinkage
    if standardized:
        sd = np.sqrt(basis.total_squares[0] / (basis.rows - basis.intercept)) or 1.0
        coef, intercept = coef * basis.divisors / sd, 0 * intercept + 0.0
        mse, shrinkage = mse / sd**2, shrinkage / sd
    columns = {
        "k": model.k,
        **parameter_columns(choices, model),
        "edf": statistics["edf"],
        "mse": mse,
        "abs_shrinkage": shrinkage,
        "rel_shrinkage": result.rel_shrinkage,
        "coverage": result.coverage,
        "loo_mse": result.loo_mse,
        "intercept": intercept,
    }
    headings, values = side_by_side(
        {name: values for name, values in columns.items() if len(values)}, {"coef": coef}, names
    )
    undefined = {label: why for label, why in zip(labels, result.undefined, strict=True) if why}
    values[:, [label in undefined for label in labels]] = np.nan
    return PlainTable(headings, values, [("rule", labels)], {"undefined": undefined, "dropped": dropped})


def side_by_side(
    columns: dict[str, Array], per_predictor: dict[str, Array], names: list[str]
) -> tuple[list[str], Array]:
    """A table's names and columns: `columns`, then <prefix>_<name> for each entry of `per_predictor`."""
    headings = [*columns, *(f"{prefix}_{name}" for prefix in per_predictor for name in names)]
    return headings, np.column_stack([*columns.values(), *per_predictor.values()]).T


def estimates_table(
    columns: dict[str, Array], per_predictor: dict[str, Array], names: list[str]
) -> pd.DataFrame:
    """The same as a frame, with a row per estimate."""
    return PlainTable(*side_by_side(columns, per_predictor, names)).to_frame()
