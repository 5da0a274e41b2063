"""The results of `fit_batch`, `fit_groups` and `fit_rolling`."""

from __future__ import annotations

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from ridgekit import _core
from ridgekit._data import Layout, as_numbers
from ridgekit._data.arrays import Array, is_from, masked_as_nan
from ridgekit._model import version1
from ridgekit._model.glm.outcome import Outcome
from ridgekit._model.many.items import NO_ITEM, Items, Query
from ridgekit._model.many.state import KINDS, from_file, to_file
from ridgekit._model.many.windows import Windows
from ridgekit._model.new_rows import drops_missing, read_new_rows
from ridgekit._support.checks import whole_number
from ridgekit._support.lazy import lazy
from ridgekit._support.libraries import in_library
from ridgekit._support.pickling import split_version, with_version

if TYPE_CHECKING:
    import pandas as pd


class Fits:
    """The results of many fits. An item that failed has NaN, and a `status` that names the cause.

    ``fits[label]`` picks a group: for rolling fits all its windows, in the order of time, of which
    ``fits[label, time]`` picks one. Without groups, ``fits[i]`` picks an item, and a date the window that
    ends then. A list of labels or positions, a slice or a mask picks several. One item by itself has no axis
    of items, and predicts every row.

    Attributes:
        dropped: How many rows ``missing="drop"`` left out.
    """

    __module__ = "ridgekit"

    def __init__(
        self,
        results: dict[str, Array],
        layout: Layout,
        items: Items,
        dropped: int = 0,
        library: str = "pandas",
        is_one: bool = False,
        outcome: Outcome | None = None,
    ) -> None:
        self.dropped = dropped
        self._results = results
        self._layout = layout
        self._items = items
        self._library = library
        self._is_one = is_one
        self._outcome = outcome

    @property
    def names(self) -> list[str]:
        """The predictors' names."""
        return self._layout.names

    @property
    def family(self) -> str:
        """``"gaussian"``, ``"binomial"``, ``"poisson"`` or ``"huber"``."""
        return "gaussian" if self._outcome is None else self._outcome.family

    @property
    def classes(self) -> tuple[Any, Any] | None:
        """As `GlmFit.classes`."""
        return None if self._outcome is None else self._outcome.labels

    @property
    def k(self) -> Any:
        """Each item's k."""
        return self._figure("k")

    @property
    def intercept(self) -> Any:
        """Each item's intercept."""
        return self._figure("intercept")

    @property
    def coef(self) -> Any:
        """The slopes, of shape (items, p), in the data's own units."""
        return self._figure("coef")

    @lazy
    def status(self) -> Any:
        """Per item, ``"ok"`` or why it failed."""
        return np.array(_core.STATUSES, dtype=object)[self._figure("status")]

    @property
    def n(self) -> Any:
        """With ``statistics=True``, each item's `Fit.n` or, under forgetting, its effective n."""
        return self._figure("n")

    @property
    def edf(self) -> Any:
        """With ``statistics=True``, each item's `Fit.edf`; otherwise None."""
        return self._figure("edf")

    @property
    def r2(self) -> Any:
        """With ``statistics=True``, each item's `Fit.r2`, in sample; otherwise None."""
        return self._figure("r2")

    @property
    def se(self) -> Any:
        """With ``statistics=True``, each item's `Fit.se`, of shape (items, p); otherwise None."""
        return self._figure("se")

    @lazy
    def groups(self) -> Any:
        """Each item's group, or None. `fit_groups` sorts them."""
        return self._per_item(self._items.groups())

    @property
    def times(self) -> Any:
        """The time at which each window ends, as a pandas Index; None without times."""
        return self._per_item(self._items.last_times()) if isinstance(self._items, Windows) else None

    @property
    def rows(self) -> Any:
        """The position in the data of each window's last row; None for batches and `fit_groups`.

        Once a group has been picked, the data are that group's rows.
        """
        return self._per_item(self._items.last_rows()) if isinstance(self._items, Windows) else None

    def forecast(
        self, X: Any, horizon: int = 1, *, groups: Any = None, time: Any = None, missing: str = "raise"
    ) -> Array:
        """After `fit_rolling`, predict each row from a window that has not seen it. NaN if there is none.

        That is the latest window of the row's group that ends at least `horizon` rows earlier, where rows of
        one time count as one. If y is only known h rows after its own, as an h-day return is, pass h.

        If the fits have times, X may hold any rows, new ones too, with their groups and times. Columns that
        were named need not be named again. Otherwise X must hold the fitted rows, in their order.
        `missing` is as for `predict`.
        """
        if not isinstance(self._items, Windows) or self._is_one:
            raise ValueError("forecast needs the windows of fit_rolling; these fits have predict")
        return self._predict(X, groups, time, missing, min(whole_number(horizon, "horizon", 1), 2**62))

    def predict(
        self,
        X: Any,
        groups: Any = None,
        *,
        time: Any = None,
        link: bool = False,
        offset: Any = None,
        missing: str = "raise",
    ) -> Array:
        """Predictions, which are NaN where the item's fit failed.

        After `fit_groups`, `groups` is as it was there; columns that were named need not be named again.
        After `fit_batch`, pass a stack of shape (items, rows, p), or one row per item.
        After `fit_rolling` these are fitted values, since each row's window has seen it: use `forecast` to
        judge a model. With ``missing="drop"``, a row that lacks a value, a group or a time gets NaN.
        With a family they are means, and `link` and `offset` are as for `GlmFit.predict`.
        """
        eta = self._predict(X, groups, time, missing, 0)
        if self._outcome is not None:
            return self._outcome.predictions(eta, X, offset, link, missing)
        if offset is not None:
            raise ValueError("a Gaussian fit has no offset; add it to the predictions")
        return eta

    def to_frame(self, library: str = "pandas") -> Any:
        """A row per item: k, intercept, coef_<name>, any statistics, and status.

        The index holds the groups, and each window's time or else its last row. `library` is ``"pandas"``,
        ``"polars"``, ``"pyarrow"`` or ``"input"``, the data's own; outside pandas the index becomes columns.
        """
        import pandas as pd

        results = self._results
        shown = [name for name in ("k", "intercept", "coef", "se", "n", "edf", "r2") if name in results]
        columns = [
            column
            for name in shown
            for column in ([name] if results[name].ndim == 1 else [f"{name}_{each}" for each in self.names])
        ]
        values = np.column_stack([results[name] for name in shown])
        frame: pd.DataFrame = pd.DataFrame(values, self._items.frame_index(), columns, copy=False)
        frame["status"] = pd.Index(_core.STATUSES).take(results["status"])
        return in_library(frame, library, self._library)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write the fits as JSON, for `load`."""
        from ridgekit._model.storage import write_model

        write_model(path, to_file(self._state()), self._layout)

    def __len__(self) -> int:
        return len(self._results["k"])

    def __getitem__(self, key: Any) -> Fits:
        return self._subset(*self._items.pick(key, len(self)))

    def __iter__(self) -> Iterator[Fits]:
        return (
            self._subset(item, self._items.take(np.array([item]), len(self))) for item in range(len(self))
        )

    def __reversed__(self) -> Iterator[Fits]:
        return iter(self[::-1])

    def __contains__(self, key: Any) -> bool:
        try:
            self._items.find(key, len(self))
        except LookupError:
            return False
        return True

    def __repr__(self) -> str:
        if self._is_one:
            return f"<Fits: one item, {self.status}, k={self.k:.6g}, p={len(self.names)}>"
        unfitted = np.count_nonzero(self._results["status"])
        return f"<Fits: {len(self)} items, {unfitted} without a fit, p={len(self.names)}>"

    def __getstate__(self) -> dict[str, Any]:
        return with_version(self._state() | {"layout": self._layout.to_json()})

    def __setstate__(self, pickled: dict[str, Any]) -> None:
        version, state = split_version(pickled)
        state = version1.fits_state(state) if version == 1 else state
        layout = Layout.from_json(state.pop("layout"))
        vars(self).update(vars(_from_state(state, layout)))

    def _state(self) -> dict[str, Any]:
        """The arguments of the constructor, but the layout, as plain values."""
        return {
            "results": self._results,
            "items": {"kind": self._items.kind, **vars(self._items)},
            "dropped": self.dropped,
            "library": self._library,
            "is_one": self._is_one,
            "outcome": None if self._outcome is None else self._outcome.to_state(),
        }

    def _per_item(self, values: Any) -> Any:
        return values[0] if self._is_one and values is not None else values

    def _figure(self, name: str) -> Any:
        return self._per_item(self._results.get(name))

    def _subset(self, chosen: int | Array, items: Items) -> Fits:
        results = {name: values[np.atleast_1d(chosen)] for name, values in self._results.items()}
        changes: dict[str, Any] = {
            "results": results,
            "items": items,
            "is_one": np.ndim(chosen) == 0,
            "outcome": self._outcome,
        }
        return Fits(layout=self._layout, **self._state() | changes)

    def _predict(self, X: Any, groups: Any, time: Any, missing: str, horizon: int) -> Array:
        """All predictions pass through here."""
        has_groups = getattr(self._items, "labels", None) is not None and not self._is_one
        has_times = getattr(self._items, "times", None) is not None and not self._is_one
        if groups is not None and not has_groups:
            raise ValueError("these fits have no groups; pass X alone")
        if time is not None and not has_times:
            raise ValueError("these fits have no times; leave time out")
        if not has_groups and horizon == 0 and np.ndim(X) == 3:
            return self._linear_for_stack(X, drops_missing(missing))
        if is_from("pandas", "Series", X) and self._layout._is_one_row(X):
            X = X.to_frame().T.infer_objects()
        x, complete = read_new_rows(self._layout, X, missing)
        if self._is_one or not len(complete):
            items = np.zeros(len(complete), np.int64)
        else:
            items = self._items.match(Query(X, groups, time, missing, horizon, complete), len(self))
        intercept, coef = self._results["intercept"], self._results["coef"]
        return _core.predict_items(x, np.where(complete, items, NO_ITEM), intercept, coef)

    def _linear_for_stack(self, X: Any, dropping: bool) -> Array:
        stack = as_numbers(masked_as_nan(X, "X") if dropping else X, "X")
        coef, intercept = self._results["coef"], self._results["intercept"]
        if stack.shape[::2] != coef.shape:
            raise ValueError(f"X has shape {stack.shape}, but must be ({len(self)}, rows, {len(self.names)})")
        if dropping:  # NaN throughout an incomplete row, so that an infinity beside it is no error
            stack = np.where(np.isnan(stack).any(axis=2, keepdims=True), np.nan, stack)
        if (refused := np.isinf(stack) if dropping else ~np.isfinite(stack)).any():
            item, row, column = np.argwhere(refused)[0]
            raise ValueError(f"X has a NaN or infinite value in item {item}, row {row}, column {column}")
        return (stack @ coef[..., None])[..., 0] + intercept[:, None]  # type: ignore[no-any-return]


def restore_fits(stored: dict[str, Any], layout: Layout) -> Fits:
    """Fits from the state in a file. A ValueError means that it is damaged."""
    return _from_state(from_file(stored, len(layout.names)), layout)


def _from_state(state: dict[str, Any], layout: Layout) -> Fits:
    fields = dict(state["items"])
    state = state | {"items": KINDS[fields.pop("kind")](**fields)}
    if state.get("outcome") is not None:
        state["outcome"] = Outcome.from_state(state["outcome"])
    return Fits(layout=layout, **state)
