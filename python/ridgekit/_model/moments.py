"""Data that come in chunks."""

from __future__ import annotations

import copy
import threading
from typing import TYPE_CHECKING, Any

import numpy as np

from ridgekit import _core
from ridgekit._data import Layout, NoRowsError, prepare
from ridgekit._model import version1
from ridgekit._model.calls import explain_dependence
from ridgekit._model.comparison import comparison_table
from ridgekit._model.diagnosis import Diagnosis
from ridgekit._model.fitted import Fit
from ridgekit._model.options import Options, read_options
from ridgekit._model.parts import EVERY_TARGET, Parts, spread
from ridgekit._model.solving import Request, Source
from ridgekit._model.sums import Sums
from ridgekit._model.targets import dropped_per_target, split_by_missing
from ridgekit._rules.choice import KSpec, RuleList, label_rules
from ridgekit._support import runtime
from ridgekit._support.pickling import split_version, with_version
from ridgekit._support.wording import span

if TYPE_CHECKING:
    import pandas as pd


class Moments:
    """A digest of any number of rows in O(p²) numbers: update it by chunks, merge with ``+``, then fit.

    It holds an R factor, not cross-products, so it is as accurate as a fit on all the rows at once. The
    first chunk fixes the columns, and a model formula's categories. Once the targets have been missing in
    different rows, each pattern has its own digest, and `n` and `dropped` have a number per target.

    Attributes:
        dropped: How many rows ``missing="drop"`` has left out.
    """

    __module__ = "ridgekit"

    def __init__(self) -> None:
        self._sums = Sums(_core.Moments(), [])
        self._layout: Layout | None = None
        self.dropped: Any = 0
        self._weighted = False
        self._updating = threading.Lock()

    @property
    def n(self) -> Any:
        """The rows of positive weight so far."""
        complete, parts = self._sums
        return spread(parts, lambda sums: sums.rows) if parts else complete.rows

    @property
    def names(self) -> list[str]:
        """The predictors' names; empty before the first rows."""
        return [] if self._layout is None else self._layout.names

    def update(
        self,
        X: Any,
        y: Any = None,
        weights: Any = None,
        missing: str = "raise",
        *,
        threads: int | None = None,
    ) -> Moments:
        """Add rows, given as for `fit`, and return self. After an error nothing has changed."""
        with self._updating:
            try:
                if self._layout is None:
                    data = prepare(X, y, weights=weights, missing=missing, sparse=True)
                else:
                    data = self._layout.data(X, y, weights, missing)
            except NoRowsError as error:
                self.dropped = self.dropped + error.dropped
                return self
            patterns = split_by_missing(data, missing)
            self._sums = self._sums.updated(data, patterns, runtime.thread_count(threads))
            self._layout = data.layout
            self._weighted |= weights is not None
            self.dropped = self.dropped + dropped_per_target(patterns)
            return self

    def __add__(self, other: Moments) -> Moments:
        if not isinstance(other, Moments):
            return NotImplemented
        first, second = self._layout, other._layout
        if first is not None and second is not None and first != second:
            raise ValueError(
                f"Moments of different columns cannot be merged: one has {first.names} for "
                f"{first.response!r}, the other {second.names} for {second.response!r}"
            )
        total = Moments._of_layout(first or second)
        total._sums = self._sums.merged(other._sums)
        total.dropped = self.dropped + other.dropped
        total._weighted = self._weighted or other._weighted
        return total

    def __radd__(self, other: int) -> Moments:
        """For the 0 that `sum` starts from."""
        return Moments() + self if other == 0 else NotImplemented

    def fit(
        self,
        k: KSpec = "auto",
        *,
        scale: str = "sd",
        intercept: bool = True,
        unpenalized: Any = None,
        penalty: Any = None,
        blocks: Any = None,
        shared_k: bool = False,
        literal: bool = False,
        threads: int | None = None,
        progress: bool | None = None,
    ) -> Fit:
        """As `ridgekit.fit`, with any k but loo and cv, which need the rows."""
        options = read_options(scale, intercept, literal, threads, unpenalized, penalty, shared_k)
        return self._fit(k, options, blocks, progress)

    def compare(
        self,
        rules: RuleList = None,
        *,
        scale: str = "sd",
        intercept: bool = True,
        unpenalized: Any = None,
        penalty: Any = None,
        literal: bool = False,
        standardized: bool = False,
    ) -> pd.DataFrame:
        """As `ridgekit.compare`, without the columns that need the rows: coverage and loo_mse."""
        options = read_options(scale, intercept, literal, None, unpenalized, penalty)
        layout, labelled = self._filled(), label_rules(rules)
        choices = [options.choice(rule) for rule in labelled.values()]
        try:
            result = self._sums.complete.compare(choices, options.applied_to(layout))
        except _core.DependentColumnsError as error:
            raise explain_dependence(error, layout) from None
        table = comparison_table(result, list(labelled), layout.names, standardized, self.dropped, choices)
        return table.to_frame()

    def diagnose(self) -> Diagnosis:
        """As `ridgekit.diagnose`."""
        layout = self._filled()
        terms = None if layout.formula is None else layout.formula.term_columns()
        return Diagnosis(self._sums.complete.diagnose(), layout.names, self.dropped, terms)

    def __repr__(self) -> str:
        return f"<Moments: n={span(self.n)}, p={len(self.names)}>"

    def __getstate__(self) -> dict[str, Any]:
        layout = None if self._layout is None else self._layout.to_json()
        state = {"layout": layout, "dropped": self.dropped, "weighted": self._weighted}
        return with_version(state | self._sums.state())

    def __setstate__(self, pickled: dict[str, Any]) -> None:
        version, state = split_version(pickled)
        self._weighted = version1.sums_look_weighted(state["sums"]) if version == 1 else state["weighted"]
        self._sums = Sums.from_state(state)
        self._layout = None if state["layout"] is None else Layout.from_json(state["layout"])
        self.dropped = state["dropped"]
        self._updating = threading.Lock()

    @staticmethod
    def _of_layout(layout: Layout | None) -> Moments:
        moments = Moments()
        moments._layout = layout
        return moments

    def _fit(self, k: KSpec, options: Options, blocks: Any, progress: bool | None) -> Fit:
        request = Request.read(self._filled(), k, options, blocks)
        complete, parts = self._sums
        sources: Parts[Source] = [*parts] or [(complete, EVERY_TARGET)]
        return request.solve(sources, lambda: complete, copy.copy(self.dropped), self._weighted, progress)

    def _filled(self) -> Layout:
        if self._layout is None or not np.any(self.n):
            raise NoRowsError("the Moments have no rows yet; call update first")
        return self._layout
