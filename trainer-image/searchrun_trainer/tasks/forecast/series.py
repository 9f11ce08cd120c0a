"""From a table to a regular series, with its calendar and its seasons."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from searchrun.api.base import UserError, rounded
from searchrun.api.data import CO2, FLEET, Data
from searchrun.api.tasks.forecast import Forecast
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
from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.forecast.series import Calendar, month_starts
from searchrun_trainer.portable.omissions import Omissions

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


def read_readings(uri: str, data: Data, task: Forecast, omissions: Omissions) -> SeriesReadings:
    table = _read(uri, data, task, omissions)
    time_columns = find_time_columns(table, task.time, "forecast.time") or list(table.columns)[:1]
    table = pivoted(table, time_columns)
    inputs = [table.find(name, "forecast.inputs") for name in task.inputs]
    others = [name for name in table.columns if name not in (*time_columns, *inputs)]
    if not task.value and len(others) != 1:
        raise UserError(f"{uri}: name forecast.time and forecast.value; it has {table.listing}")
    names = [table.find(task.value or others[0], "forecast.value"), *inputs]
    if len({*names, *time_columns}) < len(names) + len(time_columns):
        raise UserError(f"{uri}: forecast.time, value and inputs must be different columns")

    unused = [name for name in others if name not in names]
    omissions.add(
        uri, "column", "neither forecast.value nor among forecast.inputs", len(unused), unused
    )
    times = read_times(table, time_columns)
    order = times.values.argsort(kind="stable")
    columns = [table.numbers(name)[order].astype(np.float64) for name in names]
    if data.resample:
        bins = bin_starts(times, data.resample, uri)[order]
        time = np.unique(bins)
        columns = [aggregate(column, bins, data.resample) for column in columns]
    else:
        why = "is a repeated timestamp; remove a row, or set data.resample to bin them"
        table.refuse(pd.Series(times.values).duplicated(), time_columns[0], why)
        time = times.values[order]
    return SeriesReadings(uri, time_columns, names, times.dated, time, np.column_stack(columns))


def _read(uri: str, data: Data, task: Forecast, omissions: Omissions) -> Table:
    if uri == FLEET or data.test_uri:
        raise UserError("forecast needs one series, and tests on its end; see data.uri and testUri")
    if uri == CO2:
        from statsmodels.datasets import co2

        frame = co2.load_pandas().data.rename_axis("date").reset_index()
        return Table(
            uri, dict(frame.items()), np.arange(len(frame)) + 2, [uri], data, ".", omissions
        )
    long = [data.pivot.tag, data.pivot.value] if data.pivot else []
    named = [*as_list(task.time), *(long or filter(None, [task.value, *task.inputs]))]
    with fetch_files(uri, omissions) as files:
        return read_table(uri, files, data, omissions, named, exact=True)


def regularise(readings: SeriesReadings) -> tuple[Calendar, Array]:
    """The calendar, whose origin is the first value's time, and the series with NaN for gaps."""
    title, count = readings.title, len(readings.time)
    valued = readings.time[~np.isnan(readings.values[:, 0])]
    if len(valued) < 3:
        raise UserError(
            f"{title} is too short: column {readings.names[0]} has {len(valued)} values"
        )
    calendar = _find_calendar(readings, first_value=valued[0])
    steps = np.ptp(calendar.positions(readings.time))
    if steps > min(MAX_STEPS, 5 * count):
        raise UserError(
            f"{title} spans {steps:,.0f} steps with {count:,} readings, but at most "
            f"{MAX_STEPS:,} steps, a fifth of them read, are allowed; "
            f"check its times, or {_IRREGULAR}"
        )
    try:
        return calendar, calendar.lay_out(readings.time, readings.values).values
    except ValueError:
        raise UserError(f"{title}: its times are not evenly spaced; {_IRREGULAR}") from None


def _find_calendar(readings: SeriesReadings, first_value: float) -> Calendar:
    gaps = np.diff(readings.time)
    in_months = bool(readings.dated and gaps.min() >= 28 * _DAY and (gaps % (7 * _DAY)).any())
    plain = Calendar(in_months)
    ticks = plain.positions(readings.time)
    strides = np.diff(ticks)
    typical = np.quantile(strides, 0.25, method="lower")
    near_typical = strides[np.abs(strides - typical) <= 0.25 * typical]
    return Calendar(
        in_months,
        origin=float(plain.positions(np.array([first_value]))[0]),
        step=rounded(np.median(near_typical), 10) or 1.0,
        # The latest day of its month that any reading has, so that month ends stay so.
        into_month=float((readings.time - month_starts(ticks)).max()) if in_months else 0.0,
    )


def find_periods(
    readings: SeriesReadings, calendar: Calendar, training: Array, given: float | None
) -> list[float]:
    """The seasons that the training stretch is long enough to show, in steps, shortest first."""
    periods = []
    if readings.dated:
        periods += [cycle / calendar.step for cycle in ((12,) if calendar.in_months else _CYCLES)]
    if given:
        periods.append(given)
    elif not readings.dated:
        periods += _strongest_period(training)
    shown = {round(p, 4) for p in periods if 2 <= p <= len(training) / _FEWEST_CYCLES}
    if given and round(given, 4) not in shown:
        raise UserError(f"{readings.title} is too short to show forecast.period; give more")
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
