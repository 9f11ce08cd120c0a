"""Real fleets: events, lives that have not ended, small splits, and columns that would leak."""

import runpy

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import HistGradientBoostingRegressor

from searchrun.api.base import UserError
from searchrun.api.data import Data
from searchrun.api.tasks.rul import Rul
from searchrun_trainer.data.boosting import DECIMALS, trees_of
from searchrun_trainer.portable.omissions import Omissions
from searchrun_trainer.portable.preprocessing import Preprocessing, Standardisation
from searchrun_trainer.portable.rul.members import BoostedTrees, summarise_windows
from searchrun_trainer.portable.rul.windows import RulWindow
from searchrun_trainer.tasks import rul
from searchrun_trainer.tasks.rul.baselines import fit_boosting
from searchrun_trainer.tasks.rul.setup import RulSetup
from searchrun_trainer.tasks.rul.sources import read_units
from tests.preparing import fingerprint, prepared
from tests.support import cmapss_table, make_spec, real_data
from tests.testbed.programs import ROOT

HISTORY = """unit,time,x,event
a,1,0,
a,2,5,
a,3,1,failure
a,4,7,inspection
a,5,2,
a,9,3,replacement
a,10,8,
b,1,4,
b,7,6,
"""


def fleet_of(path, text, data=None, **task):
    path.write_text(text)
    data = Data.model_validate({"uri": str(path), **(data or {})})
    return read_units(data.uri, data, Rul.model_validate(task), Omissions()).training


def test_events_cut_lives_whose_age_resets_and_which_show_how_long_they_lasted(tmp_path):
    fleet = fleet_of(
        tmp_path / "f.csv", HISTORY, events={"column": "event", "ignore": ["inspection"]}
    )
    assert fleet.names == ("x",)
    assert [(life.unit, life.ending, fleet.age(life).tolist()) for life in fleet.lives] == [
        ("a", "failure", [1, 2, 3]),
        ("a", "replacement", [1, 2, 6]),
        ("a", "running", [1]),
        ("b", "running", [1, 7]),
    ]
    labels = np.concatenate([fleet.labels(life, cap=4.5) for life in fleet.lives])
    np.testing.assert_equal(labels, [2, 1, 0, 4.5, 4, 0, 0, 4.5, 0])
    with pytest.raises(UserError, match='row 5: "inspection" in column event is no known event'):
        fleet_of(tmp_path / "f.csv", HISTORY, events={"column": "event"})


def test_a_bin_never_spans_two_lives(tmp_path):
    text = "unit,time,x,event\n" + "".join(
        f"a,2024-05-01 {hour:02}:00,{hour},{'failure' * (hour == 2)}\n" for hour in range(8)
    )
    fleet = fleet_of(
        tmp_path / "f.csv", text, {"resample": {"every": "4h"}}, events={"column": "event"}
    )
    assert fleet.signals[:, 0].tolist() == [1, 3, 5.5]
    assert [life.ending for life in fleet.lives] == ["failure", "running"]


@pytest.fixture(scope="module")
def pumps(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("pumps"))
        runpy.run_path(ROOT / "examples/pumps.py")
    events = {"uri": str(folder / "events.csv"), "column": "Event"}
    return folder / "pumps.csv", {"unit": "Pump", "events": events, "conditions": ["Mode"]}


def test_a_small_fleet_is_cross_validated_by_whole_units_with_failures_on_every_side(pumps):
    path, task = pumps
    split = prepared(path, rul=task | {"cap": "30d"})
    fleet, details = split.training, split.details
    assert "10 failed" in split.description
    assert "5 folds of whole units; test on 8 units" in split.description
    assert "2 failed" in split.description.partition("test on")[2]
    assert (details["Operating regimes"], details["Cap"][:7]) == ("2", "30 days")
    assert fleet.labels.max() == 30
    assert {fold for fold in range(4) if fleet.labels[fleet.folds == fold].min() < 2} == {
        0,
        1,
        2,
        3,
    }
    # A life that begins with an age of half a day follows an event of the same pump.
    renewed = np.flatnonzero(fleet.age[fleet.life_starts] > 0)
    fold_of = dict(zip(fleet.lives.tolist(), fleet.folds.tolist(), strict=True))
    assert len(both := [life for life in renewed if {life, life - 1} <= fold_of.keys()]) > 5
    assert all(fold_of[life] == fold_of[life - 1] for life in both)


def test_the_cap_defaults_from_the_lives_and_needs_a_unit_where_time_is_dates(pumps):
    path, task = pumps
    assert 90 <= prepared(path, rul=task).training.bounds.cap <= 204
    with pytest.raises(UserError, match=r"give rul.cap in the form 30d"):
        prepared(path, rul=task | {"cap": 30})


def engines():
    table = cmapss_table([40, 55, 70, 61, 48, 52])
    frame = pd.DataFrame(table[:, [0, 1, 6, 7]], columns=["unit", "cycle", "a", "b"])
    return frame, frame.groupby("unit").cycle.transform("max") - frame.cycle


LEAKS = {
    "RUL": lambda frame, left: left + np.arange(len(left)) % 3,
    "y": lambda frame, left: left,
    "capped": lambda frame, left: left.clip(upper=20),
    "soon": lambda frame, left: left < 15,
    "state": lambda frame, left: np.where(left == 0, "broken", "fine"),
    "share": lambda frame, left: frame.cycle / (frame.cycle + left),
    "total": lambda frame, left: frame.cycle + left,
    "gappy total": lambda frame, left: (frame.cycle + left).mask(frame.cycle == 30),
    "gappy share": lambda frame, left: (left / (frame.cycle + left)).mask(frame.cycle % 7 == 0),
    "gappy hours": lambda frame, left: (24 * frame.cycle + frame.unit).mask(frame.cycle == 9),
    "n": lambda frame, left: np.arange(len(left)),
    "shuffled": lambda frame, left: np.random.default_rng(0).permutation(len(left)),
    "plate": lambda frame, left: 7000 + 13 * frame.unit,
    "name": lambda frame, left: "engine " + frame.unit.astype(str),
    "logged": lambda frame, left: "2024-01-0" + (left % 9 + 1).astype(int).astype(str),
    "flat": lambda frame, left: 3.5,
}


@pytest.mark.parametrize("column", LEAKS)
def test_a_label_an_id_or_a_counter_is_no_input_unless_it_is_named(tmp_path, column):
    frame, left = engines()
    frame.to_csv(path := tmp_path / "f.csv", index=False)
    clean = fingerprint(path)
    frame.assign(**{column: LEAKS[column](frame, left)}).to_csv(path, index=False)
    assert fingerprint(path) == clean
    assert column.lower() in prepared(path).details["Columns dropped"]
    if column == "share":
        assert prepared(path, rul={"signals": ["a", "share"]}).details["Signals"] == "a, share"


WEAR = {
    "crack": lambda frame, left: np.exp(3 * frame.cycle / (frame.cycle + left)),
    "tread": lambda frame, left: 9 - frame.cycle * (4 + frame.unit / 9) / (frame.cycle + left),
    "debris": lambda frame, left: (frame.a.abs() + 0.1).groupby(frame.unit).cumsum(),
    "health_index": lambda frame, left: left / 60 + frame.b / 9,
}


@pytest.mark.parametrize("column", WEAR)
def test_wear_is_a_signal_though_it_only_grows(tmp_path, column):
    frame, left = engines()
    frame.assign(**{column: WEAR[column](frame, left)}).to_csv(
        path := tmp_path / "f.csv", index=False
    )
    assert column in prepared(path).training.inputs.signals


def test_the_test_units_readings_change_nothing_that_is_trained_on(tmp_path):
    frame, _ = engines()
    frame.to_csv(path := tmp_path / "f.csv", index=False)
    before, tested = fingerprint(path), list(map(float, prepared(path).test.units))
    frame.loc[frame.unit.isin(tested), ["a", "b"]] *= 40
    frame.to_csv(path, index=False)
    assert fingerprint(path) == before


def test_training_and_prediction_see_the_same_windows_and_the_baselines_keep_their_errors(pumps):
    path, task = pumps
    spec = make_spec(
        data={"uri": str(path)}, rul=task | {"folds": 1, "testFraction": 0, "stride": 9}
    )
    dataset = rul.PIPELINE.prepare(spec).training
    genes = {
        "layers": 1,
        "filters": 2,
        "kernel": 1,
        "dense": 2,
        "window": 50,
        "steps": 4,
        "age": 1,
        "regimes": 1,
    }
    setup = RulSetup(dataset, genes)
    (validation,), seen = setup.training_set.validation, []
    networks = {"model": lambda windows: seen.append(windows) or windows[:, 0]}
    rul.PIPELINE.predict(setup.model(validation.labels), networks, spec, True, Omissions())
    np.testing.assert_equal(
        np.concatenate(seen)[validation.last], validation.gather(setup.training_set.series, 4, 13)
    )

    errors = {}
    out_of_fold = dict(zip(dataset.baselines, dataset.baseline_predictions, strict=True))
    for name, baseline in dataset.baselines.items():
        rows = rul.PIPELINE.predict(baseline.model, {}, spec, True, Omissions())
        outputs = np.array([row.rul for row in rows])[validation.last, None]
        errors[name] = setup.metrics(outputs)["rmse"]
        stored = setup.metrics(out_of_fold[name][:, None])["rmse"]
        assert stored == pytest.approx(baseline.validation_error, rel=1e-5)
        assert errors[name] <= stored  # the exported one has learned from these windows too
    assert errors["boosting"] < 0.6 * errors["mean"]


def test_the_exported_trees_predict_what_scikit_learn_does():
    """They are read from its private fields, so this guards the version in pyproject.toml."""
    rng = np.random.default_rng(0)
    features, unseen = rng.normal(size=(2, 500, 4)).round(DECIMALS)
    labels = 50 + 10 * features[:, 0] * features[:, 1] + rng.normal(size=500)
    boosting = HistGradientBoostingRegressor(early_stopping=False).fit(features, labels)
    window = RulWindow.of(1, 1, None, None)
    ours = BoostedTrees(window=window, intercept=labels.mean(), trees=trees_of(boosting))
    assert ours.predict_from_summaries(unseen) == pytest.approx(boosting.predict(unseen), rel=1e-12)


def test_no_tree_splits_on_the_rounding_errors_in_the_slopes_of_flat_windows():
    rng = np.random.default_rng(0)
    levels = rng.normal(size=(2000, 1, 1)).astype(np.float32)
    summaries = summarise_windows(levels.repeat(20, axis=1))
    summaries[:, 1] += rng.normal(0, 1e-16, 2000)
    boosting = fit_boosting(RulWindow((), 20, 1), summaries, rng.normal(size=2000))
    assert {int(feature) for tree in boosting.trees for feature in tree.feature} == {0, 2}


def test_a_gap_takes_the_reading_before_it():
    preprocessing = Preprocessing((Standardisation(np.array([10]), np.array([2])),))
    scaled = preprocessing.apply(np.array([[np.nan], [14], [np.nan], [8]]))
    assert scaled[:, 0].tolist() == [0, 2, 2, -1]


@pytest.mark.parametrize(
    ("path", "task", "signals"),
    [
        ("ncmapss/DS03_cycle_means.csv", {}, 18),
        ("filters/truncated_runs.csv", {"unit": "Data_No", "time": "Time", "target": "RUL"}, 7),
        ("cmapss/train_FD002.txt", {}, 24),
    ],
)
def test_the_real_fleets_need_a_line_of_spec(path, task, signals):
    shape = prepared(real_data(path), rul=task).training.shape
    assert (shape.signals, shape.regimes) == (signals, 6 if "FD002" in path else 1)
