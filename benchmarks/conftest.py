"""Runs the races and prints the closing table.

python -m pytest benchmarks                        every row
python -m pytest benchmarks -k "batch and p8"      some rows; --collect-only lists their names
python -m pytest benchmarks --markdown speed.md    also save the table
RIDGEKIT_SIMD=avx2 python -m pytest benchmarks     as on a processor without AVX-512, peers too
"""

import os
import sys
from pathlib import Path

import pytest

from scoreboard import Scoreboard

# These hold OpenBLAS to a slower kernel, which would flatter us. It reads them once, as NumPy loads.
_handicaps = [os.environ.pop(name, None) for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE")]
if any(_handicaps) and "numpy" in sys.modules:
    raise pytest.UsageError("NumPy is already loaded: unset OPENBLAS_CORETYPE and OPENBLAS_L2_SIZE first")

if os.environ.get("RIDGEKIT_SIMD") == "avx2":
    os.environ.update(OPENBLAS_CORETYPE="Haswell", NPY_DISABLE_CPU_FEATURES="X86_V4 AVX512_ICL AVX512_SPR")

_SCOREBOARD = Scoreboard()


def pytest_addoption(parser):
    parser.addoption("--markdown", type=Path, metavar="FILE", help="save the closing table as Markdown")


@pytest.fixture
def scoreboard():
    return _SCOREBOARD


def pytest_terminal_summary(terminalreporter, config):
    if _SCOREBOARD.is_empty():
        return
    terminalreporter.section("ridgekit beside its peers")
    report = _SCOREBOARD.report()
    terminalreporter.write(report)
    if path := config.getoption("markdown"):
        path.write_text(report, encoding="utf-8")
