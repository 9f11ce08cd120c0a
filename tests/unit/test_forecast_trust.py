"""Forecasts that follow what is known ahead, a level shift and a floor, with fitting intervals."""

import numpy as np
import pandas as pd
import pytest

from searchrun.api.base import UserError
from searchrun_trainer.portable.forecast.panel import Panel, RegularSeries
from searchrun_trainer.portable.forecast.theta import Theta
from searchrun_trainer.tasks.forecast.predict import predict_test
from tests.predicting import Exported, saved
from tests.preparing import prepared, read


def daily(values, start="2019-01-01", **columns):
    return pd.DataFrame({"date": pd.date_range(start, periods=len(values)), "y": values, **columns})


def noise(count, deviation=1):
    return np.random.default_rng(0).normal(0, deviation, count)


def test_a_known_input_is_used_for_its_own_step_and_never_guessed(tmp_path):
    promo = np.random.default_rng(1).random(403) < 0.2
    promo[400:] = [False, True, False]
    frame = daily(100 + 50 * promo + noise(403), promo=promo.astype(int))
    frame.loc[400:, "y"] = np.nan
    model = Exported(saved(tmp_path, frame), "linear", forecast={"horizon": 3, "known": ["promo"]})
    assert model.predict().forecast.tolist() == pytest.approx([100, 150, 100], abs=8)
    unknown = model.predict(saved(tmp_path, frame.head(402), "short.csv"))
    assert set(unknown.status) == {"promo is not given for all 3 steps ahead"}
    assert unknown.forecast.isna().all()


def test_holidays_are_known_ahead_without_a_column(tmp_path):
    import holidays

    frame = daily(100 + noise(1460))
    frame.y -= 60 * frame.date.isin(pd.to_datetime(list(holidays.US(years=range(2019, 2023)))))
    task = {"horizon": 4, "holidays": "us"}
    model = Exported(saved(tmp_path, frame), "autoregression", forecast=task)
    forecast = model.predict(saved(tmp_path, frame[frame.date < "2022-07-02"], "july.csv"))
    assert forecast.forecast.tolist() == pytest.approx([100, 100, 40, 100], abs=4)
    far = saved(tmp_path, frame.assign(date=frame.date + pd.Timedelta(days=9100)), "far.csv")
    assert set(model.predict(far).status) == {"the model has no holidays for that year; refit it"}
    with pytest.raises(UserError, match=r"DE-XX is not known; its regions are .*BY"):
        read(model.spec.data.uri, {}, {"holidays": "DE-XX"})


@pytest.mark.parametrize("shift", [330, 420])
def test_forecasts_follow_a_level_shift_within_a_few_steps(tmp_path, shift):
    """The first is in the validation stretch, and the second in the test."""
    level = np.where(np.arange(500) < shift, 1000, 100)
    frame = daily(level * (1 + noise(500, 0.03)))
    split = prepared(saved(tmp_path, frame), forecast={"horizon": 7})
    origins = np.arange(shift + 7, 499)
    for name in ("smoothing", "linear", "ridge", "boosting"):
        forecasts = split.training.baselines[name].model.predict({}, split.test.panel, origins)
        assert np.abs(forecasts[..., 0] - 100).mean() < 15, name
        assert forecasts.min() >= 0


@pytest.fixture(scope="module")
def solar(tmp_path_factory):
    hours = pd.date_range("2023-03-01", periods=24 * 120, freq="h")
    sun = np.maximum(0, np.sin((hours.hour - 6) * np.pi / 12)).round(6)
    clouds = np.random.default_rng(0).uniform(0.4, 1, len(hours))
    path = saved(tmp_path_factory.mktemp("solar"), {"t": hours, "kw": 300 * sun * clouds})
    return Exported(path, "linear", forecast={"horizon": 3})


def test_intervals_follow_the_time_of_day_and_nothing_is_negative(solar):
    test = solar.prepared.test
    tested = predict_test(solar.model, {}, test)
    forecast, lower, upper = np.moveaxis(tested.predicted, 2, 0)
    hour = (test.origins[:, None] + test.panel.steps_ahead) % 24
    noon, night = abs(hour - 12) <= 2, abs(hour - 12) >= 8
    assert tested.predicted.min() == 0
    assert (upper - lower)[night].mean() < 0.15 * (upper - lower)[noon].mean()
    assert ((lower <= tested.actual) & (tested.actual <= upper))[noon].mean() > 0.85
    assert (lower <= forecast).all()


def test_intervals_come_at_a_chosen_level(tmp_path):
    model = Exported(saved(tmp_path, daily(noise(4000))), "autoregression", forecast={})
    for percent in (50, 80, 98):
        tested = predict_test(model.model.at_level(percent), {}, model.prepared.test).report("")
        assert tested.tested.coverage == pytest.approx(percent / 100, abs=0.04)
    with pytest.raises(ValueError, match="from 1 to 99"):
        model.model.at_level(100)


def test_the_interval_of_sparse_sales_holds_zero(tmp_path):
    sales = np.random.default_rng(0).poisson(0.6, 700)
    model = Exported(saved(tmp_path, daily(sales)), "linear", forecast={"horizon": 3})
    forecast = model.predict(every=True).query("status == 'ok'").tail(600)
    assert (forecast.lower == 0).all()


def test_the_interval_score_is_the_width_plus_twenty_times_the_miss(solar):
    tested = predict_test(solar.model, {}, solar.prepared.test)
    known = ~np.isnan(tested.actual)
    actual, (_, lower, upper) = tested.actual[known], tested.predicted[known].T
    missed = np.abs(actual - np.clip(actual, lower, upper))
    assert tested.scores.interval_score == pytest.approx(np.mean(upper - lower + 20 * missed), 1e-5)


def test_a_test_from_a_date_has_whole_horizons_from_there(tmp_path):
    task = {"horizon": 5, "testFrom": "2019-07-20"}
    split = prepared(saved(tmp_path, daily(noise(220))), forecast=task)
    assert "test 20 steps from 2019-07-20" in split.description
    assert split.test.origins.tolist() == list(range(199, 215))


def test_theta_carries_a_line_and_its_season_forward():
    steps = np.arange(52)
    values = 0.5 * steps + np.tile([3.0, -1, -2, 0], 13)
    panel = Panel.of([RegularSeries(values[:48, None])], horizon=4)
    forecast = Theta(period=4, cycles=8, drift=1, zero=None).forecast(panel, panel.last_rows, {})
    assert forecast[0] == pytest.approx(values[48:], abs=0.25)


def test_a_horizon_of_2000_steps(tmp_path):
    frame = pd.DataFrame(
        {"t": range(9000), "y": np.sin(np.arange(9000) * np.pi / 25) + noise(9000, 0.1)}
    )
    model = Exported(saved(tmp_path, frame), "linear", forecast={"horizon": 2000, "folds": 1})
    expected = np.sin(np.arange(9000, 11_000) * np.pi / 25)
    assert np.abs(model.predict().forecast - expected).mean() < 0.1
