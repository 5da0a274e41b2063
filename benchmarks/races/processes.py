"""Whole processes: importing, and the command line."""

import re
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from problems import columns, regression
from race import Peer, Race

READ = "import sys, polars; frame = polars.read_csv(sys.argv[1])"
FIT = f"""{READ}
from sklearn.linear_model import Ridge
print(*Ridge(alpha=1).fit(frame.drop("y"), frame["y"]).coef_)
"""


def python(*arguments):
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=True).stdout


def both_ran(*_):
    """There is no result to compare, and a process that fails has raised by now."""


def csv_file(rows):
    """A file's path, and the folder that is removed when the race lets go of it."""
    folder = tempfile.TemporaryDirectory()
    path = Path(folder.name, "data.csv")
    pl.DataFrame(columns(*regression(rows, 10))).write_csv(path, float_precision=6)
    return path, folder


def fit_file(path, _):
    return python("-m", "ridgekit", "fit", path, "-y", "y", "-k", "1", "--scale", "none", "--format", "csv")


def prints_the_coefficients(ours, theirs, *_):
    printed = np.array(re.findall(r"-?\d+\.\d+(?:e-?\d+)?", ours), dtype=float)
    assert all(np.isclose(printed, float(value), rtol=1e-7).any() for value in theirs.split())


def importing(module, must=None, goal=None):
    return Peer(f"import {module}", partial(python, "-c", f"import {module}"), both_ran, must, goal)


def small_command(line, peer):
    name, run = f"command-{line.split()[0]}", partial(python, "-m", "ridgekit", *line.split())
    return Race(name, f"ridgekit {line}", tuple, run, [peer])


SCRIPT = Peer("polars and Ridge", lambda path, _: python("-c", FIT, path), prints_the_coefficients, must=1)
READER = Peer("polars, reading alone", lambda path, _: python("-c", READ, path), both_ran)

RACES = [
    Race(
        "import",
        "import ridgekit",
        tuple,
        partial(python, "-c", "import ridgekit"),
        [importing("numpy", 1 / 1.5)],
    ),
    Race(
        "import-fit",
        "from ridgekit import fit",
        tuple,
        partial(python, "-c", "from ridgekit import fit"),
        [importing("numpy", 1 / 1.5)],
    ),
    Race(
        "command-help",
        "ridgekit --help",
        tuple,
        partial(python, "-m", "ridgekit", "--help"),
        [importing("numpy")],
    ),
    small_command("compare hald", importing("numpy", 1 / 2, 1 / 1.5)),
    small_command("validate longley", importing("numpy", 1 / 2, 1 / 1.5)),
    small_command("diagnose hald", importing("sklearn.linear_model", 1)),
    small_command("simulate --n 30 --p 4 --rho 0.9", importing("sklearn.linear_model", 1)),
    Race("command-fit-small", "ridgekit fit, CSV of 100 × 11", partial(csv_file, 100), fit_file, [SCRIPT]),
    Race(
        "command-fit-large",
        "ridgekit fit, CSV of 1,000,000 × 11",
        partial(csv_file, 1_000_000),
        fit_file,
        [SCRIPT, READER],
    ),
]
