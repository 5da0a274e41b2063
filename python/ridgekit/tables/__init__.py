"""Data frames as text: for terminals, papers, web pages and other programs."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from ridgekit._support.checks import one_of
from ridgekit._support.wording import printable
from ridgekit.tables._columns import to_columns
from ridgekit.tables._exact import as_csv, as_json
from ridgekit.tables._latex import escape_latex
from ridgekit.tables._layouts import as_html, as_latex, as_markdown, as_terminal
from ridgekit.tables._plain import PlainTable
from ridgekit.tables._text import escape_markdown, format_number

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import ArrayLike

__all__ = ["FORMATS", "escape_latex", "escape_markdown", "format_number", "printable", "render"]

FORMATS = ("table", "csv", "json", "markdown", "latex", "html")
"""The formats that `render` writes."""


def render(
    frame: pd.DataFrame | PlainTable, format: str, *, bold: ArrayLike | None = None, index: bool = True
) -> str:
    """Write `frame` in one of `FORMATS`. The text ends with a newline.

    "csv" and "json" keep every digit. JSON is a list with an object per row, in which a missing number
    is null and an infinite one is the text "Infinity" or "-Infinity". The other formats are for reading,
    and round as `format_number` does. LaTeX needs the booktabs package.

    `bold` is a boolean mask of the frame's shape; a terminal table marks those cells with an asterisk,
    and CSV and JSON ignore it. `index` says whether the index becomes the first columns. Rows and columns
    may have several levels.
    """
    one_of(format, "format", FORMATS)
    if isinstance(frame, PlainTable) and (bold is not None or format in ("csv", "json")):
        frame = frame.to_frame()
    mask = None if bold is None else np.asarray(bold, dtype=bool)
    if not isinstance(frame, PlainTable):
        if mask is not None and mask.shape != frame.shape:
            raise ValueError(f"bold has shape {mask.shape}, but the table has shape {frame.shape}")
        if format in ("csv", "json"):
            return (as_csv if format == "csv" else as_json)(frame, index)
    layout = {"table": as_terminal, "markdown": as_markdown, "latex": as_latex, "html": as_html}[format]
    return layout(to_columns(frame, mask, index))
