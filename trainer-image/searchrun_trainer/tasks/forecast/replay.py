"""A series' readings and a model's forecasts from them, for a device's self-test."""

from dataclasses import replace

import numpy as np

from searchrun.api.base import UserError
from searchrun.api.spec import Spec
from searchrun_trainer.data.recording import (
    CHECKS,
    MOST_NUMBERS,
    Check,
    Recording,
    Replay,
    spread_over,
)
from searchrun_trainer.portable.forecast.model import ForecastModel
from searchrun_trainer.portable.forecast.readings import SeriesReadings, read_series, series_numbers
from searchrun_trainer.portable.limits import OK
from searchrun_trainer.portable.model import Networks
from searchrun_trainer.portable.omissions import Omissions
from searchrun_trainer.portable.plain_table import PlainTable
from searchrun_trainer.portable.table import Table
from searchrun_trainer.tasks.forecast.predict import open_table


def replay(model: ForecastModel, networks: Networks, spec: Spec, omissions: Omissions) -> Replay:
    """Of the end of the file's longest series."""
    recording = _longest_series(model, open_table(model, spec, omissions))
    recording = recording[-MOST_NUMBERS // (len(model.inputs.signals) + 2) :]
    valued = np.flatnonzero(~np.isnan(recording.signals[:, 0]))
    if not len(valued):
        raise UserError("these readings make no self-test, as the last of them have no value")
    if model.inputs.known:  # only the end has rows ahead
        recording = _with_rows_ahead(model, recording[: valued[-1] + 1])
        lasts = [len(recording) - 1]
    else:
        lasts = spread_over(
            valued[len(valued) // 8 :], min(CHECKS, MOST_NUMBERS // (3 * model.horizon))
        )
    checks = (forecast_from(model, networks, recording[: last + 1]) for last in lasts)
    return Replay(recording, [check for check in checks if check])


def forecast_from(model: ForecastModel, networks: Networks, recording: Recording) -> Check | None:
    """By way of a table, so that the readings are binned as any file's are.

    None if its last bins are gaps: a file is then forecast from before them, and a device not.
    """
    inputs = model.inputs
    names = tuple(f"signal{number}" for number in range(len(inputs.signals)))
    spelling = replace(inputs.spelling, date_format=None, decimal=None, gap_markers=())
    plain = replace(
        inputs,
        time_columns=("time",),
        signals=names,
        categories={},
        series_column=None,
        spelling=spelling,
    )
    times = recording.times
    if inputs.dated:
        times = np.datetime_as_string(
            np.round(1e3 * times).astype("datetime64[ms]"),
            timezone="UTC" if spelling.zone else "naive",
        )
    columns = {"time": times} | dict(zip(names, recording.signals.T, strict=True))
    table = PlainTable("the recording", columns, spelling)
    (readings,) = read_series(table, plain)
    if _ends_in_gaps(model, readings):
        return None
    panel, origins, statuses = model.lay_out([readings], table, every=False)
    values = np.full((model.horizon, 3), np.nan)
    if statuses.reasons[0] == OK:
        values = statuses.withhold(model.predict(networks, panel, origins))[0].astype(float)
    return Check(len(recording), statuses.reasons[0], values)


def _ends_in_gaps(model: ForecastModel, readings: SeriesReadings) -> bool:
    """A meter's last bin is no gap while it is open."""
    positions = model.inputs.calendar.positions(readings.time)
    valued = positions[~np.isnan(readings.values[:, 0])]
    resampling = readings.spelling.resampling
    open_bins = bool(resampling and resampling.how == "sum" and not resampling.is_log)
    return bool(not model.inputs.known and len(valued) and positions[-1] - valued[-1] > open_bins)


def _longest_series(model: ForecastModel, table: Table) -> Recording:
    inputs = model.inputs
    numbers, _ = series_numbers(table, inputs.series_column)
    times = inputs.read_times(table, numbers)
    rows = np.flatnonzero(numbers == np.bincount(numbers).argmax())
    rows = rows[times.instants[rows].argsort(kind="stable")]
    signals = [table.signal(name, inputs.categories)[rows] for name in inputs.signals]
    instants = times.instants if inputs.spelling.zone else times.wall
    return Recording(instants[rows], np.column_stack(signals))


def _with_rows_ahead(model: ForecastModel, recording: Recording) -> Recording:
    """The last rows lose their values."""
    signals = recording.signals.copy()
    signals[-model.horizon :, 0] = np.nan
    return replace(recording, signals=signals)
