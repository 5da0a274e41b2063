"""What kind of response a model has, and how to read one: its family, its two classes and its offset."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from ridgekit import _core
from ridgekit._data import Data, Layout
from ridgekit._data.arguments import Arguments
from ridgekit._data.arrays import Array, index_of
from ridgekit._data.errors import listing, not_finite, row_name, show
from ridgekit._data.frames import as_frame
from ridgekit._data.series import as_series
from ridgekit._model.many.stored_labels import read_labels, write_labels
from ridgekit._model.options import FAMILIES, Glm

Classes = tuple[Any, Any]


class Outcome(NamedTuple):
    """What a model remembers about its response."""

    family: str
    classes: Classes | None = None
    """The labels that stand for 0 and 1, unless they are those."""
    offset: str | bool = False
    """The name of the offset's column, or else whether there was an offset."""

    @staticmethod
    def of(glm: Glm, classes: Classes | None) -> Outcome:
        """For a fit with these options, which found these classes."""
        return Outcome(
            glm.family, classes, glm.offset if isinstance(glm.offset, str) else glm.offset is not None
        )

    @property
    def labels(self) -> Classes | None:
        """A binary response's two labels, whatever they are."""
        return (self.classes or (0, 1)) if self.family == "binomial" else None

    def offset_for(self, offset: Any) -> Any:
        """The offset of new rows, as it was given or by its column's name. Leaving it out is never silent."""
        if offset is not None or self.offset is False:
            return offset
        if self.offset is True:
            raise ValueError("the model was fitted with an offset, so pass one for these rows, or offset=0")
        return self.offset

    def predictions(self, eta: Array, X: Any, offset: Any, link: bool, missing: str) -> Array:
        """The mean for the rows of X, or with `link` η, from η without the offset."""
        offset = self.offset_for(offset)
        if isinstance(offset, str) or index_of(offset) is not None:
            offset = Arguments(X, None, None, None, missing, offset).offset
        if offset is not None:
            known = np.asarray(offset, dtype=np.float64)
            if known.shape not in ((), eta.shape, eta.shape[-1:]):
                raise ValueError(f"the predictions have shape {eta.shape}, but the offset has {known.shape}")
            if (bad := np.isinf(known) if missing == "drop" else ~np.isfinite(known)).any():
                row = int(np.argmax(bad))
                raise not_finite("offset", known.flat[row], row_name(row, index_of(X)))
            eta = eta + known
        return eta if link else _core.glm_means(self.family, eta)

    def data(self, layout: Layout, X: Any, y: Any, weights: Any, offset: Any, missing: str) -> Data:
        """Further rows, with the response as numbers."""
        if self.classes is not None:
            name = layout.response if y is None else y
            X, _, y = _coded(X, name if isinstance(name, str) else None, y, self.classes)
        data = layout.data(X, y, weights, missing, self.offset_for(offset))
        assert data.y is not None
        used = data.y if data.rows is None else data.y[data.rows]
        if self.family != "huber" and (bad := (used < 0) | (used > 1) & (self.family == "binomial")).any():
            raise ValueError(f"a {self.family} response cannot be {show(used[bad][0])}")
        return data

    def to_state(self) -> dict[str, Any]:
        """As entries of a saved model."""
        labels = (
            {} if self.classes is None else {"classes": write_labels(np.array(self.classes, dtype=object))}
        )
        return {"family": self.family, "offset": self.offset} | labels

    @staticmethod
    def from_state(state: dict[str, Any]) -> Outcome:
        """The inverse of `to_state`. A ValueError means that the state is damaged."""
        family, offset = state.get("family"), state.get("offset")
        labels = read_labels(state["classes"]) if "classes" in state else ()
        is_family = isinstance(family, str) and family in FAMILIES[1:]
        if not is_family or not isinstance(offset, str | bool) or labels is None or len(labels) not in (0, 2):
            raise ValueError("its family, classes or offset are absent, or are impossible")
        return Outcome(str(family), tuple(labels) or None, offset)


def code_labels(X: Any, y: Any) -> tuple[Any, Any, Classes | None]:
    """X and y with a response of text or categories as 0 and 1, and its classes. Numbers are left alone."""
    if type(y) is np.ndarray and y.dtype.kind in "biuf":
        return X, y, None
    if isinstance(X, str):
        frame, classes, _ = _coded(y, X.partition("~")[0].strip().strip("`"), None, None)
        return X, frame, classes
    X, classes, y = _coded(X, y if isinstance(y, str) else None, y, None)
    return X, y, classes


def code_numbers(y: Array, rows: Array | None, has_weights: bool) -> tuple[Array, Classes | None]:
    """A numeric response of two values, such as 1 and 2, as 0 and 1. Weighted shares stay as they are."""
    used = y if rows is None else y[rows]
    if y.dtype == np.bool_ or used.size == 0:
        return y, None
    low, high = used.min(), used.max()
    if not np.isfinite(low + 0.0 + high):
        used = used[np.isfinite(used)]  # The core names the place of such a value.
        low, high = (used.min(), used.max()) if used.size else (0, 1)
    if (low, high) == (0, 1) or (has_weights and low >= 0 and high <= 1):
        return y, None
    classes = _two_classes(np.unique(used).tolist())
    return np.where(y == low, 0.0, np.where(y == high, 1.0, y)), classes


def _coded(X: Any, name: str | None, y: Any, classes: Classes | None) -> tuple[Any, Classes | None, Any]:
    """Code the column `name` of X if there is one, and otherwise the values `y`."""
    import pandas as pd

    if np.ndim(y) == 2 and (table := as_frame(y)) is not None and len(table.names) == 1:
        y = table.series(table.names[0])
    frame = None if name is None else as_frame(X)
    in_frame = frame is not None and name is not None and name in frame
    if not in_frame and (y is None or isinstance(y, str) or np.ndim(y) != 1):
        return X, classes, y  # reading it says what is wrong
    labels = frame.series(name) if in_frame else as_series(y)  # type: ignore[union-attr,arg-type]
    if classes is None and labels.dtype.kind in "biuf":
        return X, None, y
    try:  # Categories keep their declared order.
        places, distinct = pd.factorize(labels, sort=classes is None)
    except TypeError as error:
        raise ValueError(f"the classes of y must be values that can be sorted: {error}") from None
    classes = classes or _two_classes(distinct.tolist())
    codes = np.append(pd.Index(classes).get_indexer(pd.Index(distinct.astype(object))), -1)[places]
    if (unknown := (codes < 0) & (places >= 0)).any():
        row = int(unknown.argmax())
        raise ValueError(
            f"y has {show(labels.iloc[row])} in {row_name(row, index_of(y))}, but the model's classes are "
            f"{listing(classes)}"
        )
    numbers = np.where(codes < 0, np.nan, codes)
    if in_frame:
        return frame.with_numbers(name, numbers), classes, y  # type: ignore[union-attr,arg-type]
    return X, classes, numbers if index_of(y) is None else pd.Series(numbers, y.index, name=y.name)


def _two_classes(distinct: list[Any]) -> Classes:
    if len(distinct) < 2:
        raise ValueError(f"y has only one class ({listing(distinct)}), and a binomial fit needs two")
    if len(distinct) > 2:
        raise ValueError(
            f"y has {len(distinct):,} classes ({listing(distinct)}), and a binomial fit takes two; "
            "ridgekit.sklearn.RidgeClassifier takes any number"
        )
    return distinct[0], distinct[1]
