"""Simulation studies: from one file to the tables and figures of a paper.

>>> from ridgekit import study
>>> results = study.run(study.load("study.toml"), "results")  # doctest: +SKIP
"""

from ridgekit.study._definition import Study, load
from ridgekit.study._presets import PRESETS, preset
from ridgekit.study._run import run
from ridgekit.study._tables import format_tables

__all__ = ["PRESETS", "Study", "format_tables", "load", "preset", "run"]
