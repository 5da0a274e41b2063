"""A fit in words and tables, for terminals, notebooks and the report. Any kind of fit can make one."""

from __future__ import annotations

import contextlib
import math
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ridgekit._data.arrays import Array
from ridgekit._rules.catalogue import PROVENANCES
from ridgekit._rules.choice import GIVEN, to_choice
from ridgekit._rules.registry import rules
from ridgekit._support.libraries import in_library
from ridgekit._support.pickling import split_version, with_version
from ridgekit.tables import format_number
from ridgekit.tables._blocks import Block, as_html, as_text

if TYPE_CHECKING:
    import pandas as pd


# A longer run of targets or terms cannot be read, and the table serves better.
_MOST_TARGETS, _MOST_TERMS = 10, 200
_LEAST_P_VALUE = 0.0001
_SCALES = {
    "sd": "scaled to standard deviation 1",
    "correlation": "scaled to length 1",
    "none": "in their own units",
}


def describe_choice(rule: str) -> str:
    """How k was chosen, given the fit's `rule`. The label of a given k would only repeat the number."""
    with contextlib.suppress(ValueError):  # A function's name does not compile.
        if rule not in rules and to_choice(rule).is_given:
            return GIVEN
    return rule


def describe_k(k: float | None, rule: str, scale: str) -> str:
    """A sentence on one target's k, which is None if each block has its own."""
    how = GIVEN if describe_choice(rule) == GIVEN else f"chosen by {rule}"
    if k is None:
        text = f"A k for each block ({how})"
    else:
        text = f"Shrunk by {rule}" if math.isnan(k) else f"k = {format_number(k)} ({how})"
    return f"{text}, with the predictors {_SCALES[scale]}."


def describe_rule(name: str) -> list[str]:
    """A note on where a rule comes from, if it is a registered one."""
    if (rule := rules.get(name)) is None:
        return []
    source = f" ({rule.citation})" if rule.citation else ""
    return [f"Rule {rule.name}{source}: {PROVENANCES[rule.provenance]}. {rule.note}".rstrip()]


class Summary:
    """A fit's estimates, intervals and statistics. Print it, or show it in a notebook.

    Attributes:
        heading: What was fitted, and to how many rows.
        choices: For each target, a sentence on its k.
        figures: A row per target, with R² and the like. A figure that no target has is left out.
        table: A row per term, or per target and term, with every digit. `ridge` is the estimate. Where the
            data allow intervals, `ridge_se`, `vif`, `ols`, `lower`, `upper`, `p_value` and `ols_se` follow.
            Robust or clustered errors leave out `ridge_se`, which assumes classical ones.
        block_tables: For each target, a row per block; empty for a fit without blocks.
        notes: What the columns mean and assume, and where the rule comes from.
    """

    __module__ = "ridgekit"

    def __init__(
        self,
        heading: str,
        choices: Sequence[str],
        figures: pd.DataFrame,
        table: pd.DataFrame,
        notes: Sequence[str],
        *,
        shown: Mapping[str, tuple[str, str]],
        rounding: Mapping[str, Array] | None = None,
        block_tables: Sequence[pd.DataFrame] = (),
        library: str = "pandas",
    ) -> None:
        """`shown` lists the table's columns to show, each with its group's heading and its own.

        `rounding` gives, for some of them, the size in each row below which a value is only rounding.
        `library` is the one that the data came in.
        """
        self.heading = heading
        self.choices = list(choices)
        self.figures = figures
        self.table = table
        self.block_tables = list(block_tables)
        self.notes = list(notes)
        self._shown = dict(shown)
        self._rounding = dict(rounding or {})
        self._library = library

    def to_frame(self, library: str = "pandas") -> Any:
        """A copy of `table`, in ``"pandas"``, ``"polars"``, ``"pyarrow"``, or the ``"input"``'s library."""
        return in_library(self.table.copy(), library, self._library)

    def readable(self, target: int = 0, labels: Mapping[str, str] | None = None) -> pd.DataFrame:
        """One target's table as shown: headings in words, 0 for rounding noise, and p-values as text.

        `target` is a position, and `labels` replaces the names of terms.
        """
        import pandas as pd

        terms = len(self.table) // len(self.choices)
        first = range(len(self.choices))[target] * terms
        rows = slice(first, first + terms)
        columns: dict[tuple[str, str], Any] = {}
        for name, heading in self._shown.items():
            values = self.table[name].to_numpy()[rows]
            if name in self._rounding:
                values = np.where(np.abs(values) < self._rounding[name][rows], 0.0, values)
            columns[heading] = values
        if "p_value" in self._shown:
            # An interval of no width at 0, as a constant column has, tests nothing.
            is_empty = (columns[self._shown["lower"]] == 0) & (columns[self._shown["upper"]] == 0)
            p_values = np.where(is_empty, np.nan, columns[self._shown["p_value"]])
            columns[self._shown["p_value"]] = list(map(format_p_value, p_values))
        names = [(labels or {}).get(term, term) for term in self.table.index.get_level_values("term")[rows]]
        return pd.DataFrame(columns, pd.Index(names, name="Term"))

    def __repr__(self) -> str:
        return as_text(self._blocks())

    def _repr_html_(self) -> str:
        return as_html(self._blocks())

    def _blocks(self) -> Iterator[Block]:
        yield self.heading
        for target, choice in enumerate(self.choices[:_MOST_TARGETS]):
            yield f"{choice} {_in_words(self.figures.iloc[target])}"
            yield from self.block_tables[target : target + 1]
            table = self.readable(target)
            yield table.head(_MOST_TERMS)
            if len(table) > _MOST_TERMS:
                yield f"These are the first {_MOST_TERMS} of the {len(table):,} terms in the full table."
        if len(self.choices) > _MOST_TARGETS:
            yield f"The summary's full table also holds the other {len(self.choices) - _MOST_TARGETS}."
        yield from self.notes

    def __getstate__(self) -> dict[str, Any]:
        return with_version(vars(self))

    def __setstate__(self, pickled: dict[str, Any]) -> None:
        version, state = split_version(pickled)
        if version == 1:
            # It held the fit and its table, and recorded the level and the method only in a sentence.
            found = re.match(r"The (\S+)% intervals and the p-values (\w+ \w+)", state["_caveat"])
            methods = {"are those": "ols", "are posterior": "posterior", "use ridge_se": "sandwich"}
            summary = state["_fit"].summary(*((float(found[1]) / 100, methods[found[2]]) if found else ()))
            state = vars(summary) | {
                "table": state["table"].combine_first(summary.table)[summary.table.columns]
            }
        vars(self).update(state)


def format_p_value(value: float) -> str:
    """To four decimals, and never 0. NaN is a dash."""
    if math.isnan(value):
        return "-"
    return f"<{_LEAST_P_VALUE}" if value < _LEAST_P_VALUE else f"{value:.4f}"


def _in_words(figures: pd.Series[float]) -> str:
    """Such as "R² 0.9817, adjusted R² 0.9759, AIC 25.22."."""
    parts: list[str] = []
    for label, value in figures.items():
        name = str(label)
        if parts and name[1:2].islower():
            name = name[0].lower() + name[1:]
        parts.append(f"{name} {format_number(value) if math.isfinite(value) else 'undefined'}")
    return f"{', '.join(parts)}."
