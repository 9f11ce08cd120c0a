from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from searchrun.api.base import UserError
from searchrun_trainer.tasks.rul.alarm import best_fixed_age, plan_alarm
from searchrun_trainer.tasks.rul.replacements import Costs, WatchedLives
from tests.laws import LAWS, lifetimes, predictions, prepare, watched
from tests.support import make_spec

COSTS = Costs(lead_time=5, failure=10, replacement=1)
ALARM = {"leadTime": 5, "failureCost": 10, "replacementCost": 1}


def whole(lives):
    return WatchedLives(np.ones(len(lives)), np.array(lives), np.ones(len(lives), bool), COSTS)


def test_an_alarm_catches_a_failure_only_with_its_lead_time():
    outcome = whole([100, 100, 100, 100]).outcome(np.array([20, 95, 97, np.inf]), threshold=10)
    assert (outcome.failures, outcome.caught, outcome.false_alarms) == (4, 2, 1)
    assert outcome.cost == pytest.approx((1 + 1 + 10 + 10) / (25 + 100 + 100 + 100), rel=1e-5)
    assert outcome.life_given_up == (75 + 0) / 2
    assert outcome.warning_times[1] == 5


@given(st.lists(st.tuples(st.integers(1, 60), st.integers(1, 60)), min_size=1, max_size=20))
def test_with_whole_lives_the_cost_is_what_was_spent_over_the_time_in_service(pairs):
    lives, alarms = np.array(pairs).T
    spent = np.where(alarms + 5 <= lives, 1, 10).sum()
    assert whole(lives).cost(alarms) == pytest.approx(spent / np.minimum(alarms + 5, lives).sum())


def test_censoring_and_late_entry_leave_the_cost_of_a_fixed_age_as_it_is():
    rng = np.random.default_rng(0)
    lives = lifetimes(LAWS["rising"], 40_000, rng)
    entries = np.maximum(rng.integers(-30, 50, len(lives)), 1)
    until, seen = entries + rng.integers(1, 60, len(lives)), lives >= entries
    glimpsed = WatchedLives(
        entries[seen], np.minimum(lives, until)[seen], (lives <= until)[seen], COSTS
    )
    costs = [each.cost(each.alarms_for_age(60.5)) for each in (glimpsed, whole(lives))]
    assert costs[0] == pytest.approx(costs[1], rel=0.03)


def test_no_fixed_age_pays_where_the_hazard_falls():
    lives = lifetimes(0.5, 300, np.random.default_rng(0))
    assert (best_fixed_age(whole(lives)) or np.inf) > np.quantile(lives, 0.95)


def test_an_alarm_on_wear_beats_the_best_age_on_new_units(tmp_path):
    rng = np.random.default_rng(0)
    table = watched(10 + lifetimes(LAWS["rising"], 150, rng), rng.integers(40, 200, 150), rng, 6)
    data = prepare(tmp_path, table, alarm=ALARM, testFraction=0)
    fleet, spec = data.training, make_spec(rul={"alarm": ALARM})
    model = fleet.baselines["boosting"].model
    model = replace(model, inputs=replace(model.inputs, spelling=data.spelling))
    out_of_fold = fleet.baseline_predictions[list(fleet.baselines).index("boosting")]
    model, policy = plan_alarm(model, fleet, out_of_fold, spec)
    assert 5 < policy.threshold < 20

    lives, alarms = 10 + lifetimes(LAWS["rising"], 300, rng), np.full(300, np.inf)
    for row in predictions(model, watched(lives, 1000, rng, wear=6)):
        assert row.alarm == (row.rul <= policy.threshold if row.status == "ok" else None)
        if row.alarm:
            alarms[int(row.unit)] = min(alarms[int(row.unit)], int(row.time))
    new = whole(lives)
    assert new.cost(alarms) == pytest.approx(policy.on_alarm.cost, rel=0.15)
    assert new.cost(alarms) < 0.6 * new.cost(new.alarms_for_age(policy.fixed_age))


@pytest.mark.parametrize(
    ("lead_time", "message"),
    [(30, "models see 30 ahead"), ("5d", "give rul.alarm.leadTime in the form 125")],
)
def test_a_lead_time_that_no_model_could_serve_stops_the_run(tmp_path, lead_time, message):
    table = watched(np.arange(50, 60), 100, np.random.default_rng(0))
    with pytest.raises(UserError, match=message):
        prepare(tmp_path, table, alarm=ALARM | {"leadTime": lead_time})
