"""Finding the header among a file's first rows, and what else those rows tell."""

from __future__ import annotations

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median_high
from textwrap import shorten

from ridgekit._support.wording import counted
from ridgekit.files._numbers import Cell, Notation, choose_notations, is_number, is_text

Row = Sequence[Cell]

# What pandas, R and Parquet writers call a column that had no name.
_NO_NAME = re.compile(r"|Unnamed: \d+|\.\.\.\d+|__index_level_\d+__")


@dataclass(frozen=True)
class Layout:
    """What a file's first rows say about all of them. A column without a name has the name ""."""

    names: list[str]
    notations: list[Notation]
    notices: list[str]
    separator: str | None = None
    typed: bool = False  # written by a program, so text is meant as text and every row is data


def sample_size(width: int) -> int:
    """How many rows to examine, which is fewer for a wide table."""
    return min(max(20_000 // max(width, 1), 8), 1000)


def is_blank(row: Row) -> bool:
    """Whether every cell is empty."""
    return all(cell == "" for cell in row)


def find_header(rows: Sequence[Row]) -> int:
    """The position of the row of column names.

    It is the wordiest of the rows down to the first full row of data. That passes over a title, export
    details and a row of group names, which all leave gaps.
    """
    filled = {position: sum(cell != "" for cell in row) for position, row in enumerate(rows)}
    filled = {position: count for position, count in filled.items() if count}
    if not filled:
        raise ValueError("the file is empty")
    lower_half = list(filled)[len(filled) // 2 :]
    full = median_high(filled[position] for position in lower_half)
    numeric = {j for position in lower_half for j, cell in enumerate(rows[position]) if is_number(cell)}

    best, best_score, gaps = None, (False, 0, 0), 0
    for position, row in enumerate(rows):
        gaps += position not in filled
        words = {j for j, cell in enumerate(row) if is_text(cell)}
        if words & numeric or (words and not numeric):
            # Of two equally wordy rows the upper is the header, above its units, unless a gap parts them.
            score = (2 * filled[position] > full, len(words), gaps)
            if score > best_score:
                best, best_score = position, score
        elif filled.get(position, 0) >= full and any(map(is_number, row)):
            break
    if best is None:
        first = next(position for position, count in filled.items() if 2 * count > full)
        raise ValueError(
            f"line {first + 1} looks like data, and there are no column names above it; "
            f"add a line of names, or pass --header {first + 1} if it does hold them"
        )
    return best


def describe_title(rows: Sequence[Row]) -> list[str]:
    """A notice of the rows above the header, unless they are blank."""
    lines = [" ".join(cell_text(cell) for cell in row) for row in rows if not is_blank(row)]
    if not lines:
        return []
    return [f"left out {counted(len(lines), 'line')} above the header, from {shorten(lines[0], 50)!r}"]


def make_layout(
    header: Row, body: Sequence[Row], notices: list[str], decimal: str | None, separator: str | None
) -> Layout:
    """The layout of a table, from its header and first rows, which all have one length."""
    names = column_names(header)
    columns = [[row[j] for row in body] for j in range(len(names))]
    usual = None if separator == ";" else "."
    notations, more = choose_notations(names, columns, decimal, usual)
    return Layout(names, notations, notices + more, separator)


def column_names(header: Row) -> list[str]:
    """The names without stray spaces. Two columns cannot share one."""
    names = [" ".join(unicodedata.normalize("NFC", cell_text(cell)).split()) for cell in header]
    names = ["" if _NO_NAME.fullmatch(name) else name for name in names]
    for name, times in Counter(names).items():
        if name and times > 1:
            raise ValueError(f"{times} columns are named {name!r}; give each its own name")
    return names


def cell_text(cell: Cell) -> str:
    """A cell as text, with every digit. A whole number has no decimals."""
    return cell if isinstance(cell, str) else repr(cell).removesuffix(".0")
