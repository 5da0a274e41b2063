"""Fitting and analysing the data, and handing each section what it shows."""

from __future__ import annotations

import inspect
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from ridgekit._analysis.compare import compare_data, path_data
from ridgekit._analysis.diagnose import diagnose_data
from ridgekit._data import Data
from ridgekit._data.errors import show
from ridgekit._data.frames import as_frame
from ridgekit._model.fit import fit
from ridgekit._model.fitted import Fit
from ridgekit._model.glm.fitted import GlmFit
from ridgekit._model.glm.reading import read_data
from ridgekit._model.influence import influence_of
from ridgekit._model.options import Glm, Options, read_glm, read_options
from ridgekit._model.robust import prepare_robust
from ridgekit._model.term_labels import Labels
from ridgekit._model.used_rows import UsedRows
from ridgekit.plots._rows import Points
from ridgekit.report import _rules, _sections
from ridgekit.report._page import page
from ridgekit.tables._blocks import as_html


def assemble(
    X: Any,
    y: Any,
    k: Any,
    rules: Any,
    title: str | None,
    given_labels: Mapping[str, str] | None,
    level: float,
    keywords: dict[str, Any],
) -> tuple[str, int]:
    """The page, and how many rows were dropped. `keywords` are those of `fit`."""
    model = fit(X, y, k, **keywords)
    if not isinstance(model.response, str):
        raise ValueError(f"a report is on one response, but y has {len(model.response)} columns")
    labels = Labels.of(model._layout, given_labels)
    _refuse_unused(given_labels or {}, labels, y if isinstance(X, str) else X)

    given = {name: each.default for name, each in inspect.signature(fit).parameters.items()} | keywords
    options = read_options(
        *(given[name] for name in ("scale", "intercept", "literal", "threads", "unpenalized", "penalty"))
    )
    glm = read_glm(given["family"], given["offset"], given["one_step"])
    data, summary = _read(X, y, given, options, glm), model.summary(level)
    points = Points.of(model, data, labels)
    comparison = compare_data(data, rules, options, level, glm=glm).to_frame()
    path = path_data(data, np.empty(0), options, glm).to_frame()
    sections = {
        "The fitted model": _sections.model(model, summary, labels, level),
        "How far to trust it": _sections.trust(summary, points, _influence(model, data)),
        "Collinearity": _collinearity(data if glm is None else replace(data, y=None), options, labels),
        "The choice of k": _sections.along_k(path, model, labels),
        "Other rules for k": _rules.comparison(comparison, summary, points, labels, level, options.literal),
    }
    return page(title or f"Ridge regression of {points.response}", sections), model.dropped


def _read(X: Any, y: Any, given: dict[str, Any], options: Options, glm: Glm | None) -> Data:
    """The rows and columns that the fit used. A column of clusters or groups is no predictor."""
    reading = {name: given[name] for name in ("weights", "groups")}
    reading |= {"absorb": options} if glm is None else {"offset": glm.offset}

    def read(X: Any, y: Any) -> Data:
        return prepare_robust(X, y, given["cov"], given["cluster"], given["missing"], **reading)[0]

    return read(X, y) if glm is None else read_data(X, y, glm, read)[0]


def _refuse_unused(given: Mapping[str, str], labels: Labels, source: Any) -> None:
    """A whole codebook may be passed, but a name that is nowhere is a slip."""
    frame = as_frame(source)
    for name in map(str, given):
        if name not in labels.used and (frame is None or name not in frame):
            raise ValueError(f"labels has {show(name)}, which is no term of the model or column of the data")


def _influence(model: Fit | GlmFit, data: Data) -> Any:
    """`Fit.influence` for the rows that were fitted. None for another family."""
    if not isinstance(model, Fit):
        return None
    rows = UsedRows.read(data, "raise")
    table = influence_of(data, rows, model._predict(rows.x), model._row_variances, model._statistics["s2_k"])
    return table.iloc[rows.positions]


def _collinearity(data: Data, options: Options, labels: Labels) -> Iterator[str]:
    if (absorbed := data.layout.absorbed) is not None:
        yield as_html([f"The absorbed term, {labels[absorbed.term]}, is left out here."])
    yield from _sections.collinearity(diagnose_data(data, options.threads), labels)
