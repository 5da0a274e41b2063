"""Fits and diagnoses in words and tables, for terminals, notebooks and the report."""

from __future__ import annotations

import contextlib
import html
import math
import textwrap
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from ridgekit._calls import check_level
from ridgekit._inputs.arrays import reads_as_number
from ridgekit._rules import rules
from ridgekit._support.checks import one_of
from ridgekit._support.wording import counted
from ridgekit.tables import format_number, printable, render

if TYPE_CHECKING:
    import pandas as pd

    from ridgekit._diagnose import Diagnosis
    from ridgekit._fitted import Fit

    # A paragraph or a table. Everything is said once, in blocks, and then laid out as text or HTML.
    Block = str | pd.DataFrame

_LINE_WIDTH = 100
# Beyond these, a square table or a run of targets cannot be read, and the attributes serve better.
_WIDEST_MATRIX = 15
_MOST_TARGETS = 10

_STATISTICS = {"edf": "edf", "r2": "R²", "adj_r2": "adjusted R²", "aic": "AIC", "bic": "BIC"}
_INTERVALS = {
    "ols": "The {level} intervals and the p-values are those of OLS. They are valid whatever k is, and are "
    "centred on the OLS estimate, not on the ridge one. ridge_se leaves out the bias of shrinking.",
    "posterior": "The {level} intervals and the p-values are posterior ones, centred on the ridge estimate. "
    "They take k as known, and can cover less often than stated.",
    "sandwich": "The {level} intervals and the p-values use ridge_se and are centred on the ridge estimate. "
    "They ignore the bias of shrinking, and can cover far less often than stated.",
}
_PROVENANCE = {
    "software": "agrees with public code",
    "recalled": "recalled from the source, and not checked against it",
    "reconstructed": "reconstructed from the source's prose; the published formula may differ",
    "own": "ridgekit's own",
    "user": "defined by the user",
}


def as_text(blocks: Iterable[Block]) -> str:
    """Lay out paragraphs and tables for a terminal."""
    return "\n\n".join(
        textwrap.fill(printable(block), _LINE_WIDTH, break_long_words=False, break_on_hyphens=False)
        if isinstance(block, str)
        else render(block, "table").rstrip()
        for block in blocks
    )


def as_html(blocks: Iterable[Block]) -> str:
    """Lay out paragraphs and tables for a notebook or a page."""
    body = "".join(
        f"<p>{html.escape(block)}</p>\n"
        if isinstance(block, str)
        else f'<div style="overflow-x:auto">{render(block, "html")}</div>\n'
        for block in blocks
    )
    # The classes keep notebooks from typesetting whatever lies between two dollar signs.
    return f'<div class="tex2jax_ignore mathjax_ignore">\n{body}</div>\n'


def explain_provenance(provenance: str) -> str:
    """What a rule's provenance says about how far its formula can be trusted."""
    return _PROVENANCE[provenance]


def describe_choice(fit: Fit) -> str:
    """How k was chosen. The label of a given k would only repeat the number."""
    return "given" if reads_as_number(fit.rule) else fit.rule


class Summary:
    """A fit's estimates, intervals and statistics. Print it, or show it in a notebook.

    Attributes:
        table: A row per term, or per target and term. It has the columns `ridge`, `ridge_se`, `vif`,
            `ols`, `lower`, `upper` and `p_value`; or `ridge` alone, where the data allow no intervals.
    """

    def __init__(self, fit: Fit, level: float = 0.95, method: str = "ols") -> None:
        import pandas as pd

        one_of(method, "method", _INTERVALS)
        check_level(level)
        self._fit = fit
        self._responses = [fit.response] if isinstance(fit.response, str) else list(fit.response)

        try:
            columns = {"ridge": fit.coef, **_inference(fit, level, method)}
            self._caveat = _INTERVALS[method].format(level=f"{100 * level:g}%")
        except ValueError as error:
            columns = {"ridge": fit.coef}
            self._caveat = f"Estimates only: {error}."

        shape = (len(self._responses), len(fit.names))
        columns = {name: np.broadcast_to(values, shape) for name, values in columns.items()}
        terms = list(fit.names)
        if fit.has_intercept:
            terms.insert(0, "(intercept)")
            columns = {
                name: np.insert(values, 0, fit.intercept if name == "ridge" else np.nan, axis=1)
                for name, values in columns.items()
            }
        index = pd.MultiIndex.from_product([self._responses, terms], names=["target", "term"])
        self.table: pd.DataFrame = pd.DataFrame(
            {name: values.ravel() for name, values in columns.items()},
            index=index.droplevel("target") if isinstance(fit.response, str) else index,
        )

    def __repr__(self) -> str:
        return as_text(self._blocks())

    def _repr_html_(self) -> str:
        return as_html(self._blocks())

    def _blocks(self) -> Iterator[Block]:
        fit, targets = self._fit, len(self._responses)
        yield (
            f"Ridge regression of {self._responses[0] if targets == 1 else counted(targets, 'target')} "
            f"on {counted(len(fit.names), 'predictor')}, {_rows(fit.n, fit.dropped)}."
        )
        terms = len(self.table) // targets
        for target, response in enumerate(self._responses[:_MOST_TARGETS]):
            yield (f"{response}: " if targets > 1 else "") + self._statistics(target)
            table = self.table.iloc[target * terms : (target + 1) * terms]
            yield table.set_axis(table.index.get_level_values("term"))
        if targets > _MOST_TARGETS:
            yield f"The summary's table attribute also holds the other {targets - _MOST_TARGETS}."
        yield self._caveat
        if rule := rules.get(fit.rule):
            source = f" ({rule.citation})" if rule.citation else ""
            yield f"Rule {rule.name}{source}: {explain_provenance(rule.provenance)}. {rule.note}".rstrip()

    def _statistics(self, target: int) -> str:
        fit = self._fit
        shown = []
        for attribute, name in _STATISTICS.items():
            with contextlib.suppress(ValueError):  # An interpolating fit does not have them all.
                value = np.ravel(getattr(fit, attribute))[target]
                shown.append(f"{name} {format_number(round(value, 12))}")  # An R² of -4e-16 is 0.
        k = np.ravel(fit.k)[target]
        choice = (
            f"Shrunk by {fit.rule}" if math.isnan(k) else f"k = {format_number(k)} ({describe_choice(fit)})"
        )
        return f'{choice} at scale "{fit.scale}". {", ".join(shown)}.'


def _inference(fit: Fit, level: float, method: str) -> dict[str, Any]:
    """The table's columns after the estimates. Raises ValueError, saying why, where there are none."""
    lower, upper = np.moveaxis(fit.conf_int(level, method), -1, 0)
    columns = {"ridge_se": fit.se, "vif": fit.vif}
    with contextlib.suppress(ValueError):  # The ridge-centred intervals exist even where OLS does not.
        columns["ols"] = fit.ols_coef
    return {**columns, "lower": lower, "upper": upper, "p_value": fit.p_values(method)}


def describe_diagnosis(diagnosis: Diagnosis) -> str:
    """The verdict and every diagnostic, as text."""
    return as_text(_diagnosis_blocks(diagnosis))


def diagnosis_html(diagnosis: Diagnosis) -> str:
    """The verdict and every diagnostic, as an HTML fragment."""
    return as_html(_diagnosis_blocks(diagnosis))


def _diagnosis_blocks(diagnosis: Diagnosis) -> Iterator[Block]:
    import pandas as pd

    names = diagnosis.names
    yield f"Collinearity of {counted(len(names), 'predictor')}, {_rows(diagnosis.n, diagnosis.dropped)}."
    yield from diagnosis.verdict.splitlines()
    yield diagnosis.to_frame()

    test = diagnosis.farrar_glauber
    overall = {
        "condition number": diagnosis.condition_number,
        "largest eigenvalue": diagnosis.eigenvalues[0],
        "smallest eigenvalue": diagnosis.eigenvalues[-1],
        "sum of inverse eigenvalues": diagnosis.sum_inverse_eigenvalues,
        "determinant": diagnosis.determinant,
        "Red indicator": diagnosis.red,
        f"Farrar-Glauber chi-squared, {test.dof:g} dof": test.statistic,
        "its p-value": test.p_value,
    }
    if diagnosis.theil is not None:
        overall["Theil's measure"] = diagnosis.theil
    yield pd.Series(overall, name="value").rename_axis("overall").to_frame()

    if len(names) > _WIDEST_MATRIX:
        yield (
            "The correlations and Belsley's variance proportions are too many to show. They are in the "
            "diagnosis's attributes correlation, condition_indices and variance_proportions."
        )
        return
    yield "Correlations:"
    yield pd.DataFrame(np.round(diagnosis.correlation, 3), index=names, columns=names)
    yield "Belsley's variance proportions. Large shares at one large condition index mark entangled terms:"
    yield pd.DataFrame(
        np.round(diagnosis.variance_proportions, 3),
        index=pd.Index(diagnosis.condition_indices, name="index"),
        columns=["(intercept)", *names],
    )


def _rows(used: int, dropped: int) -> str:
    return f"from {counted(used, 'row')}" + (f" ({dropped:,} dropped for missing values)" if dropped else "")
