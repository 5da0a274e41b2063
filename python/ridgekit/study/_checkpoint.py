"""A study's finished scenarios, kept in SQLite, whose transactions and lock survive a killed process."""

from __future__ import annotations

import json
import sqlite3
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from ridgekit._simulation.workers import Piece
from ridgekit.study._definition import Study

VERSION = 1
_APPLICATION_ID = int.from_bytes(b"RDGK")
_COMMIT_INTERVAL = 0.25  # seconds: the most finished work that a crash can lose

_SCHEMA = f"""
BEGIN;
PRAGMA application_id = {_APPLICATION_ID};
PRAGMA user_version = {VERSION};
CREATE TABLE study (settings TEXT, rules TEXT);
-- results: little-endian float64, indexed by column, scenario and rule, in a zlib stream for its checksum
CREATE TABLE pieces (variant INT, start INT, stop INT, version TEXT, simd TEXT, columns TEXT, results BLOB);
CREATE TABLE files (name TEXT PRIMARY KEY);
COMMIT;
"""


class Checkpoint:
    """The open checkpoint of one study. `open_checkpoint` makes it."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._committed_at = -np.inf

    def pieces(self) -> list[Piece]:
        """Everything finished so far."""
        pieces = []
        for variant, start, stop, version, simd, columns, blob in self._database.execute(
            "SELECT * FROM pieces"
        ):
            types = json.loads(columns)
            stacked = np.frombuffer(zlib.decompress(blob), "<f8").reshape(len(types), stop - start, -1)
            results = {name: values.astype(types[name]) for name, values in zip(types, stacked, strict=True)}
            pieces.append(Piece(variant, start, stop, results, version, simd))
        return pieces

    def add(self, piece: Piece) -> None:
        """Keep a finished piece. Quick pieces share a commit, since each waits for the disk."""
        columns = json.dumps({name: values.dtype.name for name, values in piece.results.items()})
        blob = zlib.compress(np.array(list(piece.results.values()), "<f8").tobytes(), level=0)
        row = (piece.variant, piece.start, piece.stop, piece.version, piece.simd, columns, blob)
        self._database.execute("INSERT INTO pieces VALUES (?, ?, ?, ?, ?, ?, ?)", row)
        if time.monotonic() - self._committed_at > _COMMIT_INTERVAL:
            self._database.commit()
            self._committed_at = time.monotonic()

    def files(self) -> set[str]:
        """The names in the folder that are this study's own."""
        return {name for (name,) in self._database.execute("SELECT name FROM files")}

    def claim(self, names: Iterable[str]) -> None:
        """Record that this study is about to write these files."""
        self._database.executemany("INSERT OR IGNORE INTO files VALUES (?)", ((name,) for name in names))
        self._database.commit()


@contextmanager
def open_checkpoint(path: Path, study: Study, rules: dict[str, Any]) -> Iterator[Checkpoint]:
    """Open or create the checkpoint of `study`, and keep other processes out of it meanwhile.

    `rules` says what each label stood for, since a registered name can change its formula between runs.
    """
    try:
        with closing(sqlite3.connect(path, timeout=0)) as database:
            database.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE; COMMIT;")
            _check_format(database, path)
            _check_study(database, path, study, rules)
            try:
                yield Checkpoint(database)
            finally:
                database.commit()
    except sqlite3.OperationalError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise ValueError(
                f"another run is writing to {path.parent}; wait for it, or choose another folder"
            ) from None
        raise OSError(f"cannot use {path}: {error}") from None
    except (sqlite3.DatabaseError, zlib.error) as error:
        raise ValueError(f"{path} is damaged or not a checkpoint ({error}); choose another folder") from None


def _check_format(database: sqlite3.Connection, path: Path) -> None:
    if not database.execute("SELECT * FROM sqlite_master").fetchone():
        database.executescript(_SCHEMA)
    if database.execute("PRAGMA application_id").fetchone() != (_APPLICATION_ID,):
        raise ValueError(f"{path} is not a ridgekit checkpoint; choose another folder")
    (version,) = database.execute("PRAGMA user_version").fetchone()
    if version != VERSION:
        raise ValueError(
            f"{path} is a checkpoint of version {version}; this ridgekit reads version {VERSION}"
        )


def _check_study(database: sqlite3.Connection, path: Path, study: Study, rules: dict[str, Any]) -> None:
    if not database.execute("SELECT start FROM pieces").fetchone():
        # With nothing finished there is nothing to lose, so a mended study may take the folder over.
        database.execute("DELETE FROM study")
        database.execute("INSERT INTO study VALUES (?, ?)", (json.dumps(study.settings()), json.dumps(rules)))
        return
    settings, stored_rules = map(json.loads, database.execute("SELECT * FROM study").fetchone())
    # Through Study, so that keys added since take their defaults.
    stored = Study(**settings).settings()
    differing = [key for key, value in study.settings().items() if value != stored[key]]
    # The order of the rules is the order of the stored columns.
    if not differing and list(stored_rules.items()) != list(rules.items()):
        differing = ["formulas or order of rules"]
    if differing:
        raise ValueError(
            f"{path.parent} holds a study with different {', '.join(differing)}; choose another folder"
        )
