"""Paragraphs and tables, said once and then laid out for a terminal or a page."""

from __future__ import annotations

import html
import textwrap
from collections.abc import Iterable
from typing import TYPE_CHECKING, TypeAlias

from ridgekit._support.wording import printable
from ridgekit.tables import render
from ridgekit.tables._plain import PlainTable

if TYPE_CHECKING:
    import pandas as pd

Block: TypeAlias = "str | pd.DataFrame | PlainTable"

_LINE_WIDTH = 100


def as_text(blocks: Iterable[Block]) -> str:
    """Lay out paragraphs and tables for a terminal."""
    return "\n\n".join(
        textwrap.fill(printable(block), _LINE_WIDTH, break_long_words=False, break_on_hyphens=False)
        if isinstance(block, str)
        else render(block, "table").rstrip()
        for block in blocks
    )


def as_html(blocks: Iterable[Block]) -> str:
    """Lay out paragraphs and tables for a notebook or a page."""
    body = "".join(
        f"<p>{html.escape(block)}</p>\n"
        if isinstance(block, str)
        else f'<div style="overflow-x:auto">{render(block, "html")}</div>\n'
        for block in blocks
    )
    # The classes keep notebooks from typesetting whatever lies between two dollar signs.
    return f'<div class="tex2jax_ignore mathjax_ignore">\n{body}</div>\n'
