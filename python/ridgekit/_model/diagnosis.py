"""A diagnosis in words and tables."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from itertools import chain
from typing import Any

import numpy as np

from ridgekit._model import collinearity
from ridgekit._model.summary import format_p_value
from ridgekit._support.wording import counted, rows_used
from ridgekit.tables import format_number
from ridgekit.tables._blocks import Block, as_html, as_text
from ridgekit.tables._plain import PlainTable

# The customary thresholds of moderate and of serious variance inflation.
_MODERATE_VIF, _SERIOUS_VIF = 5, 10
_MOST_NAMED = 30
# A wider square table cannot be read, and the attributes serve better.
_WIDEST_MATRIX = 15

Label = Callable[[str], str]


class Diagnosis(collinearity.Collinearity):
    """The result of `diagnose`. R is the predictors' correlation matrix.

    A constant column is left out of R. Its VIF is infinite, since it repeats the intercept, and its
    correlations and variance proportions are NaN.

    Attributes:
        names: The predictors.
        n: The rows of positive weight.
        dropped: How many rows ``missing="drop"`` left out.
        vif: The diagonal of R⁻¹; infinite for a column in an exact dependence.
        eigenvalues: Of R, descending.
        condition_number: sqrt(λ_max / λ_min).
        determinant: Of R.
        sum_inverse_eigenvalues: Σ 1/λ.
        red: The root mean square correlation; NaN for one column.
        constant: The names of the constant columns.
        dependencies: For each exact linear dependence, the names in it.
        theil: R² − Σ (R² − R² without a column); None without a y that varies.
    """

    __module__ = "ridgekit"
    ChiSquared = collinearity.ChiSquared

    @property
    def verdict(self) -> str:
        """The findings in plain words, a line each."""
        return "\n".join(_verdict(self, str))

    def __repr__(self) -> str:
        return as_text(self._blocks())

    def _repr_html_(self) -> str:
        return as_html(self._blocks())

    def _blocks(self) -> Iterator[Block]:
        yield f"Collinearity of {counted(len(self.names), 'predictor')}, {rows_used(self.n, self.dropped)}."
        yield from chain.from_iterable(self._sections().values())

    def _sections(self, labels: Mapping[str, str] | None = None) -> dict[str, list[Block]]:
        """The verdict, and each table with its explanation. `labels` renames terms and columns."""

        def label(name: str) -> str:
            return (labels or {}).get(name, name)

        return {
            "verdict": list(_verdict(self, label)),
            "terms": list(_describe_terms(self, label)),
            "overall": list(_describe_overall(self)),
            "correlations": list(_describe_correlations(self, label)),
            "belsley": list(_describe_belsley(self, label)),
        }


def _verdict(diagnosis: Diagnosis, label: Label) -> list[str]:
    lines = []
    varying = len(diagnosis.names) - len(diagnosis.constant)
    if diagnosis.constant:
        constant = list(map(label, diagnosis.constant))
        lines.append(f"Constant, and so of no use as a predictor: {_enumerate(constant)}.")
    consequence = "so an unpenalised fit has no unique answer. Ridge has one."
    if diagnosis.n <= varying:  # Any columns are then dependent, so their names would say nothing.
        lines.append(f"{diagnosis.n} rows are too few to tell {varying} columns apart, {consequence}")
    else:
        lines += [
            f"Exact dependence among {_enumerate(list(map(label, group)))}: one is a linear combination "
            f"of the others, {consequence}"
            for group in diagnosis.dependencies
        ]
    finite = [(label(term), dof, vif) for term, _, dof, vif in diagnosis._terms if np.isfinite(vif)]
    if not finite:
        return lines
    finite.sort(key=lambda term: -term[2])
    name, dof, worst = finite[0]
    if worst < _MODERATE_VIF:
        among = " among the other terms" if lines else ""
        return [*lines, f"No harmful collinearity{among}: the largest VIF is {worst:.3g}."]
    degree, least = ("Serious", _SERIOUS_VIF) if worst >= _SERIOUS_VIF else ("Moderate", _MODERATE_VIF)
    entangled = [term for term, _, vif in finite if vif >= least]
    errors = f"error of {name} is" if dof == 1 else f"errors of {name} are typically"
    return [
        *lines,
        f"{degree} collinearity: {_enumerate(entangled)} {'is' if len(entangled) == 1 else 'are'} "
        f"entangled with other terms (VIF of {least} or more). Without shrinkage, the standard {errors} "
        f"{format_number(np.sqrt(worst), 3)} times what uncorrelated terms would give.",
    ]


def _describe_terms(diagnosis: Diagnosis, label: Label) -> Iterator[Block]:
    terms, first, dof, vif = map(np.array, zip(*diagnosis._terms, strict=True))
    is_lone = ~np.isin(terms, list(diagnosis._wide_terms))
    columns: dict[str, Any] = {} if is_lone.all() else {"Columns": dof}
    columns |= {"VIF": vif, "Tolerance": 1 / vif}
    text = (
        "A variance inflation factor (VIF) says how many times the other terms multiply the variance of "
        "a term's unpenalised estimate. Tolerance is its inverse."
    )
    if not is_lone.all():
        text += " A term of d columns, such as a category, has the d-th root of its generalised VIF."
    # Rounded, since the F of a column that is orthogonal to the others comes out as 1e-15 or so.
    f_statistics = np.where(is_lone, np.round(diagnosis.f_statistics[first], 9), np.nan)
    if np.isfinite(f_statistics).any():
        p_values = np.where(is_lone, diagnosis.f_p_values[first], np.nan)
        columns |= {"F": f_statistics, "p-value": list(map(format_p_value, p_values))}
        text += " F and its p-value test whether the other columns explain any of a column."
    if diagnosis.klein is not None:
        columns["Klein's rule"] = np.where(is_lone, np.where(diagnosis.klein[first], "yes", "no"), "-")
        text += " Klein's rule asks whether they explain it better than all columns explain the response."
    yield PlainTable.of(columns, list(map(label, terms.tolist())), "Term")
    yield text


def _describe_overall(diagnosis: Diagnosis) -> Iterator[Block]:
    test = diagnosis.farrar_glauber
    measures = {
        "Condition number": (diagnosis.condition_number, 1),
        "Largest eigenvalue of the correlations": (diagnosis.eigenvalues[0], 1),
        "Smallest eigenvalue": (diagnosis.eigenvalues[-1], 1),
        "Sum of the inverse eigenvalues": (diagnosis.sum_inverse_eigenvalues, len(diagnosis.eigenvalues)),
        "Determinant": (diagnosis.determinant, 1),
        "Root mean square correlation (Red)": (round(diagnosis.red, 12), 0),
    }
    if diagnosis.theil is not None:
        measures["Theil's measure"] = (round(diagnosis.theil, 12), 0)
    if diagnosis.determinant == 0 and diagnosis.eigenvalues[-1] > 0:
        del measures["Determinant"]  # It is too small for a float, and is not 0.
    values, ideals = zip(*measures.values(), strict=True)
    yield PlainTable.of({"Value": np.array(values), "If uncorrelated": ideals}, list(measures), "Measure")
    if test.dof > 0 and np.isfinite(test.statistic):
        yield (
            "The Farrar-Glauber test that the columns are uncorrelated: chi-squared "
            f"{format_number(round(test.statistic, 9))} on {counted(test.dof, 'degree')} of freedom, "
            f"p-value {format_p_value(test.p_value)}."
        )


def _describe_correlations(diagnosis: Diagnosis, label: Label) -> Iterator[Block]:
    names = list(map(label, diagnosis.names))
    if len(names) > _WIDEST_MATRIX:
        yield "The correlations and Belsley's variance proportions are too many to show."
        return
    yield "Correlations:"
    yield PlainTable(names, np.round(diagnosis.correlation.T, 3), [(None, names)])


def _describe_belsley(diagnosis: Diagnosis, label: Label) -> Iterator[Block]:
    if len(diagnosis.names) > _WIDEST_MATRIX:
        return
    yield (
        "Belsley's variance proportions divide each unpenalised estimate's variance among the rows below. "
        "Large shares at one large condition index mark entangled terms:"
    )
    yield PlainTable(
        list(map(label, ["(intercept)", *diagnosis.names])),
        np.round(diagnosis.variance_proportions.T, 3),
        [("Condition index", [float(f"{index:.4g}") for index in diagnosis.condition_indices])],
    )


def _enumerate(names: list[str]) -> str:
    if len(names) > _MOST_NAMED:
        return f"{', '.join(names[:_MOST_NAMED])} and {len(names) - _MOST_NAMED} more"
    return names[0] if len(names) == 1 else f"{', '.join(names[:-1])} and {names[-1]}"
