"""What reading a file gives."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


@dataclass
class Table:
    """Rows of a file, and what a careful user would want to know about how they were read."""

    frame: pd.DataFrame
    notices: list[str] = field(default_factory=list)
    text: dict[str, str] = field(default_factory=dict)
    """For each column that is not numeric, the first cell that shows it, as in "'abc' in row 3"."""
    spoilt: set[str] = field(default_factory=set)
    """Those of the text columns that are mostly numbers, and so unlikely to be meant as categories."""
    unnamed: set[str] = field(default_factory=set)
    """The columns that have no name in the file, and are called after their place, as in "column3"."""


def row_numbers(count: int, before: int = 0) -> pd.RangeIndex:
    """The index of a table's frame. It counts from 1, so that a message names a row as a person would."""
    import pandas as pd

    return pd.RangeIndex(before + 1, before + count + 1, name="row")
