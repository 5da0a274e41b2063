"""The columns that a model formula reads, as numbers or as categories."""

import unicodedata
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from ridgekit._data.arrays import Array, as_numbers, reads_as_number
from ridgekit._data.errors import listing, show
from ridgekit._data.expressions import Expression
from ridgekit._data.frames import Frame
from ridgekit._data.series import EXACT_INTEGERS

_ROWS_TO_TELL_LABELS = 10
_PLAIN = str | bool | int | float
_NUMERIC = ("integer", "integer-na", "floating", "mixed-integer-float", "decimal", "boolean", "empty")


def read_column(frame: Frame, name: str) -> Any:
    """A column as an array of numbers, or else as categories."""
    if name not in frame:  # Python's parser respells some letters in a name, such as the micro sign
        name = next((own for own in frame.names if unicodedata.normalize("NFKC", own) == name), name)
    series = frame.series(name)
    kind = pd.api.types.infer_dtype(series)
    if kind not in _NUMERIC:
        return as_categories(series, name)
    numbers = as_numbers(series, f"column {show(name)}")
    # C() may yet make labels of them, so those that floats would merge or rename stay Python objects.
    converted = numbers.dtype.kind == "f" and kind != "floating"
    if converted and (kind == "boolean" or (np.abs(numbers) >= EXACT_INTEGERS).any()):
        return np.array([_from_decimal(value) for value in series], dtype=object)
    return numbers


def _from_decimal(value: Any) -> Any:
    """Databases hand out long integers as decimals."""
    if not isinstance(value, Decimal):
        return value
    return int(value) if value.is_finite() and value == int(value) else float(value)


def as_categories(column: Any, name: str) -> Any:
    """Categories whose levels JSON can hold. `ordered` marks those that the column's type declares."""
    try:
        values = pd.Categorical(column, ordered=False)
    except TypeError as error:
        raise ValueError(f"column {show(name)} holds neither numbers nor labels") from error
    levels = pd.Index(list(map(_plain_level, values.categories.tolist())), dtype=object)
    return pd.Categorical.from_codes(values.codes, levels, ordered=column.dtype.name == "category")


def _plain_level(level: Any) -> Any:
    # A missing value turns a column of integers into floats, which should not rename the levels.
    if isinstance(level, float) and level.is_integer():
        return int(level)
    return level if isinstance(level, _PLAIN) else str(level)


def used_levels(values: Any) -> list[Any]:
    """The levels that have a row, in the categories' order."""
    counts = np.bincount(values.codes, minlength=len(values.categories))
    return [level for level, count in zip(values.categories.tolist(), counts, strict=True) if count]


def level_codes(values: Any, levels: list[Any]) -> Array:
    """Each row's position among `levels`, or -1. As in Python, 1, 1.0 and True are the same level."""
    positions = {level: position for position, level in enumerate(levels)}
    codes: Array = np.array([positions.get(level, -1) for level in values.categories.tolist()])[values.codes]
    return codes


def checked_levels(levels: Any, text: str) -> list[Any]:
    """The levels of the factor `text`, if a saved model can hold them."""
    plain = isinstance(levels, list | tuple) and all(isinstance(level, _PLAIN) for level in levels)
    if not plain or not levels or len(set(levels)) < len(levels):
        raise ValueError(f"the levels of {show(text)} must be a list of distinct numbers or strings")
    return list(levels)


def refuse_namesakes(levels: list[Any], text: str) -> None:
    """Levels that print alike, such as 1 and "1", would give two columns one name."""
    words = {level for level in levels if isinstance(level, str)}
    for level in levels if words else ():
        if not isinstance(level, str) and str(level) in words:
            raise ValueError(
                f"{text} has {level} both as a value and as the text {str(level)!r}; "
                "make the column all text, with .astype(str)"
            )


def refuse_false_categories(frame: Frame, columns: dict[str, Any], expressions: list[Expression]) -> None:
    """Dates, row labels, and numbers that one stray entry made text are categories only if C() says so."""
    for expression in expressions:
        name = expression.bare_column
        if name is None or expression.is_category:
            continue
        column = columns[name]
        if not isinstance(column, pd.Categorical) or column.ordered:
            continue
        advice = f"convert it to numbers, or write C({name}) to use its values as categories"
        if pd.api.types.infer_dtype(frame.series(name)).startswith(("date", "time", "period", "complex")):
            raise ValueError(f"column {show(name)} holds dates, times or complex numbers; {advice}")
        words = [level for level in column.categories if not reads_as_number(str(level))]
        if 2 * len(words) < len(column.categories):
            example = f", along with {listing(words)}" if words else ""
            raise ValueError(f"column {show(name)} holds numbers as text{example}; {advice}")
        if len(column.categories) == len(column) >= _ROWS_TO_TELL_LABELS:
            raise ValueError(
                f"column {show(name)} holds different text in every row, as row labels do; "
                f"leave it out, or write C({name}) to use it all the same"
            )
