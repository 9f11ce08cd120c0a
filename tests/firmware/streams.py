"""Readings as a device gets them, faults included, with what `searchrun predict` says of them."""

from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from searchrun_trainer.data.recording import Recording
from searchrun_trainer.portable.plain_table import PlainTable
from searchrun_trainer.tasks.forecast.replay import forecast_from
from tests.firmware.machines import Command, Do

FAULTS = ("none", "gaps", "holes", "spike", "stuck", "shift", "late", "coarse", "outage", "old")
_RISK_SHARE = 0.37  # of the cap


@dataclass
class Session:
    script: list = field(default_factory=list)
    labels: list = field(default_factory=list)
    statuses: list = field(default_factory=list)
    values: list = field(default_factory=list)
    """Each as (3, output)."""
    risks: list = field(default_factory=list)

    def misses(self, answers):
        """Where a status differs, and for each prediction its distance as a share of the range
        of its own life or series."""
        statuses = [status.decode() for status in answers["status"]]
        triples = zip(self.labels, statuses, self.statuses, strict=True)
        differing = [triple for triple in triples if triple[1] != triple[2]]
        expected = np.array(self.values, float)
        distances = np.nan_to_num(np.abs(answers["values"] - expected)).max(axis=(1, 2))
        faults = np.array([label.split(",")[0] for label in self.labels])
        for fault in set(faults[distances > 0]):
            own = expected[faults == fault]
            least = 0.01 * np.nanmax(np.abs(own))  # for a life whose predictions are all at the cap
            distances[faults == fault] /= max(np.nanmax(own) - np.nanmin(own), least)
        if self.risks:
            distances = np.fmax(distances, np.abs(answers["risk"] - np.array(self.risks, float)))
        return differing, distances


def session_of(prepared, model, networks, faults=FAULTS, checks=8):
    """For each fault a life or a series of the case's data."""
    session, rng = Session(), prepared.rng
    for fault in faults:
        recording = _with_fault(some_recording(prepared, model), fault, prepared.case.is_fleet, rng)
        young = np.arange(3 if fault in ("none", "gaps") else 0)
        shifted = len(recording) // 2 + np.array([3, 8, 30] if fault == "shift" else [], int)
        checked = {*young, *shifted, *rng.integers(len(recording), size=checks), len(recording) - 1}
        session.script.append(Command(Do.RESET))
        for row, (time, signals) in enumerate(zip(recording.times, recording.signals, strict=True)):
            session.script.append(Command(Do.PUSH, time, signals))
            if rng.random() < 0.02:
                session.script.append(Command(Do.RESTART))
            if row in checked:
                check = _check_life if prepared.case.is_fleet else _check_series
                check(session, model, networks, recording, row, f"{fault}, row {row}")
    return session


def some_recording(prepared, model):
    frame, inputs = prepared.frame, model.inputs
    for column in {"unit", "shop"} & set(frame):
        frame = frame[frame[column] == prepared.rng.choice(frame[column].unique())]
    times = frame[inputs.time_columns[0]]
    if inputs.dated:
        times = (pd.to_datetime(times, utc=True) - pd.Timestamp(0, tz="UTC")).dt.total_seconds()
    return Recording(times.to_numpy(float), frame[list(inputs.signals)].to_numpy(np.float32))


def _with_fault(recording, fault, is_fleet, rng):
    signals, rows = recording.signals.copy(), len(recording)
    begin, signal = rng.integers(rows // 4, rows // 2), rng.integers(signals.shape[1])
    kept = np.ones(rows, bool)
    match fault:
        case "gaps":
            signals[rng.random(signals.shape) < 0.06] = np.nan
        case "holes":
            kept[1:] = rng.random(rows - 1) > 0.1
        case "spike":
            signals[begin :: rows // 7, signal] *= 1000
        case "stuck":
            signals[begin : begin + rows // 3, signal] = signals[begin, signal]
        case "shift":
            signals[rows // 2 :, 0] += np.ptp(signals[: rows // 2, 0]) * (0.3 if is_fleet else 1.2)
        case "late":
            kept[: rows - rows // 6] = False
        case "coarse":
            kept[np.arange(rows) % rng.integers(2, 6) > 0] = False
        case "outage":
            signals[begin : begin + rows // 5, signal] = np.nan
            kept[rows // 8 : rows // 5] = False
        case "old" if is_fleet:
            times = recording.times[0] + np.arange(4 * rows) * np.ptp(recording.times) / (rows - 1)
            return Recording(times.round(), np.tile(signals[: rows // 2], (9, 1))[: 4 * rows])
    return replace(recording, signals=signals)[kept]


def _check_life(session, model, networks, recording, row, label):
    inputs, so_far = model.inputs, recording[: row + 1]
    times = so_far.times
    if inputs.dated:
        times = np.datetime_as_string(times.astype("datetime64[s]"), timezone="UTC")
    columns = {inputs.time_columns[0]: times, "unit": ["unit"] * len(times)}
    columns |= dict(zip(inputs.signals, so_far.signals.T, strict=True))
    table = PlainTable("readings", columns, replace(inputs.spelling, gap_markers=()))
    within = _RISK_SHARE * model.calibration.bounds.cap
    (wanted,) = replace(model, risk_horizon=within).predict_table(networks, table, None, False)
    session.script.append(Command(Do.PREDICT, within))
    session.labels.append(label)
    session.statuses.append(wanted.status)
    session.values.append([[wanted.rul], [wanted.lower], [wanted.upper]])
    session.risks.append(wanted.risk)


def _check_series(session, model, networks, recording, row, label):
    """A file's last rows without a value are dropped, so there a device knows more than it."""
    so_far = recording[: row + 1]
    if np.isnan(so_far.signals[-1, 0]):
        return
    if model.inputs.known:
        reach = recording.times[row] + model.horizon * model.inputs.calendar.step
        rows = np.searchsorted(recording.times, reach, "right")
        so_far = replace(recording[:rows], signals=recording.signals[:rows].copy())
        so_far.signals[row + 1 :, 0] = np.nan
        ahead = zip(so_far.times[row + 1 :], so_far.signals[row + 1 :], strict=True)
        session.script += [Command(Do.PUSH, time, signals) for time, signals in ahead]
    wanted = forecast_from(model, networks, so_far)
    if not wanted:
        return
    session.script.append(Command(Do.PREDICT))
    session.labels.append(label)
    session.statuses.append(wanted.status)
    session.values.append(wanted.values.T)
