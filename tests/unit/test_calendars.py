"""Zones, quarters and weeks, times at which a series is closed, and sums."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from searchrun.api.base import UserError
from searchrun_trainer.portable.arrays import run_starts
from searchrun_trainer.portable.bins import aggregate
from tests.predicting import Exported, saved


def noise(count, deviation=1):
    return np.random.default_rng(0).normal(0, deviation, count)


def forecaster(folder, frame, data=None, baseline="autoregression", **task):
    return Exported(saved(folder, frame), baseline, data, forecast={"value": "y", **task})


QUARTERS = pd.period_range("1995Q1", "2019Q4", freq="Q")
MONTHS = pd.period_range("2008-01", "2019-12", freq="M")
WEEKS = pd.date_range("2017-01-02", "2020-12-21", freq="W-MON").isocalendar()
HOURS = pd.date_range("2024-01-01", periods=480, freq="h")


@pytest.mark.parametrize(
    ("times", "following"),
    [
        ({"year": QUARTERS.year, "quarter": QUARTERS.quarter}, ["2020-01-01", "2020-04-01"]),
        ({"jahr": QUARTERS.year, "teil": QUARTERS.quarter}, ["2020-01-01", "2020-04-01"]),
        ({"year": QUARTERS.year, "q": QUARTERS.strftime("Q%q")}, ["2020-01-01", "2020-04-01"]),
        ({"t": QUARTERS.strftime("Q%q %Y")}, ["2020-01-01", "2020-04-01"]),
        ({"t": QUARTERS.strftime("%Y-Q%q")}, ["2020-01-01", "2020-04-01"]),
        ({"t": MONTHS.strftime("%Y%m")}, ["2020-01-01", "2020-02-01"]),
        ({"year": WEEKS.year, "week": WEEKS.week}, ["2020-12-28", "2021-01-04"]),
        ({"t": 100 * WEEKS.year + WEEKS.week}, ["2020-12-28", "2021-01-04"]),
        ({"t": WEEKS.index.strftime("%G-W%V")}, ["2020-12-28", "2021-01-04"]),
        (
            {"t": [f"{t:%m/%d/%Y} {t.hour + 1:02}:00" for t in HOURS]},
            ["2024-01-21T01:00:00", "2024-01-21T02:00:00"],
        ),
        (
            {"d": HOURS.date, "ending": HOURS.hour + 1},
            ["2024-01-21T01:00:00", "2024-01-21T02:00:00"],
        ),
        ({"t": HOURS}, ["2024-01-21T00:00:00", "2024-01-21T01:00:00"]),
        ({"t": pd.date_range("2012-01", "2022-03", freq="BME")}, ["2022-03-31", "2022-04-29"]),
        ({"t": pd.date_range("2012-01", "2022-03-15", freq="BMS")}, ["2022-04-01", "2022-05-02"]),
        ({"t": pd.date_range("2012-01", "2022-03", freq="ME")}, ["2022-03-31", "2022-04-30"]),
        ({"t": pd.date_range("2016", "2020", freq="W-SAT")}, ["2020-01-04", "2020-01-11"]),
    ],
)
def test_the_next_times_follow_from_how_time_is_written(tmp_path, times, following):
    frame = pd.DataFrame({name: np.asarray(cells) for name, cells in times.items()})
    model = forecaster(tmp_path, frame.assign(y=noise(len(frame))), time=list(times), horizon=2)
    assert model.predict().time.tolist() == following


def test_a_model_remembers_what_a_short_file_leaves_open(tmp_path):
    days = pd.date_range("2021-01-01", "2022-12-09")
    frame = pd.DataFrame({"t": days.strftime("%d/%m/%Y"), "y": noise(len(days))})
    recent = saved(tmp_path, frame.tail(9), "recent.csv")
    assert forecaster(tmp_path, frame).predict(recent).time.tolist() == ["2022-12-10"]
    frame = pd.DataFrame({"t": 100 * WEEKS.year + WEEKS.week, "y": noise(len(WEEKS))})
    recent = saved(tmp_path, frame[frame.t.between(202001, 202011)], "recent.csv")
    assert forecaster(tmp_path, frame).predict(recent).time.tolist() == ["2020-03-16"]


def test_local_midnights_keep_their_dates_and_their_offset(tmp_path):
    months = pd.date_range("2010-01-01", "2022-09-01", freq="MS", tz="Europe/Madrid")
    frame = {"t": months.map(pd.Timestamp.isoformat), "y": 100 * (months.month == 12) + noise(153)}
    forecast = forecaster(tmp_path, frame, horizon=4).predict()
    assert forecast.time[:2].tolist() == ["2022-10-01T00:00:00+02:00", "2022-11-01T00:00:00+01:00"]
    assert forecast.time[forecast.forecast.idxmax()].startswith("2022-12-01")


@pytest.mark.parametrize(
    ("spell", "data"),
    [
        (lambda hours: hours.map(pd.Timestamp.isoformat), {}),
        (lambda hours: hours.tz_localize(None), {"timezone": "America/New_York"}),
        (lambda hours: hours.as_unit("s").astype(int), {"timezone": "America/New_York"}),
    ],
    ids=["offsets", "local clock", "Unix time"],
)
def test_a_daily_peak_stays_at_its_local_hour_when_the_clocks_change(tmp_path, spell, data):
    hours = pd.date_range("2021-09-01", "2022-03-12 23:00", freq="h", tz="America/New_York")
    frame = pd.DataFrame({"t": spell(hours), "y": 80 * (hours.hour == 8) + noise(len(hours))})
    model = forecaster(tmp_path, frame, data, "seasonal-naive", horizon=24)
    spring = model.predict()
    assert spring.time[spring.forecast.idxmax()] == "2022-03-13T08:00:00-04:00"
    autumn = model.predict(saved(tmp_path, frame[hours < "2021-11-07"], "autumn.csv"))
    assert autumn.time[autumn.forecast.idxmax()] == "2021-11-07T08:00:00-05:00"
    for forecast, count in ((spring, 23), (autumn, 25)):
        steps = pd.to_datetime(forecast.time, utc=True).diff().dropna()
        assert (len(forecast), set(steps)) == (count, {pd.Timedelta(hours=1)})
    assert "1 reading: averaged" in model.left_out


def test_a_repeated_hour_needs_a_zone_that_exists(tmp_path):
    hours = pd.date_range("2021-10-01", "2021-11-20", freq="h", tz="America/New_York")
    frame = {"t": hours.tz_localize(None), "y": noise(len(hours))}
    with pytest.raises(UserError, match=r"set data\.timezone if the clocks went back"):
        forecaster(tmp_path, frame)
    with pytest.raises(UserError, match=r"data\.timezone: New_York is no known time zone"):
        forecaster(tmp_path, frame, {"timezone": "New_York"})


def test_weekends_are_neither_forecast_nor_counted(tmp_path):
    days = pd.bdate_range("2021-01-04", "2022-12-29").delete([40, 41, 200])
    levels = np.array([90, 70, 60, 50, 10])
    frame = {"t": days, "y": levels[days.day_of_week] + noise(len(days))}
    forecast = forecaster(tmp_path, frame, horizon=3).predict()
    assert forecast.time.tolist() == ["2022-12-30", "2023-01-02", "2023-01-03"]
    assert forecast.forecast.tolist() == pytest.approx([10, 90, 70], abs=3)


def test_a_shop_is_forecast_for_its_opening_hours(tmp_path):
    hours = pd.date_range("2023-01-02", "2023-04-01 23:00", freq="h")
    hours = hours[hours.hour.isin([10, 11, 12, 14]) & (hours.day_of_week < 6)]
    late = pd.DataFrame({"t": [pd.Timestamp("2023-02-01 21:00")], "y": [5]})
    frame = pd.concat([pd.DataFrame({"t": hours, "y": hours.hour**2 + noise(len(hours))}), late])
    model = forecaster(tmp_path, frame, horizon=4)
    assert model.predict().time.tolist() == [f"2023-04-03T{h}:00:00" for h in (10, 11, 12, 14)]
    assert model.predict().forecast.tolist() == pytest.approx([100, 121, 144, 196], abs=3)
    assert "1 reading: at a time when the series is closed" in model.left_out


def summed(every, **more):
    return {"resample": {"every": every, "how": "sum", **more}}


def test_a_day_without_sales_sums_to_zero(tmp_path):
    rng = np.random.default_rng(0)
    times = pd.Timestamp("2022-01-01") + pd.to_timedelta(np.sort(rng.random(200)) * 800, "D")
    model = forecaster(tmp_path, {"t": times.floor("min"), "y": 8}, summed("1d"), horizon=7)
    assert np.nanmean(model.prepared.test.values) == pytest.approx(2, abs=0.05)
    assert model.predict().forecast.mean() == pytest.approx(2, abs=1)
    assert "2 readings: a bin at an end of the log" in model.left_out


def test_a_silent_meter_and_an_open_week_are_no_low_sums(tmp_path):
    days = pd.date_range("2019-01-09", "2023-01-03").delete(range(700, 717))
    model = forecaster(tmp_path, {"t": days, "y": 10 + noise(len(days), 0.1)}, summed("1w"))
    assert np.nanmin(model.prepared.test.values) > 68
    assert model.predict().time.tolist() == ["2023-01-02"]
    assert model.predict().forecast[0] == pytest.approx(70, abs=1)


def test_rows_that_may_be_a_log_or_a_meter_need_a_word(tmp_path):
    days = pd.date_range("2020-01-01", periods=900)
    frame = pd.DataFrame({"t": days, "y": 10 + noise(900, 0.1)}).sample(frac=0.7, random_state=0)
    with pytest.raises(UserError, match=r"set data\.resample\.emptyBins to zero or gap"):
        forecaster(tmp_path, frame, summed("1d"))
    for meaning, mean in (("zero", 7), ("gap", 10)):
        model = forecaster(tmp_path, frame, summed("1d", emptyBins=meaning), horizon=7)
        assert model.predict().forecast.mean() == pytest.approx(mean, abs=1)


@given(
    st.lists(st.tuples(st.integers(0, 5), st.integers(-9, 9) | st.just(np.nan)), min_size=1),
    st.sampled_from(["median", "mean", "sum", "min", "max", "last"]),
)
def test_bins_are_aggregated_as_pandas_does(rows, how):
    bins, values = np.array(sorted(rows, key=lambda row: row[0]), float).T
    grouped = pd.Series(values).groupby(bins)
    wanted = grouped.sum(min_count=1) if how == "sum" else grouped.agg(how)
    np.testing.assert_allclose(aggregate(values, run_starts(bins), how), wanted)


def test_a_column_of_text_can_be_an_input(tmp_path):
    sky = np.random.default_rng(0).choice(["Sun", "Rain"], 400)
    frame = {"t": range(400), "y": 20 * (np.roll(sky, 1) == "Sun") + noise(400), "sky": sky}
    model = forecaster(tmp_path, frame, inputs=["sky"])
    assert model.prepared.details["Inputs"] == "sky=rain, sky=sun"
    assert model.predict().forecast[0] == pytest.approx(20 * (sky[-1] == "Sun"), abs=1)


def test_five_years_of_months_forecast_a_sixth(tmp_path):
    months = pd.date_range("2018-01-01", periods=72, freq="MS")
    sales = 50 + np.arange(72) + 15 * np.cos(months.month * np.pi / 6)
    model = forecaster(tmp_path, {"t": months[:60], "y": sales[:60] + noise(60)}, horizon=12)
    assert model.prepared.description.endswith("test none")
    assert model.predict().forecast.tolist() == pytest.approx(sales[60:], abs=5)


def test_a_new_product_is_forecast_from_its_launch(tmp_path):
    sales = np.r_[np.zeros(300), 40 + noise(150)]
    model = forecaster(tmp_path, {"t": pd.date_range("2022", periods=450), "y": sales})
    assert "300 readings: zeros before the series began" in model.left_out
    assert model.predict().forecast[0] == pytest.approx(40, abs=1)
