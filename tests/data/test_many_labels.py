"""Long columns of labels are told apart by their bytes. The codes must be those of sorting the values."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from ridgekit._data.groups import code_labels

# Every length up to three words, with pairs that differ only at one end or in their length.
WORDS = sorted({stem * n + end for stem in "aé" for n in range(25) for end in ("", "b", " ")})


def drawn(values, rows=5000):
    return np.array(values)[np.random.default_rng(0).integers(len(values), size=rows)]


def in_chunks(words, make):
    return pa.chunked_array([make(part) for part in np.array_split(words, 3)])


TEXT = {
    "numpy": lambda words: words,
    "reversed": lambda words: words[::-1].copy()[::-1],
    "objects": lambda words: words.astype(object),
    "list": lambda words: words.tolist(),
    "pandas": pd.Series,
    "pandas index": pd.Index,
    "pandas in Arrow": lambda words: pd.Series(words, dtype=pd.ArrowDtype(pa.string())),
    "pandas categories": lambda words: pd.Series(pd.Categorical(words, [*WORDS[::-1], "unused"])),
    "polars": pl.Series,
    "polars categories": lambda words: pl.Series(words, dtype=pl.Categorical),
    "polars enum": lambda words: pl.Series(words, dtype=pl.Enum(WORDS[::-1])),
    "Arrow slice": lambda words: pa.array(["first", *words.tolist()])[1:],
    "Arrow chunks": lambda words: in_chunks(words, pa.array),
    "Arrow dictionaries": lambda words: in_chunks(words, lambda part: pa.array(part).dictionary_encode()),
}


def assert_sorted_codes(column, values):
    distinct, codes = code_labels([column])
    expected, places = np.unique(values, return_inverse=True)
    assert distinct.tolist() == expected.tolist()
    assert_array_equal(codes, places)


@pytest.mark.parametrize("form", TEXT)
def test_text(form):
    words = drawn(WORDS)
    assert_sorted_codes(TEXT[form](words), words)


@pytest.mark.parametrize(
    "values",
    [
        drawn([-(2**62), 5, 2**62, 2**62 + 1]),
        drawn([0.0, -0.0, 1.5]),
        drawn(np.arange("2020-01", "2021-01", dtype="M8[M]").astype("M8[s]")),
        drawn(np.arange(3000) * 1_000_003, 500_000),
        np.arange(5000)[::-1] * 1_000_003,
    ],
    ids=["far integers", "zeros", "dates", "in threads", "all distinct"],
)
def test_numbers(values):
    assert_sorted_codes(values, values)


@pytest.mark.parametrize(
    "make",
    [pd.Series, pd.Categorical, pl.Series, pa.array, lambda words: pl.Series(words, dtype=pl.Categorical)],
)
def test_a_missing_label_is_not_an_empty_one(make):
    distinct, codes = code_labels([make(["b", None, ""] * 2000)])
    assert distinct.tolist() == ["", "b"]
    assert_array_equal(codes, [1, -1, 0] * 2000)
