"""The numbers of a logistic, Poisson or Huber fit, and the inference that needs no rows."""

from __future__ import annotations

import math
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

import numpy as np

from ridgekit._data import Layout
from ridgekit._data.arrays import Array
from ridgekit._model.coefficients import Coefficients
from ridgekit._model.glm.outcome import Outcome
from ridgekit._model.inference import INTERCEPT, upper_tail
from ridgekit._rules.choice import KSpec, label_of

if TYPE_CHECKING:
    import pandas as pd

# By the core's status.
_WHY_NO_MAXIMUM = {
    "separation": "there is separation: the columns predict some rows perfectly, so it is infinite",
    "too few rows": "there are too few rows for it",
    "dependent columns": "the columns are linearly dependent",
    "problem too large": 'the iterative solver does not find it; solver="direct" does',
    "no convergence": "it did not converge",
}


class GlmEstimates(Coefficients):
    """The part of `GlmFit` that a summary reads."""

    def __init__(
        self, state: dict[str, Any], layout: Layout, outcome: Outcome, k: KSpec, dropped: int, weighted: bool
    ) -> None:
        self._state = state
        self._layout = layout
        self._outcome = outcome
        self._asked = k
        self.dropped = dropped
        self.weighted = weighted

    @property
    def family(self) -> str:
        """``"binomial"``, ``"poisson"`` or ``"huber"``."""
        return self._outcome.family

    @property
    def classes(self) -> tuple[Any, Any] | None:
        """A binary response's two labels. `predict` gives the probability of the second."""
        return self._outcome.labels

    @property
    def k(self) -> float:
        """The ridge constant on the fit's `scale`. NaN for a shrinkage family with none."""
        return self._number("k")

    @property
    def rule(self) -> str:
        """How k was chosen."""
        return self._state.get("rule") or label_of(self._asked)

    @property
    def parameters(self) -> dict[str, float]:
        """The numbers other than k that a shrinkage family binds, such as Liu's d."""
        bound = (name for name in self._state if name.startswith("parameter_"))
        return {name.removeprefix("parameter_"): self._number(name) for name in bound}

    @property
    def one_step(self) -> bool:
        """Whether this is one step from the maximum-likelihood fit, and not the penalised minimum."""
        return bool(self._state["one_step"])

    @property
    def coef(self) -> Array:
        """The slopes of η, in the data's own units."""
        return np.array(self._state["coef"])

    @property
    def intercept(self) -> float:
        """The intercept of η, or 0 without one."""
        return self._number("intercept")

    @property
    def params(self) -> pd.Series[float]:
        """Any intercept, and the slopes, by term."""
        return self._by_term(np.append(self.intercept, self.coef))

    @property
    def column_scales(self) -> Array:
        """What each column of X was divided by, as for `Fit`."""
        return np.array(self._state["divisors"])

    @property
    def response(self) -> str:
        """The response's name."""
        return "".join(self._layout.response)

    @property
    def n(self) -> int:
        """The number of rows of positive weight."""
        return int(self._state["rows"])

    @property
    def edf(self) -> float | None:
        """The effective number of slopes, tr (S + kI)⁻¹S with S = Z'WZ. None after an iterative fit."""
        return self._known("edf")

    @property
    def deviance(self) -> float:
        """The weighted deviance. Under Huber's loss, e² within the threshold t and 2t|e| − t² beyond it."""
        return self._number("deviance")

    @property
    def null_deviance(self) -> float | None:
        """The deviance of the intercept and any offset alone; None for Huber."""
        return self._known("null_deviance")

    @property
    def dispersion(self) -> float | None:
        """Pearson's χ² per residual degree of freedom. The model says that it is 1. None for Huber."""
        return self._known("dispersion")

    @property
    def huber_scale(self) -> float | None:
        """s, the median absolute residual over 0.6745. Residuals past 1.345 s are clipped. Otherwise None."""
        return self._known("huber_scale")

    @property
    def cv_error(self) -> float | None:
        """The mean held-out deviance at k, or Huber's mean absolute error, if that chose k; or None."""
        return self._known("cv_error")

    @property
    def cov(self) -> str:
        """What the intervals assume: ``"classical"``, ``"hc3"`` or ``"cluster"``."""
        return "classical" if "clusters" not in self._state else "cluster" if self.clusters else "hc3"

    @property
    def clusters(self) -> int | None:
        """How many clusters have a row; None without clusters."""
        return self._state.get("clusters") or None

    @property
    def ml_coef(self) -> Array:
        """The maximum-likelihood slopes, or Huber's M-estimates: those at k = 0."""
        self._require_likelihood("ml_coef")
        return np.array(self._state["ml_params"][1:])

    @property
    def ml_se(self) -> Array:
        """Their standard errors, by `cov`."""
        self._require_likelihood("ml_se")
        return np.sqrt(self._state["ml_variances"][1:])  # type: ignore[no-any-return]

    def conf_int(self, level: float = 0.95) -> Array:
        """The (lower, upper) Wald bounds for each slope, from the maximum-likelihood fit.

        They do not depend on k, and are not centred on the ridge estimate.
        """
        self._require_likelihood("an interval")
        return self._intervals(level)[1:]

    def p_values(self) -> Array:
        """Two-sided Wald tests of each slope against 0, as for `conf_int`."""
        self._require_likelihood("a p-value")
        return self._p_values()[1:]

    def _intervals(self, level: float) -> Array:
        """For the intercept too."""
        from scipy.special import stdtrit

        reach = stdtrit(self._dof, upper_tail(level)) * np.sqrt(self._state["ml_variances"])
        return np.column_stack([self._state["ml_params"] - reach, self._state["ml_params"] + reach])

    def _p_values(self) -> Array:
        from scipy.special import stdtr

        centre, error = self._state["ml_params"], np.sqrt(self._state["ml_variances"])
        with np.errstate(divide="ignore", invalid="ignore"):
            statistic = np.where((centre == 0) & (error == 0), 0, np.abs(centre) / error)
        return 2 * stdtr(self._dof, -statistic)  # type: ignore[no-any-return]

    @property
    def _basis(self) -> SimpleNamespace:
        scale, intercept = str(self._state["scale"]), bool(self._state["has_intercept"])
        return SimpleNamespace(scale=scale, intercept=intercept, unpenalized=self._state["unpenalized"])

    @property
    def _dof(self) -> float:
        """Of t. A likelihood has no variance to estimate, which makes it the normal."""
        if self.clusters is not None:
            return self.clusters - 1
        return self._number("ml_dof") if self.family == "huber" else math.inf

    @property
    def _unpenalized_name(self) -> str:
        return "the M-estimate" if self.family == "huber" else "the maximum-likelihood fit"

    def _require_likelihood(self, what: str) -> None:
        if "ml_params" not in self._state:
            why = _WHY_NO_MAXIMUM.get(str(self._state.get("ml_status")), "this fit did not look for it")
            raise ValueError(f"{what} needs {self._unpenalized_name}, but {why}")

    def _by_term(self, values: Array) -> pd.Series[float]:
        """From values for the intercept and then each slope."""
        import pandas as pd

        terms = pd.Index([INTERCEPT] * self.has_intercept + self.names, name="term")
        return pd.Series(values if self.has_intercept else values[1:], terms, name=self.response)

    def _number(self, name: str) -> float:
        return float(self._state[name])

    def _known(self, name: str) -> float | None:
        return None if math.isnan(value := self._number(name)) else value
