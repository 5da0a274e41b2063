"""Rows for competitors in a table of `compare`. As in a simulation, they are fitted to Z."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any

import numpy as np

from ridgekit._model.fit import fit
from ridgekit._rules.competitors import Floats, is_competitor, slopes_by

if TYPE_CHECKING:
    import pandas as pd


def with_competitors(
    table: pd.DataFrame,
    entrants: Mapping[str, Any],
    X: Floats,
    y: Floats,
    scale: str,
    standardized: bool,
) -> pd.DataFrame:
    """The table with a row for each of `entrants`. A competitor has coefficients and loo_mse alone."""
    table = table.reindex(list(entrants))
    Z, centre, scales = _scaled(X, scale)
    columns = ["loo_mse", "intercept", *(name for name in table.columns if name.startswith("coef_"))]
    for label, rule in entrants.items():
        if is_competitor(rule):
            slopes = slopes_by(rule, label, seed=0)
            (scaled,) = slopes(Z, y[np.newaxis].copy())
            coef = scaled / ((y.std(ddof=1) or 1) if standardized else scales)
            intercept = 0.0 if standardized else y.mean() - centre @ coef
            table.loc[label, columns] = [_leave_one_out(slopes, Z, y), intercept, *coef]
    return table


def with_slopes(
    table: pd.DataFrame, competitors: Mapping[str, Any], X: Floats, y: Any, scale: str, standardized: bool
) -> None:
    """Fill in the competitors' slopes in a family's table. Other figures would need the link."""
    Z, _, scales = _scaled(X, scale)
    columns = [name for name in table.columns if name.startswith("coef_")]
    for label, competitor in competitors.items():
        (scaled,) = slopes_by(competitor, label, seed=0)(Z, y[np.newaxis].copy())
        table.loc[label, columns] = scaled if standardized else scaled / scales


def _scaled(X: Floats, scale: str) -> tuple[Floats, Floats, Floats]:
    """Z, and the centres and scales of its columns."""
    scales = fit(X, np.arange(len(X)), np.inf, scale=scale).column_scales
    scales[scales == 0] = 1
    centre = X.mean(axis=0)
    return (X - centre) / scales, centre, scales


def _leave_one_out(slopes: Callable[[Floats, Floats], Floats], Z: Floats, y: Floats) -> float:
    """The mean squared error of refits without each row. Each line passes through the other rows' means."""
    errors = []
    for row in range(len(Z)):
        others, responses = np.delete(Z, row, axis=0), np.delete(y, row)
        centre, level = others.mean(axis=0), responses.mean()
        (coef,) = slopes(others - centre, responses[np.newaxis])
        errors.append(y[row] - level - (Z[row] - centre) @ coef)
    return float(np.mean(np.square(errors)))
