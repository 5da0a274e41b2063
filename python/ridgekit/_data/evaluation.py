"""The values of a model formula's factors on a frame, and the rows that have them."""

import contextlib
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ridgekit._data.arrays import Array
from ridgekit._data.categories import (
    as_categories,
    checked_levels,
    level_codes,
    read_column,
    refuse_false_categories,
    refuse_namesakes,
    used_levels,
)
from ridgekit._data.errors import NoRowsError, listing, not_finite, row_name, show
from ridgekit._data.expressions import (
    Expression,
    NotFiniteError,
    Scope,
    as_floats,
    compile_factor,
    require_finite,
)
from ridgekit._data.formulaic_adapter import names_its_columns
from ridgekit._data.frames import Frame


class Factor(NamedTuple):
    """A column's name, or an expression."""

    text: str
    is_column: bool


@dataclass
class FormulaFactors:
    """The part of a formula that evaluating it reads, and learns into."""

    text: str
    responses: list[Factor]
    terms: list[list[Factor]]
    has_intercept: bool
    levels: dict[str, list[Any]] = field(default_factory=dict)
    """The categories of each categorical factor."""
    states: dict[str, Any] = field(default_factory=dict)
    """The centres, scales and knots of each transform."""

    def expressions(self, with_response: bool = True) -> list[Expression]:
        """The distinct factors."""
        factors = [factor for term in self.terms for factor in term]
        if with_response:
            factors += self.responses
        return [compile_factor(*factor) for factor in dict.fromkeys(factors)]

    def columns(self, with_response: bool = True) -> list[str]:
        """The distinct columns that it reads."""
        return list(dict.fromkeys(name for each in self.expressions(with_response) for name in each.columns))


def evaluate(
    formula: FormulaFactors,
    frame: Frame,
    keep: NDArray[np.bool_] | None,
    weights: Array | None,
    learning: bool,
    with_response: bool,
) -> tuple[Array, dict[str, Any]]:
    """The usable rows, and each factor's value on them."""
    if with_response and keep is not None and len(formula.responses) > 1:
        return _evaluate_apart(formula, frame, keep, weights, learning)
    expressions = formula.expressions(with_response)
    columns = {name: read_column(frame, name) for name in formula.columns(with_response)}
    # A negative or missing weight counts here, so that the core comes to refuse it.
    weighted = np.ones(frame.rows, dtype=np.bool_) if weights is None else weights != 0
    for name, column in columns.items():
        absent = pd.isna(column)
        if keep is not None:
            keep &= ~absent
        elif (absent := absent & weighted).any():
            row = row_name(int(absent.argmax()), frame.index)
            raise not_finite(f"column {show(name)}", np.nan, row, can_drop=with_response)
    if learning:
        refuse_false_categories(frame, columns, expressions)

    while True:
        rows = np.flatnonzero(weighted if keep is None else keep & weighted)
        if rows.size == 0:
            raise _no_rows(frame.rows, 0 if keep is None else int(np.count_nonzero(~keep)))
        kept = {name: column[rows] for name, column in columns.items()} if rows.size < frame.rows else columns
        scope = Scope(kept, formula.states, learning)
        try:
            return rows, {
                each.text: value_of(formula, each, scope, rows, frame.index) for each in expressions
            }
        except NotFiniteError as error:
            undefined = np.isnan(error.values).any(axis=1)
            if keep is None or not undefined.any():
                down, across = np.argwhere(~np.isfinite(error.values))[0]
                row = row_name(int(rows[down]), frame.index)
                value = error.values[down, across]
                if np.isnan(value):
                    raise ValueError(f"{error.text} is undefined (NaN) in {row}") from None
                raise not_finite(error.text, value, row) from None
            # Start again, so that nothing is learnt from a row that is left out.
            keep[rows[undefined]] = False


def _evaluate_apart(
    formula: FormulaFactors, frame: Frame, keep: NDArray[np.bool_], weights: Array | None, learning: bool
) -> tuple[Array, dict[str, Any]]:
    """As `evaluate`, where a row stays if any response has it, and the others are NaN there."""

    def alone(response: Factor) -> tuple[NDArray[np.bool_], Array]:
        single = replace(formula, responses=[response], terms=[[response]])
        present, column = keep.copy(), np.full(frame.rows, np.nan)
        with contextlib.suppress(NoRowsError):
            rows, values = evaluate(single, frame, present, weights, learning, with_response=True)
            column[rows] = response_of(single, values)
        return present, column

    keep &= np.any([alone(response)[0] for response in formula.responses], axis=0)
    rows, values = evaluate(formula, frame, keep, weights, learning, with_response=False)
    # Once more, so that a response learns nothing from a row that the predictors have cost it.
    return rows, values | {response.text: alone(response)[1][rows] for response in formula.responses}


def value_of(formula: FormulaFactors, expression: Expression, scope: Scope, rows: Array, index: Any) -> Any:
    """One factor, as numbers or as categories. `rows` and `index` name the place of an error."""
    text = expression.text
    try:
        with np.errstate(all="ignore"):
            value = expression.evaluate(scope)
    except (ValueError, TypeError, LookupError, ArithmeticError, AttributeError) as error:
        raise ValueError(f"cannot evaluate {show(text)} in the formula: {error}") from error
    if not isinstance(value, pd.Categorical):
        numbers = require_finite(as_floats(value, text), text)
        if not expression.is_category and text not in formula.levels:
            return value if names_its_columns(value) else numbers
        if numbers.ndim != 1:
            raise ValueError(f"{show(text)} needs a single column")
        value = as_categories(np.asarray(value), text)
    if scope.learning:
        levels = used_levels(value) if expression.levels is None else expression.levels
        formula.levels[text] = checked_levels(levels, text)
        refuse_namesakes(formula.levels[text], text)
    elif text not in formula.levels:
        raise ValueError(f"{show(text)} holds text or categories, but held numbers in the fitted data")
    codes = level_codes(value, formula.levels[text])
    if (unseen := codes < 0).any():
        first = int(unseen.argmax())
        raise ValueError(
            f"{text} has the unknown level {show(value[first])} in {row_name(int(rows[first]), index)}; "
            f"the model's levels are {listing(formula.levels[text])}"
        )
    return pd.Categorical.from_codes(codes, pd.Index(formula.levels[text]))


def response_of(formula: FormulaFactors, values: dict[str, Any]) -> Array:
    """y from the factors' values: one column, or one per response."""
    columns = []
    for text, _ in formula.responses:
        if text in formula.levels or np.ndim(values[text]) != 1:
            raise ValueError(f"the response {show(text)} must be one column of numbers")
        columns.append(np.asarray(values[text]))
    return columns[0] if len(columns) == 1 else np.column_stack(columns)


def _no_rows(rows: int, dropped: int) -> NoRowsError:
    if rows == 0:
        return NoRowsError("the data has no rows")
    if dropped == rows:
        return NoRowsError("every row has a missing value", dropped)
    return NoRowsError("no usable row has a positive weight", dropped)
