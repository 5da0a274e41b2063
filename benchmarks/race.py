"""A race is one piece of work, done by ridgekit and by its peers on the same data."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Peer:
    """Another way to do a race's work, and how many times faster we must be, and aim to be."""

    name: str
    run: Callable[..., Any]
    check: Callable[..., None]
    """check(ours, theirs, *data) asserts that the two results agree."""
    must: float | None = None
    goal: float | None = None
    slow: bool = False
    """It takes several seconds, so it is run only once."""
    repeats: int = 1
    """How many of its runs make the same work as one of ours."""
    needs: str | None = None
    """A module that some platforms lack."""


@dataclass(frozen=True)
class Race:
    """`data()` makes the arguments, which `ours` and each peer's `run` take."""

    name: str
    """What `-k` matches."""
    work: str
    data: Callable[[], tuple[Any, ...]]
    ours: Callable[..., Any]
    peers: Sequence[Peer]
    units: int = 1
    """Times are shown divided by this, such as the number of replications."""
