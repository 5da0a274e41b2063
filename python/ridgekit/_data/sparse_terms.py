"""A model formula's terms as a sparse matrix.

formulaic decides which categories lose a level, and names the columns. So that it never makes their dummies,
it is given a stand-in for each: a category of two levels, with every row in the second. Each column that it
makes for that level is then dealt out among the real levels.
"""

import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from ridgekit._data.arrays import Array
from ridgekit._data.formulaic_adapter import Piece, code_terms, reference_level, with_contrasts
from ridgekit._data.sparse import Sparse


class _Dummies:
    """A category that is coded by dummies."""

    def __init__(self, number: int, values: Any, contrasts: Any) -> None:
        self.codes: Array = values.codes
        self.labels = [f"{level}" for level in values.categories]
        self.reference = reference_level(list(values.categories), contrasts)
        self.mark = f"\0{number}\0"
        """Stands for the level in a column's name."""
        second = np.ones(len(values), dtype=np.int8)
        self.stand_in = with_contrasts(pd.Categorical.from_codes(second, pd.Index(["", self.mark])), None)

    def columns(self, is_reduced: bool) -> tuple[list[str], Array]:
        """The levels that have a column, and each row's place among them; -1 if it has none."""
        codes, lost = self.codes.astype(np.int64), self.reference
        if not is_reduced:
            return self.labels, codes
        return self.labels[:lost] + self.labels[lost + 1 :], np.where(
            codes == lost, -1, codes - (codes > lost)
        )


def code_sparse_terms(
    terms: Sequence[Sequence[str]],
    has_intercept: bool,
    values: Mapping[str, Any],
    rows: int,
    categories: Mapping[str, tuple[Any, Any]],
) -> tuple[tuple[str, ...], Sparse, list[Piece]]:
    """As `code_terms`. `categories` has the values and the contrasts of the factors that have dummies."""
    dummies = {text: _Dummies(number, *each) for number, (text, each) in enumerate(categories.items())}
    stand_ins = {text: each.stand_in for text, each in dummies.items()}
    templates, table, small_pieces = code_terms(terms, has_intercept, {**values, **stand_ins}, rows)

    names: list[str] = []
    pieces = []
    targets: dict[int, Array | int] = {}  # for a column of the table, the one that each row's entry goes to
    for small in small_pieces:
        dealt = {
            text: dummies[text].columns(small.is_reduced[text]) for text in small.widths if text in dummies
        }
        widths = small.widths | {text: len(labels) for text, (labels, _) in dealt.items()}
        piece = small._replace(
            columns=range(len(names), len(names) + math.prod(widths.values())), widths=widths
        )
        pieces.append(piece)
        names += [""] * len(piece.columns)
        steps = dict(zip(widths, itertools.accumulate(widths.values(), int.__mul__, initial=1), strict=False))
        # A row's place in the piece, as far as its levels decide it, and that of each combination of levels.
        place = sum(steps[text] * codes for text, (_, codes) in dealt.items())
        has_entry = np.all([codes >= 0 for _, codes in dealt.values()], axis=0)
        for source in small.columns:
            at = np.unravel_index(source - small.columns.start, list(small.widths.values()), order="F")
            index = dict(zip(widths, map(int, at), strict=True))
            if any(index[text] < small.widths[text] - 1 for text in dealt):
                continue  # a stand-in's first level
            first = piece.columns.start + sum(
                steps[text] * index[text] for text in widths if text not in dealt
            )
            named = [(first, templates[source])]
            for text, (labels, _) in dealt.items():
                named = [
                    (column + steps[text] * level, name.replace(dummies[text].mark, label))
                    for column, name in named
                    for level, label in enumerate(labels)
                ]
            for column, name in named:
                names[column] = name
            targets[source] = np.where(has_entry, first + place, -1) if dealt else first
    return tuple(names), _by_rows(table, targets, len(names)), pieces


def _by_rows(table: Array, targets: Mapping[int, Array | int], width: int) -> Sparse:
    """The matrix that has the table's entries in their `targets`, where -1 is no column."""
    entries = np.array(table if len(targets) == table.shape[1] else table[:, list(targets)], order="C")
    columns = np.empty(entries.shape, dtype=np.int32)
    columns[:] = [each if isinstance(each, int) else 0 for each in targets.values()]
    for at, each in enumerate(targets.values()):
        if not isinstance(each, int):
            columns[:, at] = np.maximum(each, 0)
            entries[each < 0, at] = 0
    starts = np.arange(len(entries) + 1) * len(targets)
    matrix = sparse.csr_matrix((entries.ravel(), columns.ravel(), starts), (len(entries), width))
    matrix.eliminate_zeros()
    return Sparse(matrix, is_coded=True)
