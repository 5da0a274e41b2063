"""A simulation's arguments, checked and laid out for the core, and its results as a tidy frame."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from ridgekit import _core
from ridgekit._checks import one_of, whole_number
from ridgekit._choice import KSpec, RuleList, label_rules, to_choice
from ridgekit._inputs import as_numbers, prepare
from ridgekit._inputs.arrays import find_not_finite
from ridgekit._inputs.errors import not_finite, row_name
from ridgekit._rules import Rule
from ridgekit._rules import rules as registry

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import ArrayLike, NDArray

Columns = dict[str, "NDArray[Any]"]

DESIGNS = ("equicorrelated", "mcdonald_galarneau", "ar1")
BETAS = ("top", "bottom", "equal", "random")
MEASURES = ("bias", "ols", "prediction", "sd_k", "rank")
MAX_SCENARIOS = 1_000_000
TIE_WIDTH = 1.96  # in paired standard errors
_SEVERAL = "; to run several, use ridgekit.study.Study"


@dataclass(frozen=True)
class Scenarios:
    """Scenarios that share all but n, p, ρ and σ². Picklable, so that a worker can run them."""

    grid: Columns  # n, p, rho and sigma2, an entry per scenario
    rules: dict[str, KSpec]
    literal: bool
    options: dict[str, Any]  # the other keywords of _core.simulate

    def __len__(self) -> int:
        return len(self.grid["n"])

    def __getitem__(self, part: slice) -> Scenarios:
        return replace(self, grid={name: values[part] for name, values in self.grid.items()})

    def check(self) -> None:
        """Raise whatever error the core finds in the arguments, without simulating."""
        replace(self, options=self.options | {"replications": 0}).run(threads=1)

    def run(self, threads: int, progress: Callable[[int], object] | None = None) -> Columns:
        """The core's results: for each column an array with a row per scenario and a column per rule."""
        choices = [to_choice(k, self.literal) for k in self.rules.values()]
        n, p, rho, sigma2 = self.grid.values()
        return _core.simulate(n, p, rho, sigma2, choices, **self.options, threads=threads, progress=progress)

    def to_frame(self, results: Columns) -> pd.DataFrame:
        """The results of all these scenarios, a row per scenario and rule."""
        import pandas as pd

        if "gap" in results:
            results = self._with_ranks(results)
        labels = pd.array(list(self.rules), dtype=str)
        return pd.DataFrame(
            {
                **{name: values.repeat(len(labels)) for name, values in self.grid.items()},
                "rule": labels.take(np.tile(np.arange(len(labels)), len(self))),
                **{name: values.ravel() for name, values in results.items()},
            },
            copy=False,
        )

    def _with_ranks(self, results: Columns) -> Columns:
        others = dict(results)
        gap, gap_se = others.pop("gap"), others.pop("gap_se")
        # Baselines know β, so they do not compete.
        competes = np.array([not (isinstance(k, Rule) and k.kind == "baseline") for k in self.rules.values()])
        emse = np.where(competes, results["emse"], np.nan)
        rank = np.ones(emse.shape)
        for rival in emse.T:
            rank += rival[:, np.newaxis] < emse
        rank[np.isnan(emse)] = np.nan
        tied = (rank == 1) | (competes & (gap <= TIE_WIDTH * gap_se))
        return {**others, "rank": rank, "gap": gap, "gap_se": gap_se, "tied": tied}


def make_scenarios(
    n: ArrayLike | None,
    p: ArrayLike | None,
    rho: ArrayLike | None,
    sigma2: ArrayLike,
    rules: RuleList | None,
    *,
    replications: int,
    seed: int,
    beta: str | ArrayLike,
    errors: str,
    design: str | ArrayLike,
    X: object,
    redraw: bool,
    scale: str,
    literal: bool,
    measures: str | Iterable[str],
) -> Scenarios:
    """Lay out the arguments of `simulate`. The core checks the numbers' ranges and the error law."""
    if X is None:
        design_name, matrix = read_design(design)
    elif not isinstance(design, str) or design != DESIGNS[0]:
        raise ValueError("give either X or design, not both")
    elif redraw:
        raise ValueError("a given X cannot be redrawn; pass its covariance matrix as design instead")
    else:
        design_name, matrix = "given", _read_predictors(X)
    if not isinstance(errors, str):
        raise ValueError(f"errors must name one law, such as 'normal' or 't(5)', not {errors!r}{_SEVERAL}")
    _refuse_several_names(beta, "beta")
    beta_vector = None if isinstance(beta, str) else _finite_array(beta, "beta", dimensions=1)
    options = {
        "replications": whole_number(replications, "replications", 2, 2**40),
        "seed": read_seed(seed),
        "scale": one_of(scale, "scale", ("sd", "correlation", "none")),
        "design": design_name,
        "matrix": matrix,
        "redraw": bool(redraw),
        "beta": one_of(beta, "beta", BETAS) if beta_vector is None else "given",
        "beta_vector": beta_vector,
        "errors": errors,
        "measures": read_measures(measures),
    }
    # Names are looked up here, because a worker's registry lacks the user's rules.
    named = {
        label: registry.get(k, k) if isinstance(k, str) else k for label, k in label_rules(rules).items()
    }
    return Scenarios(make_grid(n, p, rho, sigma2, design_name, matrix), named, bool(literal), options)


def make_grid(
    n: ArrayLike | None,
    p: ArrayLike | None,
    rho: ArrayLike | None,
    sigma2: ArrayLike,
    design: str,
    matrix: NDArray[np.float64] | None,
) -> Columns:
    """Every combination of the four axes, σ² changing fastest. A matrix fixes the axes that it implies."""
    if matrix is not None:
        source = "X" if design == "given" else "the covariance matrix"
        if rho is not None:
            raise ValueError(f"{source} sets the correlations; leave rho out")
        rho = math.nan
        p = _implied("p", p, matrix.shape[1], source)
        if design == "given":
            n = _implied("n", n, matrix.shape[0], source)
    axes = {
        "n": _sizes(n, "n"),
        "p": _sizes(p, "p"),
        "rho": _axis(rho, "rho"),
        "sigma2": _axis(sigma2, "sigma2"),
    }
    shape = tuple(map(len, axes.values()))
    if math.prod(shape) > MAX_SCENARIOS:
        raise ValueError(f"the grid has {math.prod(shape):,} scenarios; the limit is {MAX_SCENARIOS:,}")
    positions = np.indices(shape).reshape(len(axes), -1)
    return {name: values[position] for (name, values), position in zip(axes.items(), positions, strict=True)}


def read_design(design: str | ArrayLike) -> tuple[str, NDArray[np.float64] | None]:
    """The design's name in the core, and its covariance matrix if it is one."""
    if isinstance(design, str):
        return one_of(design, "design", DESIGNS), None
    _refuse_several_names(design, "design")
    return "covariance", _finite_array(design, "a covariance matrix as design", dimensions=2)


def read_seed(seed: object) -> int:
    """The seed, which must fit the generator's 64-bit key."""
    return whole_number(seed, "seed", 0, 2**64 - 1)


def read_measures(measures: str | Iterable[str]) -> list[str]:
    """The extra measures asked for, each once and in the order of their columns."""
    asked = list(measures) if isinstance(measures, Iterable) and not isinstance(measures, str) else [measures]
    names = {one_of(name, "measure", (*MEASURES, "all")) for name in asked}
    return [name for name in MEASURES if name in names or "all" in names]


def _refuse_several_names(value: object, name: str) -> None:
    if isinstance(value, list | tuple) and value and all(isinstance(entry, str) for entry in value):
        raise ValueError(f"{name} takes one name, not {value!r}{_SEVERAL}")


def _implied(name: str, given: ArrayLike | None, size: int, source: str) -> int:
    if given is not None and _sizes(given, name).tolist() != [size]:
        raise ValueError(f"{source} has {name} = {size}, not {given!r}; leave {name} out")
    return size


def _axis(values: ArrayLike | None, name: str) -> NDArray[np.float64]:
    if values is None:
        raise ValueError(f"{name} is missing: a simulation needs n, p and rho, or your own X")
    axis = as_numbers(values, name)
    if axis.ndim > 1 or axis.size == 0 or axis.dtype == bool:
        raise ValueError(f"{name} must be a number or a list of numbers, not {values!r}")
    return axis.astype(np.float64).reshape(-1)


def _sizes(values: ArrayLike | None, name: str) -> NDArray[np.int64]:
    return np.array(
        [whole_number(size, name, 1, 2**31 - 1) for size in _axis(values, name).tolist()], np.int64
    )


def _finite_array(values: ArrayLike, role: str, dimensions: int) -> NDArray[np.float64]:
    array = np.array(as_numbers(values, role), dtype=np.float64, order="C")
    if array.ndim != dimensions:
        raise ValueError(f"{role} must be {dimensions}-dimensional, but has shape {array.shape}")
    if (places := np.argwhere(~np.isfinite(array))).size:
        raise ValueError(f"{role} holds {array[tuple(places[0])]} at {places[0].tolist()}")
    return array


def _read_predictors(X: object) -> NDArray[np.float64]:
    data = prepare(X, None, need_y=False)
    matrix = np.ascontiguousarray(np.column_stack(data.x) if isinstance(data.x, list) else data.x, np.float64)
    if place := find_not_finite(matrix):
        row, column = place
        name = f"column {data.layout.names[column]!r} of X"
        raise not_finite(name, matrix[place], row_name(row, data.index), can_drop=False)
    return matrix
