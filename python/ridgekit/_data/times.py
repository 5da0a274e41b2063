"""Each row's time, as integers for the core, and the durations that a window may have."""

from __future__ import annotations

import datetime
import re
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ridgekit._data.arrays import is_arrow_column, is_from
from ridgekit._data.errors import row_name, show
from ridgekit._data.series import as_series

if TYPE_CHECKING:
    import pandas as pd

_SECOND = 10**9
_DAY = 86_400 * _SECOND
_EARLIEST = -(2**63) + 1


class Duration(NamedTuple):
    """A length of time. One of the two is zero."""

    nanoseconds: int = 0
    months: int = 0


_UNITS = {
    "ns|nanoseconds": Duration(1),
    "us|microseconds": Duration(10**3),
    "ms|milliseconds": Duration(10**6),
    "s|sec|seconds?": Duration(_SECOND),
    "min|minutes?": Duration(60 * _SECOND),
    "h|H|hours?": Duration(3600 * _SECOND),
    "D|d|days?": Duration(_DAY),
    "W|w|weeks?": Duration(7 * _DAY),
    "M|mo|months?": Duration(months=1),
    "Y|y|years?": Duration(months=12),
}


def read_duration(window: Any) -> Duration | None:
    """Text such as "90D", or a timedelta. A number of rows, or no window, gives None."""
    if isinstance(window, np.timedelta64):
        window = f"{window.astype(np.int64)} {str(window).rpartition(' ')[2]}"
    elif isinstance(window, datetime.timedelta):
        microseconds = window // datetime.timedelta(microseconds=1)
        window = f"{1000 * microseconds + getattr(window, 'nanoseconds', 0)}ns"
    elif window is None or isinstance(window, int | float | np.number):
        return None
    for names, unit in _UNITS.items():
        if (found := re.fullmatch(rf"\s*0*([1-9]\d*)\s*(?:{names})\s*", str(window))) is not None:
            return Duration(int(found[1]) * unit.nanoseconds, int(found[1]) * unit.months)
    raise ValueError(
        f'window must be a number of rows or a positive duration such as "90D", not {show(window)}; '
        "the units are ms, s, min, h, D, W, M (months) and Y"
    )


def read_times(source: Any, role: str, index: Any) -> tuple[pd.Index[Any], NDArray[np.bool_]]:
    """Dates, durations or numbers, and which rows lack one. Text must be ISO 8601."""
    import pandas as pd

    column = _as_series(source, role)
    if isinstance(column.dtype, pd.CategoricalDtype):
        column = column.astype(object)
    column = column.infer_objects()
    absent = column.isna().to_numpy()
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    elif column.dtype.kind in "iuf":
        column = (column.fillna(0) if absent.any() else column).astype(
            np.float64 if column.dtype.kind == "f" or column.dtype == np.uint64 else np.int64
        )
    elif column.dtype.kind not in "mM":
        column = _parse(column, role, index)
    return pd.Index(column, copy=True).rename(None), absent


def _as_series(source: Any, role: str) -> pd.Series[Any]:
    """As `as_series`, but Arrow's dates become NumPy's, and keep their time zone."""
    if is_from("polars", "Series", source) and source.dtype.is_temporal():
        source = source.to_arrow()
    elif is_from("pandas", "ArrowDtype", getattr(source, "dtype", None)):
        import pyarrow as pa

        source = pa.array(source)
    if is_arrow_column(source) and str(source.type).startswith(("timestamp", "date")):
        return source.to_pandas(date_as_object=False)  # type: ignore[no-any-return]
    if not (is_arrow_column(source) or isinstance(source, list | tuple)) and np.ndim(source) != 1:
        raise ValueError(f"{role} must hold one time per row, but has shape {np.shape(source)}")
    return as_series(source)  # type: ignore[no-any-return]


def _parse(column: pd.Series[Any], role: str, index: Any) -> Any:
    import pandas as pd

    codes, distinct = pd.factorize(column)
    try:
        dates = pd.to_datetime(distinct.astype(str), format="ISO8601", errors="coerce")
    except ValueError:  # The offsets from UTC differ, as they do in summer and winter.
        dates = pd.to_datetime(distinct.astype(str), format="ISO8601", errors="coerce", utc=True)
        has_offset = distinct.astype(str).str.contains(r"\d[T ]\d.*[Z+-]")
        if (is_local := ~has_offset & dates.notna()).any():
            row = int(np.argmax(codes == is_local.argmax()))
            raise ValueError(
                f"{role} has {show(column.iloc[row])} in {row_name(row, index)}, which lacks the offset from "
                "UTC that other times have, so their order is unknown"
            ) from None
    if dates.hasnans:
        row = int(np.argmax(codes == dates.isna().argmax()))
        raise ValueError(
            f"{role} has {show(column.iloc[row])} in {row_name(row, index)}, which is neither a number nor a "
            "date written as 2024-03-31 or 2024-03-31 16:00; the order of day and month is never guessed"
        )
    return dates.array.take(codes, allow_fill=True)


def ticks_of(times: pd.Index[Any]) -> NDArray[np.int64]:
    """Integers in the same order as the times."""
    values = times.array.view(np.int64) if times.dtype.kind in "mM" else times.to_numpy()
    if values.dtype.kind != "f":
        return np.asarray(values)
    bits: NDArray[np.int64] = np.abs(values).view(np.int64)  # which rise with a positive float
    return np.negative(bits, where=values < 0, out=bits)


def common_ticks(fitted: pd.Index[Any], wanted: pd.Index[Any]) -> list[NDArray[np.int64]]:
    """The ticks of two sets of times, in one unit."""
    if _kind_of(fitted) != _kind_of(wanted):
        raise ValueError(f"the times were {_kind_of(fitted)} when fitted, but these are {_kind_of(wanted)}")
    if fitted.dtype == wanted.dtype:
        return [ticks_of(fitted), ticks_of(wanted)]
    if (zone := getattr(fitted, "tz", None)) is not None:
        wanted = wanted.tz_convert(zone)  # type: ignore[attr-defined]
    return np.split(ticks_of(fitted.append(wanted)), [len(fitted)])


def _kind_of(times: pd.Index[Any]) -> str:
    if times.dtype.kind == "M":
        return f"dates {'without' if getattr(times, 'tz', None) is None else 'with'} a time zone"
    return "durations" if times.dtype.kind == "m" else "numbers"


def cutoffs_of(times: Any, duration: Duration) -> NDArray[np.int64]:
    """The ticks of each time less `duration`. Months back from a month's last day is another last day."""
    import pandas as pd

    if times.dtype.kind not in ("M" if duration.months else "mM"):
        raise ValueError(
            f"this window is a length of calendar time, but the times are {_kind_of(times)}; "
            "give the window as a number of rows, or the times as dates"
        )
    ticks = ticks_of(times)
    if not duration.months:
        tick = int(np.timedelta64(1, times.unit) / np.timedelta64(1, "ns"))
        back = min(-(-duration.nanoseconds // tick), 2**63 - 1)
        return np.maximum(ticks, _EARLIEST + back) - back
    if not duration.months <= 12 * (times.max().year - times.min().year + 1):  # longer than the data
        return np.full_like(ticks, _EARLIEST)
    codes, distinct = pd.factorize(times, sort=True, use_na_sentinel=False)
    local = distinct.tz_localize(None) - pd.DateOffset(months=duration.months)
    # Otherwise the six months to 30 June would hold 31 December, and so seven rows of monthly data.
    local = local.where(~distinct.is_month_end, local + pd.offsets.MonthEnd(0))
    # Monthly data on trading days: while all times are in a month's last week, or all in its first, the month
    # that a window goes back to is left out whole.
    is_monthly = np.logical_and.accumulate(~(distinct.days_in_month - distinct.day >= 7))
    is_monthly |= np.logical_and.accumulate(~(distinct.day > 7))
    next_month = local.normalize() + pd.offsets.MonthBegin(1)
    local = local.where(~is_monthly, next_month - pd.Timedelta(1, times.unit))
    earlier = local.tz_localize(times.tz, ambiguous=np.ones(len(local), bool), nonexistent="shift_forward")
    return ticks_of(earlier.as_unit(times.unit))[codes]
