"""A table cut into the groups and cohorts that `validate` treats separately."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ridgekit._data import Data, Layout, NoRowsError, encode_groups, prepare
from ridgekit._data.arguments import Arguments
from ridgekit._data.arrays import as_one_array, find_not_finite
from ridgekit._data.errors import listing, row_name, show
from ridgekit._data.row_labels import read_labels
from ridgekit._data.sparse import Sparse
from ridgekit._model.glm.reading import read_data
from ridgekit._model.options import Glm

Rows = NDArray[np.intp]


@dataclass(frozen=True)
class Stratum:
    """One group's rows; with cohorts, those of its training cohort and then those of one test cohort."""

    group: object
    cohort: object | None
    x: NDArray[np.float64] | Sparse
    y: NDArray[np.float64]
    offset: NDArray[np.float64] | None
    pool: int
    """Subsamples are drawn from this many leading rows."""
    positions: Rows
    """Among the caller's rows."""


@dataclass(frozen=True)
class Sample:
    """The usable rows of a table, with a label for each from every grouping column and from the cohorts."""

    x: NDArray[np.float64] | Sparse
    y: NDArray[np.float64]
    offset: NDArray[np.float64] | None
    groups: dict[str, NDArray[Any]]
    cohorts: NDArray[Any] | None
    dropped: int
    layout: Layout
    positions: Rows
    """Among the caller's rows."""
    cv_groups: NDArray[Any] | None
    """A label for each of the caller's rows."""

    def strata(self, train_cohort: object) -> Iterator[Stratum]:
        """Every group in sorted order; with cohorts, once for each cohort but the one trained on."""
        if self.cohorts is None:
            if train_cohort is not None:
                raise ValueError("train_cohort needs cohorts: the column or labels that it is one of")
            for group, rows in self._rows_by_group():
                yield self._stratum(group, None, rows, len(rows))
            return

        cohorts, codes = encode_groups(self.cohorts)
        trained = _find_cohort(cohorts, train_cohort)
        for group, rows in self._rows_by_group():
            by_cohort = _split(rows, codes[rows], len(cohorts))
            pool = by_cohort[trained]
            for code, cohort in enumerate(cohorts):
                if code != trained:
                    yield self._stratum(group, cohort, np.concatenate([pool, by_cohort[code]]), len(pool))

    def _stratum(self, group: object, cohort: object, rows: Rows, pool: int) -> Stratum:
        offset = None if self.offset is None else self.offset[rows]
        return Stratum(group, cohort, self.x[rows], self.y[rows], offset, pool, self.positions[rows])

    def _rows_by_group(self) -> Iterator[tuple[object, Rows]]:
        codes, count = np.zeros(len(self.y), dtype=np.int64), 1
        for labels in self.groups.values():
            distinct, inner = encode_groups(labels)
            combinations, codes = encode_groups(codes * len(distinct) + inner)
            count = len(combinations)
        for rows in _split(np.arange(len(self.y)), codes, count):
            own = {name: labels[rows[0]] for name, labels in self.groups.items()}
            if len(own) > 1:
                yield ", ".join(f"{name}={label}" for name, label in own.items()), rows
            else:
                yield next(iter(own.values()), "all"), rows


def read_sample(
    X: Any, y: Any, groups: Any, cohorts: Any, cv_groups: Any, missing: str, glm: Glm | None
) -> Sample:
    """Read the arguments of `validate`. A column that labels the rows is not a predictor."""
    given = Arguments(X, y, None, None, missing)
    sources = _grouping_columns(groups, given)
    roles = [("groups", source) for source in sources.values()]
    roles += [
        (role, source)
        for role, source in (("cohorts", cohorts), ("cv_groups", cv_groups))
        if source is not None
    ]

    usable = np.ones(given.rows, dtype=np.bool_)
    labels = []
    for role, source in roles:
        column, labelled = read_labels(role, source, X, y, missing)
        labels.append(column)
        usable &= labelled
    named = [name for _, name in roles if isinstance(name, str)]
    taken = _label_only_columns(given, {*named, *(cv_groups if given.lists_columns(cv_groups) else ())})
    if taken and given.frame is not None:
        rest = {name: given.frame.series(name) for name in given.frame.names if name not in taken}
        X, y = (rest, y) if given.formula is None else (X, rest)
    read = partial(prepare, missing=missing, sparse=True, offset=None if glm is None else glm.offset)
    data = read(X, y) if glm is None else read_data(X, y, glm, read)[0]

    rows = np.flatnonzero(usable) if data.rows is None else data.rows[usable[data.rows]]
    if len(rows) == 0:
        raise NoRowsError(f"every one of the {given.rows} rows has a missing value")
    for_splitter = None if cv_groups is None else labels.pop()
    labels = [column[rows] for column in labels]
    return Sample(
        *_checked_numbers(data, rows, None if glm is None else glm.family),
        groups=dict(zip(sources, labels, strict=False)),
        cohorts=None if cohorts is None else labels[-1],
        dropped=given.rows - len(rows),
        layout=data.layout,
        positions=rows,
        cv_groups=for_splitter,
    )


def _grouping_columns(groups: Any, given: Arguments) -> dict[str, Any]:
    """What to cross, by name: columns of the frame, or one set of labels."""
    if given.lists_columns(groups):
        return {name: name for name in groups}
    return {} if groups is None else {"groups": groups}


def _label_only_columns(given: Arguments, labelling: set[str]) -> set[str]:
    """The labelling columns, less those that a formula names on purpose."""
    if given.formula is None or given.frame is None:
        return labelling
    from ridgekit._data.formula import Formula

    formula = Formula.parse(given.formula, [name for name in given.frame.names if name not in labelling])
    return labelling - {*formula.columns(), *formula.subtracted_columns()}


def _checked_numbers(
    data: Data, rows: Rows, family: str | None
) -> tuple[NDArray[np.float64] | Sparse, NDArray[np.float64], NDArray[np.float64] | None]:
    """X, y and any offset at `rows`. Test rows never reach the core, so it cannot be left to check them."""
    assert data.y is not None
    if data.y.ndim != 1:
        raise ValueError(f"validate takes one response, but y has shape {data.y.shape}")
    x = (
        data.x[rows]
        if isinstance(data.x, Sparse)
        else np.asarray(as_one_array(data.x)[rows], dtype=np.float64)
    )
    y = np.asarray(data.y[rows], dtype=np.float64)
    offset = None if data.offset is None else np.asarray(data.offset[rows], dtype=np.float64)
    for role, values in (("X", x), ("y", y), ("offset", offset)):
        if values is not None and (place := find_not_finite(values)):
            raise data.explain(role, int(rows[place[0]]), place[1])
    if family == "binomial" and (shares := (y != 0) & (y != 1)).any():
        where = row_name(int(rows[shares.argmax()]), data.index)
        raise ValueError(f"validate takes a binary response of two classes, but {where} has {y[shares][0]:g}")
    if family == "poisson" and y.min() < 0:
        where = row_name(int(rows[y.argmin()]), data.index)
        raise ValueError(f"a Poisson response must not be negative, but {where} has {y.min():g}")
    return x, y, offset


def _find_cohort(cohorts: NDArray[Any], wanted: object) -> int:
    """The position of the training cohort. Text matches too, as a command line gives nothing else."""
    if len(cohorts) < 2:
        raise ValueError(f"cohorts needs at least two cohorts, but every row is in {show(cohorts[0])}")
    if wanted is None:
        return 0
    written = list(np.datetime_as_string(cohorts, unit="auto") if cohorts.dtype.kind == "M" else cohorts)
    for position, (cohort, text) in enumerate(zip(cohorts, written, strict=True)):
        # A column of years with a gap in it is read as floats.
        if str(text) in (str(wanted), f"{wanted}.0") or (not isinstance(wanted, str) and cohort == wanted):
            return position
    raise ValueError(f"there is no cohort {show(wanted)}; the cohorts are {listing(written)}")


def _split(rows: Rows, codes: NDArray[np.int64], count: int) -> list[Rows]:
    """The rows with each code from 0 to `count` - 1, in their original order."""
    return np.split(rows[np.argsort(codes, kind="stable")], np.bincount(codes, minlength=count).cumsum()[:-1])
