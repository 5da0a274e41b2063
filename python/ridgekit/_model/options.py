"""The options that every way of fitting shares. A new option is described and checked here, once."""

import functools
from typing import TYPE_CHECKING, Any, NamedTuple

from ridgekit import _core
from ridgekit._data import Layout
from ridgekit._data.arrays import Array
from ridgekit._model.penalty import Factors, core_penalty, read_factors
from ridgekit._rules.choice import KSpec, to_choice
from ridgekit._support import runtime
from ridgekit._support.checks import one_of

if TYPE_CHECKING:
    from ridgekit._data.formula import Formula

SCALES = ("sd", "correlation", "none")
FAMILIES = ("gaussian", "binomial", "poisson", "huber")


class Glm(NamedTuple):
    """What a family other than the Gaussian adds to the `Options`. `read_glm` makes one."""

    family: str
    offset: Any
    one_step: bool


def read_glm(family: str, offset: Any, one_step: bool) -> Glm | None:
    """Check these keywords of a public function. None stands for the Gaussian family."""
    one_of(family, "family", FAMILIES)
    if one_step not in (True, False):
        raise ValueError(f"one_step must be True or False, got {one_step!r}")
    if family != "gaussian":
        return Glm(family, offset, bool(one_step))
    if offset is not None:
        raise ValueError("offset is for the other families; for a Gaussian fit, subtract it from y")
    if one_step:
        raise ValueError("one_step is for the other families; a Gaussian fit takes only one step anyway")
    return None


class Options(NamedTuple):
    """How to fit, apart from the data and k. `read_options` makes one; `ridgekit.fit` gives the meanings."""

    scale: str
    intercept: bool
    threads: int
    """The most threads to use, where 0 stands for the default."""
    core_penalty: "_core.Penalty | None"
    """Set by `applied_to`, once the columns are known."""
    shared_k: bool
    """The core reads the fields up to here."""
    literal: bool
    factors: Factors | None
    """`unpenalized` and `penalty`, if either was given."""

    def absorbs(self, formula: "Formula") -> list[str]:
        """The terms that a fit may absorb, for `prepare`: those that are unpenalised as a whole."""
        # intercept=False beside a formula's own intercept fixes a reference level at 0, which takes dummies.
        if self.factors is None or (formula.has_intercept and not self.intercept):
            return []
        return [term for term in map(formula.find_term, self.factors.free_terms()) if term is not None]

    def choice(self, k: KSpec) -> _core.Choice:
        """k, compiled for the core."""
        return to_choice(k, self.literal)

    def applied_to(self, layout: Layout, blocks: Array | None = None) -> "Options":
        """The options for these columns, and each column's block if there are blocks.

        A model formula can remove the intercept, and its categories shape the penalty.
        """
        if layout.formula is not None:
            return _resolve(self, layout, blocks)
        return self if self.factors is None else _resolve_for_names(self, layout._names)


def _resolve(options: Options, layout: Layout, blocks: Array | None = None) -> Options:
    intercept = options.intercept if layout.has_intercept is None else layout.has_intercept
    penalty = core_penalty(options.factors, layout, options.scale, intercept, blocks)
    return options._replace(intercept=intercept, core_penalty=penalty)


@functools.lru_cache(maxsize=16)
def _resolve_for_names(options: Options, names: tuple[str, ...]) -> Options:
    """Without a formula only the names matter, and they are quicker to hash than their layout."""
    return _resolve(options, Layout(names, "y", by_name=True))


_DEFAULTS = Options("sd", True, 0, None, False, False, None)


def read_options(
    scale: str,
    intercept: bool,
    literal: bool,
    threads: int | None,
    unpenalized: Any = None,
    penalty: Any = None,
    shared_k: bool = False,
) -> Options:
    """Check the keywords of a public function."""
    factors = None if unpenalized is None and penalty is None else read_factors(unpenalized, penalty)
    # A small fit takes a few microseconds, so the commonest call skips even the cache.
    if (
        factors is None
        and type(scale) is str
        and scale == "sd"
        and intercept is True
        and literal is False
        and threads is None
        and shared_k is False
    ):
        return _DEFAULTS
    try:
        return _checked(scale, intercept, literal, threads, shared_k, factors)
    except TypeError:  # A value cannot be hashed. The checks say which, and why it is wrong.
        return _checked.__wrapped__(scale, intercept, literal, threads, shared_k, factors)


@functools.lru_cache(maxsize=64, typed=True)  # typed, because threads=True is an error and threads=1 is not
def _checked(
    scale: str, intercept: bool, literal: bool, threads: int | None, shared_k: bool, factors: Factors | None
) -> Options:
    if not isinstance(scale, str) or scale not in SCALES:
        raise ValueError(f"scale must be 'sd', 'correlation' or 'none', got {scale!r}")
    for name, value in (("intercept", intercept), ("shared_k", shared_k)):
        if value not in (True, False):
            raise ValueError(f"{name} must be True or False, got {value!r}")
    count = runtime.thread_count(threads)
    return Options(scale, bool(intercept), count, None, bool(shared_k), bool(literal), factors)
