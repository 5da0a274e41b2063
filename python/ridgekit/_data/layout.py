"""The columns that a model expects (`Layout`), and the buffers of data read into them (`Data`)."""

import copy
import functools
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ridgekit._data.arguments import Arguments
from ridgekit._data.arrays import (
    Array,
    Matrix,
    as_matrix,
    as_one_array,
    column_of,
    find_not_finite,
    index_of,
    is_from,
    is_sparse,
)
from ridgekit._data.errors import NoRowsError, listing, not_finite, row_name, show
from ridgekit._data.frames import Frame, as_frame
from ridgekit._data.sparse import Sparse

if TYPE_CHECKING:
    from ridgekit._data.formula import Formula

MAX_COLUMNS = 20_000_000
"""Beyond this the columns' names alone would take gigabytes."""


class Absorbed(NamedTuple):
    """A category that is fitted as a fixed effect, with no column for each level."""

    term: str
    levels: list[Any]


@dataclass(frozen=True, slots=True)
class Layout:
    """How data becomes a model's columns: by position, by name, or through a formula."""

    _names: tuple[str, ...]
    _response: str | tuple[str, ...]
    by_name: bool
    formula: "Formula | None" = None

    @property
    def names(self) -> list[str]:
        """The predictors' names."""
        return list(self._names)

    @property
    def response(self) -> str | list[str]:
        """The response's name, or the targets' names."""
        return self._response if isinstance(self._response, str) else list(self._response)

    @property
    def sources(self) -> list[str]:
        """The data's columns from which the predictors are made."""
        return self.names if self.formula is None else self.formula.columns(with_response=False)

    @property
    def has_intercept(self) -> bool | None:
        """False if a formula removes the intercept, and True if it absorbs a category; else None."""
        if self.absorbed is not None:
            return True
        return None if self.formula is None or self.formula.has_intercept else False

    @property
    def absorbed(self) -> Absorbed | None:
        """The absorbed category. It is not among the `names`, and its codes are the last column of X."""
        if self.formula is None or self.formula.absorbed is None:
            return None
        return Absorbed(self.formula.absorbed, self.formula.levels[self.formula.absorbed])

    @property
    def width(self) -> int:
        """The number of columns that the core reads."""
        return len(self._names) + (self.absorbed is not None)

    def absorbs(self, column: str | int) -> bool:
        """Whether `column` names the absorbed category."""
        if self.formula is None or self.formula.absorbed is None or not isinstance(column, str):
            return False
        return self.formula.find_term(column) == self.formula.absorbed

    @staticmethod
    @functools.lru_cache(maxsize=64)
    def of_array(p: int, targets: int | None) -> "Layout":
        """The layout of unnamed columns: x0, x1, ... and y, or y0, y1, ... for several targets."""
        response = "y" if targets is None else numbered("y", targets)
        return Layout(numbered("x", p), response, by_name=False)

    def matrix(self, X: Any, scan: bool = True) -> Matrix:
        """New rows for prediction. A vector of p values is one row. `scan` makes NaN or infinity an error."""
        if is_from("pandas", "Series", X) and self._is_one_row(X):
            X = X.to_frame().T.infer_objects()
        frame = as_frame(X)
        if self.formula is not None:
            return self._design(frame, None, with_response=False)[0]
        if frame is None:
            x: Matrix = as_matrix(X)
            if len(x) == len(self._names) and np.ndim(X) == 1:
                x = as_matrix(X.reshape(1, -1)) if is_sparse(X) else as_one_array(x).T
        else:
            x = frame.matrix(self._columns(frame, ()))
        self._check_width(x)
        if scan:
            self.require_finite(x, index_of(X))
        return x

    def require_finite(self, x: Matrix, index: Any) -> None:
        """Refuse a NaN or an infinity among predictors whose rows cannot be dropped."""
        if (place := find_not_finite(x)) is not None:
            row, column = place
            name, where = f"column {show(self._names[column])} of X", row_name(row, index)
            raise not_finite(name, column_of(x, column)[row], where, can_drop=False)

    def data(
        self, X: Any, y: Any = None, weights: Any = None, missing: str = "raise", offset: Any = None
    ) -> "Data":
        """Further rows in this layout; without `y` the response comes from the frame.

        Raises NoRowsError, which a stream may pass over, if no row is usable.
        """
        given = Arguments(X, y, weights, None, missing, offset)
        if given.formula is not None and (self.formula is None or self.formula.text != given.formula):
            raise ValueError(f"the formula {show(given.formula)} is not the one that this model began with")
        if self.formula is not None:
            if given.y is not None and not (isinstance(given.y, str) and given.y == self._response):
                raise ValueError("the model's formula names the response, so pass the frame alone")
            design = self._design(given.frame, given.keep, with_response=True, weights=given.weights)
            return assemble(given, *design, self)
        if given.y is None:
            if given.frame is None:
                raise ValueError("y is needed, since X has no named column to take it from")
            given.y = self.response
        response, _ = given.response(self.response)
        if response.shape[1:] != np.shape(self._response):
            wanted = "a vector" if isinstance(self._response, str) else f"{len(self._response)} columns"
            raise ValueError(f"y has shape {response.shape}, but the model needs {wanted}")
        frame = given.frame
        x = given.array if frame is None else frame.matrix(self._columns(frame, given.taken))
        self._check_width(x)
        return assemble(given, x, response, self)

    def to_json(self) -> dict[str, Any]:
        """The layout as JSON values."""
        formula = None if self.formula is None else copy.deepcopy(self.formula.to_json())
        return {"names": self.names, "response": self.response, "by_name": self.by_name, "formula": formula}

    @staticmethod
    def from_json(stored: Mapping[str, Any]) -> "Layout":
        """The inverse of `to_json`. No text in `stored` is ever run as code, now or when predicting."""
        try:
            formula = None
            if stored["formula"] is not None:
                from ridgekit._data.formula import Formula

                formula = Formula.from_json(stored["formula"])
            response = stored["response"]
            response = response if isinstance(response, str) else _stored_names(response)
            return Layout(_stored_names(stored["names"]), response, bool(stored["by_name"]), formula)
        except (KeyError, TypeError, AttributeError, ValueError) as error:
            reason = f"{error} is absent" if isinstance(error, KeyError) else error
            raise ValueError(
                f"the saved model's description of its columns is not valid: {reason}"
            ) from error

    def _is_one_row(self, series: Any) -> bool:
        """Whether a Series is a frame's row, labelled by column, and not a column."""
        needed = self.sources
        return str(series.name) not in needed and all(name in series.index for name in needed)

    def _columns(self, frame: Frame, taken: Sequence[str]) -> Sequence[str]:
        """The frame's columns that hold the predictors: by name, unless the model has no names of its own."""
        if self.by_name or all(name in frame for name in self._names):
            return self._names
        return predictor_names(frame, taken)

    def _check_width(self, x: Matrix) -> None:
        width = len(x) if isinstance(x, list) else x.shape[1]
        if width != len(self._names):
            raise ValueError(
                f"X has {width} columns, but the model has {len(self._names)}: {listing(self._names)}"
            )

    def _design(
        self,
        frame: Frame | None,
        keep: NDArray[np.bool_] | None,
        with_response: bool,
        weights: Array | None = None,
    ) -> tuple[Array | Sparse, Array | None]:
        assert self.formula is not None
        if frame is None:
            raise ValueError(f"the model has the formula {show(self.formula.text)}, so it needs a data frame")
        if frame.rows == 0 and not with_response:
            return np.empty((0, self.width)), None
        names, x, y = self.formula.design(frame, keep, weights, learning=False, with_response=with_response)
        if names == self._names:
            return x, y
        # A model that 0.1.0 stored has no column for a level that starts with "__".
        kept = [at for at, name in enumerate(names) if "__" not in name or name in self._names]
        if tuple(names[at] for at in kept) != self._names:
            raise ValueError(f"the formula gives {listing(names)}, but the model has {listing(self._names)}")
        return (x.dense() if isinstance(x, Sparse) else x)[:, kept], y


@dataclass(slots=True)
class Data:
    """One problem's buffers. Every array has all of the caller's rows; `rows` says which to use."""

    x: Matrix
    y: Array | None
    """A vector, or a column per target."""
    weights: Array | None
    rows: NDArray[np.int64] | None
    """The rows left after missing="drop"; None for all."""
    dropped: int
    layout: Layout
    index: Any = None
    """The pandas row labels, if any."""
    groups: Array | None = None
    group_columns: str | list[str] | None = None
    """The name or names by which `groups` were given, if they were."""
    offset: Array | None = None

    def explain(self, role: str, row: int, column: int) -> ValueError:
        """The error for a bad value that the core met in one of the arrays; `row` counts all rows."""
        values = {"X": self.x, "y": self.y, "weights": self.weights, "offset": self.offset}[role]
        assert values is not None
        value = float(column_of(values, column)[row])
        where = row_name(row, self.index)
        if role == "X":
            place = f"column {show(self.layout.names[column])} of X"
        elif role == "y":
            response = self.layout.response
            name = response if isinstance(response, str) else response[column]
            place = "y" if name == "y" else f"the response {show(name)}"
        elif role == "weights" and value < 0:
            return ValueError(f"weights must not be negative, but {where} has {value}")
        else:
            place = role
        if np.isfinite(value):
            return ValueError(f"{place} has a value too large to square ({value}) in {where}; rescale it")
        return not_finite(place, value, where)


def assemble(given: Arguments, x: Matrix, y: Array | None, layout: Layout) -> Data:
    """The call's data with these columns, and the rows that are usable in all of them."""
    rows = given.usable_rows(x, y)
    if rows is not None and rows.size == 0:
        raise NoRowsError(f"every one of the {given.rows} rows has a missing value", given.rows)
    dropped = 0 if rows is None else given.rows - rows.size
    return Data(
        x,
        y,
        given.weights,
        rows,
        dropped,
        layout,
        given.index,
        given.groups,
        given.group_columns,
        given.offset,
    )


def predictor_names(frame: Frame, taken: Sequence[str]) -> tuple[str, ...]:
    """The frame's columns that have no other purpose."""
    names = frame.other_names(taken)
    if not names:
        raise ValueError("the data has no columns to use as predictors")
    return names


def numbered(prefix: str, count: int) -> tuple[str, ...]:
    """Names for unnamed columns, such as x0, x1 and x2."""
    if count > MAX_COLUMNS:
        raise ValueError(
            f"the problem is too large: it has {count:,} columns, and the limit is {MAX_COLUMNS:,}"
        )
    return tuple(f"{prefix}{number}" for number in range(count))


def _stored_names(names: Any) -> tuple[str, ...]:
    if not (isinstance(names, list) and names and all(isinstance(name, str) for name in names)):
        raise ValueError("the names must be a list of strings")
    return tuple(names)
