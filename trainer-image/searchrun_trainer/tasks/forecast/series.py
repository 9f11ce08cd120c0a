"""From a spec's file to regular series."""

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
from searchrun_trainer.data.tables.table import FrameTable
from searchrun_trainer.data.tables.time_columns import as_list
from searchrun_trainer.portable.forecast.calendar import Calendar
from searchrun_trainer.portable.forecast.contract import SeriesContract
from searchrun_trainer.portable.forecast.panel import Panel
from searchrun_trainer.portable.forecast.readings import (
    SeriesReadings,
    read_series,
    without_closed_times,
)
from searchrun_trainer.portable.omissions import Omissions
from searchrun_trainer.portable.spelling import Spelling
from searchrun_trainer.portable.table import Table
from searchrun_trainer.portable.zones import DAY
from searchrun_trainer.tasks.forecast.calendar import check_on_calendar, find_calendar
from searchrun_trainer.tasks.forecast.columns import find_columns, time_columns_of
from searchrun_trainer.tasks.forecast.holidays import find_holidays

_MOST_ROWS = 50_000_000


@dataclass(frozen=True)
class SeriesSource:
    inputs: SeriesContract
    """With how the file was written, but as yet without limits."""
    panel: Panel
    """With NaN for gaps."""
    names: tuple[str, ...]


def open_series_table(
    data: Data, task: Forecast, omissions: Omissions, learned: Spelling | None = None
) -> FrameTable:
    uri = data.uri
    if uri == FLEET or data.test_uri:
        raise UserError("forecast needs series, and tests on their ends; see data.uri and testUri")
    if uri == CO2:
        return _co2(declared_spelling(data, learned), omissions)
    long = [data.pivot.tag, data.pivot.value] if data.pivot else []
    signals = long or [task.value or "", *task.inputs, *(task.known or ())]
    named = [*as_list(task.time), *filter(None, [task.series, *signals])]
    with fetch_files(uri, omissions) as files:
        table = read_table(uri, files, data, omissions, named, exact=True, learned=learned)
    series = [table.find(task.series, "forecast.series")] if task.series else []
    return pivoted(table, data, [*series, *time_columns_of(table, task)], optional=bool(learned))


def read_source(data: Data, task: Forecast, omissions: Omissions) -> SeriesSource:
    table = open_series_table(data, task, omissions)
    inputs = find_columns(table, task)
    keeps_future = bool(inputs.known)
    series = [
        each.trimmed(table, keeps_future) for each in read_series(table, inputs, learned=False)
    ]
    series = _with_values([_since_launch(each, table) for each in series], table)
    calendar = _calendar_of(data.uri, series, inputs.signals[0])
    if calendar.opening_times:  # the first value, and so the origin, may be at a closed time
        series = [without_closed_times(each, calendar, table, keeps_future) for each in series]
        series = _with_values(series, table)
        calendar = _calendar_of(data.uri, series, inputs.signals[0])

    rows = task.horizon * len(series)
    for each in series:
        rows += check_on_calendar(
            f"{data.uri}, series {each.name}", each.time, calendar, one_of_many=True
        )
    if rows > _MOST_ROWS:
        raise UserError(
            f"{data.uri}: its series and their horizons have over {_MOST_ROWS:,} steps; give fewer"
        )
    panel = Panel.of([calendar.lay_out(each.time, each.values) for each in series], task.horizon)
    whole_days = not any((each.time % DAY).any() for each in series)
    spelling = replace(series[0].spelling, whole_days=whole_days)
    inputs = replace(inputs, dated=series[0].dated, spelling=spelling, calendar=calendar)
    if task.holidays:
        if not inputs.dated:
            raise UserError(f"{data.uri}: forecast.holidays needs dates as time")
        inputs = replace(inputs, holidays=find_holidays(task.holidays, calendar, panel))
    return SeriesSource(inputs, panel, tuple(each.name for each in series))


def _with_values(series: list[SeriesReadings], table: Table) -> list[SeriesReadings]:
    empty = [each.name for each in series if not len(each.time)]
    table.omissions.add(table.name, "series", "without any value", len(empty), empty)
    return [each for each in series if len(each.time)]


def _calendar_of(title: str, series: list[SeriesReadings], column: str) -> Calendar:
    """That of the one with the most values."""
    counts = [np.count_nonzero(~np.isnan(each.values[:, 0])) for each in series]
    if max(counts) < 3:
        raise UserError(f"{title} is too short: column {column} has {max(counts)} values")
    return find_calendar(title, series[np.argmax(counts)])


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


def _co2(spelling: Spelling, omissions: Omissions) -> FrameTable:
    from statsmodels.datasets import co2

    frame = co2.load_pandas().data.rename_axis("date").reset_index()
    places = np.arange(len(frame)) + 2
    columns = {str(name): cells for name, cells in frame.items()}
    return FrameTable(CO2, columns, places, [File(Path(), CO2)], ".", spelling, omissions)
