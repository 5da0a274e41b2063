"""Windows within groups and by time, and their forecasts, against windows that are cut out by hand."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import reference as ref
import ridgekit as rk

COLUMNS = ["a", "b"]


def panel(sizes=(150, 3, 70, 41), *, tied=False, seed=0):
    """Shuffled rows of assets that trade on some days only, with now and then a long gap."""
    random = np.random.default_rng(seed)
    gaps = [random.choice([0, 0, 0, 1, 2] if tied else [1, 1, 1, 2, 3], size) for size in sizes]
    days = np.concatenate([np.cumsum(gap + 60 * (random.random(len(gap)) < 0.02)) for gap in gaps])
    X, y = ref.collinear(len(days), 2, seed=seed)
    frame = pd.DataFrame(X, columns=COLUMNS).assign(
        y=y,
        asset=np.repeat([f"s{number}" for number in range(len(sizes))], sizes),
        date=pd.Timestamp("2020-01-25") + pd.to_timedelta(days, unit="D"),
    )
    return frame.sample(frac=1, random_state=seed)


def windows_of(frame, window, step=1, min_rows=None):
    """{(asset, date): the rows of that window, or None if they are too few}"""
    least = min_rows or (window if isinstance(window, int) else 4)
    found = {}
    for asset, rows in frame.sort_values("date").groupby("asset"):
        own = {}
        for date in rows["date"].unique():
            held = rows[rows["date"] <= date]
            if isinstance(window, int):
                held = held.tail(window)
            elif window is not None:
                start = date - window
                if isinstance(window, pd.DateOffset) and date.is_month_end:
                    start = start.replace(day=start.days_in_month)
                held = held[held["date"] > start]
            own[asset, date] = held if len(held) >= least else None
        first = next((i for i, held in enumerate(own.values()) if held is not None), len(own))
        found |= own if step == 1 else dict(list(own.items())[first::step])
    return found


def by_hand(rows, k=0.7, **options):
    return ref.fit(rows[COLUMNS].to_numpy(), rows["y"].to_numpy(), k, **options)


def fit(frame, window, k=0.7, **options):
    return rk.fit_rolling(frame, "y", window, k, **{"groups": "asset", "time": "date"} | options)


def assert_windows(fits, expected, solve=by_hand, rtol=1e-8):
    keys = list(zip(fits.groups, fits.times, strict=True))
    assert sorted(keys) == sorted(expected)
    assert list(fits.to_frame().index) == keys
    for key, item in zip(keys, fits, strict=True):
        if expected[key] is None:
            assert (item.status, np.isnan(item.coef).all()) == ("too few rows", True), key
        else:
            direct = solve(expected[key])
            assert_allclose([item.intercept, *item.coef], [direct.intercept, *direct.coef], rtol, err_msg=key)


@pytest.mark.parametrize(("window", "min_rows"), [(5, None), (40, None), (90, 6), (None, None)])
@pytest.mark.parametrize("step", [1, 3, 45])
def test_windows_of_rows_within_groups(window, min_rows, step):
    frame = panel()
    fits = fit(frame, window, step=step, min_rows=min_rows)
    assert_windows(fits, windows_of(frame, window, step, min_rows))
    assert (np.diff(fits.rows) > 0).all()
    assert_array_equal(frame["date"].iloc[fits.rows], fits.times)


@pytest.mark.parametrize(
    ("window", "length"), [("12D", pd.Timedelta(days=12)), ("3M", pd.DateOffset(months=3)), (None, None)]
)
@pytest.mark.parametrize(("tied", "step"), [(False, 1), (True, 1), (True, 4)])
def test_windows_by_time_hold_every_row_of_their_last_time(window, length, tied, step):
    frame = panel((190, 3, 40), tied=tied)
    assert_windows(fit(frame, window, step=step), windows_of(frame, length, step))


@pytest.mark.parametrize("zone", [None, "Europe/Paris"])
@pytest.mark.parametrize(("window", "rows"), [("6M", 6), ("1Y", 12)])
@pytest.mark.parametrize("frequency", ["ME", "MS", "BME", "BMS"])
def test_a_window_of_months_holds_that_many_monthly_rows(frequency, window, rows, zone):
    frame = panel((40,)).assign(date=pd.date_range("2019-01-01", periods=40, freq=frequency, tz=zone))
    assert_array_equal(fit(frame, window, statistics=True).n[rows - 1 :], rows)


def test_month_ends_before_a_holiday_are_month_ends_whatever_follows():
    dates = pd.date_range("2017-09-01", periods=16, freq="BME").to_series()
    dates["2018-03-30"] -= pd.Timedelta(days=1)  # Good Friday
    dates["2018-09-28"] -= pd.Timedelta(days=1)
    frame = panel((17,)).assign(date=[*dates, pd.Timestamp("2019-01-15")])
    assert_array_equal(fit(frame, "6M", statistics=True).n[5:], [6] * 11 + [7])


def test_times_with_and_without_an_offset_are_not_mixed():
    times = ["2020-01-01 09:00+09:00", "2020-01-01 10:00Z", "2020-01-01 11:00", "2020-01-02 09:00-05:00"]
    with pytest.raises(ValueError, match=r"'2020-01-01 11:00' in row 2, which lacks the offset"):
        fit(panel((4,)).reset_index(drop=True).assign(date=times), None)


def test_a_forecast_refuses_rows_that_their_index_dates_out_of_order():
    frame = panel((40, 40)).sort_values(["asset", "date"]).set_index(["asset", "date"])
    by_order = rk.fit_rolling(frame, "y", 10, 0.7, groups="asset")
    assert_allclose(by_order.forecast(frame), fit(frame, 10).forecast(frame))
    newest_first = frame.loc["s0"][::-1]
    for table, groups in [(newest_first, None), (frame[::-1], "asset"), (frame, None)]:
        fits = rk.fit_rolling(table, "y", 10, 0.7, groups=groups)
        assert np.isfinite(fits.predict(table)[-1])
        with pytest.raises(ValueError, match="would look ahead; fit with time='date'"):
            fits.forecast(table)


@pytest.mark.parametrize("by", [["asset"], ["asset", "side"]])
def test_as_many_new_rows_as_there_are_columns_of_groups(by):
    frame = panel((40, 40)).sort_values("date").assign(side="buy")[[*COLUMNS, "y", "date", *by]]
    new = frame.tail(len(by))
    groups, windows = rk.fit_groups(frame.drop(columns="date"), "y", by), fit(frame, 10, groups=by)
    assert_array_equal(groups.predict(new), groups.predict(frame)[-len(by) :])
    assert_array_equal(groups.predict(new, by), groups.predict(new))
    assert_array_equal(windows.forecast(new), windows.forecast(frame)[-len(by) :])


def test_a_pooled_panel_with_many_rows_to_a_date():
    frame = panel((900,)).assign(date=pd.Timestamp("2020") + pd.to_timedelta(np.arange(900) % 9, unit="D"))
    assert_windows(fit(frame, "3D"), windows_of(frame, pd.Timedelta(days=3)))


@pytest.mark.parametrize("k", ["auto", "loo", 0])
def test_tuned_and_nearly_dependent_windows_by_time(k):
    frame = panel((170, 30))
    frame["b"] = frame["a"] + 1e-5 * frame["b"]
    expected = windows_of(frame, pd.Timedelta(days=200), 2, 10)
    fits = fit(frame, "200D", k, step=2, min_rows=10)
    assert_windows(fits, expected, lambda rows: rk.fit(rows[COLUMNS], rows["y"], k), 1e-4)


@pytest.mark.parametrize("step", [1, 5, 40])
def test_forgetting_counts_the_rows_of_the_group(step):
    def faded(rows):
        return by_hand(rows, scale="none", weights=0.9 ** np.arange(len(rows))[::-1])

    frame = panel()
    fits = fit(frame, "100D", forgetting=0.9, scale="none", step=step)
    assert_windows(fits, windows_of(frame, pd.Timedelta(days=100), step), faded)


@pytest.mark.parametrize(("window", "step"), [(300, 1), ("500D", 1), (None, 7)])
def test_threads_change_no_bit(window, step):
    frame = panel((9000, 25_000, 11))
    one, three = (fit(frame, window, step=step, threads=threads) for threads in (1, 3))
    assert_array_equal(one.coef, three.coef)
    assert_array_equal(one.status, three.status)


def test_groups_without_times_keep_their_rows_order():
    frame = panel().sort_values("date")
    fits = rk.fit_rolling(frame[COLUMNS], frame["y"], 20, 0.7, groups=frame["asset"])
    assert_array_equal(fits.coef, fit(frame, 20).coef)
    assert list(fits.to_frame().index) == list(zip(frame["asset"], frame.index, strict=True))
    assert_array_equal(fits.forecast(frame), fit(frame, 20).forecast(frame))


SPELLINGS = {
    "polars": pl.from_pandas,
    "polars dates": lambda frame: pl.from_pandas(frame).with_columns(pl.col("date").dt.date()),
    "arrow": lambda frame: pa.Table.from_pandas(frame, preserve_index=False),
    "arrow in pandas": lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
    "text": lambda frame: frame.assign(date=frame["date"].dt.strftime("%Y-%m-%d")),
    "categories": lambda frame: frame.astype({"date": "category", "asset": "category"}),
    "objects": lambda frame: frame.assign(date=frame["date"].dt.date),
    "periods": lambda frame: frame.assign(date=frame["date"].dt.to_period("D")),
    "seconds": lambda frame: frame.assign(date=frame["date"].dt.as_unit("s")),
    "zone": lambda frame: frame.assign(date=frame["date"].dt.tz_localize("Asia/Tokyo")),
    "index levels": lambda frame: frame.set_index(["asset", "date"]),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
@pytest.mark.parametrize("window", ["30D", "1M"])
def test_every_spelling_of_the_table(spelling, window):
    frame = panel()
    table, expected = SPELLINGS[spelling](frame), fit(frame, window)
    fits = fit(table, window)
    assert fits.names == COLUMNS
    assert_allclose(fits.coef, expected.coef, rtol=1e-12)
    assert_allclose(fits.forecast(table), expected.forecast(frame), rtol=1e-12)


@pytest.mark.parametrize(
    "window", ["2W", "14 days", "336h", "19441min", datetime.timedelta(14), np.timedelta64(2, "W")], ids=str
)
def test_every_spelling_of_a_duration(window):
    assert_array_equal(fit(panel(), window).coef, fit(panel(), "14D").coef)


def test_numbers_order_the_rows_and_an_index_of_dates_serves_a_duration():
    frame = panel((60,))
    days = (frame["date"] - frame["date"].median()).dt.days
    for time in (days, days / 7):
        assert_array_equal(fit(frame.assign(date=time), 9).coef, fit(frame, 9).coef)
    series = frame.set_index("date").rename_axis(None).drop(columns="asset")
    fits = rk.fit_rolling(series, "y", "20D", 0.7)
    assert_array_equal(fits.forecast(series[::-1])[::-1], fit(frame, "20D").forecast(frame))


@pytest.mark.parametrize(
    ("horizon", "step", "tied"), [(1, 1, False), (3, 1, True), (1, 6, True), (4, 6, False)]
)
def test_a_forecast_comes_from_the_latest_window_that_is_early_enough(horizon, step, tied):
    frame = panel((80, 3, 41), tied=tied)
    windows, expected = windows_of(frame, pd.Timedelta(days=25), step), []
    for row in frame.itertuples():
        earlier = np.unique(frame["date"][(frame["asset"] == row.asset) & (frame["date"] < row.date)])
        allowed = [(row.asset, pd.Timestamp(date)) for date in earlier[: max(len(earlier) - horizon + 1, 0)]]
        rows = next((windows[key] for key in reversed(allowed) if key in windows), None)
        expected.append(np.nan if rows is None else by_hand(rows).predict(np.array([row.a, row.b])))
    fits = fit(frame, "25D", step=step)
    assert np.isfinite(expected).sum() > 50
    assert_allclose(fits.forecast(frame, horizon), expected)
    assert_allclose(fits.forecast(frame[::-3], horizon), expected[::-3])
    assert_allclose(fits.forecast(frame[COLUMNS], horizon), expected)


def test_a_forecast_never_sees_its_row_or_a_later_one():
    frame = panel(tied=True)
    date = frame["date"].median()
    changed = frame.assign(y=frame["y"].where(frame["date"] < date, 1e3))
    before, after = (fit(rows, "40D", "auto").forecast(frame) for rows in (frame, changed))
    assert_allclose(before[frame["date"] <= date], after[frame["date"] <= date], rtol=1e-6)
    assert not np.allclose(before, after, equal_nan=True)


def test_a_plain_series_is_forecast_by_the_window_before():
    X, y = ref.collinear(30, 2)
    expected = [
        ref.fit(X[row - 11 : row - 1], y[row - 11 : row - 1], 1).predict(X[row]) for row in range(11, 30)
    ]
    assert_allclose(rk.fit_rolling(X, y, 10, 1).forecast(X, 2), [np.nan] * 11 + expected)


def test_new_rows_are_forecast_by_their_groups_last_window():
    frame = panel()
    new = pd.DataFrame(
        {"a": 1.0, "b": 2.0, "asset": ["s2", "new", "s0"], "date": "2031-01-01 10:00:00.000000001"}
    )
    last = [by_hand(frame[frame["asset"] == asset].sort_values("date").tail(20)) for asset in ("s2", "s0")]
    expected = [last[0].predict(np.array([1, 2])), np.nan, last[1].predict(np.array([1, 2]))]
    assert_allclose(fit(frame, 20).forecast(new), expected)
    assert_allclose(fit(frame, 20).forecast(new[COLUMNS], groups=new["asset"], time=new["date"]), expected)


def test_rows_without_a_place_are_refused_or_left_out():
    frame = panel().reset_index(drop=True)
    holes = frame.assign(
        date=frame["date"].mask(frame.index == 5), asset=frame["asset"].mask(frame.index == 9)
    )
    with pytest.raises(ValueError, match="groups has a missing label in row 9"):
        fit(holes, 20)
    with pytest.raises(ValueError, match="time column 'date' has a missing value in row 5"):
        fit(holes.drop(9), 20)
    for window in (20, "2M"):
        fits, expected = fit(holes, window, missing="drop"), fit(frame.drop([5, 9]), window)
        assert fits.dropped == 2
        assert_allclose(fits.coef, expected.coef, rtol=1e-9)
        forecasts = fits.forecast(holes, missing="drop")
        assert np.isnan(forecasts[[5, 9]]).all()
        assert_allclose(np.delete(forecasts, [5, 9]), expected.forecast(frame.drop([5, 9])))


def test_a_level_must_come_before_the_earliest_window_ends():
    frame = panel((60, 60)).sort_values("date", ascending=False)
    frame["kind"] = np.resize(["u", "v"], len(frame))
    options = {"groups": "asset", "time": "date"}
    assert rk.fit_rolling("y ~ .", frame, 10, **options).names == ["a", "b", "kind[T.v]"]
    frame.iloc[0, -1] = "w"
    with pytest.raises(ValueError, match="first has the level 'w'"):
        rk.fit_rolling("y ~ a + kind", frame, 10, **options)


@pytest.mark.parametrize(
    ("change", "window", "options", "message"),
    [
        ({"date": "2020-02-03"}, 5, {}, r"row .* and row .* both have the time 2020-02-03.* group 's0'"),
        ({"date": "2020-02-03"}, None, {"forgetting": 0.9}, "forgetting cannot tell"),
        ({"date": "03/02/2020"}, 5, {}, "'date' has '03/02/2020' in row"),
        ({"date": 2020}, "90D", {}, "times are numbers"),
        ({}, "90D", {"time": None}, "needs each row's time"),
        ({}, "90", {}, "duration such as"),
        ({}, "5m", {}, "duration such as"),
        ({}, "0D", {}, "positive"),
        ({}, datetime.timedelta(-1), {}, "positive"),
        ({}, 5, {"step": 0}, "step"),
        ({}, 5, {"time": "day"}, "no column 'day'"),
        ({}, 5, {"time": [1, 2]}, "time has 2"),
        ({}, 5, {"time": 3}, "one time per row"),
        ({}, 5, {"statistics": "yes"}, "statistics"),
    ],
)
def test_what_cannot_work_is_refused_by_name(change, window, options, message):
    with pytest.raises(ValueError, match=message):
        fit(panel().assign(**change), window, **options)


def test_rows_that_cannot_be_matched_to_windows_are_refused():
    frame = panel()
    timed, plain = fit(frame, 9), rk.fit_rolling(frame[COLUMNS], frame["y"], 9)
    for call, message in [
        (lambda: plain.forecast(frame[:50]), "50 rows, and not the 264"),
        (lambda: plain.forecast(frame[::-1]), "fitted rows in their order"),
        (lambda: plain.forecast(frame, 0), "horizon"),
        (lambda: plain.forecast(frame, time="date"), "no times"),
        (lambda: timed.forecast(frame.drop(columns="date").assign(asset="s0")), "fitted rows in their order"),
        (lambda: timed.forecast(frame.assign(date=3)), "dates without a time zone when fitted"),
        (lambda: timed.forecast(frame.assign(asset=3)), "none of the groups 3"),
        (lambda: rk.fit_groups(frame.drop(columns="date"), "y", "asset").forecast(frame), "fit_rolling"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
