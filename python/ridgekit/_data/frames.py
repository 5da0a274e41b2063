"""pandas, polars and Arrow frames behind one interface that hands out their columns' own buffers."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ridgekit._data.arrays import (
    READABLE,
    Array,
    Matrix,
    as_numbers,
    is_arrow_column,
    is_from,
    is_sparse,
)
from ridgekit._data.errors import listing, show
from ridgekit._data.series import as_series, would_be_rounded
from ridgekit._data.sparse import Sparse

# Asking a frame for one column costs about as much as copying this many of its values.
_SHORT = 2048
# A frame of so few cells is converted whole, which is quicker than taking it apart.
_SMALL = 1 << 15
# How Arrow begins its names for the unnamed levels of a pandas index.
_ROW_LABELS = "__index_level_"


class Frame(ABC):
    """Named columns of equal length."""

    index: Any = None
    """The pandas row labels, if any."""

    def __init__(self, names: list[str], rows: int) -> None:
        self.names = names
        self.rows = rows
        self._places = dict(zip(names, range(len(names)), strict=True))
        if len(self._places) < len(names):
            repeated = [name for name, count in Counter(names).items() if count > 1]
            raise ValueError(f"the data has more than one column named {listing(repeated)}; rename them")

    def __contains__(self, name: str) -> bool:
        return name in self._places

    def other_names(self, taken: Sequence[str]) -> tuple[str, ...]:
        """The columns not `taken`, less any in which Arrow or Parquet keeps a pandas frame's row labels."""
        others = set(taken)
        return tuple([name for name in self.names if name not in others and not name.startswith(_ROW_LABELS)])

    def places(self, names: Sequence[str]) -> list[int]:
        """The positions of the named columns; an error lists those that are absent."""
        try:
            return [self._places[name] for name in names]
        except KeyError:
            absent = [name for name in names if name not in self]
            raise ValueError(
                f"the data has no column {listing(absent)}; its columns are {listing(self.names)}"
            ) from None

    def matrix(self, names: Sequence[str]) -> Matrix:
        """The named numeric columns: one 2-D array where that is free or cheaper, else a view of each."""
        places = self.places(names)
        bulk = self._bulk(places)
        return [self._numbers(place) for place in places] if bulk is None else bulk

    def numbers(self, name: str) -> Array:
        """One numeric column; nulls become NaN."""
        return self._numbers(self.places([name])[0])

    def series(self, name: str) -> Any:
        """One column of any type as a pandas Series, with its declared categories if it has them."""
        return as_series(self._column(self.places([name])[0]))

    def native(self, name: str) -> Any:
        """One column in its library's own type."""
        return self._column(self.places([name])[0])

    def with_numbers(self, name: str, values: Array) -> "Frame":
        """The same frame, with these values in place of one column's."""
        return _WithNumbers(self, self.places([name])[0], values)

    def _role(self, place: int) -> str:
        return f"column {show(self.names[place])}"

    def _bulk(self, places: list[int]) -> Matrix | None:
        """The columns all at once, if there is a quicker way than one by one."""
        return None

    @abstractmethod
    def _numbers(self, place: int) -> Array: ...

    @abstractmethod
    def _column(self, place: int) -> Any:
        """One column in its library's own type."""


class _WithNumbers(Frame):
    def __init__(self, frame: Frame, place: int, values: Array) -> None:
        super().__init__(frame.names, frame.rows)
        self.index, self._frame, self._place, self._values = frame.index, frame, place, values

    def _bulk(self, places: list[int]) -> Matrix | None:
        return None if self._place in places else self._frame._bulk(places)

    def _numbers(self, place: int) -> Array:
        return self._values if place == self._place else self._frame._numbers(place)

    def _column(self, place: int) -> Any:
        return self._values if place == self._place else self._frame._column(place)


def _selector(places: list[int]) -> slice | list[int]:
    """Neighbouring columns as a slice, since slicing gives a view."""
    start, stop = places[0], places[0] + len(places)
    return slice(start, stop) if places == list(range(start, stop)) else places


class _PandasFrame(Frame):
    """Read directly, for its index and its 2-D blocks, neither of which narwhals exposes."""

    def __init__(self, frame: Any) -> None:
        self.index = frame.index
        super().__init__(list(map(str, frame.columns.tolist())), len(self.index))
        self._frame = frame
        self._dtypes = frame.dtypes.tolist()
        small = 0 < self.rows * len(self.names) <= _SMALL and READABLE.issuperset(self._dtypes)
        self._whole = frame.to_numpy(np.result_type(*set(self._dtypes))) if small else None

    def _bulk(self, places: list[int]) -> Matrix | None:
        if self._whole is not None:
            return self._whole[:, _selector(places)]  # type: ignore[no-any-return]
        dtypes = {self._dtypes[place] for place in places}
        selector = _selector(places)
        if not dtypes <= READABLE or (self.rows > _SHORT and not isinstance(selector, slice)):
            return None
        part = self._frame.iloc[:, selector]
        # Columns that lie in one block convert without a copy, and then so does their first row.
        if self.rows > _SHORT and not np.may_share_memory(part.iloc[:1].to_numpy(), self._numbers(places[0])):
            return None
        return as_numbers(part.to_numpy(np.result_type(*dtypes)), "X")

    def _numbers(self, place: int) -> Array:
        if self._whole is not None:
            return self._whole[:, place]  # type: ignore[no-any-return]
        return as_numbers(self._column(place), self._role(place))

    def _column(self, place: int) -> Any:
        return self._frame.iloc[:, place]


class ArrayFrame(Frame):
    """NumPy vectors of numbers by name. `index` labels the rows in messages."""

    def __init__(self, columns: Mapping[str, Array], index: range) -> None:
        super().__init__(list(columns), len(index))
        self.index, self._columns = index, list(columns.values())

    def _numbers(self, place: int) -> Array:
        return self._columns[place]

    _column = _numbers


class _ColumnarFrame(Frame):
    """Any other frame in memory that narwhals knows."""

    def __init__(self, native: Any, names: list[str], rows: int) -> None:
        super().__init__(names, rows)
        self._native = native

    def _column(self, place: int) -> Any:
        import narwhals.stable.v2 as nw

        return nw.from_native(self._native).get_column(self.names[place]).to_native()

    def _view(self, place: int) -> Array | None:
        """A column straight from its library, since wrapping it would cost more than a small fit."""
        return None

    def _numbers(self, place: int) -> Array:
        view = self._view(place)
        if view is not None and view.ndim == 1 and view.dtype in READABLE:
            return view
        if view is not None and view.ndim != 1:
            raise ValueError(f"{self._role(place)} holds several values per row; give each its own column")
        return as_numbers(as_series(self._column(place)), self._role(place))


class _PolarsFrame(_ColumnarFrame):
    def _column(self, place: int) -> Any:
        return self._native.to_series(place)

    def _view(self, place: int) -> Array:
        return self._native.to_series(place).to_numpy()  # type: ignore[no-any-return]


class _ArrowFrame(_ColumnarFrame):
    """A Table or a RecordBatch."""

    def _column(self, place: int) -> Any:
        return self._native.column(place)

    def _view(self, place: int) -> Array | None:
        column = self._native.column(place)
        # Arrow would hand out a category's values as if they were numbers.
        if is_from("pyarrow", "DictionaryType", column.type):
            return None
        return column.to_numpy(zero_copy_only=False)  # type: ignore[no-any-return]


def as_frame(value: Any) -> Frame | None:
    """`value` as a Frame if its columns have names: a data frame, named Series, dict or record array."""
    if isinstance(value, np.ndarray):
        fields = value.dtype.names
        return None if fields is None else as_frame({name: value[name] for name in fields})
    if isinstance(value, Frame):
        return value
    if is_from("pandas", "DataFrame", value):
        return _PandasFrame(value)
    if is_from("pandas", "Series", value):
        return None if not isinstance(value.name, str) else _PandasFrame(value.to_frame())
    if is_from("polars", "DataFrame", value):
        return _PolarsFrame(value, value.columns, len(value))
    if is_from("pyarrow", "Table", value) or is_from("pyarrow", "RecordBatch", value):
        return _ArrowFrame(value, value.schema.names, len(value))
    if isinstance(value, Sparse) or is_sparse(value):  # SciPy's DOK format is a dict
        return None
    if isinstance(value, Mapping):
        return _PandasFrame(_from_mapping(value))
    if value is None or isinstance(value, list | tuple | str):
        return None

    import narwhals.stable.v2 as nw

    frame = nw.from_native(value, pass_through=True, allow_series=True)
    if isinstance(frame, nw.LazyFrame):
        raise ValueError(
            "the data is a lazy frame; bring it into memory first, with .collect() or .compute()"
        )
    if isinstance(frame, nw.Series) and frame.name:
        frame = frame.to_frame()
    if not isinstance(frame, nw.DataFrame):
        return None
    return _ColumnarFrame(frame.to_native(), frame.columns, len(frame))


def _unrounded(column: Any) -> Any:
    """A dict's column in a form from which pandas loses nothing. It gains no index, so is never realigned."""
    if isinstance(column, list | tuple):
        at_risk = would_be_rounded(column)
    else:
        masked = isinstance(column, np.ndarray) and np.ma.is_masked(column) and column.ndim == 1
        at_risk = masked or is_arrow_column(column) or is_from("polars", "Series", column)
    return as_series(column).array if at_risk else column


def _from_mapping(columns: Mapping[Any, Any]) -> Any:
    import pandas as pd

    if all(map(np.isscalar, columns.values())):
        return pd.DataFrame([columns])
    indexes = [column.index for column in columns.values() if isinstance(column, pd.Series)]
    if not all(index.equals(indexes[0]) for index in indexes):
        raise ValueError("the columns have different pandas indexes; align them first")
    try:
        return pd.DataFrame({name: _unrounded(column) for name, column in columns.items()}, copy=False)
    except ValueError as error:
        raise ValueError(f"the columns do not form a table: {error}") from error
