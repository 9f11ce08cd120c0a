"""One model for many series: how they are cut, scored and forecast."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from searchrun.api.base import UserError
from searchrun_trainer.portable.forecast.lag_members import LagNetwork
from searchrun_trainer.tasks.forecast import PIPELINE
from searchrun_trainer.training.batches import on_device
from searchrun_trainer.training.sources import source_of
from tests.predicting import Exported, saved
from tests.preparing import fingerprint, prepared
from tests.shops import TASK, WEEK, shops, with_next_week

GENES = {"lags": 9, "hidden": 4, "backbone": "step-mlp", "differences": 1}


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return Exported(saved(tmp_path_factory.mktemp("shops"), shops()), "boosting", forecast=TASK)


def test_each_series_is_forecast_at_its_own_size_from_its_own_end(model, tmp_path):
    path = saved(tmp_path, with_next_week(shops()).sample(frac=1, random_state=0))
    forecast = model.predict(path)
    assert list(forecast)[-3:] == ["status", "series", "origin"]
    assert (len(forecast), set(forecast.status)) == (12 * 7, {"ok"})
    origins = forecast.groupby("series").origin.first()
    assert pd.to_datetime(origins).to_dict() == shops().groupby("shop").day.max().to_dict()
    size = 10.0 ** (1 + forecast.series.str[5:].astype(int) % 4)
    expected = size * WEEK[pd.to_datetime(forecast.time).dt.day_of_week]
    expected *= np.where(forecast.step == 2, 1.5, 1)
    assert np.abs(forecast.forecast / expected - 1).mean() < 0.08
    pd.testing.assert_frame_equal(model.by_gateway(path), forecast)


def test_a_series_that_cannot_be_forecast_says_why_and_spoils_no_other(model, tmp_path):
    frame = shops(3)
    new = frame[frame.shop == "shop 0"]
    others = [new.tail(2).assign(shop="newborn"), new.tail(10).assign(shop="young", sold=5e6)]
    frame = with_next_week(pd.concat([frame, *others]))
    frame = frame.drop(frame[frame.shop == "shop 1"].index[-1])
    empty = new.tail(3).assign(shop="empty", sold=np.nan)
    forecast = model.predict(saved(tmp_path, pd.concat([frame, empty]))).groupby("series").first()
    assert forecast.status.to_dict() == {
        "empty": "it has no value to forecast from",
        "newborn": "its history is too short: 7 steps are needed",
        "shop 0": "ok",
        "shop 1": "promo is not given for all 7 steps ahead",
        "shop 2": "ok",
        "young": "ok",
    }
    assert forecast.forecast["young"] == pytest.approx(5e6)


@settings(max_examples=15)
@given(step=st.integers(0, 100), column=st.integers(0, 1), value=st.sampled_from([np.nan, -3, 1e7]))
def test_nothing_after_an_origin_but_a_known_input_changes_a_forecast(model, step, column, value):
    training, panel = model.prepared.training, model.prepared.test.panel
    inputs = replace(training.lag_inputs, difference=7)
    models = [baseline.model for baseline in training.baselines.values()]
    models.append(replace(models[0], members=(LagNetwork(inputs=inputs),)))
    networks = {"model": lambda x: np.tile(x.sum(axis=2), 7)}
    changed = panel.values.copy()
    changed[panel.rows(step + 1, panel.lengths), column] = value

    def forecasts(values):
        return [
            m.predict(networks, replace(panel, values=values), panel.firsts + step) for m in models
        ]

    np.testing.assert_equal(forecasts(changed), forecasts(panel.values))


def test_dated_series_are_tested_from_one_date_which_reaches_no_choice(model, tmp_path):
    test = model.prepared.test
    first_tested = {
        test.panel.positions(test.origins[test.panel.series_of(test.origins) == n])[0]
        for n in range(12)
    }
    (position,) = first_tested
    changed = shops()
    changed.loc[changed.day > changed.day[position], ["sold", "area"]] *= -7
    assert fingerprint(saved(tmp_path, changed), forecast=TASK) == fingerprint(
        model.spec.data.uri, forecast=TASK
    )


@pytest.mark.parametrize("backbone", ["lag-mlp", "step-mlp"])
@pytest.mark.parametrize("differences", [0, 1])
def test_the_device_gathers_what_the_exported_model_does(model, backbone, differences):
    training = model.prepared.training
    setup = PIPELINE.set_up(training, GENES | {"backbone": backbone, "differences": differences})
    (windows,) = setup.training_set.validation
    gathered = source_of(setup.training_set, 1).gather(*[on_device(windows.last)] * 2)

    def network(x):
        return 0.1 * np.tile(x[:, 0, ::3].sum(axis=1, keepdims=True), setup.network.outputs)

    outputs = network(np.asarray(gathered).transpose(1, 0, 2))
    exported = replace(setup.model(outputs), keeps_sign=False)
    origins = PIPELINE.validation(training).origins
    predicted = exported.predict({"model": network}, training.panel, origins)[..., 0]
    np.testing.assert_allclose(predicted, setup.predictions(outputs), rtol=1e-3, atol=0.05)


def test_a_folds_network_has_no_label_from_its_validation_stretch(model):
    training = model.prepared.training
    training_set = PIPELINE.set_up(training, GENES | {"backbone": "lag-mlp"}).training_set
    origins = training_set.lags.origins[training_set.training.last]
    reach = training.panel.history(origins)[:, None] + training.panel.steps_ahead
    series = training.panel.series_of(origins)[:, None]
    of_fold, of_export = np.moveaxis(~np.isnan(training_set.training.labels), 1, 0)
    assert (of_fold == (of_export & (reach <= training.fold_starts[0, series]))).all()
    assert (of_export & ~of_fold).any()


def test_the_mase_of_the_last_steps_is_the_competitions(tmp_path):
    frame = shops().assign(step=lambda f: f.groupby("shop").cumcount())
    task = {"series": "shop", "time": "step", "value": "sold", "horizon": 7, "period": 7}
    split = prepared(saved(tmp_path, frame), forecast=task | {"testSteps": 7, "metric": "mase"})
    tested = PIPELINE.test(split.training.baselines["last-value"].model, {}, split.test)
    expected = {}
    for shop, sold in frame.groupby("shop").sold:
        before, after = sold.iloc[:-7], sold.iloc[-7:]
        expected[shop] = (after - before.iloc[-1]).abs().mean() / before.diff(7).abs().mean()
    by_series = {each.name: each.error for each in tested.series_errors().values()}
    assert by_series == pytest.approx(expected, rel=1e-5)
    scores = tested.report("").tested
    assert scores.test_error == scores.mase == pytest.approx(np.mean(list(expected.values())), 1e-5)


def test_series_that_never_change_suggest_no_longer_season(tmp_path):
    steps = np.arange(200)
    noisy = np.random.default_rng(0).normal(steps % 7, 0.1, (3, 200))
    sold = np.concatenate([*noisy, np.zeros(600)])
    frame = {"shop": np.repeat(list("abcdef"), 200), "step": np.tile(steps, 6), "sold": sold}
    task = {"series": "shop", "time": "step", "value": "sold", "period": 7}
    assert prepared(saved(tmp_path, frame), forecast=task).details["Seasons"] == "7 steps"


def test_series_without_a_value_or_a_change_are_reported(tmp_path):
    frame = shops(6)
    frame.loc[frame.shop == "shop 1", "sold"] = np.nan
    frame.loc[frame.shop == "shop 2", "sold"] = 4
    split = prepared(saved(tmp_path, frame), forecast=TASK)
    left_out = "\n".join(map(str, split.omissions))
    assert "1 series: without any value (shop 1)" in left_out
    assert "1 series: not scored, as a MASE needs a change before the test (shop 2)" in left_out
    tested = PIPELINE.test(split.training.baselines["theta"].model, {}, split.test)
    assert [each.name[-1] for each in tested.series_errors().values()] == list("0345")


@pytest.mark.parametrize(
    ("spoil", "task", "message"),
    [
        (lambda f: f, {"series": None}, "shop seems to name many series, so set forecast.series"),
        (lambda f: pd.concat([f, f.iloc[[5]]]), {}, "is a repeated timestamp"),
        (lambda f: f.assign(shop=f.shop.mask(f.index == 9)), {}, "row 11: .* without a series"),
        (
            lambda f: f.assign(day=f.day + pd.to_timedelta(12 * (f.shop == "shop 2"), "h")),
            {},
            "series shop 2: its times do not lie on the longest series' steps",
        ),
        (lambda f: f, {"horizon": 200}, "too short|longest series has"),
        (lambda f: f, {"testFrom": "2030-01-01"}, "ends before forecast.testFrom"),
        (lambda f: f, {"testSteps": 500}, "too short"),
        (lambda f: f, {"known": ["sold"]}, "must be different columns"),
    ],
)
def test_series_that_cannot_be_learned_from_say_why(tmp_path, spoil, task, message):
    with pytest.raises(UserError, match=message):
        prepared(
            saved(tmp_path, spoil(shops(4)).drop(columns="area")),
            forecast=TASK | {"inputs": []} | task,
        )
