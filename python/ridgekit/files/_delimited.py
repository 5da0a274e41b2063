"""CSV, TSV and their kin: the first lines are examined in Python, and Arrow reads the rest."""

from __future__ import annotations

import codecs
import csv
import io
import re
from collections.abc import Iterator
from functools import partial
from itertools import islice
from pathlib import Path
from statistics import mode

import chardet
import pyarrow as pa
import pyarrow.csv

from ridgekit._support.wording import counted, printable
from ridgekit.files._layout import Layout, describe_title, find_header, is_blank, make_layout, sample_size
from ridgekit.files._numbers import is_number
from ridgekit.files._options import ReadOptions

_BLOCK = 4 << 20  # Arrow's unit of reading, and so the longest row
_SEPARATORS = ",;\t|"
# What may be detected, and how to read it. Arrow reads UTF-8 fastest, and ASCII may turn into it further on.
_ENCODINGS = {
    **dict.fromkeys(("ascii", "utf-8", "utf-8-sig"), "utf-8"),
    **{name: name for name in ("utf-16", "utf-16-le", "utf-16-be", "cp1252")},
}


def open_delimited(
    path: Path, chunk_bytes: int | None, options: ReadOptions
) -> tuple[Layout, Iterator[pa.Table]]:
    """The file's layout, and its rows as chunks of text cells."""
    # A pipe can be read only once.
    source = path if path.is_file() else pa.py_buffer(path.read_bytes())
    with pa.input_stream(source) as stream:
        start = stream.read(_BLOCK)
    encoding = options.get("encoding") or _encoding(start)
    lines = _lines(start, encoding)
    separator = options.get("separator") or _separator(lines)
    if len(separator) != 1 or not separator.isascii() or separator in '"\r\n':
        raise ValueError(f"the separator must be one character, such as ';', not {separator!r}")

    above = (options.get("header") or 1) - 1
    if above and above >= len(lines):
        raise ValueError(f"there is no line {above + 1} to hold the column names")
    rows, ends = _first_rows(lines[above:], separator)
    position = 0 if options.get("header") else find_header(rows)
    if not rows or is_blank(rows[position]):
        raise ValueError(f"line {above + 1} is empty, so it cannot hold the column names")
    body = [row for row in rows[position + 1 :] if not is_blank(row)]
    if not body:
        raise ValueError("there are no rows of data below the header")
    header = _fit_header(rows[position], body)
    layout = make_layout(
        header,
        [row for row in body if len(row) == len(header)],
        describe_title([*([line.strip(separator + "\n")] for line in lines[:above]), *rows[:position]]),
        options.get("decimal"),
        separator,
    )
    skip = above + ends[position]
    return layout, _chunks(source, chunk_bytes, encoding, separator, skip, len(header))


def _encoding(start: bytes) -> str:
    found = chardet.detect(start, max_bytes=_BLOCK, include_encodings=_ENCODINGS, compat_names=False)
    if found["encoding"] is None:
        raise ValueError(
            "this is not text in UTF-8, UTF-16 or Windows-1252; "
            "pass --encoding, or give a workbook or Parquet file its own extension"
        )
    return _ENCODINGS[found["encoding"]]


def _lines(start: bytes, encoding: str) -> list[str]:
    """The whole lines at the start of the file."""
    try:
        b"\0\0\0\0".decode(encoding)  # refuses the codecs that are not for text
        text = codecs.getincrementaldecoder(encoding)().decode(start).removeprefix("\ufeff")
    except LookupError:
        raise ValueError(f"unknown encoding {encoding!r}") from None
    lines = io.StringIO(text, newline=None).readlines()
    if len(start) == _BLOCK:
        lines.pop()
        if len(lines) < 2:
            raise ValueError(f"a line is too long: the first two must fit in {_BLOCK >> 20} MiB")
    return lines


def _separator(lines: list[str]) -> str:
    sample = "".join(islice((line for line in lines if line.strip()), 40))[:16_000]
    present = [separator for separator in _SEPARATORS if separator in sample]
    if len(present) < 2:  # Then there is no choice to make, and the detector takes long to import.
        return present[0] if present else ","

    import clevercsv

    # Only double quotes quote, so hide what the detector would try as quotes or escapes. It refuses NULs.
    sample = re.sub(r"['~\\\0]", "", sample)
    dialect = clevercsv.Detector().detect(sample, delimiters=_SEPARATORS)
    return (dialect and dialect.delimiter) or ","


def _first_rows(lines: list[str], separator: str) -> tuple[list[list[str]], list[int]]:
    """The first rows, and the line on which each ends."""
    width = max((line.count(separator) for line in lines[:40]), default=0)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=separator != " ")
    rows, ends, filled = [], [], 0
    try:
        for row in reader:
            rows.append([cell.strip() for cell in row])
            ends.append(reader.line_num)
            filled += not is_blank(rows[-1])
            if filled > sample_size(width):
                break
    except csv.Error:
        line = ends[-1] + 1 if ends else 1
        raise ValueError(f"a field on line {line} does not end; is a closing quote missing?") from None
    return rows, ends


def _fit_header(header: list[str], body: list[list[str]]) -> list[str]:
    """The header at the length of the rows, where the two differ in a way that has one meaning."""
    width = mode(map(len, body))
    if width < len(header) and is_blank(header[width:]):
        return header[:width]
    if width > len(header):
        body = [row for row in body if len(row) == width]
        if all(is_blank(row[len(header) :]) for row in body):
            return header + [""] * (width - len(header))
        # R's write.table gives the row names no field in the header.
        first = [row[0] for row in body]
        counter = first == [str(number + 1) for number in range(len(first))]
        if width == len(header) + 1 and (counter or not any(map(is_number, first))):
            return ["", *header]
    return header


def _chunks(
    source: Path | pa.Buffer, chunk_bytes: int | None, encoding: str, separator: str, skip: int, width: int
) -> Iterator[pa.Table]:
    ragged: list[pyarrow.csv.InvalidRow] = []

    def judge(row: pyarrow.csv.InvalidRow) -> str:
        if not row.text.replace(separator, "").strip():
            return "skip"
        ragged.append(row)
        return "error"

    labels = [str(j) for j in range(width)]
    block = _BLOCK if chunk_bytes is None else min(_BLOCK, max(chunk_bytes, 256 * width * (skip + 1)))
    read = partial(
        pyarrow.csv.read_csv if chunk_bytes is None else pyarrow.csv.open_csv,
        read_options=pyarrow.csv.ReadOptions(
            column_names=labels, skip_rows=skip, encoding=encoding, block_size=block
        ),
        parse_options=pyarrow.csv.ParseOptions(
            delimiter=separator, newlines_in_values=True, invalid_row_handler=judge
        ),
        convert_options=pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(labels, pa.string()), null_values=[""], strings_can_be_null=True
        ),
    )
    try:
        if chunk_bytes is None:
            yield read(pa.input_stream(source))
        else:
            batches = read(pa.input_stream(source))
            while group := list(islice(batches, max(chunk_bytes // block, 1))):
                yield pa.Table.from_batches(group)
    except pa.ArrowInvalid as error:
        if ragged:
            line, fields = printable(ragged[0].text), counted(ragged[0].actual_columns, "field")
            raise ValueError(
                f"the line {line[:60] + '...' * (len(line) > 60)!r} has {fields} "
                f"where the header has {width}, with {separator!r} as the separator; "
                "mend or delete the line, or pass --separator"
            ) from None
        if "UTF8" in str(error):
            raise ValueError("it starts as UTF-8 and goes on otherwise; try --encoding cp1252") from None
        raise
