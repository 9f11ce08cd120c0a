"""A prediction that a model cannot stand behind is empty, with the reason."""

import re

import numpy as np
import pandas as pd
import pytest

from tests.fleets import columns, dated, gearboxes
from tests.predicting import Exported, saved
from tests.support import real_data

NEAR_FAILURE = gearboxes(6, seed=1).query("left >= 10")


@pytest.fixture(scope="module")
def trees(tmp_path_factory):
    return Exported(saved(tmp_path_factory.mktemp("trees"), columns(gearboxes())), "boosting")


def halves(fleet):
    """Twice as many readings."""
    return pd.concat([fleet, fleet.assign(cycle=fleet.cycle - 0.5, oil_bar=fleet.oil_bar + 0.01)])


@pytest.mark.parametrize(
    "change",
    [
        lambda f: f,
        lambda f: f.query("left < 60"),
        lambda f: f.query("left % 2 == 0"),
        halves,
        lambda f: f.query("not 14 < left < 19"),
        lambda f: f.assign(oil_bar=f.oil_bar.mask(f.left < 12)),
        lambda f: f.assign(noise_db=f.noise_db.mask(f.left == 13, 900)),
    ],
    ids=["whole", "a window", "every second", "finer", "a hole", "two gaps", "a spike"],
)
def test_what_can_be_mended_gets_the_right_prediction(trees, tmp_path, change):
    predicted = trees.predict(saved(tmp_path, columns(change(NEAR_FAILURE))))
    assert set(predicted.status) == {"ok"}
    assert predicted.rul.tolist() == pytest.approx([10] * 6, abs=5)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (lambda f: f.query("left < 18"), "its history is too short: 40 steps are needed"),
        (lambda f: f.query("left % 10 == 0"), "its readings are over 2.02 apart"),
        (lambda f: f.query("not 11 < left < 50"), "its readings are over 2.02 apart"),
        (lambda f: f.assign(oil_bar=f.oil_bar.mask(f.left < 50)), "oil_bar has no recent reading"),
        (
            lambda f: f.assign(oil_bar=f.oil_bar.mask(f.left.between(12, 50))),
            "oil_bar has too many gaps",
        ),
        (lambda f: f.assign(oil_bar=np.nan, noise_db=np.nan), "no signal has a reading"),
        (
            lambda f: f.assign(oil_bar=f.oil_bar.mask(f.left < 30, 6)),
            "oil_bar is stuck at one value",
        ),
        (
            lambda f: f.assign(noise_db=f.noise_db.mask(f.left < 12, 0)),
            "noise_db is far out of range",
        ),
    ],
)
def test_what_cannot_gets_a_reason_and_no_number(trees, tmp_path, change, reason):
    predicted = trees.predict(saved(tmp_path, columns(change(NEAR_FAILURE))))
    assert set(predicted.status) == {reason}
    assert predicted[["rul", "lower", "upper"]].isna().all(axis=None)


def test_a_young_unit_is_ok_and_without_a_counter_a_worn_start_is_told(trees, tmp_path):
    young = NEAR_FAILURE.query("cycle <= 3")
    assert set(trees.predict(saved(tmp_path, columns(young))).status) == {"ok"}
    by_date = Exported(saved(tmp_path, dated(columns(gearboxes()))), "ridge")
    assert set(by_date.predict(saved(tmp_path, dated(columns(young)))).status) == {"ok"}
    cut = by_date.predict(saved(tmp_path, dated(columns(NEAR_FAILURE.query("left < 20")))))
    assert cut.status.str.startswith("its first readings are of a worn unit").all()


def test_a_few_spikes_are_counted_and_cost_no_accuracy(trees, tmp_path):
    fleet = columns(gearboxes())
    fleet.loc[fleet.sample(15, random_state=0).index, "noise_db"] = np.linspace(400, 5000, 15)
    spiked = Exported(saved(tmp_path, fleet), "ridge")
    errors = [m.prepared.training.baselines["ridge"].validation_error for m in (spiked, trees)]
    assert errors[0] == pytest.approx(errors[1], rel=0.02)
    assert re.search(r"1\d readings: a spike, taken as a gap \(noise_db", spiked.left_out)


@pytest.fixture(scope="module")
def power(tmp_path_factory):
    hours, rng = pd.date_range("2023-03-01", periods=1500, freq="h"), np.random.default_rng(0)
    level = np.cumsum(rng.normal(0, 0.3, len(hours)))
    frame = pd.DataFrame({"t": hours, "kw": 300 + level + 20 * np.sin(hours.hour * np.pi / 12)})
    frame = frame.round({"kw": 2})
    path = saved(tmp_path_factory.mktemp("power"), frame)
    return frame, Exported(path, "seasonal-naive", forecast={"horizon": 6})


@pytest.mark.parametrize(
    ("change", "status"),
    [
        (lambda f: f.tail(24), "ok"),
        (lambda f: f.head(5), "ok"),
        (lambda f: f.tail(6), "its history is too short: 24 steps are needed"),
        (lambda f: f[::24], "its step is not the model's, 1:00:00"),
        (
            lambda f: f.assign(t=pd.date_range("2024", periods=len(f), freq="10min")),
            "its step is not the model's, 1:00:00",
        ),
        (lambda f: f.assign(kw=f.kw.mask(f.index == 1495, 3)), "kw is far out of range"),
        (lambda f: f.assign(kw=f.kw.mask(f.index > 1470, 300)), "kw is stuck at one value"),
        (lambda f: f.drop(index=range(1470, 1498)), "kw has too many gaps"),
    ],
)
def test_a_forecast_is_judged_by_its_series(power, tmp_path, change, status):
    frame, model = power
    forecast = model.predict(saved(tmp_path, change(frame)))
    assert (len(forecast), set(forecast.status)) == (6, {status})
    assert forecast.forecast.notna().all() == (status == "ok")


@pytest.mark.parametrize("name", ["FD001", "FD002"])
def test_nasas_test_engines_are_ok(name):
    model = Exported(real_data(f"cmapss/train_{name}.txt"), "ridge", rul={"stride": 20})
    assert (
        model.predict(real_data(f"cmapss/test_{name}.txt"), every=True).status == "ok"
    ).mean() >= 0.99
