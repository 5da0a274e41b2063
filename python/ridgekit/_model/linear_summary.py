"""The parts of a linear fit's `Summary`."""

from __future__ import annotations

import contextlib
import math
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from ridgekit import _core
from ridgekit._data.arrays import Array
from ridgekit._data.errors import listing
from ridgekit._model.inference import INTERCEPT, Inference, upper_tail
from ridgekit._model.parts import gather
from ridgekit._model.summary import Summary, describe_k, describe_rule
from ridgekit._support.wording import counted, rows_used, span

if TYPE_CHECKING:
    import pandas as pd

# A term that adds less than this share of y's spread, or of the largest term's, is shown as 0.
_NEGLIGIBLE_TERM = 1e-11
# The intercept is a difference of means, and is shown as 0 below this share of their sizes.
_NEGLIGIBLE_MEAN = 1e-14
# The usual rule of thumb.
_FEW_CLUSTERS = 30
_BINARY_CODES = ((0, 1), (1, 2), (-1, 1))

_FIGURES = {
    "edf": "Effective number of slopes",
    "r2": "R²",
    "adj_r2": "Adjusted R²",
    "aic": "AIC",
    "bic": "BIC",
}
_OLS_HEADINGS = {
    "classical": "Least squares (OLS)",
    "hc3": "Least squares (OLS), robust errors",
    "cluster": "Least squares (OLS), clustered errors",
}
_INTERVAL_HEADINGS = {"mixed": "Mixed model", "posterior": "Posterior", "sandwich": "Ridge"}
_INTERVALS = {
    "ols": "are those of OLS. They are centred on its estimate, not on the ridge one, and do not depend "
    "on k.",
    "mixed": "are those of the mixed model, in which the penalised coefficients are random. They are centred "
    "on the ridge estimate, and take k as known.",
    "posterior": "are posterior ones, centred on the ridge estimate. They take k as known, and can cover "
    "less often than stated.",
    "sandwich": "use the ridge standard error and are centred on the ridge estimate. They ignore the bias of "
    "shrinking, and can cover far less often than stated.",
}


def summarise(fit: Inference, level: float, method: str | None) -> Summary:
    """What `Fit.summary` returns."""
    import pandas as pd

    fit._check_method(method)
    upper_tail(level)
    targets = [fit.response] if isinstance(fit.response, str) else fit.response
    shown = {"ridge": ("Ridge", "Estimate")}
    try:
        columns = _inference(fit, level, method)
    except ValueError as error:
        columns, notes = {}, [f"Estimates only: {str(error).replace('s2_k', 'the error variance')}."]
    else:
        used = method or ("mixed" if fit._defaults_to_mixed() else "ols")
        shown |= _headings(fit, level, used, "ols" in columns)
        notes = list(_explain(fit, level, used, by_default=method is None))
    notes += [*_point_to_family(fit, targets), *describe_rule(fit.rule)]

    terms = [INTERCEPT] * fit.has_intercept + fit.names
    index = pd.MultiIndex.from_product([targets, terms], names=["target", "term"])
    table = pd.DataFrame(
        {"ridge": _per_term(fit, fit.coef, fit.intercept)}
        | {name: _per_term(fit, values, np.nan) for name, values in columns.items()},
        index=index.droplevel("target") if isinstance(fit.response, str) else index,
    )
    return Summary(
        _heading(fit, targets),
        _choices(fit, targets),
        _figures(fit, targets),
        table,
        notes,
        shown=shown,
        rounding=_rounding(fit, table),
        block_tables=_block_tables(fit),
        library=fit._library,
    )


def _per_term(fit: Inference, slopes: Any, intercept: Any) -> Array:
    """A column of the table."""
    values = np.broadcast_to(slopes, (np.size(fit.response), len(fit.names)))
    return (np.insert(values, 0, intercept, axis=1) if fit.has_intercept else values).ravel()


def _inference(fit: Inference, level: float, method: str | None) -> dict[str, Array]:
    """The table's columns after the estimates. Raises ValueError, saying why, where there are none."""
    if method == "ols" or (method is None and not fit._defaults_to_mixed()):
        fit._require_ols_intervals("an interval")
    lower, upper = np.moveaxis(fit.conf_int(level, method), -1, 0)
    intervals = {"lower": lower, "upper": upper, "p_value": fit.p_values(method)}
    # The ridge standard error is a classical one, and would mislead beside robust ones.
    columns = ({"ridge_se": fit.se} if fit.cov == "classical" else {}) | {"vif": fit.vif}
    if not fit._has_ols_intervals:  # The ridge-centred intervals exist even where OLS does not.
        return columns | intervals
    centre, error, _ = fit._estimates("ols")
    return columns | {"ols": centre} | intervals | {"ols_se": error}


def _headings(fit: Inference, level: float, method: str, has_ols: bool) -> dict[str, tuple[str, str]]:
    """The intervals stand under the name of the estimate that they belong to."""
    ols = _OLS_HEADINGS[fit.cov]
    group, percent = _INTERVAL_HEADINGS.get(method, ols), f"{100 * level:g}%"
    intervals = {
        "lower": (group, f"{percent} lower"),
        "upper": (group, f"{percent} upper"),
        "p_value": (group, "p-value"),
    }
    ridge = {"ridge_se": ("Ridge", "Std. error"), "vif": ("Ridge", "VIF")} if fit.cov == "classical" else {}
    if method == "ols":
        return ridge | {"ols": (ols, "Estimate"), "ols_se": (ols, "Std. error")} | intervals
    return ridge | intervals | ({"ols": ("OLS", "Estimate")} if has_ols else {})


def _explain(fit: Inference, level: float, method: str, by_default: bool) -> Iterator[str]:
    yield "The ridge estimates are the fitted model." + (
        " Their standard errors leave out the bias of shrinking, and VIF is the variance inflation factor "
        "that remains after it."
        if fit.cov == "classical"
        else ""
    )
    yield f"The {100 * level:g}% intervals and the p-values {_INTERVALS[method]} {_assumptions(fit)}"
    if method == "mixed" and by_default:
        yield "OLS cannot estimate every term from these data, so only the unpenalised terms have them."
    if method != "ols":
        return
    formula = fit._layout.formula
    if fit.cov == "cluster" and formula is not None and formula.levels.keys() - {formula.absorbed}:
        yield "Disregard the interval of any level whose rows lie in one cluster: it is far too narrow."
    if (undetermined := ~fit._estimable).any():
        yield (
            f"OLS has no unique estimate for exactly dependent columns: {_names(fit, undetermined)}. "
            "Ridge shares their effect among them."
        )
    if (unseen := np.isnan(fit._estimates("ols")[1]) & ~undetermined).any():
        cause = (
            "rests on a row that OLS must fit exactly" if fit.cov == "hc3" else "is fitted to whole clusters"
        )
        yield f"The residuals cannot show the error of a coefficient that {cause}: {_names(fit, unseen)}."


def _point_to_family(fit: Inference, targets: list[str]) -> Iterator[str]:
    """A y that takes only the values a and b has the variance (mean − a)(b − mean), which a fit knows."""

    def has_two_values(solved: _core.Fit) -> Array:
        means, norms = (each[solved.coef.shape[1] :] for each in _core.means_and_norms(solved.basis))
        variances = norms**2 / solved.basis.weight
        matches = [np.isclose(variances, (means - a) * (b - means), 1e-10, 0) for a, b in _BINARY_CODES]
        return np.any(matches, axis=0) & (variances > 0) & (np.abs(means) > 1e-10)  # type: ignore[no-any-return]

    if binary := [targets[target] for target in np.flatnonzero(gather(fit._fits, has_two_values))]:
        yield (
            f"{listing(binary)} takes only two values, and a linear fit can predict outside them. "
            'To predict probabilities, fit it with family="binomial".'
        )


def _assumptions(fit: Inference) -> str:
    start = "They assume that the model has the right terms, and that"
    if fit.cov == "hc3":
        return f"{start} the rows are independent. The errors' variances may differ (HC3)."
    if fit.cov == "cluster":
        few = " With so few, they can still be too narrow." if np.min(fit.clusters) < _FEW_CLUSTERS else ""
        return (
            f"{start} the {span(fit.clusters, ',')} clusters are independent of each other. Within a "
            f"cluster, errors may be correlated and their variances may differ.{few}"
        )
    variances = "variances in inverse proportion to the weights" if fit.weighted else "equal variance"
    return (
        f"{start} the errors are independent and roughly normal, with {variances}. If rows come in groups or "
        "follow each other in time, the intervals can be far too narrow."
    )


def _names(fit: Inference, flags: Array) -> str:
    names = fit.names
    return listing([names[column] for column in np.flatnonzero(flags.any(axis=0))])


def _heading(fit: Inference, targets: list[str]) -> str:
    rows = f"from {span(fit.n, ',')} rows each" if fit._rows_differ else rows_used(fit.n, fit.dropped)
    return (
        f"Ridge regression of {targets[0] if len(targets) == 1 else counted(len(targets), 'target')} "
        f"on {counted(len(fit.names), 'predictor')}, {rows}." + _describe_unpenalised(fit)
    )


def _describe_unpenalised(fit: Inference) -> str:
    """Sentences on the terms that are not shrunk, if there are any."""
    free = set(fit.unpenalized)
    labels = fit.names
    if (formula := fit._layout.formula) is not None and free:
        for term, columns in formula.term_columns().items():
            if free.issuperset(labels[columns.start : columns.stop]):  # name it once, in place of its columns
                labels[columns.start : columns.stop] = [term] * len(columns)
    terms = list(dict.fromkeys(labels[column] for column in fit._basis.unpenalized))
    text = f" Unpenalised: {listing(terms)}." if terms else ""
    if (absorbed := fit._layout.absorbed) is not None:
        text += (
            f" Absorbed, and unpenalised: {absorbed.term!r}, with {counted(len(absorbed.levels), 'level')}."
        )
    return text


def _choices(fit: Inference, targets: list[str]) -> list[str]:
    ks = np.ravel(fit.k)
    counts, rows = (np.broadcast_to(each, len(targets)) for each in (fit.effective_n, fit.n))
    sentences = []
    for target, name in enumerate(targets):
        text = describe_k(ks[target] if fit.blocks is None else None, fit.rule, fit.scale)
        if counts[target] != rows[target]:
            text += f" Only {counts[target]} rows count: the rest are copies, or are tied to them."
        own = f", {rows_used(rows[target], fit.dropped[target])}" if fit._rows_differ else ""
        sentences.append(f"{name}{own}: {text}" if len(targets) > 1 else text)
    return sentences


def _figures(fit: Inference, targets: list[str]) -> pd.DataFrame:
    import pandas as pd

    figures = {}
    for attribute, name in _FIGURES.items():
        with contextlib.suppress(ValueError):  # An interpolating fit does not have them all.
            figures[name] = np.round(np.ravel(getattr(fit, attribute)), 12) + 0.0  # An R² of -4e-16 is 0.
    return pd.DataFrame(figures, pd.Index(targets, name="target"))


def _block_tables(fit: Inference) -> list[pd.DataFrame]:
    import pandas as pd

    if fit.blocks is None:
        return []
    figures = np.stack([fit.k, np.round(fit.block_edf, 12), np.round(fit.block_share, 12)], axis=-1) + 0.0
    blocks, headings = pd.Index(fit.blocks, name="Block"), ["k", _FIGURES["edf"], "Share of the fit"]
    return [pd.DataFrame(own, blocks, headings) for own in figures.reshape(-1, len(blocks), 3)]


def _rounding(fit: Inference, table: pd.DataFrame) -> dict[str, Array]:
    """For the table's columns, the size in each row below which a value is only rounding."""

    def floors(solved: _core.Fit) -> Array:
        p = solved.coef.shape[1]
        means, norms = _core.means_and_norms(solved.basis)
        sizes = np.abs(solved.coef)
        least_term = _NEGLIGIBLE_TERM * np.maximum(norms[p:], (sizes * norms[:p]).max(axis=1))
        slopes = least_term[:, np.newaxis] / np.where(norms[:p] > 0, norms[:p], np.inf)
        mean_size = np.abs(means[p:]) + sizes @ np.abs(means[:p])
        return np.column_stack(
            [least_term / math.sqrt(solved.basis.weight) + _NEGLIGIBLE_MEAN * mean_size, slopes]
        )

    both = gather(fit._fits, floors)
    in_units = _per_term(fit, both[:, 1:], both[:, 0])
    result = dict.fromkeys(table.columns.difference(["p_value", "vif"]), in_units)
    return result | {"vif": np.full(len(table), _NEGLIGIBLE_TERM)}
