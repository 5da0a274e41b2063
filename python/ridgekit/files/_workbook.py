"""Spreadsheets, whose cells may be real numbers or text."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path

import pyarrow as pa

from ridgekit._support.extras import needs_extra
from ridgekit.files._layout import (
    Layout,
    Row,
    cell_text,
    describe_title,
    find_header,
    is_blank,
    make_layout,
    sample_size,
)
from ridgekit.files._numbers import Cell, Notation, is_number
from ridgekit.files._options import ReadOptions


def open_workbook(path: Path, options: ReadOptions) -> tuple[Layout, Iterator[pa.Table]]:
    """The layout of the sheet asked for, or else of the first with a table, and its rows as one chunk."""
    rows, notices = _read_sheet(path, options.get("sheet"))
    size = sample_size(len(rows[0]) if rows else 0)
    position = line - 1 if (line := options.get("header")) else find_header(rows[: size + 40])
    if position >= len(rows) or is_blank(rows[position]):
        raise ValueError(f"line {position + 1} is empty, so it cannot hold the column names")
    body = rows[position + 1 :]
    notices += describe_title(rows[:position])
    layout = make_layout(rows[position], body[:size], notices, options.get("decimal"), None)
    columns = [_column([row[j] for row in body], notation) for j, notation in enumerate(layout.notations)]
    return layout, iter([pa.table(columns, names=layout.names)])


def _read_sheet(path: Path, wanted: str | None) -> tuple[list[Row], list[str]]:
    with needs_extra("excel", "reading a workbook"):
        from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    def rows_of(name: str) -> list[Row]:
        cells = book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
        return [[value if type(value) is float else _cell(value) for value in row] for row in cells]

    try:
        with path.open("rb") as file, CalamineWorkbook.from_filelike(file) as book:
            if wanted is not None:
                if wanted not in book.sheet_names:
                    sheets = ", ".join(map(repr, book.sheet_names))
                    raise ValueError(f"there is no sheet {wanted!r}; the sheets are {sheets}")
                return rows_of(wanted), []
            names = [
                sheet.name
                for sheet in book.sheets_metadata
                if sheet.typ == SheetTypeEnum.WorkSheet and sheet.visible == SheetVisibleEnum.Visible
            ]
            for name in names:
                rows = rows_of(name)
                if len(names) == 1:
                    return rows, []
                if len(list(islice((row for row in rows if any(map(is_number, row))), 2))) == 2:
                    others = ", ".join(repr(other) for other in names if other != name)
                    return rows, [f"read the sheet {name!r}, not {others}; --sheet chooses"]
    except CalamineError as error:
        raise ValueError(f"this is not a workbook that can be read ({error})") from None
    raise ValueError("no visible sheet holds a table of numbers; choose one with --sheet")


def _cell(value: object) -> Cell:
    return value if type(value) is int else str(value).strip()


def _column(cells: Sequence[Cell], notation: Notation) -> pa.Array:
    """The cells as text. Real numbers take the column's decimal mark, so that they read back exactly."""
    return pa.array(
        [
            cell or None if isinstance(cell, str) else cell_text(cell).replace(".", notation.decimal)
            for cell in cells
        ],
        pa.string(),
    )
