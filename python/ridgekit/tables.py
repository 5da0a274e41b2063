"""Data frames as text: for terminals, papers, web pages and other programs."""

from __future__ import annotations

import html
import json
import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import TYPE_CHECKING, Any

import numpy as np

from ridgekit._checks import one_of

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import ArrayLike, NDArray

__all__ = ["FORMATS", "escape_latex", "escape_markdown", "format_number", "printable", "render"]

FORMATS = ("table", "csv", "json", "markdown", "latex", "html")


def render(frame: pd.DataFrame, format: str, *, bold: ArrayLike | None = None, index: bool = True) -> str:
    """Write `frame` in one of `FORMATS`. The text ends with a newline.

    "csv" and "json" keep every digit. JSON is a list with an object per row, in which a missing number
    is null and an infinite one is the text "Infinity" or "-Infinity". The other formats are for reading,
    and round as `format_number` does. LaTeX needs the booktabs package.

    `bold` is a boolean mask of the frame's shape; a terminal table marks those cells with an asterisk,
    and CSV and JSON ignore it. `index` says whether the index becomes the first columns. Rows and columns
    may have several levels.
    """
    one_of(format, "format", FORMATS)
    mask = np.zeros(frame.shape, dtype=bool) if bold is None else np.asarray(bold, dtype=bool)
    if mask.shape != frame.shape:
        raise ValueError(f"bold has shape {mask.shape}, but the table has shape {frame.shape}")
    if format == "csv":
        return _csv(_flatten(frame, index))
    if format == "json":
        return _json(_flatten(frame, index))
    layout = {"table": _terminal, "markdown": _markdown, "latex": _latex, "html": _html}[format]
    return layout(_columns(frame, mask, index))


def format_number(value: float, digits: int = 4) -> str:
    """Show `digits` significant digits, and every whole digit below 1e9. NaN is a dash."""
    if isinstance(value, int | np.integer):
        return str(value)
    if math.isnan(value):
        return "-"
    if math.isinf(value):
        return str(float(value))
    if value == 0:
        return "0"
    scientific = f"{value:.{digits - 1}e}"
    exponent = int(scientific.partition("e")[2])
    return f"{value:.{max(digits - 1 - exponent, 0)}f}" if -4 <= exponent < 9 else scientific


def printable(text: str) -> str:
    """Put `text` on one line, without the control characters that a terminal would obey."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]+", " ", text)


_GREEK = dict(
    zip(
        "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΦΨΩ",
        "alpha beta gamma delta varepsilon zeta eta theta iota kappa lambda mu nu xi pi rho sigma tau "  # noqa: SIM905
        "upsilon phi chi psi omega Gamma Delta Theta Lambda Xi Pi Sigma Phi Psi Omega".split(),
        strict=True,
    )
)
_LATEX = str.maketrans(
    {
        **{character: "\\" + character for character in "&%$#_{}"},
        # After a row's closing \\, a bracket or a star would be taken for its argument.
        **{character: "{" + character + "}" for character in "[]*"},
        **{letter: f"$\\{name}$" for letter, name in _GREEK.items()},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "−": "$-$",
        "≤": r"$\le$",
        "≥": r"$\ge$",
        "∞": r"$\infty$",
    }
)


def escape_latex(text: str) -> str:
    """Make `text` print as it stands in LaTeX's text mode."""
    return printable(text).translate(_LATEX)


def escape_markdown(text: str) -> str:
    """Make `text` print as it stands in Markdown. An underscore inside a word needs no escape."""
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", printable(text))


# For programs: every digit.

_CSV_BLOCK = 1 << 16  # rows


def _flatten(frame: pd.DataFrame, index: bool) -> pd.DataFrame:
    """The frame with one text label per column, and its index, if wanted, as the first columns."""
    flat = frame.set_axis([_joined(heading) for heading in _headings(frame.columns)], axis="columns")
    if not index:
        return flat
    names = ["index" if name is None else str(name) for name in frame.index.names]
    return flat.reset_index(names=names, allow_duplicates=True)


def _defuse(value: object) -> object:
    """Keep a spreadsheet from running text as a formula. A signed number is harmless."""
    if isinstance(value, str) and re.match(r"[\t\r]|\s*(?:[=@]|[+-](?![\d.]*\Z))", value):
        return "'" + value
    return value


def _csv_field(value: object) -> str:
    text = "" if value is None else str(_defuse(value))
    return '"' + text.replace('"', '""') + '"' if re.search(r'[",;\t\r\n]', text) else text


def _csv(flat: pd.DataFrame) -> str:
    # Arrow prints numbers some twenty times faster than pandas, but its own writer quotes all text.
    import pandas as pd
    import pyarrow as pa
    import pyarrow.compute as pc

    def fields(column: pd.Series[Any]) -> pa.Array:
        if column.dtype.kind in "fiu":
            return pa.array(column, from_pandas=True).cast(pa.string()).fill_null("")
        codes, distinct = column.factorize(use_na_sentinel=False)
        return pa.array(map(_csv_field, _values(pd.Index(distinct))), pa.string()).take(codes)

    lines = [",".join(map(_csv_field, flat.columns))]
    for start in range(0, len(flat), _CSV_BLOCK):
        block = flat.iloc[start : start + _CSV_BLOCK]
        rows = pc.binary_join_element_wise(*(fields(column) for _, column in block.items()), ",")
        lines += (row or '""' for row in rows.to_pylist())  # readers pass over an empty line
    return "\n".join([*lines, ""])


def _json_value(value: object) -> object:
    if isinstance(value, float) and math.isinf(value):
        return "Infinity" if value > 0 else "-Infinity"
    return value


def _json(flat: pd.DataFrame) -> str:
    if flat.columns.has_duplicates:
        name = flat.columns[flat.columns.duplicated()][0]
        raise ValueError(f"JSON cannot hold two columns named {name!r}; rename one, or write CSV")
    encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=str).encode
    names = list(flat.columns)
    rows = zip(*(map(_json_value, _values(flat[name])) for name in names), strict=True)
    return "[" + ",".join("\n  " + encode(dict(zip(names, row, strict=True))) for row in rows) + "\n]\n"


def _values(column: pd.Series[Any] | pd.Index[Any]) -> list[Any]:
    """Plain Python values, with None for whatever is missing."""
    return [
        None if missing else value.item() if isinstance(value, np.generic) else value
        for value, missing in zip(column.tolist(), column.isna().tolist(), strict=True)
    ]


# For people: rounded and aligned.


@dataclass
class _Column:
    heading: tuple[str, ...]  # a label per level, outermost first
    cells: list[str]
    numeric: bool
    bold: list[bool]
    is_index: bool

    def styled(self, text: Callable[[str], str], number: Callable[[str], str], bold: str) -> list[str]:
        """The cells, escaped by `text` or `number`, with the bold ones put in the template `bold`."""
        cells = map(number if self.numeric else text, self.cells)
        return [bold % cell if marked else cell for cell, marked in zip(cells, self.bold, strict=True)]


def _headings(columns: pd.Index[Any]) -> list[tuple[str, ...]]:
    """Each column's labels. A number in a named level takes the name along, as in "n = 30"."""

    def label(name: object, value: object) -> str:
        return str(value) if name is None or isinstance(value, str) else f"{name} = {value}"

    levels = (columns.get_level_values(level) for level in range(columns.nlevels))
    return list(zip(*([label(level.name, value) for value in level] for level in levels), strict=True))


def _joined(heading: Iterable[str]) -> str:
    return ", ".join(filter(None, heading))


def _cells(values: list[Any]) -> tuple[list[str], bool]:
    """The values as text, and whether they are all numbers."""
    present = [value for value in values if value is not None]
    numeric = all(type(value) in (int, float) for value in present)
    if numeric:
        # Settings such as 0.9 and 0.95 are exact, and read better without padding zeros.
        for decimals in range(4):
            if all(abs(value) < 1e9 and round(value, decimals) == value for value in present):
                return ["-" if value is None else f"{value + 0:.{decimals}f}" for value in values], True
    return [
        "-" if value is None else format_number(value) if isinstance(value, float) else printable(str(value))
        for value in values
    ], numeric


def _columns(frame: pd.DataFrame, bold: NDArray[np.bool_], index: bool) -> list[_Column]:
    columns = []
    for level, name in enumerate(frame.index.names if index else []):
        heading = ("",) * (frame.columns.nlevels - 1) + ("" if name is None else printable(str(name)),)
        labels = _values(frame.index.get_level_values(level))
        cells, numeric = _cells(labels)
        if len(set(cells)) < len(set(labels)):  # rounding must not make two labels one
            cells = [printable(str(label)) for label in labels]
        columns.append(_Column(heading, cells, numeric, [False] * len(frame), is_index=True))
    for position, heading in enumerate(_headings(frame.columns)):
        cells, numeric = _cells(_values(frame.iloc[:, position]))
        marks = bold[:, position].tolist()
        columns.append(_Column(tuple(map(printable, heading)), cells, numeric, marks, is_index=False))
    return columns


def _spans(columns: Sequence[_Column]) -> list[list[tuple[str, int, int]]]:
    """For each level above the last, its (label, first column, number of columns) in order."""
    levels = []
    for level in range(len(columns[0].heading) - 1 if columns else 0):
        spans, first = [], 0
        for labels, group in groupby(column.heading[: level + 1] for column in columns):
            count = len(list(group))
            spans.append((labels[-1], first, count))
            first += count
        levels.append(spans)
    return levels


def _width(text: str) -> int:
    """How many terminal cells the text fills."""
    if text.isascii():
        return len(text)
    return sum(
        0 if unicodedata.combining(character) else 1 + (unicodedata.east_asian_width(character) in "WF")
        for character in text
    )


def _pad(texts: Sequence[str], right: bool, width: int = 0) -> list[str]:
    width = max([width, *map(_width, texts)])
    gaps = (" " * (width - _width(text)) for text in texts)
    return [gap + text if right else text + gap for gap, text in zip(gaps, texts, strict=True)]


def _align_points(cells: Sequence[str]) -> list[str]:
    """Pad numbers on the right so that, set flush right, their decimal points line up."""
    tails = [len(cell.lstrip("-0123456789")) if "inf" not in cell else cell.count("*") for cell in cells]
    longest = max(tails, default=0)
    return [cell + " " * (longest - tail) for cell, tail in zip(cells, tails, strict=True)]


def _terminal(columns: Sequence[_Column]) -> str:
    blocks = []
    for column in columns:
        cells = column.styled(str, str, "%s*")
        blocks.append(
            _pad([column.heading[-1], *(_align_points(cells) if column.numeric else cells)], column.numeric)
        )

    def span_width(first: int, count: int) -> int:
        return sum(_width(block[0]) + 2 for block in blocks[first : first + count]) - 2

    levels = _spans(columns)
    for label, first, count in (span for spans in levels for span in spans):
        wanted = _width(blocks[first][0]) + _width(label) - span_width(first, count)
        blocks[first] = _pad(blocks[first], columns[first].numeric, wanted)
    rows = [[_pad([label], False, span_width(*span))[0] for label, *span in spans] for spans in levels]
    rows += zip(*([block[0], "-" * _width(block[0]), *block[1:]] for block in blocks), strict=True)  # type: ignore[arg-type]
    return "".join("  ".join(row).rstrip() + "\n" for row in rows)


def _markdown(columns: Sequence[_Column]) -> str:
    blocks = []
    for column in columns:
        cells = column.styled(escape_markdown, str, "**%s**")
        heading, *cells = _pad([escape_markdown(_joined(column.heading)), *cells], column.numeric, 3)
        dashes = "-" * (_width(heading) - 1)
        blocks.append([heading, dashes + ":" if column.numeric else ":" + dashes, *cells])
    return "".join(f"| {' | '.join(row)} |\n" for row in zip(*blocks, strict=True))


def _latex_number(cell: str) -> str:
    mantissa, _, exponent = cell.partition("e")
    if exponent:
        return rf"${mantissa} \times 10^{{{int(exponent)}}}$"
    if cell == "-":
        return "--"
    return cell.replace("-", "$-$").replace("inf", r"$\infty$")


def _latex(columns: Sequence[_Column]) -> str:
    alignment = "".join("r" if column.numeric else "l" for column in columns)
    lines = [rf"\begin{{tabular}}{{{alignment}}}", r"\toprule"]
    for spans in _spans(columns):
        labels = (rf"\multicolumn{{{count}}}{{c}}{{{escape_latex(label)}}}" for label, _, count in spans)
        rules = (rf"\cmidrule(lr){{{first + 1}-{first + count}}}" for label, first, count in spans if label)
        lines += [" & ".join(labels) + r" \\", " ".join(rules)]
    lines += [" & ".join(escape_latex(column.heading[-1]) for column in columns) + r" \\", r"\midrule"]
    blocks = (column.styled(escape_latex, _latex_number, r"\textbf{%s}") for column in columns)
    # \textbf alone does not reach into mathematics.
    lines += [
        " & ".join(row).replace(r"\textbf{$", r"\textbf{\boldmath$") + r" \\"
        for row in zip(*blocks, strict=True)
    ]
    return "\n".join([*lines, r"\bottomrule", r"\end{tabular}", ""])


def _html(columns: Sequence[_Column]) -> str:
    def cell(tag: str, column: _Column, text: str) -> str:
        return f'<{tag} style="text-align:{"right" if column.numeric else "left"}">{text}</{tag}>'

    def rows(table: Iterable[Iterable[str]]) -> str:
        return "".join(f"<tr>{''.join(row)}</tr>\n" for row in table)

    head = [
        [f'<th colspan="{count}">{html.escape(label)}</th>' for label, _, count in spans]
        for spans in _spans(columns)
    ]
    head.append([cell("th", column, html.escape(column.heading[-1])) for column in columns])
    blocks = [
        [
            cell("th" if column.is_index else "td", column, text)
            for text in column.styled(html.escape, str, "<strong>%s</strong>")
        ]
        for column in columns
    ]
    body = zip(*blocks, strict=True)
    return f"<table>\n<thead>\n{rows(head)}</thead>\n<tbody>\n{rows(body)}</tbody>\n</table>\n"
