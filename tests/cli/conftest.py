import io
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

from ridgekit.cli import main


class Printed(NamedTuple):
    out: str
    err: str

    def csv(self, index=None):
        return pd.read_csv(io.StringIO(self.out), index_col=index)


@pytest.fixture(autouse=True)
def _in_a_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def run(capsys):
    """Run a command that must succeed. The first argument is split at spaces, and the rest are not."""

    def run(words, *more):
        status = main([*words.split(), *more])
        printed = Printed(*capsys.readouterr())
        assert status == 0, printed.err
        return printed

    return run


@pytest.fixture
def refuse(capsys):
    """Run a command that must fail in the documented way, and return its message."""

    def refuse(words, *more):
        assert main([*words.split(), *more]) == 2
        out, err = capsys.readouterr()
        assert out == ""
        (line,) = err.splitlines()
        assert line.startswith("ridgekit: error: ")
        return line

    return refuse


@pytest.fixture
def frame(tmp_path):
    """Sixty rows, which are also in data.csv."""
    generator = np.random.default_rng(0)
    X = generator.standard_normal((60, 3)) + 2 * generator.standard_normal((60, 1))
    frame = pd.DataFrame(X, columns=["a", "b", "c"]).assign(
        y=X @ [1, 2, -1] + 5 + generator.standard_normal(60),
        w=generator.uniform(0.5, 2, 60),
        site=["east", "north", "west"] * 20,
    )
    frame.to_csv(tmp_path / "data.csv", index=False)
    return frame
