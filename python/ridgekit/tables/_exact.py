"""Tables for programs: every digit."""

from __future__ import annotations

import json
import math
import re
from typing import TYPE_CHECKING, Any

from ridgekit.tables._columns import headings, joined, plain_values

if TYPE_CHECKING:
    import pandas as pd

_CSV_BLOCK = 1 << 16  # rows


def _flatten(frame: pd.DataFrame, index: bool) -> pd.DataFrame:
    """The frame with one text label per column, and its index, if wanted, as the first columns."""
    flat = frame.set_axis([joined(heading) for heading in headings(frame.columns)], axis="columns")
    if not index:
        return flat
    names = ["index" if name is None else str(name) for name in frame.index.names]
    return flat.reset_index(names=names, allow_duplicates=True)


def _defuse(value: object) -> object:
    """Keep a spreadsheet from running text as a formula. A signed number is harmless.

    Some spreadsheets take the full-width signs for the usual ones, and skip a control character before them.
    """
    if isinstance(value, str) and re.match(
        r"[\x00-\x1f]|[\s\x00-\x1f]*(?:[=@＝＠＋－]|[+-](?![\d.]*\Z))", value
    ):
        return "'" + value
    return value


def _csv_field(value: object) -> str:
    text = "" if value is None else str(_defuse(value))
    return '"' + text.replace('"', '""') + '"' if re.search(r'[",;\t\r\n]', text) else text


def as_csv(frame: pd.DataFrame, index: bool) -> str:
    """A line of names, and a line per row."""
    # Arrow prints numbers some twenty times faster than pandas, but its own writer quotes all text.
    from concurrent.futures import ThreadPoolExecutor

    import pandas as pd
    import pyarrow as pa
    import pyarrow.compute as pc

    def fields(column: pd.Series[Any]) -> pa.Array:
        if column.dtype.kind in "fiu":
            return pa.array(column, from_pandas=True).cast(pa.string()).fill_null("")
        if column.dtype == object:  # pandas would compare such text only as far as a NUL
            return pa.array(map(_csv_field, plain_values(column)), pa.string())
        codes, distinct = column.factorize(use_na_sentinel=False)
        return pa.array(map(_csv_field, plain_values(pd.Index(distinct))), pa.string()).take(codes)

    def lines(block: pd.DataFrame) -> str:
        rows = pc.binary_join_element_wise(*(fields(column) for _, column in block.items()), ",")
        if isinstance(rows, pa.ChunkedArray):  # from a column that pandas keeps in Arrow
            rows = rows.combine_chunks()
        rows = pc.if_else(pc.equal(rows, ""), '""', rows)  # readers pass over an empty line
        return str(pc.binary_join(pa.ListArray.from_arrays([0, len(rows)], rows), "\n")[0].as_py())

    flat = _flatten(frame, index)
    blocks = [flat.iloc[start : start + _CSV_BLOCK] for start in range(0, len(flat), _CSV_BLOCK)]
    with ThreadPoolExecutor(pa.cpu_count()) as pool:  # Arrow releases the GIL
        body = (pool.map if len(blocks) > 1 else map)(lines, blocks)
        return "\n".join([",".join(map(_csv_field, flat.columns)), *body, ""])


def _json_value(value: object) -> object:
    if isinstance(value, float) and math.isinf(value):
        return "Infinity" if value > 0 else "-Infinity"
    return value


def as_json(frame: pd.DataFrame, index: bool) -> str:
    """A list with an object per row."""
    flat = _flatten(frame, index)
    if flat.columns.has_duplicates:
        name = flat.columns[flat.columns.duplicated()][0]
        raise ValueError(f"JSON cannot hold two columns named {name!r}; rename one, or write CSV")
    encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, default=str).encode
    names = list(flat.columns)
    rows = zip(*(map(_json_value, plain_values(flat[name])) for name in names), strict=True)
    return "[" + ",".join("\n  " + encode(dict(zip(names, row, strict=True))) for row in rows) + "\n]\n"
