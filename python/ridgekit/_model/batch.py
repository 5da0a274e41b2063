"""Many fits in one call: stacked problems, groups and rolling windows."""

import dataclasses
import datetime
import functools
from typing import Any

import numpy as np

from ridgekit import _core
from ridgekit._data import Data, Layout, as_numbers, prepare, refuse_look_ahead
from ridgekit._data.arrays import column_of
from ridgekit._data.errors import row_name, show
from ridgekit._data.panel import Panel
from ridgekit._data.times import Duration, cutoffs_of, read_duration, ticks_of
from ridgekit._model.calls import call_core
from ridgekit._model.glm.reading import core_glm, read_data
from ridgekit._model.many.fits import Fits
from ridgekit._model.many.items import Groups, Items
from ridgekit._model.many.windows import Windows
from ridgekit._model.options import Glm, Options, read_glm, read_options
from ridgekit._rules.choice import KSpec
from ridgekit._support.checks import whole_number
from ridgekit._support.libraries import library_of


def fit_batch(
    X: Any,
    y: Any,
    k: KSpec = "auto",
    *,
    scale: str = "sd",
    intercept: bool = True,
    unpenalized: Any = None,
    penalty: Any = None,
    family: str = "gaussian",
    offset: Any = None,
    one_step: bool = False,
    weights: Any = None,
    statistics: bool = False,
    literal: bool = False,
    threads: int | None = None,
) -> Fits:
    """Fit a stack of problems of one shape, each with its own k.

    X is (items, n, p), y is (items, n), and weights and offsets are (items, n) or (n,). With `statistics`,
    the result also has each item's n, edf, r2 and se. The other arguments are those of `fit`.
    """
    options = read_options(scale, intercept, literal, threads, unpenalized, penalty)
    return fit_stack(
        X, y, weights, k, options, statistics=statistics, glm=_read_glm(family, offset, one_step, statistics)
    )


def fit_stack(
    X: Any,
    y: Any,
    weights: Any,
    k: KSpec,
    options: Options,
    layout: Layout | None = None,
    statistics: bool = False,
    glm: Glm | None = None,
) -> Fits:
    """`fit_batch`, for a caller that has read its options, and applied them to its `layout` if it has one."""
    choice = options.choice(k)
    stack, shape = as_numbers(X, "X"), np.shape(y)
    if stack.ndim != 3:
        raise ValueError(f"X must have the shape (items, n, p), not {stack.shape}")
    if shape != stack.shape[:2]:
        raise ValueError(f"X has shape {stack.shape}, so y must have {stack.shape[:2]}, not {shape}")
    weights = _for_each_item(weights, "weights", shape)
    if layout is None:
        layout = Layout.of_array(stack.shape[2], None)
        options = options.applied_to(layout)
    if glm is None:
        results = _core.fit_batch(stack, as_numbers(y, "y"), weights, choice, options, _wanted(statistics))
        return Fits(results, layout, Items())
    flat = np.ravel(y) if np.asarray(y).dtype.kind in "OUS" else as_numbers(y, "y").ravel()
    data, outcome = read_data(
        stack, flat, glm, lambda X, y: Data(X, as_numbers(y, "y"), weights, None, 0, layout)
    )
    assert data.y is not None
    family = glm.family, _for_each_item(glm.offset, "offset", shape), glm.one_step
    results = _core.fit_glm_batch(stack, data.y.reshape(shape), weights, choice, options, family)
    return Fits(results, layout, Items(), outcome=outcome)


def _for_each_item(values: Any, role: str, shape: tuple[int, ...]) -> Any:
    if values is None:
        return None
    values = as_numbers(values, role)
    if values.shape not in (shape, shape[1:]):
        raise ValueError(f"{role} must have the shape of y, {shape}, not {values.shape}")
    return np.broadcast_to(values, shape)


def _read_glm(family: str, offset: Any, one_step: bool, statistics: bool) -> Glm | None:
    glm = read_glm(family, offset, one_step)
    if glm is not None and _wanted(statistics):
        raise ValueError(
            f"statistics are those of a Gaussian fit; fit one {family} item alone for its summary"
        )
    return glm


def fit_groups(
    X: Any,
    y: Any,
    groups: Any,
    k: KSpec = "auto",
    *,
    scale: str = "sd",
    intercept: bool = True,
    unpenalized: Any = None,
    penalty: Any = None,
    family: str = "gaussian",
    offset: Any = None,
    one_step: bool = False,
    weights: Any = None,
    missing: str = "raise",
    statistics: bool = False,
    literal: bool = False,
    threads: int | None = None,
) -> Fits:
    """Fit each group of rows by itself, with its own k.

    `groups` holds a label per row, of any type and in any order, or names the labels' column, or several
    columns to cross. `statistics` is as for `fit_batch`. The other arguments are those of `fit`, except that
    a missing value fails only its own group, unless a model formula reads it.
    """
    if groups is None:
        raise ValueError("groups is needed: pass a label per row, or the name of their column")
    options = read_options(scale, intercept, literal, threads, unpenalized, penalty)
    choice = options.choice(k)
    glm = _read_glm(family, offset, one_step, statistics)
    panel = Panel(X, y, weights, missing)
    panel.read_groups(groups)
    read = functools.partial(panel.prepare, offset=offset)
    data, outcome = (read(X, y), None) if glm is None else read_data(X, y, glm, read)
    labels = panel.labels
    assert labels is not None
    arguments = data, panel.codes, len(labels), choice, options.applied_to(data.layout)
    if glm is None:
        results = call_core(_core.fit_groups, *arguments, _wanted(statistics))
    else:
        results = call_core(_core.fit_glm_groups, *arguments, core_glm(glm, data))
    items = Groups(labels=labels, by=panel.by)
    return Fits(results, data.layout, items, data.dropped, library_of(X, y), outcome=outcome)


def fit_rolling(
    X: Any,
    y: Any,
    window: int | str | datetime.timedelta | np.timedelta64 | None = None,
    k: KSpec = "auto",
    *,
    groups: Any = None,
    time: Any = None,
    step: int = 1,
    forgetting: float = 1.0,
    min_rows: int | None = None,
    scale: str = "sd",
    intercept: bool = True,
    unpenalized: Any = None,
    penalty: Any = None,
    weights: Any = None,
    missing: str = "raise",
    statistics: bool = False,
    literal: bool = False,
    threads: int | None = None,
) -> Fits:
    """Fit the window that ends at each row, each with its own k. `Fits.forecast` then predicts out of sample.

    The items are in the order of the data's rows. Rows of one group and time share one item.

    Args:
        window: The rows in a window; a duration such as ``"90D"`` or ``"6M"``, which holds the times after
            t − duration up to t; or None for all the rows so far.
        groups: As for `fit_groups`. No window reaches from one group into another.
        time: Each row's time, or the name of their column: dates, ISO 8601 text or numbers, in any order.
            Without it the rows are taken in their order, but a duration uses a pandas index of dates.
        step: Above 1, only a group's first window is fitted and each step-th after it, and only those are
            items.
        forgetting: How much each row weighs, relative to the next. The rules and criteria then use the
            effective n, (Σw)² / Σw².
        min_rows: The fewest rows of a window to fit. By default `window` if it counts rows, or else p + 2.
        missing: Under ``"raise"``, a missing value fails the windows that hold it, or is an error if a model
            formula reads it. Under ``"drop"``, its row keeps its place, with weight 0. A row that lacks its
            group or time is an error, or under ``"drop"`` is in no window.
        statistics: As for `fit_batch`.

    The other arguments are those of `fit`. loo and cv need a window that does not expand and no forgetting,
    and refit each window from its rows; with any other k, the cost per row does not grow with the window.
    """
    options = read_options(scale, intercept, literal, threads, unpenalized, penalty)
    choice = options.choice(k)
    duration = read_duration(window)
    length = _length("window", None if duration else window)
    extent = (
        length,
        _length("min_rows", min_rows),
        float(forgetting),
        min(whole_number(step, "step", 1), 2**62),
    )
    data, windows = _read_series(X, y, weights, missing, groups, time, duration)
    ticks = None if windows.times is None else ticks_of(windows.times)
    panel = windows.codes, 1 if windows.labels is None else len(windows.labels), ticks
    cutoffs = None if duration is None else cutoffs_of(windows.times, duration)
    options = options.applied_to(data.layout)
    try:
        results = call_core(
            _core.fit_rolling,
            _in_place(data),
            panel,
            (*extent, cutoffs),
            choice,
            options,
            _wanted(statistics),
        )
    except _core.TiedTimesError as error:
        raise _explain_tie(windows, error.args[1], error.args[2], length) from None
    # The core lists no ends if every row is one, and so also if there are no windows at all.
    ends = results.pop("ends", None if len(results["k"]) else np.arange(0))
    windows = dataclasses.replace(windows, ends=ends)
    if data.layout.formula is not None:
        refuse_look_ahead(data, y, windows.ticks(), windows.last_rows()[results["status"] == 0])
    return Fits(results, data.layout, windows, data.dropped, library_of(X, y))


def _read_series(
    X: Any, y: Any, weights: Any, missing: str, groups: Any, time: Any, duration: Duration | None
) -> tuple[Data, Windows]:
    """The data, and where each of its rows stands."""
    if groups is None and time is None and duration is None:
        data = prepare(X, y, weights=weights, missing=missing)
        return data, Windows(index=data.index, rows=len(column_of(data.x, 0)))
    panel = Panel(X, y, weights, missing)
    if groups is not None:
        panel.read_groups(groups)
    if time is None and duration is not None:
        if type(panel.index).__name__ not in ("DatetimeIndex", "PeriodIndex", "TimedeltaIndex"):
            raise ValueError(
                'a window that is a duration needs each row\'s time: pass time=, such as time="date"'
            )
        time = panel.index.name or "index"
    if time is not None:
        panel.read_times(time)
    data = panel.prepare(X, y)
    return data, Windows(
        index=data.index,
        rows=len(column_of(data.x, 0)),
        codes=panel.places(),
        labels=panel.labels,
        by=panel.by,
        times=panel.times,
        time_name=panel.time_name,
    )


def _in_place(data: Data) -> Data:
    """The data with each dropped row kept in its place, at weight 0."""
    if data.rows is None:
        return data
    kept = np.zeros(len(data.rows) + data.dropped)
    kept[data.rows] = 1 if data.weights is None else data.weights[data.rows]
    return dataclasses.replace(data, weights=kept, rows=None)


def _explain_tie(windows: Windows, row: int, other: int, length: int) -> ValueError:
    assert windows.times is not None
    group = ""
    if windows.labels is not None and windows.codes is not None:
        group = f" in the group {show(windows.labels[windows.codes[row]])}"
    return ValueError(
        f"{row_name(row, windows.index)} and {row_name(other, windows.index)} both have the time "
        f"{str(windows.times[row]).removesuffix(' 00:00:00')}{group}, so "
        f"{'a window of rows' if length else 'forgetting'} cannot tell which is older; tell the series apart "
        "by their groups, or let such rows enter together, in a window that expands or is a duration such as "
        '"90D", without forgetting'
    )


def _wanted(statistics: bool) -> bool:
    if statistics not in (True, False):
        raise ValueError(f"statistics must be True or False, got {statistics!r}")
    return bool(statistics)


def _length(name: str, rows: Any) -> int:
    """The core's argument for a number of rows, where 0 stands for None."""
    return 0 if rows is None else min(whole_number(rows, name, 1), 2**62)
