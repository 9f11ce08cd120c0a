"""Series, their decomposition, the linear forecasters, and what a forecast may not see."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.signal import lfilter
from statsmodels.tsa.holtwinters import ExponentialSmoothing

from searchrun.api.base import UserError
from searchrun_trainer.portable.forecast.panel import Panel, RegularSeries
from searchrun_trainer.portable.forecast.single import HoltWinters
from searchrun_trainer.portable.forecast.windows import DecompositionSettings
from searchrun_trainer.portable.serialisation import to_json
from searchrun_trainer.tasks.forecast.decomposition import decompose, decomposition_filters
from searchrun_trainer.tasks.forecast.predict import predict_test
from searchrun_trainer.tasks.forecast.window_setup import WindowSetup
from tests.preparing import fingerprint, prepared, read
from tests.support import real_data

GENES = {
    "window": 16,
    "dense": 8,
    "decomposition": "stl",
    "period": 12,
    "loFrac": 0.3,
    "loDelta": 0.01,
}
GENES |= {f"{name}{block}": 3 for name in ("kernel", "filters") for block in (1, 2, 3)}
TASK = {"value": "y", "inputs": ["side"], "horizon": 3}


def monthly(steps=160, frequency="MS"):
    """It trends, its seasons grow, and it follows `side` a step later."""
    rng, t = np.random.default_rng(0), np.arange(steps)
    side = rng.normal(size=steps)
    logs = 4 + t / 60 + 0.3 * np.sin(2 * np.pi * t / 12) + 0.05 * np.roll(side, 1)
    y = np.exp(logs + rng.normal(0, 0.02, steps)).round(3)
    dates = pd.date_range("1990-01-01", periods=steps, freq=frequency)
    return pd.DataFrame({"date": dates, "y": y, "side": side.round(3)})


def written(frame, folder):
    frame.to_csv(path := folder / "series.csv", index=False)
    return path


@pytest.fixture(scope="module")
def split(tmp_path_factory):
    frame = monthly()
    frame.loc[[20, 21, 95, 130], "y"] = np.nan
    return prepared(
        written(frame.drop(index=60), tmp_path_factory.mktemp("monthly")), forecast=TASK
    )


@pytest.fixture(scope="module")
def model(split):
    """With all of its network's correction."""
    setup = WindowSetup(split.training, GENES)
    model = setup.model(np.zeros((sum(map(len, setup.training_set.validation)), 3)))
    *linear, network = model.members
    return replace(model, members=(*linear, replace(network, weight=1)))


@settings(max_examples=25)
@given(
    moment=st.integers(0, 158), column=st.integers(0, 1), value=st.sampled_from([np.nan, 1.0, 1e6])
)
def test_nothing_after_an_origin_changes_its_inputs_or_its_forecast(
    split, model, moment, column, value
):
    def seen(values):
        inputs, origins = [], np.arange(moment + 1)
        panel = replace(split.test.panel, values=values)
        network = lambda x: inputs.append(x) or x[:, -3:].sum(axis=2)  # noqa: E731
        models = [model, *(baseline.model for baseline in split.training.baselines.values())]
        made = [m.predict({"model": network}, panel, origins) for m in models]
        return inputs + made

    changed = split.test.values.copy()
    changed[moment + 1 : 160, column] = value
    np.testing.assert_equal(seen(changed), seen(split.test.values))


def test_the_test_stretch_reaches_no_choice_except_under_the_papers_protocol(tmp_path):
    frame, changed = monthly(), monthly()
    changed.loc[112:, ["y", "side"]] *= -7
    for preset, task, leaks in (
        ("default", {}, False),
        ("paper", {"leakFree": True}, False),
        ("paper", {}, True),
    ):
        prints = {
            fingerprint(written(f, tmp_path), preset=preset, forecast=TASK | task)
            for f in (frame, changed)
        }
        assert len(prints) == 1 + leaks


def test_the_validation_stretch_is_no_label_in_training(tmp_path):
    def training_set(frame):
        dataset = prepared(
            written(frame, tmp_path), preset="paper", forecast=TASK | {"leakFree": True}
        ).training
        training_set = WindowSetup(dataset, GENES).training_set
        return training_set.training.labels, training_set.training.gather(training_set.series, 16)

    changed = monthly()
    changed.loc[84:, "y"] *= 9
    np.testing.assert_equal(training_set(changed), training_set(monthly()))


@pytest.mark.parametrize("fold", [0, 1, 2])
def test_a_fold_learns_nothing_from_its_own_steps_or_later_ones(tmp_path, fold):
    def learned(frame):
        dataset = prepared(written(frame, tmp_path), forecast=TASK).training
        assert dataset.fold_starts[:, 0].tolist() == [84, 93, 102]
        training_set = WindowSetup(dataset, GENES).training_set
        labels = training_set.training.labels[:, fold] / training_set.label_scale
        windows = replace(training_set.training, labels=labels).labelled()
        assert training_set.networks == 4
        return windows.labels, windows.gather(training_set.series, 16)

    changed = monthly()
    changed.loc[(84, 93, 102)[fold] :, ["y", "side"]] *= 9
    for theirs, ours in zip(learned(changed), learned(monthly()), strict=True):
        np.testing.assert_allclose(theirs, ours, atol=1e-5)


def test_logarithms_and_the_trend_are_chosen_without_the_validation_stretch(tmp_path):
    def choices(frame):
        training = prepared(written(frame, tmp_path), forecast=TASK).training
        return to_json(training.preprocessing), training.centres_windows

    changed = monthly()
    changed.loc[84:, "y"] = -5
    assert choices(changed) == choices(monthly())


def test_gaps_are_never_scored_and_trends_and_growing_seasons_are_followed(split, model):
    scores = {
        name: predict_test(b.model, {}, split.test) for name, b in split.training.baselines.items()
    }
    linear, on_lags = ["smoothing", "autoregression", "linear"], ["theta", "ridge", "boosting"]
    assert list(scores) == ["last-value", "seasonal-naive", *linear, *on_lags]
    path = predict_test(replace(model, members=model.members[:-1]), {}, split.test)
    series = split.test.panel.series(0).values[:, 0]
    assert path.error == scores["linear"].error
    assert np.isnan(path.actual[:, 0]).sum() == 1
    filled = pd.Series(series).ffill()
    for name, lag in (("last-value", 1), ("seasonal-naive", 12)):
        assert scores[name].predicted[:, 0, 0] == pytest.approx(filled.shift(lag)[112:].to_numpy())
    assert split.details["Scale"] == "logarithms"
    assert np.nanmean(np.abs(path.predicted[:, 0, 0] / path.actual[:, 0] - 1)) < 0.04
    assert path.error < 0.15 * scores["last-value"].error


def test_intervals_hold_nine_tenths_of_the_test_values_at_each_step(tmp_path):
    values = lfilter([1], [1, -0.8], np.random.default_rng(0).normal(size=6000))
    frame = pd.DataFrame({"t": range(6000), "y": values})
    split = prepared(written(frame, tmp_path), forecast={"horizon": 3})
    model = split.training.baselines["autoregression"].model
    report = predict_test(model, {}, split.test).report("")
    assert report.step_coverage == pytest.approx([0.9] * 3, abs=0.03)
    assert report.step_errors == pytest.approx([1, 1.64, 2.05], rel=0.1)
    assert (
        report.tested.test_interval[0] < report.tested.test_error < report.tested.test_interval[1]
    )


def test_smoothing_is_statsmodels_holt_winters():
    values, season = np.random.default_rng(0).normal(size=40).cumsum(), [0.5, -1, 0.2, 0.3]
    smoothing = HoltWinters(
        alpha=0.4, beta=0.2, gamma=0.3, initial_trend=0.1, initial_season=season
    )
    start = {"initial_level": values[0] - 0.6, "initial_trend": 0.1, "initial_seasonal": season}
    model = ExponentialSmoothing(
        values, "add", seasonal="add", seasonal_periods=4, initialization_method="known", **start
    )
    stock = model.fit(0.4, 0.2, 0.3, optimized=False)
    ours = smoothing.forecast(Panel.of([RegularSeries(values[:, None])], 3), np.arange(40), {})
    assert ours[:-1, 0] == pytest.approx(stock.fittedvalues[1:])
    assert ours[-1] == pytest.approx(stock.forecast(3))


@pytest.mark.parametrize("method", ["stl", "lowess"])
@pytest.mark.parametrize("share", [0, 0.3, 1])
def test_the_matrix_decomposes_as_statsmodels_does_and_the_parts_add_up(method, share):
    settings = DecompositionSettings(method, 12, share, 0.01)
    values = np.random.default_rng(0).normal(size=36) + np.arange(36) % 12
    parts = decomposition_filters(settings, 16) @ values
    np.testing.assert_allclose(parts.T, decompose(values, settings)[-16:], atol=1e-10)
    np.testing.assert_allclose(parts.sum(axis=0), values[-16:], atol=1e-10)


def test_the_papers_season_is_the_centred_mean_of_each_phase():
    wave = np.tile([3.0, -1, -2, 0], 50)
    parts = decompose(wave + np.arange(200) / 5, DecompositionSettings("lowess", 4, 1, 0))
    np.testing.assert_allclose(parts[:, 1], wave, atol=0.02)


@pytest.mark.parametrize(
    ("frequency", "steps", "seasons", "following"),
    [
        ("10min", 600, "6, 144", "1990-01-05T04:00"),
        ("h", 700, "24, 168", "1990-01-30T04:00"),
        ("D", 200, "7", "1990-07-20"),
        ("W", 200, "52.1786", "1993-11-07"),
        ("ME", 97, "12", "1998-02-28"),
        ("QS", 80, "4", "2010-01-01"),
    ],
)
def test_the_seasons_and_the_next_time_follow_from_the_frequency(
    tmp_path, frequency, steps, seasons, following
):
    split = prepared(written(monthly(steps, frequency), tmp_path), forecast={"value": "y"})
    assert split.details["Seasons"] == f"{seasons} steps"
    next_time = split.training.inputs.calendar.times(np.array([steps]))[0]
    assert np.datetime64(int(next_time), "s") == np.datetime64(following)


def test_without_dates_the_season_is_found_in_the_values(tmp_path):
    frame = monthly(300).assign(date=range(300), y=lambda frame: np.log(frame.y))
    assert (
        prepared(written(frame, tmp_path), forecast={"value": "y"}).details["Seasons"] == "12 steps"
    )
    assert (
        prepared(written(frame, tmp_path), forecast={"value": "side"}).details["Seasons"]
        == "none found"
    )


def test_a_given_period_is_used_or_refused(tmp_path):
    path = written(monthly(), tmp_path)
    assert prepared(path, forecast=TASK | {"period": 5}).details["Seasons"] == "5, 12 steps"
    with pytest.raises(UserError, match=r"too short to show forecast.period"):
        prepared(path, forecast=TASK | {"period": 60})


def test_readings_are_binned_into_weekly_medians(tmp_path):
    frame = monthly(7 * 60, "D").sample(frac=0.9, random_state=0)
    split = prepared(
        written(frame, tmp_path), {"resample": {"every": "1w"}}, forecast={"value": "y"}
    )
    weekly = frame.set_index("date").y.resample("W-SUN").median()
    assert split.test.values[:-1, 0] == pytest.approx(weekly.to_numpy())


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda f: f.head(25), "too short: its training stretch has 18 values, and needs 23"),
        (lambda f: f.head(1), "too short"),
        (lambda f: f.assign(y=4), "y is constant"),
        (
            lambda f: pd.concat([f, f.iloc[[5]]]),
            'row 162: "1990-06-01" in column date is a repeated timestamp',
        ),
        (
            lambda f: f.assign(date=np.random.default_rng(0).integers(5, 15, 160).cumsum()),
            "not evenly spaced",
        ),
        (lambda f: f.assign(date=[*range(159), 10**7]), "spans 10,000,000 steps"),
        (lambda f: f.assign(side=np.nan), "side has no value"),
        (lambda f: f.rename(columns={"y": "z"}), r"no column y \(forecast.value\)"),
    ],
)
def test_a_series_that_cannot_be_forecast_says_why(tmp_path, spoil, message):
    with pytest.raises(UserError, match=message):
        prepared(written(spoil(monthly()), tmp_path), forecast=TASK)


@pytest.mark.parametrize(
    ("path", "refusal", "data", "task", "steps"),
    [
        ("radon/canfranc_weekly.csv", None, {}, {}, 316),
        (
            "radon/indoor_10min.csv",
            None,
            {"resample": {"every": "1h"}},
            {"value": "radon"},
            263,
        ),
        ("series/airline_monthly.csv", None, {}, {}, 144),
        ("series/wikipedia_views_daily.csv", None, {}, {}, 2964),
        (
            "series/melbourne_min_temp_daily.csv",
            r"\?0.2",
            {"missingValues": ["?0.1", "?0.2", "?0.8"]},
            {},
            3652,
        ),
        (
            "series/co2_weekly_mlo.csv",
            "-999.99",
            {"missingValues": [-999.99]},
            {"time": ["year", "month", "day"], "value": "average"},
            2546,
        ),
        (
            "series/beijing_pm25_hourly.csv",
            None,
            {},
            {"time": ["year", "month", "day", "hour"], "value": "pm2.5"},
            43_800,
        ),
    ],
)
def test_the_real_series_are_read_as_they_stand(path, refusal, data, task, steps):
    if refusal:
        with pytest.raises(UserError, match=refusal):
            read(real_data(path), {}, task)
    assert read(real_data(path), data, task).panel.lengths == [steps]
