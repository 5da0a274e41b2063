"""All that ridgekit asks of formulaic: parsing terms, transforms, and coding categories and interactions.

formulaic is given each factor already evaluated, so it runs no text as Python. Two things here lie outside
its public names, and are why its version has an upper bound: the `_state` argument through which a transform
remembers, and the layer named "data" that tells the parser what "." stands for.
"""

import itertools
import math
from collections import Counter
from collections.abc import Iterator, Mapping, MutableMapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from formulaic import FactorValues, Formula, SimpleFormula
from formulaic.errors import FormulaicError
from formulaic.parser import DefaultFormulaParser
from formulaic.parser.algos import tokenize
from formulaic.parser.types import ASTNode, Factor, Term, Token
from formulaic.transforms import TRANSFORMS, C, ContrastsRegistry
from formulaic.utils.layered_mapping import LayeredMapping

from ridgekit._data.arrays import Array
from ridgekit._data.errors import show
from ridgekit._support.runtime import parsing

CONTRASTS: dict[str, Any] = {
    **{name: TRANSFORMS[name] for name in ("Treatment", "Sum", "Helmert", "Diff", "Poly")},
    **{
        f"contr.{name}": getattr(ContrastsRegistry, name)
        for name in ("treatment", "SAS", "sum", "helmert", "diff", "poly")
    },
}

_SHIELD = "\uffff"
"""Goes before a level that starts with "__", whose column formulaic would take for its own and drop."""


class Terms(NamedTuple):
    """A parsed model formula. Each factor is its text, and whether that is a column's name."""

    responses: list[tuple[str, bool]]
    predictors: list[list[tuple[str, bool]]]
    has_intercept: bool


class Piece(NamedTuple):
    """Adjacent columns that are all the products of one column from each of some factors.

    A term is one piece, unless it lacks a lower-order term: a:b alone is coded as b and a within b.
    """

    term: str
    columns: range
    widths: dict[str, int]
    """How many columns each factor has. The first factor varies fastest."""
    is_reduced: dict[str, bool]
    """For each factor whose full columns sum to 1, as a category's do, whether it has lost one."""


def response_calls(text: str) -> list[str]:
    """The expressions to the left of "~", such as "log(y)"."""
    try:
        tokens = list(tokenize(text))
    except FormulaicError as error:
        raise _unreadable(text, error, ()) from error
    end = next((at for at, token in enumerate(tokens) if token.token.startswith("~")), 0)
    return [token.token for token in tokens[:end] if token.kind is Token.Kind.PYTHON]


def written_factors(text: str) -> list[tuple[str, bool]]:
    """Every factor in a formula that parses, as in `Terms`, with those that it only subtracts."""
    kinds = (Token.Kind.NAME, Token.Kind.PYTHON)
    tokens = (token for token in tokenize(text) if token.kind in kinds and token.token != ".")
    return [(token.token, token.kind is Token.Kind.NAME) for token in tokens]


def parse_terms(text: str, available: Sequence[str]) -> Terms:
    """Read a model formula in which "." stands for the `available` columns that are not the response.

    Check `response_calls` first: to find the response's columns, formulaic evaluates parts of them.
    """
    columns = LayeredMapping(dict.fromkeys(available), name="data")
    try:
        with parsing:
            parsed: Any = Formula.from_spec(text, parser=_PARSER, context=columns)
    except (FormulaicError, SyntaxError, NameError, KeyError, RecursionError) as error:
        raise _unreadable(text, error, available) from error
    left, right = getattr(parsed, "lhs", SimpleFormula([])), getattr(parsed, "rhs", parsed)
    if not (isinstance(left, SimpleFormula) and isinstance(right, SimpleFormula)):
        raise ValueError(f'the formula {show(text)} has several parts; write it as "y ~ a + b"')
    if any(len(term.factors) > 1 for term in left):
        raise ValueError(f"the response in {show(text)} is an interaction; write a product as I(a * b)")
    terms = [list(map(_factor, term.factors)) for term in right if term.degree > 0]
    return Terms([_factor(term.factors[0]) for term in left], terms, has_intercept=len(terms) < len(right))


def apply_transform(name: str, values: Array, options: Mapping[str, Any], state: dict[str, Any]) -> Any:
    """A transform such as "bs". It uses what `state` holds, and learns the rest from `values` into it."""
    return TRANSFORMS[name](values, **options, _state=state)


def names_its_columns(value: Any) -> bool:
    """Whether `value` is a transform's result that `code_terms` needs as it is, to name its columns."""
    return isinstance(value, FactorValues)


def with_contrasts(categories: Any, contrasts: Any) -> Any:
    """A pandas Categorical as a value for `code_terms`; None gives treatment contrasts."""
    levels = list(categories.categories)
    shielded = [f"{_SHIELD}{level}" if str(level).startswith("__") else level for level in levels]
    if shielded != levels:
        categories = categories.rename_categories(shielded)
        if makes_dummies(contrasts):
            contrasts = ContrastsRegistry.treatment(shielded[reference_level(levels, contrasts)])
    return C(categories, contrasts)


def coding_matrix(levels: list[Any], contrasts: Any) -> Array:
    """The reduced coding of a category, with a row for each level."""
    coding = (contrasts or ContrastsRegistry.treatment()).get_coding_matrix(levels)
    return np.asarray(coding, dtype=np.float64)


def makes_dummies(contrasts: Any) -> bool:
    """Whether a category with these contrasts is coded by an indicator of each level but one."""
    return contrasts is None or isinstance(contrasts, ContrastsRegistry.treatment)


def reference_level(levels: list[Any], contrasts: Any) -> int:
    """The position of the level that has no dummy."""
    kept = set((contrasts or ContrastsRegistry.treatment()).get_coding_column_names(levels))
    return next(position for position, level in enumerate(levels) if level not in kept)


def code_terms(
    terms: Sequence[Sequence[str]], has_intercept: bool, values: Mapping[str, Any], rows: int
) -> tuple[tuple[str, ...], Array, list[Piece]]:
    """The names, columns and pieces of terms whose factors have these `values`, without the intercept's."""
    # A column of numbers that is in no other term needs no coding, and formulaic would copy it three times.
    uses = Counter(text for term in terms for text in term)
    is_plain = [len(term) == uses[term[0]] == 1 and _is_plain_column(values[term[0]]) for term in terms]
    others = [term for term, plain in zip(terms, is_plain, strict=True) if not plain]
    table, structure = (
        _model_matrix(others, has_intercept, values, rows) if others else (np.empty((rows, 0)), [])
    )

    names: list[str] = []
    pieces: list[Piece] = []
    columns: list[Array] = []
    coded_terms, coded_columns = iter(structure), iter(table.T)
    for term, plain in zip(terms, is_plain, strict=True):
        if plain:
            pieces.append(Piece(term[0], range(len(names), len(names) + 1), {term[0]: 1}, {}))
            names.append(term[0])
            columns.append(values[term[0]])
        else:
            coded = next(coded_terms)
            pieces += _pieces(coded, len(names), values)
            names += (name.replace(_SHIELD, "") for name in coded.columns)
            columns += itertools.islice(coded_columns, len(coded.columns))
    return tuple(names), np.array(columns, dtype=np.float64).T if any(is_plain) else table, pieces


def _model_matrix(
    terms: Sequence[Sequence[str]], has_intercept: bool, values: Mapping[str, Any], rows: int
) -> tuple[Array, Sequence[Any]]:
    """formulaic's columns, and how it coded each term."""
    # The intercept decides whether a category loses a level, but its column is the core's business.
    intercept = [Term([Factor("1", eval_method="literal")])] if has_intercept else []
    spec = Formula.from_spec([*intercept, *(Term(map(Factor, term)) for term in terms)], ordering="none")
    try:
        with parsing:  # of the "1"
            matrix = spec.get_model_matrix(
                pd.DataFrame(index=pd.RangeIndex(rows)), context=values, output="numpy", na_action="ignore"
            )
    except FormulaicError as error:
        raise ValueError(str(error)) from error
    first = len(intercept)
    return np.asarray(matrix, dtype=np.float64)[:, first:], matrix.model_spec.structure[first:]


def _is_plain_column(value: Any) -> bool:
    return type(value) is np.ndarray and value.ndim == 1


def _pieces(coded: Any, start: int, values: Mapping[str, Any]) -> Iterator[Piece]:
    term = ":".join(factor.expr for factor in coded.term.factors)
    for scoped in coded.scoped_terms:
        widths, is_reduced = {}, {}
        for each in scoped.factors:
            text = each.factor.expr
            widths[text] = _full_width(values[text]) - each.reduced
            if names_its_columns(values[text]) and values[text].__formulaic_metadata__.spans_intercept:
                is_reduced[text] = each.reduced
        stop = start + math.prod(widths.values())
        yield Piece(term, range(start, stop), widths, is_reduced)
        start = stop


def _full_width(value: Any) -> int:
    if isinstance(value, pd.Categorical):
        return len(value.categories)
    return len(value) if isinstance(value, dict) else math.prod(value.shape[1:])


class _Parser(DefaultFormulaParser):  # type: ignore[misc]
    """Refuses what looks like arithmetic, but would vanish as an operation on terms: x**2 is just x."""

    def get_terms_from_ast(self, ast: Any, *, context: MutableMapping[str, Any]) -> Any:
        _refuse_arithmetic(ast)
        return super().get_terms_from_ast(ast, context=context)


_PARSER = _Parser()


def _refuse_arithmetic(tree: Any) -> None:
    pending = [(tree, False)]  # not recursion, since a sum of p terms is p deep
    while pending:
        node, in_response = pending.pop()
        if not isinstance(node, ASTNode):
            continue
        symbol = node.operator.symbol
        if symbol == "-" and in_response:
            raise ValueError("in a model formula, - removes a term; write a difference as I(a - b) ~ x")
        if symbol in ("**", "^") and (base := _one_term(node.args[0])):
            product = base[0] if len(base) == 1 else f"({' * '.join(base)})"
            power = node.args[1].token if isinstance(node.args[1], Token) else "2"
            raise ValueError(
                f"in a model formula, {symbol} crosses terms, and leaves {':'.join(base)} as it is; "
                f"write a power as I({product}**{power})"
            )
        if symbol in ("*", ":"):
            left, right = map(_one_term, node.args)
            if repeated := next((factor for factor in left if factor in right), None):
                raise ValueError(
                    f"in a model formula, {repeated}{symbol}{repeated} is just {repeated}; "
                    f"write a square as I({repeated}**2)"
                )
        if symbol == "~" and len(node.args) == 2:
            pending += [(node.args[0], True), (node.args[1], False)]
        else:
            pending += [(argument, in_response) for argument in node.args]


def _one_term(node: Any) -> list[str]:
    """The factors, as they would be written, of a single term such as a or a:log(b); else none."""
    if isinstance(node, Token):
        awkward = node.kind is Token.Kind.NAME and not node.token.isidentifier()
        return [] if node.kind is Token.Kind.VALUE else [f"`{node.token}`" if awkward else node.token]
    if node.operator.symbol != ":":
        return []
    left, right = map(_one_term, node.args)
    return left + right if left and right else []


def _factor(parsed: Factor) -> tuple[str, bool]:
    if parsed.eval_method is Factor.EvalMethod.LITERAL:
        raise ValueError(f"the constant {parsed.expr} cannot stand in a term; write arithmetic inside I(...)")
    return parsed.expr, parsed.eval_method is Factor.EvalMethod.LOOKUP


def _unreadable(text: str, error: Exception, available: Sequence[str]) -> ValueError:
    reason = str(error).partition("\n")[0]
    awkward = (name for name in available if not name.isidentifier() and f"`{name}`" not in text)
    if name := next((name for name in awkward if name in text), None):
        reason = f"{reason.rstrip('.')}; write such a column's name in backticks, as `{name}`"
    return ValueError(f"cannot read the formula {show(text)}: {reason}")
