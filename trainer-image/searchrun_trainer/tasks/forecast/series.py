"""From a table to a regular series, with its calendar and its seasons."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from searchrun.api.base import UserError
from searchrun.api.data import CO2, FLEET, Data
from searchrun.api.tasks.forecast import Forecast
from searchrun_trainer.data.dataset import Array, How
from searchrun_trainer.data.files import fetch_files
from searchrun_trainer.data.tables.pivot import pivoted
from searchrun_trainer.data.tables.reading import read_table
from searchrun_trainer.data.tables.table import Table
from searchrun_trainer.data.tables.times import (
    aggregate,
    as_list,
    bin_starts,
    find_time_columns,
    read_times,
)
from searchrun_trainer.portable.forecast import lay_out, places

MAX_STEPS = 2_000_000

_DAY = 86_400
_CYCLES = (3600, _DAY, 7 * _DAY, 365.25 * _DAY)
_FEWEST_CYCLES = 1.8
_IRREGULAR = "set data.resample, such as {every: 1h}, to bin irregular readings"


@dataclass(frozen=True)
class SeriesReadings:
    """Oldest first, each time once."""

    title: str
    time_columns: list[str]
    names: list[str]
    """The value's column, then the inputs'."""
    dated: bool
    time: Array
    values: Array


def read_readings(uri: str, data: Data, task: Forecast) -> SeriesReadings:
    table = _read(uri, data, task)
    time_columns = find_time_columns(table, task.time, "forecast.time") or list(table.columns)[:1]
    table = pivoted(table, time_columns)
    inputs = [table.find(name, "forecast.inputs") for name in task.inputs]
    others = [name for name in table.columns if name not in (*time_columns, *inputs)]
    if not task.value and len(others) != 1:
        raise UserError(f"{uri}: name forecast.time and forecast.value; it has {table.listing}")
    names = [table.find(task.value or others[0], "forecast.value"), *inputs]
    if len({*names, *time_columns}) < len(names) + len(time_columns):
        raise UserError(f"{uri}: forecast.time, value and inputs must be different columns")

    times = read_times(table, time_columns)
    order = times.values.argsort(kind="stable")
    columns = [table.numbers(name)[order].astype(np.float64) for name in names]
    if data.resample:
        bins = bin_starts(times, data.resample, uri)[order]
        time, columns = np.unique(bins), [aggregate(c, bins, data.resample) for c in columns]
    else:
        why = "is a repeated timestamp; remove a row, or set data.resample to bin them"
        table.refuse(pd.Series(times.values).duplicated(), time_columns[0], why)
        time = times.values[order]
    return SeriesReadings(uri, time_columns, names, times.dated, time, np.column_stack(columns))


def _read(uri: str, data: Data, task: Forecast) -> Table:
    if uri == FLEET or data.test_uri:
        raise UserError("forecast needs one series, and tests on its end; see data.uri and testUri")
    if uri == CO2:
        from statsmodels.datasets import co2

        frame = co2.load_pandas().data.rename_axis("date").reset_index()
        return Table(uri, dict(frame.items()), np.arange(len(frame)) + 2, [uri], data, ".")
    long = [data.pivot.tag, data.pivot.value] if data.pivot else []
    named = [*as_list(task.time), *(long or filter(None, [task.value, *task.inputs]))]
    with fetch_files(uri) as files:
        return read_table(uri, files, data, named, exact=True)


def regularise(readings: SeriesReadings) -> tuple[How, Array]:
    """The calendar, whose origin is the first value's time, and the series with NaN for gaps."""
    title, valued = readings.title, readings.time[~np.isnan(readings.values[:, 0])]
    if len(valued) < 3:
        raise UserError(
            f"{title} is too short: column {readings.names[0]} has {len(valued)} values"
        )
    gaps = np.diff(readings.time)
    months = readings.dated and gaps.min() >= 28 * _DAY and (gaps % (7 * _DAY)).any()
    calendar: How = {"months": bool(months), "origin": 0.0, "step": 1.0, "offset": 0.0}
    ticks = places(calendar, readings.time)
    if months:  # the latest day of its month that any reading has, so that month ends stay so
        starts = ticks.astype("datetime64[M]").astype("datetime64[s]").astype(float)
        calendar["offset"] = float((readings.time - starts).max())
    typical = np.quantile(np.diff(ticks), 0.25, method="lower")
    near = np.diff(ticks)[np.abs(np.diff(ticks) - typical) <= 0.25 * typical]
    calendar["origin"] = float(places(calendar, valued[:1])[0])
    calendar["step"] = float(f"{np.median(near):.10g}") or 1.0

    if (steps := np.ptp(ticks) / calendar["step"]) > min(MAX_STEPS, 5 * len(ticks)):
        raise UserError(
            f"{title} spans {steps:,.0f} steps with {len(ticks):,} readings, but at most "
            f"{MAX_STEPS:,} steps, a fifth of them read, are allowed; "
            f"check its times, or {_IRREGULAR}"
        )
    try:
        return calendar, lay_out(calendar, readings.time, readings.values)[0]
    except ValueError:
        raise UserError(f"{title}: its times are not evenly spaced; {_IRREGULAR}") from None


def find_periods(calendar: How, dated: bool, training: Array, given: float | None) -> list[float]:
    """The seasons that the training stretch is long enough to show, in steps, shortest first."""
    cycles = (12,) if calendar["months"] else _CYCLES if dated else ()
    periods = [cycle / calendar["step"] for cycle in cycles]
    periods += [given] if given else [] if dated else _strongest_period(training)
    shown = {round(p, 4) for p in periods if 2 <= p <= len(training) / _FEWEST_CYCLES}
    return sorted(shown)


def _strongest_period(values: Array) -> list[float]:
    """The periodogram's peak, if it stands out from its surroundings."""
    steps = np.arange(len(values))
    detrended = values - np.polynomial.Polynomial.fit(steps, values, 2)(steps)
    power = np.abs(np.fft.rfft(detrended * np.hanning(len(values)), 16 * len(values))) ** 2
    peak = 3 * 16 + int(power[3 * 16 :].argmax())  # of at least three cycles
    if power[peak] < 30 * np.median(power[peak // 2 : 2 * peak + 64]):
        return []
    period = 16 * len(values) / peak
    whole = abs(period - round(period)) * len(values) / period < 0.1 * period
    return [float(round(period)) if whole else period]
