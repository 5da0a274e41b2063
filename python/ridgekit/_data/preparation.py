"""The first data of a model, from which its layout is learnt."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from ridgekit._data.arguments import Arguments
from ridgekit._data.arrays import READABLE, Array, as_one_array
from ridgekit._data.errors import show
from ridgekit._data.frames import Frame
from ridgekit._data.layout import Data, Layout, assemble, numbered, predictor_names
from ridgekit._data.sparse import Sparse

if TYPE_CHECKING:
    from ridgekit._data.formula import Formula


class Absorber(Protocol):
    """The options of a fit that can absorb a category."""

    def absorbs(self, formula: "Formula") -> Collection[str]:
        """The terms that may be absorbed."""


def prepare(
    X: Any,
    y: Any,
    *,
    weights: Any = None,
    missing: str = "raise",
    groups: Any = None,
    need_y: bool = True,
    absorb: Absorber | None = None,
    reserved: Sequence[str] = (),
    sparse: bool = False,
    offset: Any = None,
) -> Data:
    """Read (X, y), (frame, response's name) or (formula, frame), and learn the layout.

    Columns named as the response, `weights`, `offset` or `groups`, or `reserved`, are not predictors. Values
    are scanned only for missing="drop": otherwise the core finds NaN, and `Data.explain` words it.
    With `absorb`, a formula's large unpenalised category becomes a column of codes (`Layout.absorbed`).
    With that or `sparse`, X may be sparse, and a formula with large categories is.
    """
    # A small fit takes a few microseconds, so the commonest call skips all that it does not need.
    if (
        type(X) is np.ndarray
        and type(y) is np.ndarray
        and weights is None
        and groups is None
        and offset is None
        and missing == "raise"
        and X.ndim == 2
        and y.ndim == 1
        and X.size
        and len(X) == len(y)
        and X.dtype in READABLE
        and y.dtype in READABLE
        and X.flags.aligned
        and y.flags.aligned
    ):
        return Data(X, y, None, None, 0, Layout.of_array(X.shape[1], None))

    given = Arguments(X, y, weights, groups, missing, offset)
    given.taken += reserved
    sparse = sparse or absorb is not None
    if given.formula is not None:
        return _prepare_formula(given, need_y, absorb, sparse)
    if given.y is None and need_y:
        raise ValueError("y is needed: pass the response, or the name of its column in a data frame")
    response, response_names = (None, None) if given.y is None else given.response()
    if response_names is None:
        response_names = "y" if response is None or response.ndim == 1 else numbered("y", response.shape[1])
    if given.frame is None:
        if given.array.shape[1] == 0:
            raise ValueError("X has no columns")
        x = given.array if sparse else as_one_array(given.array)
        own = x.names if isinstance(x, Sparse) else None
        names = own or Layout.of_array(x.shape[1], None)._names
        return assemble(given, x, response, Layout(names, response_names, by_name=own is not None))
    names = predictor_names(given.frame, given.taken)
    return assemble(given, given.frame.matrix(names), response, Layout(names, response_names, by_name=True))


def example_rows(formula: str, frame: Any, weights: Any, missing: str) -> Array:
    """The positions of a few rows from which `prepare` would learn the same categories as from them all."""
    given = Arguments(formula, frame, weights, None, missing)
    parsed, columns = _parse(given)
    first, of_levels = parsed.first_rows(columns, given.keep, given.weights, learning=True)
    return np.unique(np.concatenate([[first], *of_levels.values()]))


def _parse(given: Arguments) -> tuple["Formula", Frame]:
    from ridgekit._data.formula import Formula

    assert given.formula is not None
    assert given.frame is not None
    formula = Formula.parse(given.formula, given.frame.other_names(given.taken))
    given.frame.places(formula.subtracted_columns())  # a misspelt one would leave its column in the model
    return formula, given.frame


def _prepare_formula(given: Arguments, need_y: bool, absorb: Absorber | None, sparse: bool) -> Data:
    formula, frame = _parse(given)
    if need_y and not formula.responses:
        raise ValueError(f'the formula {show(formula.text)} has no response; write it as "y ~ a + b"')
    absorbable = () if absorb is None else absorb.absorbs(formula)
    names, x, y = formula.design(
        frame, given.keep, given.weights, learning=True, with_response=True, absorbable=absorbable
    )
    if not names:
        raise ValueError(f"the formula {show(formula.text)} gives no columns: its categories have one level")
    responses = tuple(factor.text for factor in formula.responses) or ("y",)
    layout = Layout(names, responses[0] if len(responses) == 1 else responses, True, formula)
    return assemble(given, x if sparse else as_one_array(x), y, layout)
