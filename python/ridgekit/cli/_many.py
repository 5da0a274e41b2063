"""ridgekit fit and ridgekit predict, for groups and windows."""

from __future__ import annotations

import datetime
from argparse import Namespace
from typing import Any

import numpy as np
import pandas as pd

import ridgekit as rk
from ridgekit._model.many.items import Groups
from ridgekit._model.many.windows import Windows
from ridgekit._support.wording import counted
from ridgekit.cli._data import (
    MODEL,
    choose_columns,
    family_keywords,
    find_columns,
    keywords,
    open_data,
    with_columns,
)
from ridgekit.cli._output import Output
from ridgekit.cli._penalties import penalty_keywords
from ridgekit.files import Table, find_column


def fit_many(options: Namespace, output: Output) -> None:
    """Print a row for each group or window."""
    (table,) = open_data(options, output)
    by = find_columns(table, options.by)
    time = [] if options.time is None else [find_column(table.names, options.time)]
    columns = choose_columns(table, options, output, by, time=time)
    X, y = columns.arguments(table, output)
    given = {"weights": columns.weights, **keywords(options, "k", *MODEL, "missing", "statistics", "threads")}
    given |= penalty_keywords(options, columns)
    if options.window is None:
        fits, item = rk.fit_groups(X, y, by, **given, **family_keywords(options, columns)), "group"
        output.classes(fits.classes)
        frame = fits.to_frame().rename_axis(by)
    else:
        window = None if options.window == "expanding" else options.window
        given |= keywords(options, "forgetting", "min_rows", "step")
        fits = rk.fit_rolling(X, y, window, groups=by or None, time=time[0] if time else None, **given)
        frame, item = fits.to_frame(), "window"
    failed = frame["status"] != "ok"
    if failed.all():
        raise ValueError(
            f"no {item} could be fitted: {frame['status'].iloc[-1] if len(frame) else 'too few rows'}"
        )
    if item == "group" and failed.any():
        output.notices.append(f"{failed.sum()} of {len(frame)} groups could not be fitted; see their status")
    if options.save is not None:
        fits.save(options.save)
    if options.statistics and options.forgetting in (None, 1):
        frame["n"] = frame["n"].astype("Int64")
    output.dropped(fits.dropped)
    output.table(_with_dates_as_text(frame))


def _with_dates_as_text(frame: pd.DataFrame) -> pd.DataFrame:
    """Dates in the index as ISO 8601, without a time of day if none has one."""
    levels = [frame.index.get_level_values(level) for level in range(frame.index.nlevels)]
    levels = [level.astype(str) if level.dtype.kind in "mM" else level for level in levels]
    return frame.set_axis(levels[0] if len(levels) == 1 else pd.MultiIndex.from_arrays(levels))


def predict_many(
    fits: rk.Fits, X: pd.DataFrame, offset: Any, table: Table, options: Namespace, output: Output
) -> dict[str, Any]:
    """Each row's prediction by its group's equation, or its forecast from the windows before it."""
    items = fits._items
    given = {"link": options.link, "offset": offset, "missing": options.missing}
    if fits._is_one:
        return {"prediction": fits.predict(X, **given)}
    if not isinstance(items, Groups | Windows):
        raise ValueError("these fits are of a batch, so nothing says which of them predicts a row")
    if items.labels is not None:
        X = with_columns(X, _group_columns(items.labels, items.by, table))
    if isinstance(items, Groups):
        label, values = "prediction", fits.predict(X, **given)
    else:
        if items.time_name is not None:
            time = table.frame[find_column(table.names, items.time_name)]
            X = with_columns(X, [time.rename(items.time_name)])
        elif items.index is not None and len(X) == items.rows:
            X = X.set_axis(items.index)  # a file's rows have no labels of their own to compare
        label, values = "forecast", fits.forecast(X, missing=options.missing, **keywords(options, "horizon"))
    if gaps := int(np.isnan(values).sum()):
        cause = "their group has no fit" if isinstance(items, Groups) else "no earlier window has a fit"
        also = ", or a value is missing" if options.missing == "drop" else ""
        output.notices.append(f"no {label} for {counted(gaps, 'row')}: {cause}{also}")
    return {label: values}


def _group_columns(labels: Any, by: str | list[str] | None, table: Table) -> list[pd.Series[Any]]:
    """The groups' columns, read as they were fitted: text stays text, even if these all look like numbers."""
    if by is None:
        raise ValueError(
            "the groups of these fits did not come from named columns, so DATA cannot supply them"
        )
    names = [by] if isinstance(by, str) else by
    columns = []
    for name, example in zip(names, labels[0] if len(names) > 1 else labels[:1], strict=True):
        read = table.as_text if isinstance(example, str) else table.as_numbers
        column = read(find_column(table.names, name)).rename(name)
        if isinstance(example, np.datetime64 | datetime.date):
            column = pd.to_datetime(column, format="ISO8601")
        columns.append(column.dt.date if type(example) is datetime.date else column)
    return columns
