"""Tables that need no pandas, whose import takes several times as long as all else in a small command."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, ParamSpec

import numpy as np

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import NDArray

Arguments = ParamSpec("Arguments")


@dataclass(frozen=True)
class PlainTable:
    """What a DataFrame holds. A column is a list, a NumPy vector, or a pandas Series or Index."""

    names: Sequence[str]
    columns: Sequence[Any] | NDArray[Any]  # or the rows of one array, which is quicker for a wide table
    index: Sequence[tuple[Any, Any]] = ()  # each level's name, or None, and its labels
    attrs: dict[Any, Any] = field(default_factory=dict)

    @staticmethod
    def of(columns: Mapping[str, Any], labels: Sequence[Any], title: str | None = None) -> PlainTable:
        """From columns by name, and the rows' labels under their `title`."""
        return PlainTable(list(columns), list(columns.values()), [(title, labels)])

    @staticmethod
    def of_numbers(frame: pd.DataFrame) -> PlainTable:
        """From a frame of floats, whose index has a name or else merely counts the rows."""
        index = [] if frame.index.name is None else [(frame.index.name, frame.index)]
        return PlainTable(frame.columns.tolist(), frame.to_numpy(copy=True).T, index, frame.attrs)

    def __getitem__(self, name: str) -> Any:
        return self.columns[self.names.index(name)]

    def take(self, places: Iterable[int]) -> PlainTable:
        """The columns at these positions."""
        places = list(places)
        return replace(self, names=[self.names[j] for j in places], columns=[self.columns[j] for j in places])

    def where(self, keep: Callable[[str], bool]) -> PlainTable:
        """The columns whose names pass a test."""
        return self.take(j for j, name in enumerate(self.names) if keep(name))

    def renamed(self, rename: Callable[[str], str]) -> PlainTable:
        """The same columns under new names."""
        return replace(self, names=list(map(rename, self.names)))

    def indexed_by(self, *names: str) -> PlainTable:
        """With these columns as the rows' labels."""
        others = self.where(lambda name: name not in names)
        return replace(others, index=[(name, self[name]) for name in names])

    def to_frame(self) -> pd.DataFrame:
        """The table in pandas, sharing the columns' memory."""
        import pandas as pd

        if isinstance(self.columns, np.ndarray):
            frame = pd.DataFrame(self.columns.T, columns=list(self.names), copy=False)
        else:
            frame = pd.DataFrame(dict(zip(self.names, self.columns, strict=True)), copy=False)
        if levels := [pd.Index(labels, name=title) for title, labels in self.index]:
            frame.index = levels[0] if len(levels) == 1 else pd.MultiIndex.from_arrays(levels)
        frame.attrs = self.attrs
        return frame


def returns_frame(function: Callable[Arguments, PlainTable]) -> Callable[Arguments, pd.DataFrame]:
    """Make a public function of one that returns a plain table. `plain_result` still reaches that table."""

    @functools.wraps(function)
    def public(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> pd.DataFrame:
        return function(*arguments, **keywords).to_frame()

    public.__annotations__ = function.__annotations__ | {"return": "pd.DataFrame"}
    vars(public)["__signature__"] = inspect.signature(function).replace(return_annotation="pd.DataFrame")
    return public


def plain_result(public: Callable[..., pd.DataFrame], *arguments: Any, **keywords: Any) -> PlainTable:
    """Call a function that `returns_frame`, and stop short of the frame."""
    table: PlainTable = inspect.unwrap(public)(*arguments, **keywords)
    return table
