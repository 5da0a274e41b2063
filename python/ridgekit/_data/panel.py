"""The group and the time of each row of a table."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ridgekit._data.arguments import Arguments
from ridgekit._data.arrays import Array, index_of
from ridgekit._data.errors import missing_label, row_name, show
from ridgekit._data.groups import code_labels
from ridgekit._data.layout import Data
from ridgekit._data.preparation import prepare
from ridgekit._data.times import read_times

if TYPE_CHECKING:
    import pandas as pd


class Panel:
    """Reads groups and times, each given as values, or by the name of a column or of a pandas index level.

    Attributes:
        labels: The distinct groups, sorted.
        codes: Each row's place among them.
        by: The name or names by which the groups were given.
        times: Each row's time.
        time_name: The name by which the times were given.
        absent: Under ``missing="drop"``, the rows that lack a group or a time, if any do.
    """

    labels: Array | None = None
    codes: NDArray[np.int64] | None = None
    by: str | list[str] | None = None
    times: pd.Index[Any] | None = None
    time_name: str | None = None
    absent: NDArray[np.bool_] | None = None

    def __init__(self, X: Any, y: Any, weights: Any, missing: str) -> None:
        self._weights, self._missing = weights, missing
        self._given = given = Arguments(X, y, None, None, missing)
        for other in (given.y, weights):
            if given.index is None and index_of(other) is not None and len(other) == given.rows:
                given.index = other.index

    @property
    def index(self) -> Any:
        """The pandas row labels, if any."""
        return self._given.index

    def holds(self, names: str | list[str]) -> bool:
        """Whether the table has a column or an index level of each name."""
        frame = self._given.frame
        return all(
            (frame is not None and name in frame) or self._level(name) is not None
            for name in ([names] if isinstance(names, str) else names)
        )

    def read_groups(self, groups: Any, fitted_by: str | list[str] | None = None) -> None:
        """Set `labels`, `codes` and `by`. New rows default to the names that a model was `fitted_by`."""
        groups = fitted_by if groups is None else groups
        # Those are names even if there are just as many rows, when any other list is a label for each.
        are_names = self._given.lists_columns(groups) or (isinstance(groups, list) and groups == fitted_by)
        if isinstance(groups, str):
            self.by, sources = groups, [self._named(groups, "groups")]
        elif are_names and groups:
            self.by, sources = list(groups), [self._named(name, "groups") for name in groups]
        else:
            sources = [groups]
        self.labels, self.codes = code_labels(sources)
        self._given._align("groups", len(self.codes), index_of(groups))
        if (absent := self.codes < 0).any() and not self._leave_out(absent):
            raise missing_label("groups", row_name(int(absent.argmax()), self.index))

    def read_times(self, time: Any) -> None:
        """Set `times` and `time_name`."""
        role, source = "time", time
        if isinstance(time, str):
            self.time_name, role, source = time, f"the time column {show(time)}", self._named(time, "time")
        elif hasattr(time, "__len__") and getattr(time, "shape", None) != ():
            self._given._align("time", len(time), index_of(time))
        self.times, absent = read_times(source, role, self.index)
        if absent.any() and not self._leave_out(absent):
            raise ValueError(
                f"{role} has a missing value in {row_name(int(absent.argmax()), self.index)}; "
                'use missing="drop" to leave such rows out'
            )

    def prepare(self, X: Any, y: Any, offset: Any = None) -> Data:
        """The data, in which the groups and times are no predictors, and the `absent` rows are dropped.

        X and y are those of the panel, perhaps with the response coded.
        """
        weights, missing = self._weights, self._missing
        marks = None if self.absent is None else np.where(self.absent, np.nan, 0)  # as missing labels
        data = prepare(
            X, y, weights=weights, missing=missing, groups=marks, reserved=self._given.taken, offset=offset
        )
        data.index = self.index
        return data

    def places(self) -> NDArray[np.int64] | None:
        """The `codes`, with -1 for each `absent` row."""
        if self.absent is None:
            return self.codes
        return np.where(self.absent, -1, 0 if self.codes is None else self.codes)

    def _named(self, name: str, role: str) -> Any:
        frame = self._given.frame
        if (frame is None or name not in frame) and (level := self._level(name)) is not None:
            return self.index.get_level_values(level)
        return self._given._take([name], role).native(name)

    def _level(self, name: str) -> int | None:
        """A level of the pandas index. A lone one without a name is called "index"."""
        names = [] if self.index is None else list(self.index.names)
        names = ["index"] if names == [None] else names
        return names.index(name) if name in names else None

    def _leave_out(self, absent: NDArray[np.bool_]) -> bool:
        """Note these rows, and say whether they may be left out."""
        self.absent = absent if self.absent is None else self.absent | absent
        return self._given.keep is not None
