"""Recoding a model formula's categories, so that the penalty treats all of their levels alike.

A penalty on dummies shrinks each level towards the reference level. The core therefore penalises X T in place
of X, where X T is, up to constants, the design in which every category that has lost a column is coded by
orthonormal sum-to-zero contrasts Q. Any two such Q differ by a rotation, which leaves ‖b‖² as it is, provided
that the rotated columns share one scale.

With a category's own coding C, Q = 1 m' + C A. So in an interaction, x Q = x m' + (x C) A also draws on the
columns of x. A piece's columns are Kronecker products over its factors, and so is each block of T.

Unpenalised terms are recoded too. In a group, window or fold that lacks the reference level, their dummies
would otherwise sum to the intercept.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ridgekit._data.arrays import Array
from ridgekit._data.formula import Formula
from ridgekit._data.formulaic_adapter import Piece, coding_matrix, makes_dummies
from ridgekit._data.sparse import MAX_DENSE_CELLS
from ridgekit._support.lazy import lazy


class Recoding(NamedTuple):
    """The arguments of `_core.Penalty` that concern categories."""

    recodings: list[tuple[Array, Array, Array]]
    scale_groups: Array | None


def recode(formula: Formula, factors: Array, blocks: Array | None, intercept: bool) -> Recoding:
    """The recoding for these penalty factors and block labels, of which each column has one."""
    codings = _Codings(formula)
    terms = formula.term_columns()
    families: dict[frozenset[str], list[Piece]] = defaultdict(list)
    for piece in formula.pieces():
        if piece.columns:
            families[frozenset(piece.widths.keys() - piece.is_reduced.keys())].append(piece)

    recodings, scale_groups = [], np.full(len(factors), -1, dtype=np.int64)
    for numeric, family in families.items():
        if formula.has_intercept and not intercept and not numeric:
            continue  # intercept=False fixes the reference level at 0, so it is part of the model
        sources: dict[range, list[Piece]] = {}
        for piece in family:
            if not any(reduced and text in formula.levels for text, reduced in piece.is_reduced.items()):
                continue
            if any(len(set(each[terms[piece.term]])) > 1 for each in (factors, blocks) if each is not None):
                continue  # the caller has singled out columns of this coding
            drawn_on = [other for other in family if _draws_on(piece, other)]
            groups = _scale_groups(piece, formula)
            if len(drawn_on) == 1 and len(set(groups)) == len(groups):
                continue  # two levels: the contrast is the scaled dummy
            scale_groups[piece.columns] = scale_groups.max() + 1 + groups
            sources[piece.columns] = drawn_on
        for piece in family:
            if _needs_no_matrix(piece, sources, codings):
                whole = [other for other in sources.pop(piece.columns) if other is not piece]
                recodings.append((_columns_of([piece]), np.empty(0), _columns_of(whole)))
        recodings += [
            (_columns_of(pieces), _matrix(pieces, sources, codings), _columns_of([]))
            for pieces in _connected(family, sources)
        ]
    return Recoding(recodings, scale_groups if recodings else None)


def _draws_on(target: Piece, source: Piece) -> bool:
    """Whether `source` is needed to write `target` in the new coding. Both have the same numeric factors."""
    return all(text in target.widths for text, reduced in source.is_reduced.items() if reduced)


def _needs_no_matrix(piece: Piece, sources: dict[range, list[Piece]], codings: _Codings) -> bool:
    """Whether it is one category's dummies, perhaps times numbers, and no other piece draws on it.

    Its T is then I + aJ, with one weight on all the columns that its levels' dummies would sum to.
    """
    if piece.columns not in sources or len(piece.is_reduced) != 1:
        return False
    (text,) = piece.is_reduced
    whole = [other for other in sources[piece.columns] if other is not piece]
    return (
        piece.widths[text] == len(piece.columns)
        and makes_dummies(codings.contrasts(text))
        and sum(piece in drawn_on for drawn_on in sources.values()) == 1
        and len(whole) <= 1
        and not any(any(other.is_reduced.values()) for other in whole)
    )


def _columns_of(pieces: Sequence[Piece]) -> Array:
    return np.array([column for piece in pieces for column in piece.columns], dtype=np.int64)


def _connected(family: Sequence[Piece], sources: dict[range, list[Piece]]) -> list[list[Piece]]:
    """The sets of pieces that recoding ties together."""
    sets: list[set[range]] = []
    for drawn_on in sources.values():
        tied = {piece.columns for piece in drawn_on}
        touched = [each for each in sets if each & tied]
        sets = [each for each in sets if not each & tied] + [tied.union(*touched)]
    return [[piece for piece in family if piece.columns in each] for each in sets]


def _matrix(pieces: list[Piece], sources: dict[range, list[Piece]], codings: _Codings) -> Array:
    """T for a connected set of pieces."""
    columns = _columns_of(pieces)
    if len(columns) ** 2 > MAX_DENSE_CELLS:
        raise ValueError(
            f"treating the levels of {pieces[-1].term} alike takes a square matrix of {len(columns):,} "
            'columns, which is too large; use scale="none", which penalises the dummies as they are'
        )
    matrix = np.eye(len(columns))

    def place(piece: Piece) -> slice:
        start = int(np.searchsorted(columns, piece.columns.start))
        return slice(start, start + len(piece.columns))

    for target in pieces:
        for source in sources.get(target.columns, ()):
            block = matrix[place(source), place(target)]
            block[:] = 1
            for text in source.widths | target.widths:
                down, across = _indices(source, text), _indices(target, text)
                if text in source.is_reduced or text in target.is_reduced:
                    change = codings[text].change(source.is_reduced.get(text), target.is_reduced.get(text))
                    block *= change[down][:, across]
                else:
                    block *= down[:, np.newaxis] == across
    return matrix


def _indices(piece: Piece, text: str) -> Array:
    """For each of the piece's columns, which of the factor's columns it holds. The first varies fastest."""
    if text not in piece.widths:
        return np.zeros(len(piece.columns), dtype=np.intp)
    indices = np.unravel_index(np.arange(len(piece.columns)), list(piece.widths.values()), order="F")
    return indices[list(piece.widths).index(text)]


def _scale_groups(piece: Piece, formula: Formula) -> Array:
    """Labels from 0 for the columns that differ only in their levels. Those of x and x² keep their own."""
    groups = np.zeros(len(piece.columns), dtype=np.int64)
    for text, width in piece.widths.items():
        if text not in formula.levels:
            groups = groups * width + _indices(piece, text)
    return groups


class _Coding:
    """A factor whose L full columns sum to 1, and whose reduced columns are those times `own`, C."""

    def __init__(self, own: Array, is_category: bool) -> None:
        self._own = own
        self._is_category = is_category

    def change(self, source: bool | None, target: bool | None) -> Array:
        """The weights on the factor's columns in X that give its columns in the new coding.

        Each argument says whether the factor is reduced in that piece, and is None if it is absent.
        """
        if target is None:
            weights = np.eye(len(self._own), 1)
        else:
            weights = self._new_coding if target else self._indicators
        if source is None:
            return weights[:1]
        return weights[1:] if source else weights[:1] + self._own @ weights[1:]

    @lazy
    def _indicators(self) -> Array:
        """The full columns in terms of [1, C]."""
        return np.linalg.inv(np.column_stack([np.ones(len(self._own)), self._own]))

    @lazy
    def _new_coding(self) -> Array:
        """Q in terms of [1, C]: the rows m' and A. Symmetric orthogonalisation gives the Q nearest to C."""
        levels, means = len(self._own), self._own.mean(axis=0)
        if not self._is_category:  # a spline's basis stays as it is
            return np.eye(levels, levels - 1, -1)
        if np.count_nonzero(self._own) == levels - 1:  # dummies, for which A has a closed form
            root = np.eye(levels - 1) + (np.sqrt(levels) - 1) / (levels - 1)
        else:
            _, singular, right = np.linalg.svd(self._own - means, full_matrices=False)
            root = right.T / singular @ right
        return np.vstack([-means @ root, root])


class _Codings(dict[str, _Coding]):
    """Each factor's coding, made when it is first needed."""

    def __init__(self, formula: Formula) -> None:
        self._formula = formula

    def contrasts(self, text: str) -> Any:
        """Those that the formula gives a category; None by default."""
        return next(each.contrasts for each in self._formula.expressions() if each.text == text)

    def __missing__(self, text: str) -> _Coding:
        formula = self._formula
        if text in formula.levels:
            own = coding_matrix(formula.levels[text], self.contrasts(text))
        else:  # a spline with include_intercept=True, which loses its first column
            piece = next(piece for piece in formula.pieces() if text in piece.widths)
            count = piece.widths[text] + piece.is_reduced[text]
            own = np.eye(count, count - 1, -1)
        return self.setdefault(text, _Coding(own, text in formula.levels))
