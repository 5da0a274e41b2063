"""A study's finished scenarios, kept in SQLite, whose transactions and lock survive a killed process."""

from __future__ import annotations

import json
import sqlite3
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from ridgekit._simulation.scenarios import Scenarios
from ridgekit._simulation.workers import Piece
from ridgekit.study._definition import Study
from ridgekit.study._migration import VERSION_1_COLUMNS, redefined_rules, set_aside, with_stored_figures

VERSION = 2
_APPLICATION_ID = int.from_bytes(b"RDGK")

_SCHEMA = f"""
-- With a write-ahead log a commit need not wait for the disk, so every piece can have its own.
PRAGMA journal_mode = WAL;
BEGIN;
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {VERSION};
CREATE TABLE study (settings TEXT, rules TEXT);
-- results: little-endian float64, indexed by column, scenario and rule, in a zlib stream for its checksum
CREATE TABLE pieces (variant INT, start INT, stop INT, version TEXT, simd TEXT, columns TEXT, results BLOB);
CREATE TABLE files (name TEXT PRIMARY KEY);
COMMIT;
"""


# The pieces of version 1 stay, in a table of their own, for the figures that still hold.
_SET_PIECES_ASIDE = """
CREATE TABLE pieces_of_version_1 AS SELECT * FROM pieces;
DELETE FROM pieces;
"""


class _DamageError(Exception):
    """The database opens, but what it holds is not what was written."""


class Checkpoint:
    """The open checkpoint of one study. `open_checkpoint` makes it.

    Attributes:
        pieces: What was finished when it was opened.
        notices: What follows from its being of an earlier release.
    """

    def __init__(
        self, database: sqlite3.Connection, variants: Sequence[Scenarios], rules: dict[str, Any]
    ) -> None:
        self._database = database
        self._redraws = variants[0].options["redraw"]
        self._redefined = redefined_rules(rules)
        self._unchanged = [position for position, label in enumerate(rules) if label not in self._redefined]
        self.pieces = _read_pieces(database, "pieces", variants)
        self.notices: list[str] = []
        self._outdated = (
            _read_pieces(database, "pieces_of_version_1", variants) if _was_upgraded(database) else []
        )
        # A study goes on with the columns that it began with, though "all" measures may have grown since.
        self._columns = _column_types(variants)
        if earlier := self.pieces or self._outdated:
            if added := [name for name in self._columns if name not in earlier[0].results]:
                self.notices.append(
                    f"this study was started before ridgekit reported {', '.join(added)}; "
                    "run it in a new folder to get those too"
                )
            self._columns = {name: self._columns[name] for name in earlier[0].results}

    def upgrade(self, folder: Path) -> None:
        """Bring a checkpoint of version 1 up to date, so that no result mixes two meanings of a rule."""
        if self._database.execute("PRAGMA user_version").fetchone() == (VERSION,):
            return
        steps = ""
        if self._redefined and self.pieces:
            steps, self._outdated, self.pieces = _SET_PIECES_ASIDE, self.pieces, []
            notice = f"recomputed {', '.join(self._redefined)}, redefined since this study was started"
            if self._redraws:
                notice += "; with redraw, they and the gaps between rules come from new draws of X"
            # The files go first, so that a crash cannot leave old tables beside a new checkpoint.
            archive = set_aside(folder, {Path(name).name for name in self.files()})
            self.notices.append(notice + (f"; the earlier files are in {archive}" if archive else ""))
        self._database.executescript(f"BEGIN; {steps} PRAGMA user_version = {VERSION}; COMMIT;")

    def add(self, piece: Piece) -> Piece:
        """Keep a finished piece, and return it as kept."""
        piece = replace(piece, results={name: piece.results[name] for name in self._columns})
        piece = with_stored_figures(piece, self._outdated, self._unchanged)
        columns = json.dumps({name: values.dtype.name for name, values in piece.results.items()})
        blob = zlib.compress(np.array(list(piece.results.values()), "<f8").tobytes(), level=0)
        row = (piece.variant, piece.start, piece.stop, piece.version, piece.simd, columns, blob)
        self._database.execute("INSERT INTO pieces VALUES (?, ?, ?, ?, ?, ?, ?)", row)
        self._database.commit()
        return piece

    def files(self) -> set[str]:
        """The names in the folder that are this study's own."""
        return {name for (name,) in self._database.execute("SELECT name FROM files")}

    def claim(self, names: Iterable[str]) -> None:
        """Record that this study is about to write these files."""
        self._database.executemany("INSERT OR IGNORE INTO files VALUES (?)", ((name,) for name in names))
        self._database.commit()


@contextmanager
def open_checkpoint(
    path: Path, study: Study, variants: Sequence[Scenarios], rules: dict[str, Any]
) -> Iterator[Checkpoint]:
    """Open or create the checkpoint of `study`, and keep other processes out of it meanwhile.

    `rules` says what each label stood for, since a registered name can change its formula between runs.
    """
    try:
        with closing(sqlite3.connect(path, timeout=0)) as database:
            database.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT;")
            _check_format(database, path)
            _check_study(database, path, study, rules)
            database.execute("PRAGMA synchronous = NORMAL")
            yield Checkpoint(database, variants, rules)
    except (sqlite3.DatabaseError, _DamageError) as error:
        code = getattr(error, "sqlite_errorcode", sqlite3.SQLITE_ERROR)
        if code == sqlite3.SQLITE_BUSY:
            raise ValueError(
                f"another run is writing to {path.parent}; wait for it, or choose another folder"
            ) from None
        # SQLITE_ERROR is a missing table or column. The other operational errors are the disk's.
        if isinstance(error, sqlite3.OperationalError) and code != sqlite3.SQLITE_ERROR:
            raise OSError(f"cannot use {path}: {error}") from None
        raise ValueError(f"{path} is damaged or not a checkpoint ({error}); choose another folder") from None


@contextmanager
def _decoding(what: str) -> Iterator[None]:
    try:
        yield
    except (ValueError, TypeError, AttributeError, zlib.error):
        raise _DamageError(f"{what} cannot be read") from None


def _column_types(variants: Sequence[Scenarios]) -> dict[str, str]:
    """The names and types of the columns, which a run without replications gives."""
    empty = replace(variants[0], options=variants[0].options | {"replications": 0}).run(threads=1)
    return {name: values.dtype.name for name, values in empty.items()}


def _read_pieces(database: sqlite3.Connection, table: str, variants: Sequence[Scenarios]) -> list[Piece]:
    """The pieces in a table, if each is a part of this study and no two overlap."""
    current = _column_types(variants)
    layouts = current, {name: kind for name, kind in current.items() if name in VERSION_1_COLUMNS}
    pieces: list[Piece] = []
    with _decoding("a finished piece"):
        for variant, start, stop, version, simd, columns, blob in database.execute(
            f"SELECT * FROM {table} ORDER BY variant, start"
        ):
            if not (0 <= variant < len(variants) and 0 <= start < stop <= len(variants[variant])):
                raise _DamageError("a piece lies outside the study")
            types = json.loads(columns)
            if list(types.items()) not in [list(layout.items()) for layout in layouts] or (
                pieces and types.keys() != pieces[0].results.keys()
            ):
                raise _DamageError("a piece has other columns than the study")
            shape = len(types), stop - start, len(variants[variant].rules)
            stacked = np.frombuffer(zlib.decompress(blob), "<f8").reshape(shape)
            results = {name: values.astype(types[name]) for name, values in zip(types, stacked, strict=True)}
            pieces.append(Piece(variant, start, stop, results, str(version), str(simd)))
    if any(one.variant == other.variant and one.stop > other.start for one, other in pairwise(pieces)):
        raise _DamageError("two pieces overlap")
    return pieces


def _was_upgraded(database: sqlite3.Connection) -> bool:
    return bool(database.execute("PRAGMA table_info(pieces_of_version_1)").fetchall())


def _check_format(database: sqlite3.Connection, path: Path) -> None:
    if not database.execute("SELECT * FROM sqlite_master").fetchone():
        database.executescript(_SCHEMA)
    if database.execute("PRAGMA application_id").fetchone() != (_APPLICATION_ID,):
        raise ValueError(f"{path} is not a ridgekit checkpoint; choose another folder")
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if version not in range(1, VERSION + 1):
        raise ValueError(
            f"{path} is a checkpoint of version {version}; this ridgekit reads up to version {VERSION}"
        )


def _comparable(study: Study) -> dict[str, Any]:
    """The settings, without the folders of data files: those depend on where the study is run from."""
    applications = {
        name: {**keys, "data": Path(keys["data"]).name} for name, keys in study.applications.items()
    }
    return study.settings() | {"applications": applications}


def _check_study(database: sqlite3.Connection, path: Path, study: Study, rules: dict[str, Any]) -> None:
    if not (_was_upgraded(database) or database.execute("SELECT start FROM pieces").fetchone()):
        # With nothing finished there is nothing to lose, so a mended study may take the folder over.
        database.execute("DELETE FROM study")
        database.execute("INSERT INTO study VALUES (?, ?)", (json.dumps(study.settings()), json.dumps(rules)))
        database.commit()
        return
    with _decoding("the study's settings"):
        settings, formulas = map(json.loads, database.execute("SELECT * FROM study").fetchone())
        # Through Study, so that keys added since take their defaults.
        stored, stored_rules = _comparable(Study(**settings)), list(formulas.items())
    differing = [key for key, value in _comparable(study).items() if value != stored[key]]
    # The order of the rules is the order of the stored columns.
    if not differing and stored_rules != list(rules.items()):
        differing = ["formulas or order of rules"]
    if differing:
        raise ValueError(
            f"{path.parent} holds a study with different {', '.join(differing)}; choose another folder"
        )
