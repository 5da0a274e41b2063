"""A table taken apart into headings and cells."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

from ridgekit._support.wording import printable
from ridgekit.tables._plain import PlainTable
from ridgekit.tables._text import format_number

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import NDArray

_P_VALUE = re.compile(r"<?[01]\.\d{4}|-")


@dataclass
class Column:
    """One column as rounded text, which each layout then escapes and aligns."""

    heading: tuple[str, ...]  # a label per level, outermost first
    cells: list[str]
    numeric: bool
    bold: list[bool]
    is_index: bool

    def styled(self, text: Callable[[str], str], number: Callable[[str], str], bold: str) -> list[str]:
        """The cells, escaped by `text` or `number`, with the bold ones put in the template `bold`."""
        cells = map(number if self.numeric else text, self.cells)
        if not any(self.bold):
            return list(cells)
        return [bold % cell if marked else cell for cell, marked in zip(cells, self.bold, strict=True)]


def headings(columns: pd.Index[Any]) -> list[tuple[str, ...]]:
    """Each column's labels. A number in a named level takes the name along, as in "n = 30"."""

    def label(name: object, value: object) -> str:
        return str(value) if name is None or isinstance(value, str) else f"{name} = {value}"

    levels = (columns.get_level_values(level) for level in range(columns.nlevels))
    return list(zip(*([label(level.name, value) for value in level] for level in levels), strict=True))


def joined(heading: Iterable[str]) -> str:
    """A heading of several levels as one label."""
    return ", ".join(filter(None, heading))


def _cells(values: list[Any]) -> tuple[list[str], bool]:
    """The values as text, and whether they are all numbers."""
    present = [value for value in values if value is not None]
    numeric = set(map(type, present)) <= {int, float}
    if numeric:
        # Settings such as 0.9 and 0.95 are exact, and read better without padding zeros.
        for decimals in range(4):
            if all(abs(value) < 1e9 and round(value, decimals) == value for value in present):
                return ["-" if value is None else f"{value + 0:.{decimals}f}" for value in values], True
    return [
        "-" if value is None else format_number(value) if isinstance(value, float) else printable(str(value))
        for value in values
    ], numeric


def to_columns(table: pd.DataFrame | PlainTable, bold: NDArray[np.bool_] | None, index: bool) -> list[Column]:
    """The table's columns, after those of its index if that is wanted."""
    body: Iterable[tuple[tuple[str, ...], Any]]
    if isinstance(table, PlainTable):
        depth, levels = 1, table.index
        body = zip(((name,) for name in table.names), table.columns, strict=True)
    else:
        depth = table.columns.nlevels
        levels = [(name, table.index.get_level_values(level)) for level, name in enumerate(table.index.names)]
        body = zip(headings(table.columns), (values for _, values in table.items()), strict=True)
    columns = []
    for name, values in levels if index else ():
        heading = ("",) * (depth - 1) + ("" if name is None else printable(str(name)),)
        labels = plain_values(values)
        cells, numeric = _cells(labels)
        if len(set(cells)) < len(set(labels)):  # rounding must not make two labels one
            cells = [printable(str(label)) for label in labels]
        columns.append(Column(heading, cells, numeric, [False] * len(cells), is_index=True))
    for position, (heading, values) in enumerate(body):
        cells, numeric = _cells(plain_values(values))
        numeric = numeric or all(map(_P_VALUE.fullmatch, cells))  # They are text only for the sake of "<".
        marks = [False] * len(cells) if bold is None else bold[:, position].tolist()
        columns.append(Column(tuple(map(printable, heading)), cells, numeric, marks, is_index=False))
    return columns


def plain_values(column: Any) -> list[Any]:
    """A column as plain Python values, with None for whatever is missing."""
    values = column if isinstance(column, list | tuple) else column.tolist()
    gaps = column.isna().tolist() if hasattr(column, "isna") else [value != value for value in values]
    if not (any(gaps) or any(issubclass(kind, np.generic) for kind in set(map(type, values)))):
        return list(values)
    return [
        None if missing else value.item() if isinstance(value, np.generic) else value
        for value, missing in zip(values, gaps, strict=True)
    ]
