"""Where a command's results and notices go."""

from __future__ import annotations

import errno
import os
import sys
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from ridgekit._support.atomic import write_descriptor, write_text
from ridgekit._support.wording import counted
from ridgekit.cli._parser.shared import FORMATS
from ridgekit.files import PARQUET_SUFFIXES, WORKBOOK_SUFFIXES
from ridgekit.tables import render
from ridgekit.tables._plain import PlainTable

if TYPE_CHECKING:
    import pandas as pd


class Output:
    """Refuses, before any work is done, a destination that would overwrite an input or cannot be made."""

    def __init__(self, options: Namespace) -> None:
        given = vars(options)
        self.path: str | None = given.get("output")
        self.notices: list[str] = []
        by_suffix = {suffix: format for format, suffix in FORMATS.items()}
        self.format: str = given.get("format") or by_suffix.get(Path(self.path or "").suffix.lower(), "table")

        inputs = [path for key in ("data", "model") if (path := given.get(key)) and os.path.isfile(path)]
        outputs = [path for key in ("output", "save") if (path := given.get(key)) is not None]
        if len(set(map(os.path.realpath, outputs))) < len(outputs):
            raise ValueError("--save and -o name the same file")
        for path in outputs:
            if os.path.exists(path) and any(os.path.samefile(path, source) for source in inputs):
                raise ValueError(f"{path} is an input of this command, and will not be overwritten")
            if Path(path).is_dir():
                raise ValueError(f"{path!r} is a folder; name a file")
            if not Path(path).parent.is_dir():
                raise ValueError(f"cannot write {path}: there is no folder {Path(path).parent}")
            if Path(path).suffix.lower() in WORKBOOK_SUFFIXES + PARQUET_SUFFIXES:
                raise ValueError(f"cannot write {path}: results are text, so name a file such as results.csv")

    def text(self, text: str) -> None:
        """Print the result, or write it to the file that -o names."""
        if self.path is not None:
            write_text(self.path, text)
        elif sys.stdout is not sys.__stdout__:
            sys.stdout.write(text)
        elif sys.stdout is None:
            raise OSError(errno.EBADF, "it is closed", "standard output")
        else:
            # Unbuffered, as under python -u, sys.stdout would not report a write that is cut short.
            sys.stdout.flush()
            write_descriptor(sys.stdout.fileno(), text.encode(errors="replace"), "standard output")

    def table(self, frame: pd.DataFrame | PlainTable, *, index: bool = True) -> None:
        """The same for a table, in the chosen format."""
        self.text(render(frame, self.format, index=index))

    def dropped(self, rows: int) -> None:
        """Tell how many rows went for their missing values, if any did."""
        if rows:
            self.notices.append(f"dropped {counted(rows, 'row')} with missing values")

    def classes(self, classes: tuple[object, object] | None) -> None:
        """Tell which of a binary response's labels is modelled, unless they are 0 and 1."""
        if classes is not None and classes != (0, 1):
            self.notices.append(f"the model is of the probability of {classes[1]!r}, against {classes[0]!r}")
