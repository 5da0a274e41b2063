"""Tidy results rearranged as scenarios × rules, and split into the blocks that a table or a figure shows."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np

if TYPE_CHECKING:
    import pandas as pd
    from numpy.typing import NDArray

_CAPTIONS = {
    "p": "p = {}",
    "sigma2": "σ² = {:.12g}",
    "design": "{} design",
    "beta": "{} β",
    "errors": "{} errors",
}
_NEEDED = ("n", "p", "rho", "sigma2", "rule", "emse", "undefined", "rank", "tied")


@dataclass(frozen=True)
class Block:
    """The scenarios that differ only in n and ρ. Arrays have a row for each."""

    description: str
    n: NDArray[np.int64]
    rho: NDArray[np.float64]
    emse: NDArray[np.float64]
    tied: NDArray[np.bool_]

    @property
    def has_rho(self) -> bool:
        """False for a given covariance or X."""
        return not np.isnan(self.rho).all()


class Results:
    """Each measure as a scenarios × rules array."""

    def __init__(self, frame: pd.DataFrame) -> None:
        import pandas as pd

        if missing := [name for name in _NEEDED if name not in frame]:
            raise ValueError(f"the results lack {', '.join(missing)}; simulate with measures='rank'")
        if frame.empty:
            raise ValueError("the results have no rows")
        settings = [name for name in _CAPTIONS if name in frame]
        keys = [*settings, "n", "rho"]
        if frame.duplicated([*keys, "rule"]).any():
            raise ValueError(
                "the results hold a rule twice for one scenario; tell them apart by design, beta or errors"
            )
        row = frame.groupby(keys, sort=False, dropna=False).ngroup().to_numpy()
        column, labels = pd.factorize(frame["rule"])
        scenarios = frame[keys].drop_duplicates()

        def spread(name: str, absent: Any) -> NDArray[Any]:
            array = np.full((len(scenarios), len(labels)), absent)
            array[row, column] = frame[name]
            return array

        self.rules = [str(label) for label in labels]
        self.emse, self.rank = spread("emse", np.nan), spread("rank", np.nan)
        self.tied, self.undefined = spread("tied", False), spread("undefined", 0)
        n, rho = scenarios["n"].to_numpy(), scenarios["rho"].to_numpy()
        self.blocks = []
        for rows in sorted(scenarios.groupby(settings).indices.values(), key=lambda rows: rows[0]):
            words = (_CAPTIONS[name].format(scenarios[name].iloc[rows[0]]) for name in settings)
            self.blocks.append(Block(", ".join(words), n[rows], rho[rows], self.emse[rows], self.tied[rows]))

    @property
    def ratio_to_best(self) -> NDArray[np.float64]:
        """Each EMSE over the least of its scenario, baselines aside."""
        best = np.fmin.reduce(np.where(np.isnan(self.rank), np.nan, self.emse), axis=1, keepdims=True)
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.where(self.emse == best, 1.0, self.emse / best)
