"""What reading a file gives."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ridgekit._data.series import EXACT_INTEGERS, as_series

if TYPE_CHECKING:
    from collections.abc import Callable

    import pandas as pd
    import pyarrow as pa

    from ridgekit.files._labels import Numerals


@dataclass
class Table:
    """Rows of a file, and what a careful user would want to know about how they were read."""

    frame: pd.DataFrame
    """The rows."""
    notices: list[str] = field(default_factory=list)
    """What reading the file left out or reinterpreted."""
    text: dict[str, str] = field(default_factory=dict)
    """For each column that is not numeric, the first cell that shows it, as in "'abc' in row 3"."""
    spoilt: set[str] = field(default_factory=set)
    """Those of the text columns that are mostly numbers, and so unlikely to be meant as categories."""
    unnamed: set[str] = field(default_factory=set)
    """The columns that have no name in the file, and are called after their place, as in "column3"."""
    ambiguous: set[str] = field(default_factory=set)
    """Those of the text columns that would be numbers, but that write one in two ways, as 01 and 1."""
    row_labels: dict[str, str] = field(default_factory=dict)
    """The columns that only label the rows, each with the reason, as in "counts the rows"."""
    _numerals: dict[str, Numerals] = field(default_factory=dict, repr=False, compare=False)

    @property
    def names(self) -> list[str]:
        """The columns' names."""
        return list(self.frame.columns)

    def as_numbers(self, name: str) -> pd.Series[Any]:
        """A column as numbers if its cells read as such, even if it is `ambiguous`."""
        return self._column(name, lambda numerals: numerals.numbers)

    def as_labels(self, name: str) -> pd.Series[Any]:
        """A column of groups or categories: text if numbers would lose a leading zero or merge labels."""
        return self._column(name, lambda numerals: numerals.labels())

    def as_text(self, name: str) -> pd.Series[Any]:
        """A column as a text file or a workbook writes it, even if its cells read as numbers."""
        return self._column(name, lambda numerals: numerals.text())

    def _column(self, name: str, reading: Callable[[Numerals], Any]) -> pd.Series[Any]:
        if name not in self._numerals:
            return self.frame[name]
        return to_series(reading(self._numerals[name])).set_axis(self.frame.index).rename(name)


def would_round(column: pa.ChunkedArray) -> bool:
    """Whether pandas would round these integers, by making them floats to hold a missing value."""
    import pyarrow as pa
    import pyarrow.compute as pc

    if not (column.null_count and pa.types.is_integer(column.type)):
        return False
    return any(abs(end or 0) > EXACT_INTEGERS for end in pc.min_max(column).as_py().values())


def to_series(column: pa.ChunkedArray) -> pd.Series[Any]:
    """The column in pandas, with every digit."""
    series: pd.Series[Any] = as_series(column) if would_round(column) else column.to_pandas()
    return series


def row_numbers(count: int, before: int = 0) -> pd.RangeIndex:
    """The index of a table's frame. It counts from 1, so that a message names a row as a person would."""
    import pandas as pd

    return pd.RangeIndex(before + 1, before + count + 1, name="row")
