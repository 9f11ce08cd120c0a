"""Lives that end where a signal crosses a limit."""

import numpy as np
import pandas as pd
import pytest

from searchrun.api.base import UserError
from tests.laws import baselines, predictions, prepare

WORN = {"signal": "Capacity", "below": 0.8, "relative": True}


def cells(count=12):
    """Read for 150 cycles. Cell n is first under 0.8 of its start at cycle 100 + 10 n."""
    cycle = np.arange(1, 151)
    frames = []
    for number in range(count):
        fade = 0.2 * np.maximum(cycle - 5, 0) / (94.5 + 10 * number)
        capacity = (2 + number / 10) * (1 - fade)
        frames.append(pd.DataFrame({"unit": number, "cycle": cycle, "capacity": capacity}))
    return pd.concat(frames, ignore_index=True)


def lengths(data):
    return [rows.stop - rows.start for rows in data.training.life_rows]


def test_a_life_ends_at_the_crossing_and_the_others_are_running(tmp_path):
    data = prepare(tmp_path, cells(), events=None, threshold=WORN, testFraction=0)
    assert lengths(data) == [100, 110, 120, 130, 140, 150, *[150] * 6]
    assert "12 lives (6 failed, 6 running)" in data.description
    assert [str(each).split(": ", 1)[1] for each in data.omissions] == [
        "150 rows: past the end of life"
    ]


def test_a_limit_may_be_absolute_and_above(tmp_path):
    table = cells(4).assign(crack=lambda t: t.cycle / (1 + t.unit / 8))
    threshold = {"signal": "crack", "above": 100}
    data = prepare(tmp_path, table, events=None, threshold=threshold, testFraction=0)
    assert lengths(data) == [101, 113, 126, 138]


def test_a_unit_past_its_threshold_gets_a_reason(tmp_path):
    model = baselines(tmp_path, cells(), events=None, threshold=WORN)["boosting"].model
    rows = predictions(model, cells(1))
    assert rows[99].rul < 10
    assert {row.status for row in rows[100:]} == {
        "its life ended when capacity went below 0.8 of its first readings"
    }


def test_a_glitch_ends_no_life(tmp_path):
    table = cells()
    table.loc[30, "capacity"] = 0
    with pytest.raises(UserError, match=r"unit 0, .* at age 31, and then came back; say in rul"):
        prepare(tmp_path, table, events=None, threshold=WORN)
    data = prepare(tmp_path, table, events=None, threshold=WORN | {"readings": 3}, testFraction=0)
    assert lengths(data)[:2] == [102, 112]


@pytest.mark.parametrize(
    ("threshold", "message"),
    [
        ({"signal": "capacity", "below": 80}, "in every unit, capacity went below 80 at once"),
        ({"signal": "capacity", "below": 0.8}, "it has 0; check rul.unit and rul.threshold"),
        ({"signal": "charge", "below": 1}, "rul.threshold.signal"),
    ],
)
def test_a_threshold_that_cannot_be_meant_stops_the_run(tmp_path, threshold, message):
    with pytest.raises(UserError, match=message):
        prepare(tmp_path, cells(), events=None, threshold=threshold)
