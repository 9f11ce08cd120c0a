"""Fleets most of whose units have not failed."""

import numpy as np
import pytest

from searchrun.api.base import UserError
from searchrun_trainer.tasks import rul
from tests.laws import (
    LAWS,
    baselines,
    ends_of_watch,
    expected_life_left,
    lifetimes,
    predictions,
    prepare,
    watched,
)
from tests.preparing import prepared

EVENTS = {"events": {"column": "failure"}, "cap": 30}


def training(folder, table, **task):
    table.to_csv(folder / "fleet.csv", index=False)
    return prepared(folder / "fleet.csv", rul=EVENTS | {"testFraction": 0} | task).training


@pytest.mark.parametrize("staggered", [False, True])
@pytest.mark.parametrize("law", LAWS)
def test_labels_have_the_laws_mean_up_to_the_end_of_observation(tmp_path, law, staggered):
    rng = np.random.default_rng(0)
    lives = lifetimes(LAWS[law], 1500, rng)
    fleet = training(tmp_path, watched(lives, ends_of_watch(lives, 0.6, staggered, rng), rng))
    age = fleet.age[fleet.last]
    errors = fleet.labels - expected_life_left(LAWS[law], age, 30)
    for third in np.array_split(errors[age.argsort()], 3):
        assert abs(third.mean()) < 0.6


def test_units_that_are_replaced_for_their_wear_are_not_taken_for_healthy(tmp_path):
    rng = np.random.default_rng(0)
    lives = 20 + lifetimes(LAWS["rising"], 120, rng)
    until = np.where(np.arange(120) % 2, lives - rng.integers(3, 12, 120), lives)
    fleet = training(tmp_path, watched(lives, until, rng, wear=30))
    true = np.minimum(lives[fleet.lives] - fleet.age[fleet.last], 30)
    assert fleet.estimated.any()
    assert abs((fleet.labels - true)[fleet.estimated].mean()) < 1.5


def test_what_a_fold_learns_owes_nothing_to_its_own_units(tmp_path):
    rng = np.random.default_rng(0)
    lives = lifetimes(LAWS["rising"], 60, rng)
    table = watched(lives, 90, rng)
    first = training(tmp_path, table, stride=1)
    own = np.unique(first.lives[first.held_out[0]])
    early = table.unit.isin(own) & table.unit.isin(np.flatnonzero(lives <= 90))
    failed_young = table[~early | (table.cycle <= 5)].copy()
    failed_young.loc[early & (table.cycle == 5), "failure"] = 1
    second = training(tmp_path, failed_young, stride=1)
    before, after = (f.fold_labels[0][~f.held_out[0]] for f in (first, second))
    assert after == pytest.approx(before, abs=0.05)
    assert np.abs(second.tails - first.tails).max() > 1


def test_the_reported_error_and_coverage_are_those_on_whole_lives(tmp_path):
    rng = np.random.default_rng(0)
    lives = lifetimes(LAWS["rising"], 400, rng)
    data = prepare(tmp_path, watched(lives, 75, rng, wear=4))
    boosting = data.training.baselines["boosting"]
    tested = rul.PIPELINE.test(boosting.model, {}, data.test).report("").tested

    fresh, errors, inside = lifetimes(LAWS["rising"], 400, rng), [], []
    for unit, rows in watched(fresh, 75, rng, wear=4).groupby("unit"):
        age, heat = rows.cycle.to_numpy(float), rows[["heat"]].to_numpy(np.float32)
        predicted, lower, upper = boosting.model.predict({}, heat, age, np.arange(len(age))).T
        true = np.minimum(fresh[unit] - age, 30)
        errors += list(predicted - true)
        inside += list((lower <= true) & (true <= upper))
    error = np.sqrt(np.mean(np.square(errors)))
    assert boosting.validation_error == pytest.approx(error, rel=0.1)
    assert tested.test_error == pytest.approx(error, rel=0.2)
    assert 0.87 < np.mean(inside) == pytest.approx(tested.coverage, abs=0.04)
    assert 0.2 < tested.estimated < 0.5
    assert tested.nasa_score is None


def test_windows_are_weighted_to_the_ages_that_whole_lives_would_have(tmp_path):
    rng = np.random.default_rng(0)
    lives = lifetimes(LAWS["rising"], 1000, rng)
    fleet = training(tmp_path, watched(lives, rng.integers(5, 160, 1000), rng))
    age, whole = fleet.age[fleet.last], np.concatenate([np.arange(1, n + 1) for n in lives])
    assert age.mean() < 0.87 * whole.mean()
    assert np.average(age, weights=fleet.weights) == pytest.approx(whole.mean(), rel=0.05)


def test_a_unit_without_a_target_is_running_unless_the_target_has_other_units(tmp_path):
    rng = np.random.default_rng(0)
    lives = 10 + lifetimes(LAWS["rising"], 20, rng)
    table = watched(lives, 90, rng).drop(columns="failure")
    left = (lives[table.unit] - table.cycle).where(lives[table.unit] <= 90)
    fleet = training(tmp_path, table.assign(left=left), events=None, target="left")
    assert len(fleet.last) == len(table)
    assert set(fleet.lives[fleet.estimated]) == set(np.flatnonzero(lives > 90))
    with pytest.raises(UserError, match="counts as running, which needs a target in the time's"):
        training(tmp_path, table.assign(left=3 * left), events=None, target="left")


def test_past_the_oldest_age_the_interval_grows_and_then_there_is_a_reason(tmp_path):
    rng = np.random.default_rng(0)
    fleet = watched(lifetimes(LAWS["rising"], 200, rng), 70, rng, wear=10)
    model = baselines(tmp_path, fleet)["ridge"].model
    rows = predictions(model, watched(np.array([1000]), 90, rng))
    seen, doubtful, limit, beyond = (rows[age - 1] for age in (70, 77, 85, 86))
    assert seen.lower > 1.5 * doubtful.lower > 0
    assert (limit.lower, limit.upper, limit.status) == (0, 30, "ok")
    assert beyond.rul is None
    assert beyond.status == "it is far older than any unit in training, which reached 70"


@pytest.mark.parametrize("law", LAWS)
def test_the_baseline_of_age_gives_the_laws_mean_life_left(tmp_path, law):
    rng = np.random.default_rng(0)
    fleet = watched(lifetimes(LAWS[law], 800, rng), 100, rng)
    model = baselines(tmp_path, fleet)["age"].model
    rows = predictions(model, watched(np.array([1000]), 90, rng))
    expected = expected_life_left(LAWS[law], np.arange(1, 91), 30)
    assert [row.rul for row in rows] == pytest.approx(expected, abs=1.5)


def test_where_nothing_tells_the_life_left_no_model_follows_the_samples_chance(tmp_path):
    rng = np.random.default_rng(0)
    fitted = baselines(tmp_path, watched(rng.geometric(0.01, 400), 45, rng))
    for name in ("ridge", "boosting"):
        rows = predictions(fitted[name].model, watched(np.full(20, 1000), 45, rng))
        assert [row.rul for row in rows] == pytest.approx([25.8] * len(rows), abs=1)
