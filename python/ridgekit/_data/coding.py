"""A model formula's terms as columns, with a large unpenalised category as one column of codes."""

import math
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple

import numpy as np

from ridgekit._data.arrays import Array
from ridgekit._data.formulaic_adapter import Piece, code_terms, makes_dummies, with_contrasts
from ridgekit._data.sparse import MAX_DENSE_CELLS, Sparse

MOST_DUMMIES = 100
"""With a term of more columns than this, X is sparse. An unpenalised category is absorbed, if it can be."""
FEW_COLUMNS_PER_TERM = 4
"""Past this X is mostly zeros, and it is quicker to write its entries sparsely, even to make it dense."""
MAX_SPARSE_COLUMNS = 5_000_000
"""The most columns that one term may make, each of which needs a name."""


class Coded(NamedTuple):
    """The predictors. An absorbed category's codes are a further column of `x`, with no name or piece."""

    names: tuple[str, ...]
    x: Array | Sparse
    pieces: list[Piece]
    absorbed: str | None


class Coder(NamedTuple):
    """What a model formula says about its predictors. Factors are known by their text."""

    terms: list[list[str]]
    has_intercept: bool
    levels: dict[str, list[Any]]
    contrasts: dict[str, Any]
    absorbed: str | None

    def lone_categories(self) -> list[str]:
        """The categories that are in no interaction."""
        crossed = {text for term in self.terms if len(term) > 1 for text in term}
        return [text for text in self.levels if text not in crossed]

    def code(self, values: dict[str, Any], rows: int, absorbable: Collection[str] = ()) -> Coded:
        """The columns, from each factor's value. The largest `absorbable` category may be absorbed."""
        sizes = {text: len(self.levels[text]) for text in self.lone_categories() if text in absorbable}
        if max(sizes.values(), default=0) > MOST_DUMMIES:
            # The effects of all the levels span the intercept, whether or not the formula has one.
            absorbing = self._replace(absorbed=max(sizes, key=sizes.__getitem__), has_intercept=True)
            coded = absorbing.code(values, rows)
            if 0 < len(coded.names) < rows:
                return coded

        terms = [term for term in self.terms if term != [self.absorbed]]
        widths = list(map(self._width, terms))
        is_sparse = any(width > MOST_DUMMIES for width in widths)
        codes_sparsely = is_sparse or sum(widths) > FEW_COLUMNS_PER_TERM * len(terms)
        dummies = {
            text: (values[text], self.contrasts[text])
            for text in dict.fromkeys(text for term in terms for text in term)
            if codes_sparsely and len(self.levels.get(text, ())) > 1 and makes_dummies(self.contrasts[text])
        }
        for term in terms:
            self._check_size(term, rows, dummies if is_sparse else ())
        for_formulaic = self.levels.keys() - dummies.keys() - {self.absorbed}
        marked = {
            text: with_contrasts(value, self.contrasts[text]) if text in for_formulaic else value
            for text, value in values.items()
        }
        if self.absorbed is not None:
            marked[self.absorbed] = values[self.absorbed].codes.astype(np.float64)
            terms.append([self.absorbed])
        x: Array | Sparse
        if dummies:
            from ridgekit._data.sparse_terms import code_sparse_terms

            names, x, pieces = code_sparse_terms(terms, self.has_intercept, marked, rows, dummies)
            if not is_sparse:
                x = x.matrix.toarray()
        else:
            names, x, pieces = code_terms(terms, self.has_intercept, marked, rows)
        named = slice(None if self.absorbed is None else -1)
        return Coded(names[named], x, pieces[named], self.absorbed)

    def _width(self, term: Iterable[str]) -> int:
        return math.prod(len(self.levels.get(text, [None])) for text in term)

    def _check_size(self, term: list[str], rows: int, sparse: Collection[str]) -> None:
        name, dense = ":".join(term), self._width(text for text in term if text not in sparse)
        if (width := self._width(term)) > MAX_SPARSE_COLUMNS:
            raise ValueError(
                f"{name} would make {width:,} columns, past the limit of {MAX_SPARSE_COLUMNS:,}; merge rare "
                "levels, or make one category of the combinations that occur"
            )
        # Contrasts also take a square matrix of the levels.
        if dense > 1 and dense * max(rows, dense) > MAX_DENSE_CELLS:
            raise ValueError(
                f"{name} would make {dense:,} dense columns of {rows:,} rows, past the limit of "
                f"{MAX_DENSE_CELLS:,} cells; merge rare levels, or use treatment contrasts"
            )
