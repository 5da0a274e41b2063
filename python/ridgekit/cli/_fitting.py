"""ridgekit fit, and ridgekit predict."""

from __future__ import annotations

import contextlib
from argparse import Namespace
from collections.abc import Hashable, Iterator
from itertools import chain, islice
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

import ridgekit as rk
from ridgekit._model.blocks import NO_BLOCK
from ridgekit._model.glm.outcome import Outcome
from ridgekit._model.many.windows import Windows
from ridgekit._model.options import read_glm
from ridgekit._rules.choice import to_choice
from ridgekit._support.wording import counted
from ridgekit.cli._data import (
    MODEL,
    Columns,
    choose_columns,
    family_keywords,
    find_columns,
    keywords,
    open_data,
    require_numbers,
    with_columns,
)
from ridgekit.cli._many import fit_many, predict_many
from ridgekit.cli._output import Output
from ridgekit.cli._penalties import penalty_keywords
from ridgekit.files import Table, find_column

# A stream keeps p² numbers, which beyond this is no saving on most tables, and is slower.
_WIDEST_STREAM = 1000


def fit(options: Namespace, output: Output) -> None:
    """Fit once and print the summary, or fit by group or window and print a row for each."""
    _check_combination(options)
    options.k = _read_k(options.k)
    to_choice(options.k, options.literal)  # a misspelt rule should not wait for a large file
    if options.by is not None or options.window is not None:
        fit_many(options, output)
        return
    model = _fit_once(options, output)
    summary = model.summary(options.level, **keywords(options, "method"))
    if options.save is not None:
        model.save(options.save)
    if np.ndim(model.dropped):  # the responses have different rows
        pairs = zip(model.response, model.dropped, strict=True)
        output.notices += (
            f"dropped {counted(rows, 'row')} with missing values for {name}" for name, rows in pairs if rows
        )
    else:
        output.dropped(model.dropped)
    if output.format == "table":
        output.text(f"{summary}\n")
    else:
        is_glm = isinstance(model, rk.GlmFit)
        output.classes(model.classes if is_glm else None)
        output.table(summary.table.assign(k=model.k if is_glm else _k_per_term(model).ravel()))


def _read_k(k: float | str) -> float | str | list[float]:
    """Numbers with commas between them are a k for each block or response."""
    if isinstance(k, str):
        with contextlib.suppress(ValueError):
            return [float(item) for item in k.split(",")]
    return k


def _k_per_term(model: rk.Fit) -> NDArray[np.float64]:
    """For each target, k beside each term of the summary. With blocks, an unpenalised term has NaN."""
    ks = np.reshape(model.k, (np.size(model.response), -1))
    if model._blocks is None:
        return np.repeat(ks, model.has_intercept + len(model.names), axis=1)
    labels = np.array([NO_BLOCK] * model.has_intercept + list(model._blocks.labels))
    return np.where(labels == NO_BLOCK, np.nan, ks[:, labels])


def _check_combination(options: Namespace) -> None:
    if read_glm(options.family, options.offset, options.one_step) is not None:
        if options.window is not None:
            raise ValueError(
                f"--window slides sums of squares along the rows, and a {options.family} fit cannot be made "
                "from those; label the periods in a column, and use --by"
            )
        if options.method is not None:
            raise ValueError(
                f"--method is for a Gaussian fit; a {options.family} fit has Wald intervals only"
            )
    for name in ("time", "step", "forgetting", "min_rows"):
        if getattr(options, name) is not None and options.window is None:
            raise ValueError(f"--{name.replace('_', '-')} needs --window")
    if isinstance(options.window, str) and options.window != "expanding" and options.time is None:
        raise ValueError(f"--window {options.window} is a duration, so name the column of dates with --time")
    if options.statistics and options.by is None and options.window is None:
        raise ValueError("--statistics is for --by and --window; a single fit always prints its own")
    if options.level != 0.95 and (options.by is not None or options.window is not None):
        raise ValueError(
            "--level is for a single fit; groups and windows have --statistics, but no intervals"
        )
    if options.solver == "iterative" and (options.by or options.window is not None or not options.formula):
        raise ValueError("--solver iterative is for a single fit of a --formula with a large category")
    if options.folds is not None and options.k != "cv":
        raise ValueError("--folds needs --k cv")
    if options.folds is not None and (options.by is not None or options.window is not None):
        raise ValueError("--folds is for a single fit; each group or window has five folds")
    if options.leave_out is not None and options.k != "cv":
        raise ValueError("--leave-out needs --k cv")
    for name in ("leave_out", "block", "shared_k", "cov", "cluster", "method"):
        if getattr(options, name) and (options.by is not None or options.window is not None):
            raise ValueError(f"--{name.replace('_', '-')} is for a single fit, and not for groups or windows")


def _fit_once(options: Namespace, output: Output) -> Any:
    # These criteria, errors and families go back to the rows, and a formula learns its categories from all.
    needs_rows = options.k in ("loo", "cv") or options.cov == "hc3" or options.cluster is not None
    needs_rows |= options.family != "gaussian"
    tables = open_data(options, output, chunks=not needs_rows and options.formula is None)
    first = list(islice(tables, 2))
    groups = find_columns(first[0], options.leave_out)
    cluster = None if options.cluster is None else find_column(first[0].names, options.cluster)
    labels = groups if cluster is None or cluster in groups else [*groups, cluster]
    columns = choose_columns(first[0], options, output, labels)
    given = keywords(options, *MODEL, "shared_k", "threads") | penalty_keywords(options, columns)
    if len(first) == 1:
        X, y = columns.arguments(first[0], output)
    elif len(columns.predictors) > _WIDEST_STREAM:
        X, y = (
            pd.concat(columns.arguments(table, output)[0] for table in chain(first, tables)),
            columns.response,
        )
    else:
        return _stream(chain(first, tables), columns, options, output).fit(options.k, **given)
    given |= {"cv": options.folds, "groups": groups or None, "cluster": cluster}
    given |= keywords(options, "cov", "solver") | family_keywords(options, columns)
    return rk.fit(X, y, options.k, weights=columns.weights, missing=options.missing, **given)


def _stream(tables: Iterator[Table], columns: Columns, options: Namespace, output: Output) -> rk.Moments:
    moments = rk.Moments()
    for table in tables:
        moments.update(
            *columns.arguments(table, output), columns.weights, **keywords(options, "missing", "threads")
        )
    if moments.n == 0:
        raise ValueError("every row has a missing value or a weight of 0")
    return moments


def predict(options: Namespace, output: Output) -> None:
    """Print a prediction for each row."""
    options.interval |= options.level is not None
    if options.weights is not None and not options.interval:
        raise ValueError("--weights matter only to intervals, so add --interval")
    model = rk.load(options.model)
    is_many = isinstance(model, rk.Fits)
    if options.horizon is not None and not (
        is_many and isinstance(model._items, Windows) and not model._is_one
    ):
        raise ValueError("--horizon is for the forecasts of a model that was fitted with --window")
    outcome: Outcome | None = getattr(model, "_outcome", None)
    if outcome is not None and options.interval:
        raise ValueError(
            f"--interval is for a Gaussian fit; a {outcome.family} model has no prediction intervals"
        )
    if is_many and options.interval:
        raise ValueError("groups and windows keep too little for intervals; fit one of them by itself")
    (table,) = open_data(options, output)
    offset = _new_offset(outcome, table, options.offset)
    X = _new_rows(model, table, None if offset is None else offset.name)
    if is_many:
        predictions = pd.DataFrame(predict_many(model, X, offset, table, options, output), index=X.index)
    else:
        predictions = _predict_once(model, X, offset, table, options, output)
    output.classes(None if outcome is None else outcome.classes)
    kept = map(table.as_labels, find_columns(table, options.keep))
    output.table(pd.concat([*kept, predictions], axis="columns"), index=False)


def _predict_once(
    model: Any,
    X: pd.DataFrame,
    offset: pd.Series[Any] | None,
    table: Table,
    options: Namespace,
    output: Output,
) -> pd.DataFrame:
    if options.missing == "drop":
        X = (X if offset is None else X[offset.notna()]).dropna()
        if X.empty:
            raise ValueError("every row has a missing value")
        if gaps := len(table.frame) - len(X):
            output.notices.append(f"no prediction for {counted(gaps, 'row')} with missing values")

    known = {} if offset is None else {"offset": offset.loc[X.index]}
    results = {"prediction": model.predict(X, link=options.link, **known)}
    if options.interval:
        weights: pd.Series[Any] | NDArray[np.float64] | None = None
        if options.weights is not None:
            name = find_column(table.names, options.weights)
            require_numbers(table, [name])
            weights = table.frame[name].loc[X.index]
        elif model.weighted:
            weights = np.ones(len(X))
            output.notices.append(
                "the model was fitted with weights, and these intervals assume a weight of 1; "
                "--weights COLUMN gives the new rows their own"
            )
        bounds = model.predict_interval(X, weights=weights, **keywords(options, "level"))
        results["lower"], results["upper"] = np.moveaxis(bounds, -1, 0)
    if not isinstance(model.response, str):
        results = {
            f"{label}_{response}": values[:, target]
            for target, response in enumerate(model.response)
            for label, values in results.items()
        }
    return pd.DataFrame(results, index=X.index).reindex(table.frame.index)


def _new_offset(outcome: Outcome | None, table: Table, given: str | None) -> pd.Series[Any] | None:
    """The column that --offset names, or else the one that the model was fitted with."""
    if outcome is None and given is not None:
        raise ValueError("--offset is for a model that was fitted with --family; this one is Gaussian")
    wanted = given or (outcome is not None and outcome.offset)
    if wanted is False:
        return None
    if wanted is True:
        raise ValueError("the model was fitted with an offset, so name its column with --offset")
    name = find_column(table.names, wanted)
    require_numbers(table, [name])
    return table.frame[name]


def _new_rows(model: rk.Fit | rk.GlmFit | rk.Fits, table: Table, offset: Hashable) -> pd.DataFrame:
    """The columns that the model reads, under the model's spelling of their names."""
    layout, present = model._layout, dict.fromkeys(table.names)
    if not layout.by_name:
        return table.frame.drop(
            columns=[name for name in present if name in table.row_labels or name == offset]
        )
    needed = layout.sources
    found = [find_column(present, name) for name in needed]
    if len(set(found)) < len(found):
        twice = next(name for name in found if found.count(name) > 1)
        raise ValueError(f"column {twice!r} could be more than one of the model's; use their exact names")
    frame = table.frame[found]
    if layout.formula is None:
        require_numbers(table, found)
    else:
        # Labels that were text when the model was fitted stay so, even if these all look like numbers.
        labels = (find_column(present, name) for name in layout.formula.text_columns())
        frame = with_columns(frame, map(table.as_text, labels))
    return frame.set_axis(needed, axis="columns")
