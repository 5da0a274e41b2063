"""The numbers of a fit."""

from collections.abc import Callable
from operator import attrgetter
from typing import Any

import numpy as np

from ridgekit import _core
from ridgekit._data import Layout
from ridgekit._data.arrays import Array
from ridgekit._model.blocks import NO_BLOCK, Blocks
from ridgekit._model.coefficients import Coefficients
from ridgekit._model.parts import Parts, converted, gather, gather_all, spread
from ridgekit._rules.choice import KSpec, label_of
from ridgekit._support.lazy import lazy


class Estimates(Coefficients):
    """The part of `Fit` that describes the solution. `Fit` gives the notation."""

    # What few fits have is set after construction, which keeps a small fit quick.
    _blocks: Blocks | None = None
    _block_k: Array
    """With blocks, k as (targets, blocks). A part's own k is only a unit for its penalty factors."""
    _shared_cv_error: Array | None = None
    """The held-out error of a shared k that was chosen before the parts were fitted."""
    _was_stored = False
    _stored_parameters: dict[str, Array] | None = None

    def __init__(
        self,
        fits: Parts[_core.Fit],
        layout: Layout,
        k: KSpec,
        dropped: Any,
        weighted: bool,
        choice: _core.Choice | None = None,
    ) -> None:
        self._fits = fits
        self._layout = layout
        self._asked = k
        self._choice = choice
        self.dropped = dropped
        self.weighted = weighted

    @property
    def k(self) -> Any:
        """The ridge constant on the fit's `scale`, or one per block. NaN for a shrinkage family with none."""
        if self._blocks is not None:
            return self._per_target(self._block_k.copy())
        return self._of_fits("k")

    @property
    def coef(self) -> Array:
        """The slopes, in the data's own units."""
        return self._of_fits("coef")  # type: ignore[no-any-return]

    @property
    def intercept(self) -> Any:
        """The intercept, or 0 without one."""
        return self._of_fits("intercept")

    @property
    def column_scales(self) -> Array:
        """What each column of X was divided by, with the root of its penalty factor.

        It is 0 for a column that is constant or left out. A category's columns share one scale.
        """
        if self._blocks is None:
            return self._of_rows(lambda basis: basis.divisors)  # type: ignore[no-any-return]
        scales = gather(self._fits, lambda fit: np.tile(fit.basis.divisors, (len(fit.k), 1)))
        labels = self._blocks.labels
        scales *= np.where(labels == NO_BLOCK, 1, np.sqrt(self._inverse_ratios()[:, labels]))
        if self._rows_differ:
            return scales
        least = np.where(scales > 0, scales, np.inf).min(axis=0)  # among the targets that use the column
        return np.where(np.isinf(least), 0, least)

    @property
    def blocks(self) -> list[str] | None:
        """The blocks' names, in the order of `k`; None for a fit without blocks."""
        return None if self._blocks is None else list(self._blocks.names)

    @property
    def response(self) -> str | list[str]:
        """The response's name, or the targets'."""
        return self._layout.response

    @property
    def rule(self) -> str:
        """How k was chosen."""
        label = label_of(self._asked)
        return "reml" if label == "auto" and self._blocks is not None else label

    @property
    def cv_error(self) -> Any:
        """The mean squared held-out error at k, if ``"loo"`` or ``"cv"`` chose it; otherwise None."""
        if self._shared_cv_error is not None:
            return self._shared_cv_error.copy()
        if any(fit.cv_error.size == 0 for fit, _ in self._fits):
            return None
        return self._of_fits("cv_error")

    @property
    def n(self) -> Any:
        """The number of rows of positive weight."""
        return self._of_rows(lambda basis: basis.rows)

    @property
    def effective_n(self) -> Any:
        """How many rows carry information: `n`, less copies and rows that are tied to the others."""
        rows = gather(self._brief_models, lambda model: model.effective_rows)
        return self._per_target(rows.astype(np.int64))

    @property
    def route(self) -> str | None:
        """How the fit was computed, such as ``"gram"``, ``"qr"`` or ``"iterative"``; None once stored."""
        return None if self._was_stored else ", ".join(dict.fromkeys(fit.route for fit, _ in self._fits))

    @property
    def rank(self) -> Any:
        """The rank of Z's penalised columns, once the unpenalised ones are projected out."""
        self._require_six_digits("the rank")
        ranks = {model.rank for model, _ in self._models}
        if len(ranks) == 1 and not self._rows_differ:
            return ranks.pop()
        return spread(self._models, lambda model: model.rank)

    @property
    def edf(self) -> Any:
        """The effective degrees of freedom, Σδ, without the intercept and the other unpenalised terms."""
        return self._statistic("edf")

    @property
    def block_edf(self) -> Array:
        """Each block's part of `edf`."""
        return self._block_figure(0)

    @property
    def block_share(self) -> Array:
        """Each block's share of the fit: ŷ_g'ŷ / ŷ'ŷ, where the blocks' fitted values ŷ_g sum to ŷ."""
        return self._block_figure(1)

    @property
    def rss(self) -> Any:
        """The weighted residual sum of squares."""
        return self._statistic("rss")

    @property
    def r2(self) -> Any:
        """1 − RSS / TSS; uncentred without an intercept. NaN for a constant target, whose TSS is 0."""
        return self._per_target(self._statistics["r2"].copy())

    @property
    def adj_r2(self) -> Any:
        """1 − (1 − R²) (n − 1) / (n₀ − edf), with n for n − 1 if there is no intercept. NaN where `r2` is."""
        return self._per_target(self._defined("adj_r2", excused=np.isnan(self._statistics["r2"])))

    @property
    def aic(self) -> Any:
        """n log(RSS / n) + 2t, where t is edf, plus 1 for each unpenalised term, such as the intercept."""
        return self._statistic("aic")

    @property
    def bic(self) -> Any:
        """n log(RSS / n) + t log n."""
        return self._statistic("bic")

    @property
    def residual_dof(self) -> Any:
        """n₀ − Σ(2δ − δ²)."""
        return self._statistic("residual_dof")

    @property
    def s2_k(self) -> Any:
        """The error variance from the ridge residuals: RSS / `residual_dof`."""
        return self._statistic("s2_k")

    @property
    def s2(self) -> Any:
        """The error variance from the OLS residuals."""
        self._require_six_digits("s2")
        values = gather(self._models, lambda model: model.statistics()["s2"])
        return self._per_target(self._defined("s2", values))

    @property
    def mse(self) -> Any:
        """The plug-in mean squared error of `coef_scaled`."""
        if self._blocks is not None:
            raise ValueError("the plug-in MSE is for a fit with one k, and this one has blocks")
        self._require_ols("the plug-in MSE")
        return self._per_target(gather(self._models, lambda model: model.statistics()["mse"]))

    @property
    def ols_coef(self) -> Array:
        """The least-squares slopes."""
        self._require_ols("ols_coef")
        coef = gather(self._models, lambda model: model.least_squares().coefficients()[0])
        return self._per_target(coef)  # type: ignore[no-any-return]

    @property
    def vif(self) -> Array:
        """The ridge variance inflation factors."""
        factors = gather(self._models, _core.Model.variance_inflation)
        return self._per_target(self._without_infinite_blocks(factors))  # type: ignore[no-any-return]

    @property
    def _basis(self) -> _core.Basis:
        """For what every part has in common."""
        return self._fits[0][0].basis

    @property
    def _is_family(self) -> bool:
        return self._fits[0][0].is_family

    @property
    def _rows_differ(self) -> bool:
        return isinstance(self.dropped, np.ndarray)

    @lazy
    def _models(self) -> Parts[_core.Model]:
        """A given k needs no decomposition, so that waits until inference asks."""
        if any(fit.route == "iterative" for fit, _ in self._fits):
            raise ValueError(
                "inference needs the eigenvectors of X'X, which the iterative solver does not find; "
                'fit with solver="direct", which needs at most 23,000 rows or at most 23,000 columns'
            )
        return converted(self._fits, _core.Fit.model)

    @lazy
    def _brief_models(self) -> Parts[_core.Model]:
        """Enough for edf, R² and the like. A fit that chose k already has it."""
        return self._models if "_models" in vars(self) else converted(self._fits, _core.Fit.brief_model)

    @property
    def _stored_models(self) -> Parts[_core.Model]:
        """All that is known of each part. An iterative fit has only its brief model."""
        if all(fit.route != "iterative" for fit, _ in self._fits):
            return self._models
        return converted(
            self._fits, lambda fit: fit.brief_model() if fit.route == "iterative" else fit.model()
        )

    @lazy
    def _statistics(self) -> dict[str, Array]:
        return gather_all(converted(self._brief_models, _core.Model.statistics))

    @lazy
    def _block_figures(self) -> Parts[tuple[Array, Array]]:
        if self._blocks is None:
            raise ValueError("this fit has no blocks; pass blocks= to fit")
        labels = self._blocks.labels
        return converted(self._models, lambda model: model.block_figures(labels))

    def _inverse_ratios(self) -> Array:
        """As (targets, blocks): the inverses of the penalty factors by which a part holds its blocks' k."""
        unit = gather(self._fits, lambda fit: fit.k)[:, np.newaxis]
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(self._block_k == unit, 1, unit / self._block_k)

    def _without_infinite_blocks(self, variances: Array) -> Array:
        """Per target and column, with 0 for the rounding that the core leaves in a block at k = infinity."""
        if self._blocks is None:
            return variances
        labels = self._blocks.labels
        return np.where((labels != NO_BLOCK) & np.isinf(self._block_k[:, labels]), 0, variances)

    def _block_figure(self, which: int) -> Array:
        return self._per_target(gather(self._block_figures, lambda both: both[which].copy()))  # type: ignore[no-any-return]

    def _of_fits(self, name: str) -> Any:
        """An attribute of the core fits, per target. The shortcut for one keeps a small fit quick."""
        fits = self._fits
        return self._per_target(
            getattr(fits[0][0], name) if len(fits) == 1 else gather(fits, attrgetter(name))
        )

    def _of_rows(self, figure: Callable[[_core.Basis], Any]) -> Any:
        """A figure that the rows decide: one for all targets, unless they have different rows."""
        return spread(self._fits, lambda fit: figure(fit.basis)) if self._rows_differ else figure(self._basis)

    def _defined(
        self, name: str, values: Array | None = None, excused: Array | np.bool_ = np.False_
    ) -> Array:
        """A statistic per target. NaN is an error, except for the `excused` targets."""
        values = self._statistics[name].copy() if values is None else values
        if (undefined := np.isnan(values) & ~excused).any():
            model = next(model for model, targets in self._brief_models if self._any_of(undefined, targets))
            if model.is_estimated and model.rank == 0:
                raise ValueError(
                    f"{name} needs the eigenvalues of X'X, which the iterative solver estimates only when it "
                    'chooses k; fit with solver="direct"'
                )
            raise ValueError(
                f"{name} is undefined: {_rows_that_count(model)} leave no residual degrees of freedom "
                f"at rank {model.rank}"
            )
        return values

    def _any_of(self, flags: Array, targets: Array) -> bool:
        return len(self._fits) == 1 or bool(flags[targets].any())

    def _statistic(self, name: str) -> Any:
        return self._per_target(self._defined(name))

    def _require_six_digits(self, what: str) -> None:
        if not all(model.reaches_ols for model, _ in self._models):
            raise ValueError(
                f"{what} needs the OLS fit, but the columns are too nearly dependent for this fit to give "
                "it six digits; a fit with k=0 computes it"
            )

    def _model_without_ols(self) -> _core.Model | None:
        return next((model for model, _ in self._models if not model.has_ols.all()), None)

    def _require_ols(self, what: str) -> None:
        if (model := self._model_without_ols()) is None:
            return
        self._require_six_digits(what)
        if model.residual_rows.min() <= 0:
            cause = f"{_rows_that_count(model)} leave it no residual degrees of freedom"
        else:
            cause = f"the columns are linearly dependent (rank {model.rank})"
        raise ValueError(f"{what} needs the OLS fit, but {cause}")

    def _per_target(self, values: Array) -> Any:
        if not isinstance(self._layout._response, str):
            return values
        return values.item() if values.ndim == 1 else values[0]


def _rows_that_count(model: _core.Model) -> str:
    least, rows = int(model.effective_rows.min()), model.basis.rows
    return f"{rows} rows" if least == rows else f"the {least} rows that count"
