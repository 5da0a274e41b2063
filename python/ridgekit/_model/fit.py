"""One ridge fit."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, overload

import numpy as np

from ridgekit import _core
from ridgekit._data import Data, prepare
from ridgekit._data.arrays import Array
from ridgekit._data.sparse import Sparse
from ridgekit._model.calls import call_core
from ridgekit._model.fitted import Fit
from ridgekit._model.folds import folds_of, read_cv
from ridgekit._model.options import Options, read_glm, read_options
from ridgekit._model.parts import EVERY_TARGET, Parts, converted
from ridgekit._model.robust import prepare_robust
from ridgekit._model.solving import Report, Request, Source
from ridgekit._model.targets import complete_rows, dropped_per_target, split_by_missing
from ridgekit._rules.choice import KSpec, to_choice
from ridgekit._support.checks import one_of
from ridgekit._support.libraries import library_of
from ridgekit._support.progress import share_bar

if TYPE_CHECKING:
    from ridgekit._model.glm.fitted import GlmFit

_ONE_K = (str, float, int)


@overload
def fit(
    X: Any, y: Any = None, k: KSpec = "auto", *, family: Literal["gaussian"] = ..., **options: Any
) -> Fit: ...
@overload
def fit(
    X: Any,
    y: Any = None,
    k: KSpec = "auto",
    *,
    family: Literal["binomial", "poisson", "huber"],
    **options: Any,
) -> GlmFit: ...
@overload
def fit(X: Any, y: Any = None, k: KSpec = "auto", *, family: str, **options: Any) -> Fit | GlmFit: ...
def fit(  # type: ignore[misc]
    X: Any,
    y: Any = None,
    k: KSpec = "auto",
    *,
    scale: str = "sd",
    intercept: bool = True,
    unpenalized: Any = None,
    penalty: Any = None,
    blocks: Any = None,
    shared_k: bool = False,
    family: str = "gaussian",
    offset: Any = None,
    one_step: bool = False,
    weights: Any = None,
    missing: str = "raise",
    literal: bool = False,
    cv: Any = None,
    groups: Any = None,
    cov: str = "classical",
    cluster: Any = None,
    solver: str = "auto",
    threads: int | None = None,
    progress: bool | None = None,
) -> Fit | GlmFit:
    """Fit a ridge regression: minimise Σ w (y − b₀ − Zb)² + k Σ f b², where Z is X centred and scaled.

    It returns a `Fit`. With a `family`, the deviance replaces the squares, and it returns a `GlmFit`.

    Args:
        X: An array, a SciPy sparse matrix or a data frame, Dask's included; or a model formula such as
            ``"y ~ a + C(b)"``.
        y: The response, or its column's name; after a formula, the frame. With a column per target,
            each gets its own k.
        k: A number from 0 to infinity; the name of a criterion or rule (see `rules`); ``"edf(2.5)"`` or
            ``"vif(10)"``; a rule formula such as ``"s2 / max(alpha**2)"``; a `Rule`; or a function of the
            variables of rule formulas. With several targets, it may be a number for each. With blocks, it
            is auto, reml, gcv, aicc, loo or cv; or numbers, as (blocks,) or (targets, blocks).
        scale: What k is measured against. Z'Z has the diagonal n − 1 under ``"sd"``, 1 under
            ``"correlation"``, and the columns' own sums of squares under ``"none"``.
        intercept: Whether to fit b₀, which is never penalised.
        unpenalized: The columns that are not shrunk, by name, formula term or position.
        penalty: The factors f, which are 1 by default: a mapping from columns or terms, or one per column.
        blocks: Groups of columns that each get their own k: a mapping from names to columns or terms, or a
            label per column. Unpenalised columns need no block.
        shared_k: Choose one k for all targets, on the rows that they all have.
        family: ``"binomial"`` for a y of two classes, ``"poisson"`` for counts, or ``"huber"`` for a
            continuous y with outliers. auto then minimises the approximate leave-one-out deviance, and rules
            see the maximum-likelihood fit.
        offset: With a family, a known part of each row's linear predictor, such as the log of its exposure;
            or its column's name.
        one_step: With a family, take one step from the maximum-likelihood fit, as papers on the rules do,
            in place of the minimum.
        weights: Precisions, or their column's name. A row of weight 0 is absent.
        missing: ``"raise"``, or ``"drop"`` to leave out rows with a missing value. A target's
            missing values cost only that target its rows.
        literal: Evaluate a rule formula on Z as it stands, and not on its home scale.
        cv: For ``k="cv"``: a number of contiguous folds (5 by default), a scikit-learn splitter, or
            (train, test) pairs of row positions.
        groups: Labels for the splitter, or their column's name. Without `cv`, each group is a fold.
        cov: ``"hc3"`` gives OLS intervals that allow the errors' variances to differ.
        cluster: A label per row, or their column's name. The OLS intervals then allow any correlation
            within a cluster. Neither this nor `cov` changes k or the ridge estimates.
        solver: For a sparse X. ``"direct"`` decomposes it, which gives every figure. ``"iterative"`` needs
            memory only for its nonzeros, but gives no inference, and estimates the criterion for k.
            ``"auto"`` is direct up to 2,000 columns (1,000 with a family), or where k needs it.
        threads: The most threads to use.
        progress: Whether a long fit shows a bar; by default only on a terminal or in a notebook.

    Raises:
        ValueError: The input is bad. The message names the cause and the place.
        UndefinedRuleError: The rule gives no k for these data.
    """
    options = read_options(scale, intercept, literal, threads, unpenalized, penalty, shared_k)
    # options.choice(k), less a call that a small fit would feel. Any other k waits for the targets' names.
    choice = to_choice(k, options.literal) if blocks is None and isinstance(k, _ONE_K) else None
    is_robust = cov != "classical" or cluster is not None
    if solver != "auto":
        one_of(solver, "solver", ("auto", "direct", "iterative"))
        if solver == "iterative" and (blocks is not None or is_robust):
            raise ValueError('blocks, cov and cluster need a decomposition, which solver="iterative" lacks')
    is_dask = type(X) is not np.ndarray and type(y if isinstance(X, str) else X).__module__.startswith("dask")
    if (family != "gaussian" or offset is not None or one_step) and (
        glm := read_glm(family, offset, one_step)
    ):
        from ridgekit._model.glm.fit import fit_glm

        if blocks is not None or shared_k:
            raise ValueError(
                f"blocks and shared_k are for a Gaussian fit; a {family} fit has one k and one y"
            )
        if is_dask:
            raise ValueError(f"a {family} fit reads the rows many times, so Dask data must be computed first")
        reading = {"weights": weights, "missing": missing, "groups": groups}
        return fit_glm(X, y, k, glm, options, reading, cv, cov, cluster, solver, progress)
    if is_dask:
        from ridgekit._model.dask import reduce_moments

        if (isinstance(k, str) and options.choice(k).needs_rows) or cv is not None or groups is not None:
            raise ValueError('loo and cv need the rows, but Dask data are reduced to Moments; use k="auto"')
        if is_robust:
            raise ValueError("cov and cluster need the rows, but Dask data are reduced to Moments")
        if solver == "iterative":
            raise ValueError('solver="iterative" needs the rows, but Dask data are reduced to Moments')
        return reduce_moments(X, y, weights, missing)._fit(k, options, blocks, progress)

    if is_robust:
        solver = "direct"
        data, clusters = prepare_robust(
            X, y, cov, cluster, missing, weights=weights, groups=groups, absorb=options
        )
    else:
        data = prepare(X, y, weights=weights, missing=missing, groups=groups, absorb=options)
    is_plain = not (is_robust or solver == "iterative" or type(data.x) is Sparse)
    if choice is not None and missing == "raise" and cv is None and groups is None and is_plain:
        solved = call_core(_core.fit, data, choice, options.applied_to(data.layout), None)
        result = Fit([(solved, EVERY_TARGET)], data.layout, k, 0, weights is not None, choice)
        if type(X) is not np.ndarray:
            result._library = library_of(X, y)
        return result

    request = Request.read(data.layout, k, options, blocks)
    cv = read_cv(cv, data, request.choice)
    patterns = split_by_missing(data, missing)
    rows_of = functools.partial(
        _Rows, cv=cv, solver=solver, progress=progress if len(patterns) == 1 else False
    )
    sources: Parts[Source] = converted(patterns, rows_of)
    result = request.solve(
        sources,
        lambda: rows_of(complete_rows(data)),
        dropped_per_target(patterns),
        weights is not None,
        progress,
    )
    result._library = library_of(X, y)
    if is_robust:
        result._use_robust(data, clusters, options.threads)
    return result


class _Rows(NamedTuple):
    """Rows as a `Source`."""

    data: Data
    cv: Any
    solver: str = "auto"
    progress: bool | None = False

    @property
    def rows(self) -> int:
        assert self.data.y is not None
        return len(self.data.y) - self.data.dropped

    def fit(self, choice: _core.Choice, options: Options) -> _core.Fit:
        arguments = self.data, choice, options, folds_of(self.cv, self.data, choice), self.solver
        with share_bar(self.progress if isinstance(self.data.x, Sparse) else False, "Fitting") as report:
            return call_core(_core.fit_by_solver, *arguments, report)

    def fit_blocks(
        self, choice: _core.Choice, options: Options, labels: Array, ks: Array | None, report: Report
    ) -> tuple[Parts[_core.Fit], Array]:
        folds = folds_of(self.cv, self.data, choice)
        return call_core(_core.fit_blocks, self.data, choice, options, folds, labels, ks, report)
