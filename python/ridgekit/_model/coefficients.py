"""What the fits of every family say alike about their coefficients."""

from typing import Any, Protocol

from ridgekit._data import Layout
from ridgekit._data.arrays import Array


class Scaling(Protocol):
    scale: str
    intercept: bool
    unpenalized: Any  # positions


class Coefficients:
    """The base of `Estimates` and `GlmEstimates`."""

    _layout: Layout

    @property
    def coef(self) -> Array:
        raise NotImplementedError

    @property
    def column_scales(self) -> Array:
        raise NotImplementedError

    @property
    def _basis(self) -> Scaling:
        raise NotImplementedError

    @property
    def coef_scaled(self) -> Array:
        """The slopes on Z."""
        return self.coef * self.column_scales

    @property
    def names(self) -> list[str]:
        """The predictors' names."""
        return self._layout.names

    @property
    def unpenalized(self) -> list[str]:
        """The names of the predictors that are not shrunk."""
        names = self.names
        return [names[column] for column in self._basis.unpenalized]

    @property
    def scale(self) -> str:
        """``"sd"``, ``"correlation"`` or ``"none"``."""
        return self._basis.scale

    @property
    def has_intercept(self) -> bool:
        """Whether an intercept was fitted."""
        return self._basis.intercept
