"""Model formulas, such as "y ~ a + log(b) + C(site)".

They are not the formulas of rules for k, which `ridgekit._rules` reads.
"""

import contextlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ridgekit._data.arrays import Array
from ridgekit._data.categories import checked_levels
from ridgekit._data.coding import Coder
from ridgekit._data.errors import listing, show
from ridgekit._data.evaluation import Factor, FormulaFactors, evaluate, response_of, value_of
from ridgekit._data.expressions import Scope, compile_factor
from ridgekit._data.formulaic_adapter import Piece, parse_terms, response_calls, written_factors
from ridgekit._data.frames import Frame
from ridgekit._data.sparse import Sparse

MAX_INTERACTION = 8
"""The most factors in one term: the work of coding a term doubles with each."""


class Design(NamedTuple):
    """A formula's value on a frame, with all rows: 0 if of weight 0, and NaN if dropped and dense."""

    names: tuple[str, ...]
    x: Array | Sparse
    """The named columns, and then the codes of an absorbed category."""
    y: Array | None


@dataclass
class Formula(FormulaFactors):
    """A parsed formula and what it has learnt from its first data, all as plain values."""

    absorbed: str | None = None
    """The category, if any, that the core takes as a column of codes and fits as a fixed effect."""
    _pieces: list[Piece] | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        if not self.terms:
            raise ValueError(f"the formula {show(self.text)} has no predictors")
        if not all(1 <= len(term) <= MAX_INTERACTION for term in self.terms):
            raise ValueError(f"a formula's term must have 1 to {MAX_INTERACTION} factors")
        self.expressions()  # refuses what is not allowed

    @staticmethod
    def parse(text: str, available: Sequence[str]) -> "Formula":
        """Read a formula in which "." stands for the `available` columns other than the response."""
        # formulaic's own search for the response's columns overlooks the y of "scale(y) ~ .".
        used = {name for call in response_calls(text) for name in compile_factor(call, False).columns}
        parsed = parse_terms(text, [name for name in available if name not in used])
        responses = list(map(Factor._make, parsed.responses))
        terms = [list(map(Factor._make, term)) for term in parsed.predictors]
        if repeated := [factor.text for factor in responses if [factor] in terms]:
            raise ValueError(f"{listing(repeated)} is on both sides of the formula")
        formula = Formula(text, responses, terms, parsed.has_intercept)
        formula._refuse_idle_subtraction()
        return formula

    def _refuse_idle_subtraction(self) -> None:
        """Terms are matched by their text, so "y ~ . - C(site)" would leave site in the model."""
        if "-" not in self.text:
            return
        wrapped = {
            compile_factor(*factor).bare_column
            for term in self.terms
            for factor in term
            if not factor.is_column
        }
        for text, is_column in written_factors(self.text):
            name = None if is_column else compile_factor(text, False).bare_column
            if name is not None and name not in wrapped and [Factor(name, True)] in self.terms:
                raise ValueError(
                    f"{show(text)} is not a term of the formula; to leave it out, subtract `{name}`"
                )

    def to_json(self) -> dict[str, Any]:
        """The formula as JSON values."""
        return {
            "text": self.text,
            "responses": [factor._asdict() for factor in self.responses],
            "terms": [[factor._asdict() for factor in term] for term in self.terms],
            "has_intercept": self.has_intercept,
            "levels": self.levels,
            "states": self.states,
        } | ({} if self.absorbed is None else {"absorbed": self.absorbed})

    @staticmethod
    def from_json(stored: Mapping[str, Any]) -> "Formula":
        """The inverse of `to_json`. The formula's own text is kept only to be shown."""

        def factors(items: Iterable[Mapping[str, Any]]) -> list[Factor]:
            return [Factor(str(item["text"]), bool(item["is_column"])) for item in items]

        formula = Formula(
            str(stored["text"]),
            factors(stored["responses"]),
            list(map(factors, stored["terms"])),
            bool(stored["has_intercept"]),
            {text: checked_levels(levels, text) for text, levels in stored["levels"].items()},
            {text: dict(state) for text, state in stored["states"].items()},
            stored.get("absorbed"),
        )
        if formula.absorbed is not None and formula.absorbed not in formula._coder().lone_categories():
            raise ValueError(f"{show(formula.absorbed)} is not a category that can be absorbed")
        for expression in formula.expressions():
            known = all(formula.states.get(key) for key in expression.state_keys)
            if not known or (expression.is_category and expression.text not in formula.levels):
                raise ValueError(f"what {show(expression.text)} learnt from the data is absent")
        return formula

    def subtracted_columns(self) -> list[str]:
        """The columns that it names and does not read, such as the id of "y ~ . - id"."""
        if "-" not in self.text:
            return []
        named = (name for factor in written_factors(self.text) for name in compile_factor(*factor).columns)
        read = set(self.columns())
        return [name for name in dict.fromkeys(named) if name not in read]

    def label_columns(self) -> list[str]:
        """The columns that it reads only as labels, and never as numbers."""
        otherwise = {name for each in self.expressions() if not each.takes_labels for name in each.columns}
        return [name for name in self.columns() if name not in otherwise]

    def text_columns(self) -> list[str]:
        """The columns whose levels were text in the first data."""
        return [
            each.bare_column
            for each in self.expressions(with_response=False)
            if each.bare_column and any(isinstance(level, str) for level in self.levels.get(each.text, ()))
        ]

    def find_term(self, name: str) -> str | None:
        """The term that `name` means, however it is spaced or ordered. A column's name finds C(column)."""
        terms = {_term_name(term): term for term in self.terms}
        if name in terms:
            return name
        for text, term in terms.items():
            if len(term) == 1 and compile_factor(*term[0]).bare_column == name:
                return text
        if "~" not in name:  # formulaic would evaluate parts of a response
            with contextlib.suppress(ValueError):
                (factors,) = parse_terms(name, []).predictors
                return next((text for text, term in terms.items() if set(term) == set(factors)), None)
        return None

    def pieces(self) -> list[Piece]:
        """How the columns are made from the factors."""
        if self._pieces is None:  # The formula was stored. Coding no rows is enough to find out.
            scope = Scope(dict.fromkeys(self.columns(), np.empty(0)), self.states, learning=False)
            values = {
                each.text: pd.Categorical([], pd.Index(self.levels[each.text]))
                if each.text in self.levels
                else value_of(self, each, scope, np.empty(0), None)
                for each in self.expressions(with_response=False)
            }
            self._pieces = self._coder().code(values, 0).pieces
        return self._pieces

    def term_columns(self) -> dict[str, range]:
        """The positions of each term's columns."""
        columns = {_term_name(term): range(0) for term in self.terms}
        for piece in self.pieces():
            columns[piece.term] = range((columns[piece.term] or piece.columns).start, piece.columns.stop)
        return columns

    def require_fixed_transforms(self, harm: str) -> None:
        """Refuse a transform that learns from the data. `harm` completes "... would learn"."""
        for expression in self.expressions():
            for call, fixed in expression.learners.items():
                raise ValueError(
                    f"{call} would learn {harm}; write it as {fixed}, or add its columns to the frame"
                )

    def design(
        self,
        frame: Frame,
        keep: NDArray[np.bool_] | None,
        weights: Array | None = None,
        *,
        learning: bool,
        with_response: bool,
        absorbable: Collection[str] = (),
    ) -> Design:
        """Evaluate on a frame, and if `learning` remember the categories and the transforms' states.

        With `keep`, only its rows are used, and those where a value is missing are cleared from it.
        Without, a missing value is an error. A row of weight 0 is absent: nothing is learnt from it.
        The largest category among the `absorbable` terms is absorbed, if it has many levels.
        """
        rows, values = evaluate(self, frame, keep, weights, learning, with_response)

        def spread(part: Array) -> Array:
            if rows.size == frame.rows:
                return part
            full = np.zeros((frame.rows, *part.shape[1:]))
            full[rows] = part
            if keep is not None:
                full[~keep] = np.nan
            return full

        try:
            column_names, x, self._pieces, self.absorbed = self._coder().code(values, rows.size, absorbable)
        except (ValueError, TypeError) as error:
            raise ValueError(f"cannot evaluate the formula {show(self.text)}: {error}") from error
        self.has_intercept |= self.absorbed is not None
        y = spread(response_of(self, values)) if with_response and self.responses else None
        if isinstance(x, Sparse):
            return Design(column_names, x if rows.size == frame.rows else x.spread(rows, frame.rows), y)
        return Design(column_names, spread(x), y)

    def first_rows(
        self, frame: Frame, keep: NDArray[np.bool_] | None, weights: Array | None, *, learning: bool
    ) -> tuple[int, dict[str, Array]]:
        """The first usable row, and for each categorical factor that of each level that has one."""
        rows, values = evaluate(self, frame, keep, weights, learning, with_response=True)
        firsts = {text: rows[np.unique(values[text].codes, return_index=True)[1]] for text in self.levels}
        return int(rows[0]), firsts

    def _coder(self) -> Coder:
        terms = [[factor.text for factor in term] for term in self.terms]
        contrasts = {each.text: each.contrasts for each in self.expressions()}
        return Coder(terms, self.has_intercept, self.levels, contrasts, self.absorbed)


def _term_name(term: list[Factor]) -> str:
    return ":".join(factor.text for factor in term)
