"""The keywords `unpenalized` and `penalty`: checking them, and resolving them for a model's columns."""

import functools
from typing import Any, NamedTuple

import numpy as np

from ridgekit import _core
from ridgekit._data import Layout, as_numbers
from ridgekit._data.arrays import Array, index_of
from ridgekit._data.errors import listing, show
from ridgekit._data.terms import Column, locate, read_columns


class Factors(NamedTuple):
    """The penalty factors as the caller gave them, in a form that can be hashed."""

    unpenalized: tuple[Column, ...]
    columns: tuple[Column, ...] | None
    """The keys of `penalty`, or None if it was a sequence."""
    values: bytes
    """Its factors, as float64."""

    def free_terms(self) -> tuple[str, ...]:
        """The names and terms whose factor is 0."""
        pairs = zip(self.columns or (), np.frombuffer(self.values), strict=False)
        free = (*self.unpenalized, *(column for column, value in pairs if value == 0))
        return tuple(column for column in free if isinstance(column, str))

    def per_column(self, layout: Layout) -> Array:
        """Each column's factor."""
        names, values = layout.names, np.frombuffer(self.values)
        factors = np.ones(len(names))
        given_by: dict[int, Column] = {}
        if self.columns is None:
            if len(values) != len(names):
                raise ValueError(
                    f"penalty has {len(values)} factors, but there are {len(names)} predictors: "
                    f"{listing(names)}"
                )
            _check_factors(values, names)
            factors[:] = values
        else:
            _check_factors(values, self.columns)
            located = locate(layout, self.columns, "penalty")
            for column, value, positions in zip(self.columns, values, located, strict=True):
                if value and layout.absorbs(column):
                    raise ValueError(
                        f"{show(column)} is unpenalised, but penalty gives it the factor {value:g}"
                    )
                for at in positions:
                    if at in given_by and factors[at] != value:
                        raise ValueError(
                            f"penalty gives {show(names[at])} two factors: {factors[at]:g} as "
                            f"{show(given_by[at])}, and {value:g} as {show(column)}"
                        )
                    factors[at], given_by[at] = value, column
        for positions in locate(layout, self.unpenalized, "unpenalized"):
            for at in positions:
                # A sequence must hold something for every column, so the default of 1 says nothing there.
                if factors[at] != 0 and (factors[at] != 1 or at in given_by):
                    raise ValueError(
                        f"{show(names[at])} is unpenalised, but penalty gives it the factor {factors[at]:g}"
                    )
                factors[at] = 0
        return factors


@functools.lru_cache(maxsize=16, typed=True)  # typed, because True is an error and 1 is a position
def _only_unpenalized(*columns: Any) -> Factors:
    """Cached, since reading even a short list takes a tenth of a small fit."""
    return Factors(read_columns(list(columns), "unpenalized"), (), b"")


def read_factors(unpenalized: Any, penalty: Any) -> Factors:
    """Check the two keywords' types. The rest is checked once the columns are known."""
    if penalty is None and type(unpenalized) is list:
        try:
            return _only_unpenalized(*unpenalized)
        except TypeError:  # An entry cannot be hashed. The checks below say why it is wrong.
            pass
    free = () if unpenalized is None else read_columns(unpenalized, "unpenalized")
    if penalty is None:
        return Factors(free, (), b"")
    columns = None
    # A pandas Series is a mapping, unless it has only the default index.
    if hasattr(penalty, "keys") and (
        type(penalty) is dict or type(index_of(penalty)).__name__ != "RangeIndex"
    ):
        columns = read_columns(list(penalty.keys()), "penalty")
        penalty = [value for _, value in penalty.items()]
    values = as_numbers(penalty, "penalty")
    if values.ndim != 1:
        raise ValueError(
            'penalty takes one factor for each predictor, or a mapping such as {"price": 2}; '
            "the overall size of the penalty is k"
        )
    return Factors(free, columns, values.astype(np.float64, copy=False).tobytes())


def core_penalty(
    given: Factors | None, layout: Layout, scale: str, intercept: bool, blocks: Array | None
) -> "_core.Penalty | None":
    """The penalty on these columns, or None if it is the plain one."""
    factors = np.ones(len(layout.names)) if given is None else given.per_column(layout)
    recodings: list[tuple[Array, Array, Array]] = []
    scale_groups = None
    if layout.formula is not None and layout.formula.levels and scale != "none":
        from ridgekit._data.contrasts import recode

        recodings, scale_groups = recode(layout.formula, factors, blocks, intercept)
    levels = 0 if layout.absorbed is None else len(layout.absorbed.levels)
    is_even = bool((factors == 1).all())
    if is_even and not recodings and not levels:
        return None
    return _core.Penalty(None if is_even else factors, recodings, scale_groups, levels)


def _check_factors(values: Array, columns: Any) -> None:
    if (bad := ~(values >= 0)).any():
        at = int(bad.argmax())
        raise ValueError(f"penalty factors must be 0 or more, but {show(columns[at])} has {values[at]:g}")
