"""Checks of plain arguments, so that every function refuses a bad one in the same words."""

import numbers
from collections.abc import Collection


def whole_number(value: object, name: str, least: int, most: int | None = None) -> int:
    """`value` as an int, if it is a whole number within the bounds. 1e6 is one, and True is not."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    if isinstance(value, numbers.Integral) and not isinstance(value, bool):
        number = int(value)
        if least <= number and (most is None or number <= most):
            return number
    bounds = f"of at least {least}" if most is None else f"from {least} to {most:,}"
    raise ValueError(f"{name} must be a whole number {bounds}, not {value!r}")


def one_of(value: object, name: str, known: Collection[str]) -> str:
    """`value`, if it is among the `known` words."""
    if not isinstance(value, str) or value not in known:
        raise ValueError(f"unknown {name} {value!r}; choose from {', '.join(known)}")
    return value
