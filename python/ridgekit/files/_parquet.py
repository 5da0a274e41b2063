"""Parquet files, whose columns have their names and types already."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet

from ridgekit.files._layout import Layout, column_names
from ridgekit.files._numbers import Notation


def open_parquet(path: Path, chunk_bytes: int | None) -> tuple[Layout, Iterator[pa.Table]]:
    """The file's layout, and its rows in chunks."""
    # Read ahead, the whole file would end up in memory.
    file = pyarrow.parquet.ParquetFile(path, pre_buffer=False, buffer_size=1 << 16)
    names = column_names(file.schema_arrow.names)

    def chunks() -> Iterator[pa.Table]:
        with file:
            if chunk_bytes is None:
                yield file.read()
                return
            for batch in file.iter_batches(max(chunk_bytes // (8 * len(names)), 1)):
                yield pa.Table.from_batches([batch])

    return Layout(names, [Notation(".")] * len(names), [], typed=True), chunks()
