"""Labels give the right model, or a stop whose advice works."""

import numpy as np
import pandas as pd
import pytest

from searchrun.api.base import UserError
from tests.fleets import columns, dated, gearboxes
from tests.predicting import saved
from tests.preparing import prepared

FLEET = gearboxes(12)
RUNNING = FLEET.query("left >= 40 or unit in ('G1', 'G2', 'G3', 'G4', 'G5')")
FAILURES = dated(FLEET).query("left == 0")[["unit", "time"]].assign(event="failure")


def read(folder, frame, events=None, data=None, **task):
    if events is not None:
        listed = {"uri": str(saved(folder, events, "events.csv")), "column": "event"}
        task["events"] = listed | task.get("events", {})
    return prepared(saved(folder, frame), data, rul={"testFraction": 0} | task)


def left_out(split):
    return "\n".join(map(str, split.omissions))


@pytest.mark.parametrize("spell", [columns, lambda fleet: dated(columns(fleet))])
def test_units_that_end_together_have_not_failed_unless_the_spec_says_so(tmp_path, spell):
    exported = FLEET.query("cycle <= 110")
    lasting = int((exported.cycle == 110).sum())
    with pytest.raises(
        UserError, match=rf"{lasting} of 12 units end together .* rul\.events, or set rul\.endings"
    ):
        read(tmp_path, spell(exported))
    counts = f"({12 - lasting} failed, {lasting} running)"
    assert counts in read(tmp_path, spell(exported), endings="latestRunning").description
    assert "(12 failed)" in read(tmp_path, spell(exported), endings="allFailed").description


@pytest.mark.parametrize(
    ("column", "marks", "words"),
    [
        ("failed", (1, 0), {}),
        ("y", (True, False), {"failure": ["true"]}),
        ("state", ("BROKEN", "normal"), {"failure": ["broken"], "ignore": ["normal"]}),
        ("remark", ("failure", ""), {}),
    ],
)
def test_a_column_that_marks_some_failures_must_be_named(tmp_path, column, marks, words):
    frame = columns(RUNNING.assign(**{column: np.where(RUNNING.left == 0, *marks)}))
    with pytest.raises(
        UserError, match=rf"column {column} seems to mark failures.*rul\.events\.column"
    ):
        read(tmp_path, frame)
    named = prepared(
        tmp_path / "data.csv", rul={"testFraction": 0, "events": {"column": column, **words}}
    )
    assert "(5 failed, 7 running)" in named.description
    assert "(12 failed)" in read(tmp_path, frame, endings="allFailed").description


@pytest.mark.parametrize(
    ("events", "message", "reason"),
    [
        (
            FAILURES.replace({"G1": "G-01", "G2": "G-02"}),
            "no readings are of G-01, G-02, while no event is of G1, G2",
            "2 events: of no unit",
        ),
        (
            FAILURES.assign(
                time=FAILURES.time.mask(FAILURES.unit.isin(["G1", "G2"]), "2032-01-01")
            ),
            "the failure of G1 at 2032-01-01 lies far outside",
            "2 events: far outside",
        ),
    ],
)
def test_stray_events_stop_the_run_or_are_counted(tmp_path, events, message, reason):
    with pytest.raises(UserError, match=rf"{message}.*rul\.events\.stray to ignore"):
        read(tmp_path, dated(columns(FLEET)), events)
    listed = {"uri": str(tmp_path / "events.csv"), "column": "event", "stray": "ignore"}
    split = prepared(tmp_path / "data.csv", rul={"testFraction": 0, "events": listed})
    assert "(10 failed, 2 running)" in split.description
    assert reason in left_out(split)


def test_a_log_of_the_whole_plant_is_counted_and_no_stop(tmp_path):
    others = FAILURES.assign(unit="Fan " + FAILURES.unit)
    split = read(tmp_path, dated(columns(FLEET)), pd.concat([FAILURES, others]))
    assert "(12 failed)" in split.description
    assert "12 events: of no unit" in left_out(split)


@pytest.mark.parametrize(
    ("target", "message"),
    [
        (np.where(FLEET.cycle < 40, 40.5, 121.5), "rises from 40.5 to 121.5 in unit G1"),
        (FLEET.cycle + FLEET.left, "falls by 0 for each unit of time"),
        (FLEET.cycle, "falls by -1 for each unit of time"),
        (FLEET.left / 100, "falls by 0.01 for each unit of time.* give rul.cap in those"),
    ],
)
def test_a_target_that_is_no_countdown_is_refused(tmp_path, target, message):
    with pytest.raises(UserError, match=message):
        read(tmp_path, FLEET.assign(left=target), target="left")


def test_a_countdown_may_be_capped_in_other_units_or_run_past_its_end(tmp_path):
    def labels(frame, **task):
        return read(tmp_path, frame, target="left", **task).training.labels

    wanted = np.minimum(FLEET.left, 50)
    assert labels(FLEET.assign(left=wanted), cap=50) == pytest.approx(wanted)
    assert labels(dated(FLEET).assign(left=24 * FLEET.left), cap="50d") == pytest.approx(wanted)
    assert labels(FLEET.assign(left=FLEET.left / 100), cap=0.5) == pytest.approx(wanted / 100)
    late = read(tmp_path, FLEET.assign(left=FLEET.left - 5), target="left")
    assert len(late.training.labels) == len(FLEET) - 60
    assert "60 rows: past the end of life" in left_out(late)


def test_lives_that_are_stacked_in_one_table_are_cut_where_the_counter_restarts(tmp_path):
    split = read(tmp_path, columns(FLEET).drop(columns="unit"), cap=500)
    assert "1 units with 12 lives (12 failed)" in split.description
    assert split.training.labels.tolist() == FLEET.left.tolist()


def test_one_machines_lives_are_split_by_time(tmp_path):
    press = FLEET.assign(unit="press", cycle=range(len(FLEET)), failure=1 * (FLEET.left == 0))
    split = prepared(saved(tmp_path, columns(press)), rul={"events": {"column": "failure"}})
    assert split.test.units == ("press, life 11", "press, life 12")
    assert (np.diff(split.training.folds) <= 0).all()
    assert "5 folds of whole lives, split by time" in split.description


TESTED = gearboxes(3, seed=1).replace({"G1": "west", "G2": "north", "G3": "east"})
TESTED = columns(TESTED[TESTED.left >= TESTED.unit.map({"west": 5, "north": 20, "east": 40})])


@pytest.mark.parametrize(
    ("rows", "labels"),
    [
        (TESTED, "5\n20\n40\n"),
        (TESTED.sample(frac=1, random_state=0), "unit,rul\nNorth,20\nwest,5\neast,40\n"),
    ],
)
def test_test_labels_go_to_the_right_units(tmp_path, rows, labels):
    (tmp_path / "labels.txt").write_text(labels)
    data = {
        "testUri": str(saved(tmp_path, rows, "test.csv")),
        "testLabelsUri": str(tmp_path / "labels.txt"),
    }
    test = read(tmp_path, columns(FLEET), data=data).test
    assert dict(zip(test.units, test.labels, strict=True)) == {"west": 5, "north": 20, "east": 40}
    saved(tmp_path, TESTED.sort_values("cycle", kind="stable"), "test.csv")
    (tmp_path / "labels.txt").write_text("5\n20\n40\n")
    with pytest.raises(UserError, match="give each label its unit's name"):
        read(tmp_path, columns(FLEET), data=data)


def test_a_full_stop_after_an_events_word_is_no_other_word(tmp_path):
    events = FAILURES.assign(event=["failure.", "Failure"] * 6)
    assert "(12 failed)" in read(tmp_path, dated(columns(FLEET)), events).description


def test_only_one_machines_events_need_no_unit(tmp_path):
    days = pd.date_range("2020-01-01", periods=len(FLEET))
    machine = columns(FLEET).drop(columns="cycle").assign(unit="press", time=days)
    events = pd.DataFrame({"time": days[FLEET.left == 0], "event": "failure"})
    assert "(12 failed)" in read(tmp_path, machine, events).description
    with pytest.raises(UserError, match=r"events\.csv has no column unit"):
        read(tmp_path, dated(columns(FLEET)), events)


def test_times_that_may_be_a_spreadsheets_dates_are_settled_by_their_columns_name(tmp_path):
    fleet = columns(FLEET).assign(cycle=FLEET.cycle + 45_047)
    with pytest.raises(UserError, match='call the column "date" if so, and "cycle" if not'):
        read(tmp_path, fleet.rename(columns={"cycle": "time"}))
    assert read(tmp_path, fleet.rename(columns={"cycle": "date"})).spelling.time_form == "date"
    assert read(tmp_path, fleet).spelling.time_form == "number"
