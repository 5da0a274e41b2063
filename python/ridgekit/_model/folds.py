"""The folds of k-fold cross-validation."""

import itertools
import numbers
from typing import Any

import numpy as np

from ridgekit import _core
from ridgekit._data import Data, encode_groups
from ridgekit._data.arrays import Array

Folds = list[tuple[Array, Array]]
"""(train, test) positions among all of the caller's rows."""


def read_cv(cv: Any, data: Data, choice: _core.Choice) -> Any:
    """`cv`, checked against k and the groups: None, a number, a splitter, or pairs as `Folds`."""
    if cv is None and data.groups is None:
        return None
    if not choice.uses_folds:
        advice = "" if data.groups is None else "; fit_groups fits each group by itself"
        raise ValueError(f'cv and groups choose the folds of k="cv", and mean nothing for another k{advice}')
    if cv is None or (hasattr(cv, "split") and not isinstance(cv, str)):
        return cv
    if data.groups is not None:
        raise ValueError(
            "groups is for a splitter that uses them, such as cv=GroupKFold(5); "
            "without cv, one group is left out at a time"
        )
    if isinstance(cv, numbers.Integral):
        return int(cv)
    assert data.y is not None
    everything = np.arange(len(data.y))
    try:
        return [(everything[_positions(train)], everything[_positions(test)]) for train, test in cv]
    except (TypeError, ValueError, IndexError) as error:
        raise ValueError(
            f"cv must be a number of folds, a splitter or (train, test) pairs of rows: {error}"
        ) from None


def folds_of(cv: Any, data: Data, choice: _core.Choice) -> int | Folds | None:
    """For the core: None, a number of contiguous folds, or `Folds` without the dropped rows."""
    if not choice.uses_folds or (cv is None and data.groups is None):
        return None
    assert data.y is not None
    rows = np.arange(len(data.y)) if data.rows is None else data.rows
    if isinstance(cv, int):
        if not 2 <= cv <= len(rows):
            raise ValueError(f"cv must be from 2 folds to the {len(rows)} rows, not {cv}")
        return cv
    if cv is None:
        folds = _one_per_group(data, rows)
    elif isinstance(cv, list) and data.rows is None:
        folds = cv
    elif isinstance(cv, list):
        folds = [(train[np.isin(train, rows)], test[np.isin(test, rows)]) for train, test in cv]
    else:
        labels = None if data.groups is None else data.groups[rows]
        splits = cv.split(np.empty((len(rows), 0)), data.y[rows], labels)
        folds = [(rows[train], rows[test]) for train, test in splits]
    if not folds:
        raise ValueError("cv gave no folds")
    return folds


def _one_per_group(data: Data, rows: Array) -> Folds:
    """Leave one group out. A group whose rows all have weight 0 is absent."""
    if data.weights is not None:
        rows = rows[data.weights[rows] != 0]
    codes = encode_groups(data.groups)[1][rows]
    sizes = np.unique(codes, return_counts=True)[1]
    if len(sizes) < 2:
        raise ValueError(f"leaving one group out needs at least 2 groups, but the rows have {len(sizes)}")
    # With the rows sorted by group and listed twice, the other groups follow each group in one run.
    # So every fold is two views, and takes no memory of its own.
    twice = np.tile(rows[np.argsort(codes, kind="stable")], 2)
    bounds = itertools.pairwise([0, *np.cumsum(sizes)])
    return [(twice[stop : start + len(rows)], twice[start:stop]) for start, stop in bounds]


def _positions(rows: Any) -> Array:
    return np.asarray(rows) if len(rows) else np.empty(0, dtype=np.int64)
