"""From a spec's file to a regular series."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from searchrun.api.base import UserError
from searchrun.api.data import CO2, FLEET, Data
from searchrun.api.tasks.forecast import Forecast
from searchrun_trainer.data.files import File, fetch_files
from searchrun_trainer.data.tables.declared import declared_spelling
from searchrun_trainer.data.tables.pivot import pivoted
from searchrun_trainer.data.tables.reading import read_table
from searchrun_trainer.data.tables.table import MAX_WORDS, FrameTable
from searchrun_trainer.data.tables.time_columns import as_list, find_time_columns
from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.forecast.model import SeriesContract, without_closed_times
from searchrun_trainer.portable.forecast.readings import SeriesReadings, read_series
from searchrun_trainer.portable.limits import SignalLimits
from searchrun_trainer.portable.omissions import Omissions
from searchrun_trainer.portable.spelling import Spelling
from searchrun_trainer.portable.table import Category, Table
from searchrun_trainer.portable.zones import DAY
from searchrun_trainer.tasks.forecast.calendar import find_calendar


@dataclass(frozen=True)
class SeriesSource:
    inputs: SeriesContract
    """With how the file was written, but as yet without limits."""
    values: Array
    """As (step, signal), from the calendar's origin, with NaN for gaps."""


def open_series_table(
    data: Data, task: Forecast, omissions: Omissions, learned: Spelling | None = None
) -> FrameTable:
    uri = data.uri
    if uri == FLEET or data.test_uri:
        raise UserError("forecast needs one series, and tests on its end; see data.uri and testUri")
    if uri == CO2:
        return _co2(declared_spelling(data, learned), omissions)
    long = [data.pivot.tag, data.pivot.value] if data.pivot else []
    named = [*as_list(task.time), *(long or filter(None, [task.value, *task.inputs]))]
    with fetch_files(uri, omissions) as files:
        table = read_table(uri, files, data, omissions, named, exact=True, learned=learned)
    return pivoted(table, data, _time_columns(table, task), optional=bool(learned))


def read_source(data: Data, task: Forecast, omissions: Omissions) -> SeriesSource:
    table = open_series_table(data, task, omissions)
    time_columns = _time_columns(table, task)
    signals, categories = _choose_signals(table, task, time_columns)
    times = table.times(time_columns)
    readings = read_series(table, times, time_columns[0], signals, categories)
    readings = _since_launch(readings, table)
    count = np.count_nonzero(~np.isnan(readings.values[:, 0]))
    if count < 3:
        raise UserError(f"{data.uri} is too short: column {signals[0]} has {count} values")

    calendar = find_calendar(data.uri, readings, times.dated)
    if calendar.opening_times:  # the first value, and so the origin, may be at a closed time
        readings = without_closed_times(readings, calendar, table)
        calendar = find_calendar(data.uri, readings, times.dated)
    whole_days = not (readings.time % DAY).any()
    spelling = replace(readings.spelling, whole_days=whole_days)
    inputs = SeriesContract(
        time_columns=tuple(time_columns),
        dated=times.dated,
        signals=signals,
        categories=categories,
        limits=SignalLimits.unchecked(len(signals)),
        spelling=spelling,
        calendar=calendar,
    )
    return SeriesSource(inputs, calendar.lay_out(readings.time, readings.values).values)


def _since_launch(readings: SeriesReadings, table: Table) -> SeriesReadings:
    """A long run of zeros at the start, unlike any later, is the time before there was a series."""
    sold = np.flatnonzero(np.nan_to_num(readings.values[:, 0]))
    if not len(sold):
        return readings
    longest_pause = np.diff(sold, append=len(readings.time)).max()
    if sold[0] < max(0.25 * len(readings.time), 3 * longest_pause):
        return readings
    before = np.arange(len(readings.time)) < sold[0]
    return readings.without(before, table, "zeros before the series began")


def _time_columns(table: Table, task: Forecast) -> list[str]:
    return find_time_columns(table, task.time, "forecast.time") or table.names[:1]


def _choose_signals(
    table: FrameTable, task: Forecast, time_columns: list[str]
) -> tuple[tuple[str, ...], dict[str, Category]]:
    """The value's column, then the inputs'. A text becomes one signal for each of its words."""
    inputs = [table.find(name, "forecast.inputs") for name in task.inputs]
    others = [name for name in table.names if name not in (*time_columns, *inputs)]
    if not task.value and len(others) != 1:
        raise UserError(
            f"{table.name}: name forecast.time and forecast.value; it has {table.listing}"
        )
    value = table.find(task.value or others[0], "forecast.value")
    if len({value, *inputs, *time_columns}) < 1 + len(inputs) + len(time_columns):
        raise UserError(f"{table.name}: forecast.time, value and inputs must be different columns")
    unused = [name for name in others if name != value]
    reason = "neither forecast.value nor among forecast.inputs"
    table.omissions.add(table.name, "column", reason, len(unused), unused)

    signals = [value]
    categories: dict[str, Category] = {}
    for column in inputs:
        words = table.categories(column) if table.is_text(column) else {}
        if len(words) > MAX_WORDS:
            raise UserError(
                f"{table.name}: {column} has over {MAX_WORDS} different texts; "
                "remove it from forecast.inputs"
            )
        signals += list(words) or [column]
        categories |= words
    return tuple(signals), categories


def _co2(spelling: Spelling, omissions: Omissions) -> FrameTable:
    from statsmodels.datasets import co2

    frame = co2.load_pandas().data.rename_axis("date").reset_index()
    places = np.arange(len(frame)) + 2
    columns = {str(name): cells for name, cells in frame.items()}
    return FrameTable(CO2, columns, places, [File(Path(), CO2)], ".", spelling, omissions)
