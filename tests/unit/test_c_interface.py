"""What only a device meets: restarts, bad clocks, wild numbers, and names in its source."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from searchrun.api.base import UserError
from searchrun_trainer.export.c.compiler import program_of
from searchrun_trainer.export.c.program import Target
from searchrun_trainer.portable.rul.threshold import FailureThreshold
from searchrun_trainer.portable.spelling import Resampling
from tests.firmware.machines import Command, Do
from tests.firmware.models import PreparedCase
from tests.firmware.streams import some_recording

RESET, PREDICT = Command(Do.RESET), Command(Do.PREDICT)
BAD_TIME = "a reading's time was out of order, or no time"


class Running:
    """A case's ensemble on this machine, with the readings of one life or series."""

    def __init__(self, name, folder):
        self.case = PreparedCase(name, folder)
        self.specimen = self.case.specimens()[-1]
        self.device = self.specimen.compile(folder / "c")[0]
        recording = some_recording(self.case, self.specimen.model)
        self.pushes = list(
            map(Command, [Do.PUSH] * len(recording), recording.times, recording.signals)
        )

    def statuses(self, *script):
        return [status.decode() for status in self.device.on_host([RESET, *script])["status"]]


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    made = {}

    def of(name):
        if name not in made:
            made[name] = Running(name, tmp_path_factory.mktemp("running"))
        return made[name]

    return of


@pytest.mark.parametrize("name", ["cycles", "hours"])
def test_a_damaged_state_gives_no_prediction_until_a_reset(running, name):
    model, lost = running(name), "its saved state was damaged, or another model's"
    before, after = model.pushes[:-5], model.pushes[-5:]
    for byte in (0, 77, 500, 1001):
        script = [
            *before,
            PREDICT,
            Command(Do.DAMAGE, byte),
            *after,
            PREDICT,
            RESET,
            *before,
            PREDICT,
        ]
        assert model.statuses(*script) == ["ok", lost, "ok"]


@pytest.mark.parametrize("name", ["cycles", "hours"])
@pytest.mark.parametrize("spoil", [lambda t: t - 3600, lambda t: np.nan, lambda t: 1e15 * t])
def test_a_reading_with_a_bad_time_is_left_out_and_reported(running, name, spoil):
    model = running(name)
    *before, last = model.pushes
    bad = last._replace(time=spoil(last.time))
    answers = model.device.on_host(
        [RESET, *before, bad, PREDICT, last, PREDICT, RESET, *model.pushes, PREDICT]
    )
    assert [status.decode() for status in answers["status"]] == [BAD_TIME, "ok", "ok"]
    assert np.isnan(answers["values"][0]).all()
    assert (answers["values"][1] == answers["values"][2]).all()


@pytest.mark.parametrize("name", ["regimes", "daily medians", "shops", "meter", "months"])
@settings(max_examples=15)
@given(data=st.data())
def test_wild_readings_give_a_reason_or_finite_numbers(running, name, data):
    model = running(name)
    script = [RESET, *model.pushes[:60]]
    for push in model.pushes[60:75]:
        time = data.draw(st.one_of(st.just(push.time), st.sampled_from([np.inf, -1e10, 1e300, 0])))
        signals = [data.draw(st.one_of(st.just(x), st.floats(width=32))) for x in push.signals]
        script += [Command(Do.PUSH, time, signals), PREDICT]
    answers = model.device.on_host(script)
    is_ok = answers["status"] == b"ok"
    assert np.isfinite(answers["values"][is_ok]).all()
    assert np.isnan(answers["values"][~is_ok]).all()


def test_readings_that_are_too_close_to_keep_a_window_of_get_a_reason(running):
    model = running("cycles")
    rng = np.random.default_rng(0)
    finer = [
        Command(Do.PUSH, push.time + part, push.signals + rng.normal(0, 0.01, len(push.signals)))
        for push in model.pushes
        for part in (0, 0.25, 0.5, 0.75)
    ]
    young, old = model.statuses(*finer[:12], PREDICT, *finer[12:], PREDICT)
    assert young == "ok"
    assert old.startswith("its readings are closer than the model's step")


def test_a_life_that_began_before_its_first_reading_is_that_much_older(running):
    model = running("odd times")
    late = model.pushes[-20:]
    born = Command(Do.RESET, model.pushes[0].time)
    unknown, known = model.statuses(*late, PREDICT, born, *late, PREDICT)
    assert unknown.startswith("its first readings are of a worn unit")
    assert known.startswith("its history is too short")


def test_a_bin_with_more_readings_than_room_gets_a_reason(running):
    model = running("daily medians")
    last = model.pushes[-1]
    crowd = [last._replace(time=last.time + second) for second in range(1, 10)]
    whole, crowded = model.statuses(*model.pushes, PREDICT, *crowd, PREDICT)
    assert whole == "ok"
    assert crowded.startswith("a bin has had over 5 readings")


@pytest.mark.parametrize(
    ("name", "rows"), [("hours", 300), ("hours", 500), ("months", 50), ("weekdays", 100)]
)
def test_the_first_output_is_for_the_next_step_of_the_calendar(running, name, rows):
    model = running(name)
    (answer,) = model.device.on_host([RESET, *model.pushes[:rows], PREDICT])
    assert pd.Timestamp(answer["time"], unit="s") == pd.Timestamp(model.pushes[rows].time, unit="s")


def test_more_rows_ahead_than_the_horizon_give_no_forecast_from_the_wrong_origin(running):
    model = running("shops")
    ahead = [push._replace(signals=np.r_[np.nan, push.signals[1:]]) for push in model.pushes[80:88]]
    statuses = model.statuses(*model.pushes[:80], PREDICT, *ahead[:7], PREDICT, ahead[7], PREDICT)
    assert statuses == [
        "promo is not given for all 7 steps ahead",
        "ok",
        "sold has no recent reading",
    ]


@pytest.mark.parametrize("name", ['*/ #error "', "a\\", "??/\n%s {{ 1 }}", "Öl in °C\t1"])
def test_a_columns_name_stays_text(running, tmp_path, name):
    model = running("cycles")
    inputs = model.specimen.model.inputs
    threshold = FailureThreshold(signal=name, limit=1e4, falls=False, relative=False, readings=1)
    inputs = replace(inputs, signals=(name, *inputs.signals[1:]), threshold=threshold)
    renamed = replace(model.specimen, model=replace(model.specimen.model, inputs=inputs))
    wild = [push._replace(signals=1e4 * push.signals) for push in model.pushes[:2]]
    answers = renamed.compile(tmp_path / "c")[0].on_host(
        [RESET, wild[0], PREDICT, wild[1], PREDICT]
    )
    assert [status.decode() for status in answers["status"]] == [
        f"{name} is far out of range",
        f"its life ended when {name} went above 10000",
    ]


def test_a_network_of_another_model_is_refused(running, tmp_path):
    ours, theirs = (running(name).specimen for name in ("cycles", "regimes"))
    with pytest.raises(UserError, match="is another model's"):
        replace(ours, files=theirs.files).compile(tmp_path / "c")


def test_a_fleet_of_summed_bins_is_refused_with_a_way_out(running):
    model = running("daily medians").specimen.model
    summed = replace(model.inputs.spelling, resampling=Resampling(every="1d", how="sum"))
    with pytest.raises(UserError, match=r"use another data\.resample\.how"):
        program_of(model.with_spelling(summed), Target({}, "float32"))
