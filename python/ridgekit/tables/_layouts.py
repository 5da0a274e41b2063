"""Tables for people: rounded and aligned."""

from __future__ import annotations

import html
import unicodedata
from collections.abc import Iterable, Sequence
from itertools import groupby, repeat

from ridgekit.tables._columns import Column, joined
from ridgekit.tables._latex import escape_latex
from ridgekit.tables._text import escape_markdown


def _spans(columns: Sequence[Column]) -> list[list[tuple[str, int, int]]]:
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
    if all(map(str.isascii, texts)):
        return list(map(str.rjust if right else str.ljust, texts, repeat(max([width, *map(len, texts)]))))
    width = max([width, *map(_width, texts)])
    gaps = (" " * (width - _width(text)) for text in texts)
    return [gap + text if right else text + gap for gap, text in zip(gaps, texts, strict=True)]


def _align_points(cells: Sequence[str]) -> list[str]:
    """Pad numbers on the right so that, set flush right, their decimal points line up."""
    tails = [len(cell.lstrip("<-0123456789")) if "inf" not in cell else cell.count("*") for cell in cells]
    longest = max(tails, default=0)
    return [cell + " " * (longest - tail) for cell, tail in zip(cells, tails, strict=True)]


def as_terminal(columns: Sequence[Column]) -> str:
    """Plain text with the decimal points in line."""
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


def as_markdown(columns: Sequence[Column]) -> str:
    """A pipe table, padded so that its source is readable too."""
    blocks = []
    for column in columns:
        cells = column.styled(escape_markdown, str, "**%s**")
        heading, *cells = _pad([escape_markdown(joined(column.heading)), *cells], column.numeric, 3)
        dashes = "-" * (_width(heading) - 1)
        blocks.append([heading, dashes + ":" if column.numeric else ":" + dashes, *cells])
    return "".join(f"| {' | '.join(row)} |\n" for row in zip(*blocks, strict=True))


def _latex_number(cell: str) -> str:
    mantissa, _, exponent = cell.partition("e")
    if exponent:
        return rf"${mantissa} \times 10^{{{int(exponent)}}}$"
    if cell == "-":
        return "--"
    return cell.replace("-", "$-$").replace("<", "$<$").replace("inf", r"$\infty$")


def as_latex(columns: Sequence[Column]) -> str:
    """A booktabs tabular."""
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


def as_html(columns: Sequence[Column]) -> str:
    """A table element."""

    def cell(tag: str, column: Column, text: str) -> str:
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
            for text in column.styled(html.escape, html.escape, "<strong>%s</strong>")
        ]
        for column in columns
    ]
    body = zip(*blocks, strict=True)
    return f"<table>\n<thead>\n{rows(head)}</thead>\n<tbody>\n{rows(body)}</tbody>\n</table>\n"
