"""Units that enter the data used."""

import numpy as np
import pytest

from searchrun.api.base import UserError
from tests.laws import LAWS, baselines, expected_life_left, lifetimes, predictions, watched


def used_units(count):
    """Each is read for 40 cycles from its own age on, if it lives that long."""
    rng = np.random.default_rng(0)
    entry = rng.integers(0, 100, count)
    table = watched(lifetimes(LAWS["rising"], count, rng), entry + 40, rng)
    table = table.assign(entered=entry[table.unit] + 1)
    return table[table.cycle >= table.entered]


@pytest.mark.parametrize("column", ["cycle", "entered", "hours"])
def test_life_left_follows_the_true_age_from_the_time_a_fixed_column_or_a_counter(tmp_path, column):
    def written(table):
        if column == "cycle":
            return table.drop(columns="entered")
        table = table.assign(hours=table.cycle, cycle=table.cycle - table.entered + 5000)
        return table[["unit", "cycle", "heat", "failure", column]]

    model = baselines(tmp_path, written(used_units(1200)), age=column)["age"].model
    assert model.inputs.signals == ("heat",)
    unit = watched(np.array([1000]), 110, np.random.default_rng(1)).assign(entered=61)[60:]
    expected = expected_life_left(LAWS["rising"], unit.cycle, 30)
    assert [row.rul for row in predictions(model, written(unit))] == pytest.approx(
        expected, abs=1.5
    )


@pytest.mark.parametrize(
    ("age", "message"),
    [
        (lambda t: 24 * t.cycle, "hours grows by 24 for each unit of time"),
        (lambda t: t.cycle.where(t.cycle > t.entered), "is no age, which a unit's first row needs"),
        (lambda t: -t.entered, "is no age"),
    ],
)
def test_a_column_that_is_no_age_stops_the_run(tmp_path, age, message):
    with pytest.raises(UserError, match=message):
        baselines(tmp_path, used_units(40).assign(hours=age), age="hours")
