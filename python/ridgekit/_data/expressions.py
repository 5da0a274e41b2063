"""The expressions inside a model formula, such as `log(dose)` or `bs(age, df=4)`.

formulaic would hand these to Python's `eval`. A saved model holds them as text, so they are interpreted here
instead: columns, constants, arithmetic, comparisons and the functions in the tables below, and nothing else.
"""

import ast
import functools
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from ridgekit._data.arrays import Array, reads_as_number
from ridgekit._data.errors import show
from ridgekit._data.formulaic_adapter import CONTRASTS, apply_transform
from ridgekit._data.transforms import TRANSFORM_OPTIONS, fixed_form, state_from_json, state_to_json
from ridgekit._support.runtime import parsing

MAX_LENGTH = 1000
MAX_NODES = 300
MAX_DEGREE = 200
"""The limit on a transform's `degree` and `df`, which set how many columns it makes."""

_OPERATORS: dict[type, np.ufunc] = {
    ast.Add: np.add, ast.Sub: np.subtract, ast.Mult: np.multiply, ast.Div: np.divide,
    ast.FloorDiv: np.floor_divide, ast.Mod: np.mod, ast.Pow: np.power,
    ast.USub: np.negative, ast.UAdd: np.positive,
    ast.BitAnd: np.logical_and, ast.BitOr: np.logical_or, ast.Invert: np.logical_not,
    ast.Eq: np.equal, ast.NotEq: np.not_equal,
    ast.Lt: np.less, ast.LtE: np.less_equal, ast.Gt: np.greater, ast.GtE: np.greater_equal,
}  # fmt: skip

_COMPARISONS = (np.equal, np.not_equal, np.less, np.less_equal, np.greater, np.greater_equal)
_LOGICAL = (np.logical_and, np.logical_or, np.logical_not)

# NumPy's row-by-row functions, with or without "np.", and how many arguments each takes.
_ELEMENTWISE = {
    "abs": 1, "sign": 1, "sqrt": 1, "cbrt": 1, "square": 1, "floor": 1, "ceil": 1, "round": 1,
    "log": 1, "log2": 1, "log10": 1, "log1p": 1, "exp": 1, "exp2": 1, "expm1": 1,
    "sin": 1, "cos": 1, "tan": 1, "arcsin": 1, "arccos": 1, "arctan": 1,
    "sinh": 1, "cosh": 1, "tanh": 1, "arcsinh": 1,
    "power": 2, "minimum": 2, "maximum": 2, "clip": 3, "where": 3,
}  # fmt: skip

_STRING_OR_BACKTICKS = re.compile(r"""("(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*')|`([^`]*)`""")


class NotFiniteError(Exception):
    """An expression gave NaN or infinity; the caller knows which rows these are, and whether to drop them."""

    def __init__(self, text: str, values: Array) -> None:
        self.text = text
        self.values = values.reshape(len(values), -1)


@dataclass
class Scope:
    """What an expression reads: columns by name, and what each transform has learnt, as JSON values."""

    columns: Mapping[str, Any]
    states: dict[str, Any]
    learning: bool


Step: TypeAlias = Callable[[Scope], Any]


@dataclass(frozen=True)
class _Lookup:
    name: str

    def __call__(self, scope: Scope) -> Any:
        return scope.columns[self.name]


class Expression:
    """One factor of a formula, checked and ready to evaluate."""

    def __init__(self, text: str, is_column: bool) -> None:
        self.text = text
        self.columns: list[str] = []
        """The columns that it reads."""
        self.state_keys: list[str] = []
        """Its calls of transforms that keep a state, by the text under which it is kept."""
        self.learners: dict[str, str] = {}
        """Those whose options leave something to learn from the data, each with a form that would not."""
        self.is_category = False
        """Whether it is a call of C, whose options are `contrasts` and `levels`."""
        self.contrasts: Any = None
        self.levels: Any = None
        self.evaluate: Step = self._column(text) if is_column else self._outermost(_syntax_tree(text))

    @property
    def bare_column(self) -> str | None:
        """The column whose values it takes as they stand, as `a`, `Q("a")` and `C(a)` do; else None."""
        return self.evaluate.name if isinstance(self.evaluate, _Lookup) else None

    @property
    def takes_labels(self) -> bool:
        """Whether it is C of a bare column, with no option that calls a level by a number."""
        levels = self.levels if isinstance(self.levels, list | tuple) else ()
        named = [*levels, getattr(self.contrasts, "base", None)]
        by_number = any(isinstance(level, int | float) for level in named)
        return self.is_category and self.bare_column is not None and not by_number

    def _column(self, name: str) -> Step:
        self.columns.append(name)
        return _Lookup(name)

    def _outermost(self, node: ast.expr) -> Step:
        if not (isinstance(node, ast.Call) and _dotted(node.func) == "C" and node.args):
            return self._compile(node)
        options = _options(node, ("contrasts", "levels"))
        self.is_category = True
        if "levels" in options:
            self.levels = _constant(options["levels"])
        if "contrasts" in options:
            self.contrasts = _contrasts(options["contrasts"])
        return self._compile(node.args[0])

    def _compile(self, node: ast.expr) -> Step:
        match node:
            case ast.Constant(value=bool() | int() | float() | str() as value):
                return lambda scope: value
            case ast.Name() | ast.Attribute():
                name = _dotted(node)
                # A dot is no attribute access: it belongs to a column's name, as in R's Sepal.Length.
                return (lambda scope: np.pi) if name == "np.pi" else self._column(name)
            case ast.UnaryOp(op, operand) if type(op) in _OPERATORS:
                return self._apply(_OPERATORS[type(op)], [operand])
            case ast.BinOp(left, op, right) if type(op) in _OPERATORS:
                return self._apply(_OPERATORS[type(op)], [left, right])
            case ast.BinOp(op=ast.BitXor()):
                raise ValueError(f"^ is not a power in {show(self.text)}; write **, as in I(x**2)")
            case ast.Compare(left, [comparison], [right]) if type(comparison) in _OPERATORS:
                return self._apply(_OPERATORS[type(comparison)], [left, right])
            case ast.Call():
                return self._call(node)
        raise _refused(node)

    def _call(self, node: ast.Call) -> Step:
        name = _dotted(node.func)
        if name in TRANSFORM_OPTIONS and node.args:
            return self._transform(name, node)
        if not node.keywords:
            match name, node.args:
                case "I", [argument]:
                    return self._compile(argument)
                case "Q", [ast.Constant(value=str(column))]:
                    return self._column(column)
            function = name.removeprefix("np.")
            if _ELEMENTWISE.get(function) == len(node.args):
                return self._apply(getattr(np, function), node.args)
        raise _refused(node)

    def _apply(self, function: Callable[..., Any], arguments: list[ast.expr]) -> Step:
        steps = [self._compile(argument) for argument in arguments]
        texts = [ast.unparse(argument) for argument in arguments]

        def apply(scope: Scope) -> Any:
            values = [step(scope) for step in steps]
            if function in (np.equal, np.not_equal) and any(map(_is_text, values)):
                if scope.learning:
                    _refuse_numbers_as_text(values, texts)
                return function(*(np.asarray(value, dtype=object) for value in values))
            if function in _COMPARISONS and all(map(_is_exact, values)):
                return function(*values)
            numbers = list(map(as_floats, values, texts))
            if scope.learning and function in _LOGICAL:
                for number, text in zip(numbers, texts, strict=True):
                    if not np.isin(number, (0, 1)).all():
                        raise ValueError(f"&, | and ~ take conditions such as (x > 0), and {text} is not one")
            return function(*numbers)

        return apply

    def _transform(self, name: str, node: ast.Call) -> Step:
        options = {key: _constant(value) for key, value in _options(node, TRANSFORM_OPTIONS[name]).items()}
        for size in (options.get("degree", 0), options.get("df", 0)):
            if not (isinstance(size, int) and 0 <= size <= MAX_DEGREE):
                raise ValueError(f"degree and df in {name}() must be whole numbers up to {MAX_DEGREE}")
        argument, argument_text = self._compile(node.args[0]), ast.unparse(node.args[0])
        key = ast.unparse(node)
        if not options.get("raw"):
            self.state_keys.append(key)
        if fixed := fixed_form(name, argument_text, options):
            self.learners[key] = fixed

        def transform(scope: Scope) -> Any:
            # One NaN would spoil what is learnt, and so every row.
            values = require_finite(as_floats(argument(scope), argument_text), argument_text)
            # With too few points, an orthogonal polynomial's last columns would be rounding error.
            orthogonal = name == "poly" and scope.learning and key in self.learners
            if orthogonal and options.get("degree", 1) >= (distinct := len(np.unique(values))):
                raise ValueError(
                    f"the degree must be less than the {distinct} distinct values of {argument_text}"
                )
            state = {} if scope.learning else state_from_json(scope.states.get(key, {}))
            result = apply_transform(name, values, options, state)
            if scope.learning and key in self.state_keys:
                scope.states[key] = state_to_json(state)
            return result

        return transform


@functools.lru_cache(maxsize=1024)
def compile_factor(text: str, is_column: bool) -> Expression:
    """The checked form of a column's name or of an expression; anything unknown raises ValueError."""
    return Expression(text, is_column)


def as_floats(value: Any, text: str) -> Array:
    """A value in floating point, where a power of an integer column cannot overflow."""
    if _is_text(value):
        raise ValueError(f"{text} holds text or categories where numbers are needed")
    if isinstance(value, dict):  # the columns of a spline basis
        value = np.column_stack(list(value.values()))
    return np.asarray(value, dtype=np.float64)


def require_finite(values: Array, text: str) -> Array:
    """`values`, if they are a finite column or columns."""
    if values.ndim == 0:
        raise ValueError(f"{text} is a constant, not a column")
    if not np.isfinite(values).all():
        raise NotFiniteError(text, values)
    return values


def _is_text(value: object) -> bool:
    return isinstance(value, str | pd.Categorical)


def _refuse_numbers_as_text(values: list[Any], texts: list[str]) -> None:
    """No number equals any text, so comparing 1 with "1" would be false in every row."""
    for value, other, text in zip(values, values[::-1], texts, strict=True):
        if _is_text(value) and not _is_text(other):
            labels = [value] if isinstance(value, str) else value.categories.tolist()
            if all(isinstance(label, str) for label in labels) and any(map(reads_as_number, labels)):
                raise ValueError(
                    f"{text} is text, but is compared with a number; make both numbers, or both text"
                )


def _is_exact(value: Any) -> bool:
    """Whether `value` holds integers or Python's own numbers, which floats might round."""
    return type(value) is int or (type(value) is np.ndarray and value.dtype.kind in "iuO")


def _syntax_tree(text: str) -> ast.expr:
    too_long = f"a formula's term is limited to {MAX_LENGTH} characters and {MAX_NODES} parts: {show(text)}"
    if len(text) > MAX_LENGTH:
        raise ValueError(too_long)
    source = _STRING_OR_BACKTICKS.sub(lambda match: match[1] or f"Q({match[2]!r})", text)
    try:
        with parsing:
            tree = ast.parse(source.strip(), mode="eval").body
    except (SyntaxError, RecursionError, MemoryError) as error:
        raise ValueError(f"cannot read {show(text)} in the formula") from error
    if sum(1 for _ in ast.walk(tree)) > MAX_NODES:
        raise ValueError(too_long)
    return tree


def _refused(node: ast.AST) -> ValueError:
    return ValueError(
        f"{show(ast.unparse(node))} is not allowed in a model formula; add it to the data as a column. "
        f"Formulas have arithmetic, comparisons, C, I, Q, {', '.join(TRANSFORM_OPTIONS)}, and NumPy's "
        f"{', '.join(_ELEMENTWISE)}"
    )


def _dotted(node: ast.expr) -> str:
    match node:
        case ast.Name(name):
            return name
        case ast.Attribute(owner, name):
            return f"{_dotted(owner)}.{name}"
    raise _refused(node)


def _constant(node: ast.expr) -> Any:
    try:
        return ast.literal_eval(node)
    except (ValueError, TypeError):
        raise ValueError(f"{show(ast.unparse(node))} in the formula must be a constant") from None


def _options(node: ast.Call, names: tuple[str, ...]) -> dict[str, ast.expr]:
    """A call's arguments after the first, by name."""
    options = dict(zip(names, node.args[1:], strict=False))
    options.update({keyword.arg: keyword.value for keyword in node.keywords if keyword.arg in names})
    if len(options) != len(node.args) - 1 + len(node.keywords):
        raise ValueError(
            f"{show(ast.unparse(node))} has a wrong argument; its options are: {', '.join(names) or 'none'}"
        )
    return options


def _contrasts(node: ast.expr) -> Any:
    call = node if isinstance(node, ast.Call) else ast.Call(node, [], [])
    name = ast.unparse(call.func)
    if name not in CONTRASTS:
        raise ValueError(f"unknown contrasts {show(name)}; choose from {', '.join(CONTRASTS)}")
    keywords = {str(keyword.arg): _constant(keyword.value) for keyword in call.keywords}
    try:
        return CONTRASTS[name](*map(_constant, call.args), **keywords)
    except TypeError as error:
        raise ValueError(f"{show(ast.unparse(node))} has a wrong argument: {error}") from error
