"""From a table's rows to each series' readings, one for each time of the local clock."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, run_starts, runs_of
from ..bins import aggregate, bin_numbers, bin_starts, with_most_readings
from ..spelling import Aggregation, Resampling, Spelling
from ..table import Table
from ..zones import DAY
from .calendar import Calendar
from .contract import SeriesContract

MAX_STEPS = 2_000_000

WHOLE = 0.9  # of a meter's usual readings, for a bin's sum to count
_OPEN = "a bin at an end of the log, which may be open"
_METER, _LOG = 0.8, 0.5  # of the rows that follow the one before at the usual distance


@dataclass(frozen=True)
class SeriesReadings:
    """Oldest first."""

    name: str
    time: Array
    values: Array
    """As (reading, signal), with the value that is forecast first."""
    spelling: Spelling
    dated: bool

    def without(self, unwanted: Array, table: Table, reason: str) -> "SeriesReadings":
        if not unwanted.any():
            return self
        table.omissions.add(table.name, "reading", reason, int(unwanted.sum()))
        return replace(self, time=self.time[~unwanted], values=self.values[~unwanted])

    def trimmed(self, table: Table, keeps_future: bool) -> "SeriesReadings":
        """From the first value on. Without any, nothing is left."""
        valued = ~np.isnan(self.values[:, 0])
        begun, going_on = np.logical_or.accumulate([valued, valued[::-1]], axis=1)
        inside = begun if keeps_future else begun & going_on[::-1]
        return self.without(~inside, table, "before the first value or after the last")


def read_series(table: Table, inputs: SeriesContract, learned: bool = True) -> list[SeriesReadings]:
    """Unless the inputs are `learned`, only their columns are known yet."""
    numbers, names = series_numbers(table, inputs.series_column)
    times = (
        inputs.read_times(table, numbers) if learned else table.times(inputs.time_columns, numbers)
    )
    order = np.lexsort((times.instants, times.wall, numbers))
    numbers, wall = numbers[order], times.wall[order]
    if not (resampling := times.spelling.resampling):
        same = (
            (np.diff(times.instants[order]) == 0) & (np.diff(wall) == 0) & (np.diff(numbers) == 0)
        )
        _refuse_repeats(table, inputs, order[1:][same], times.instants)
    columns = [table.signal(name, inputs.categories)[order] for name in inputs.signals]
    values = np.column_stack(columns).astype(float, copy=False)
    if np.isnan(values[:, 0]).all():
        table.fail(f"{table.name} has no value to forecast from")
    series = [
        SeriesReadings(
            names[numbers[rows.start]], wall[rows], values[rows], times.spelling, times.dated
        )
        for rows in runs_of(numbers)
    ]
    if not resampling:
        return [_one_for_each_time(readings, table) for readings in series]

    if not times.dated:
        table.fail(f"{table.name}: data.resample needs dates or Unix seconds as time")
    # The longest shows whether all are logs or meters.
    longest = max(series, key=lambda readings: len(readings.time))
    binned = _binned(longest, resampling, table)
    resampling = binned.spelling.resampling or resampling
    return [binned if each is longest else _binned(each, resampling, table) for each in series]


def without_closed_times(
    readings: SeriesReadings, calendar: Calendar, table: Table, keeps_future: bool
) -> SeriesReadings:
    if calendar.opening_times:
        closed = np.isnan(calendar.positions(readings.time))
        readings = readings.without(closed, table, "at a time when the series is closed")
    return readings.trimmed(table, keeps_future)


def series_numbers(table: Table, column: str | None) -> tuple[Array, list[str]]:
    """Each row's series, and each series' name."""
    if not column:
        return np.zeros(len(table.file_units()[0]), int), [""]
    numbers, names = table.text(table.find(column, "forecast.series"))
    table.refuse(numbers < 0, column, "leaves its row without a series")
    return numbers, names


def _refuse_repeats(table: Table, inputs: SeriesContract, repeats: Array, instants: Array) -> None:
    if not len(repeats):
        return
    way_out = "remove a row, set data.timezone if the clocks went back, or set data.resample to "
    way_out += "bin them"
    if not inputs.series_column and (column := _column_of_series(table, inputs, instants)):
        way_out = f"{column} seems to name many series, so set forecast.series to it and run again"
    repeated = np.isin(np.arange(len(instants)), repeats)
    table.refuse(repeated, inputs.time_columns[0], f"is a repeated timestamp; {way_out}")


def _column_of_series(table: Table, inputs: SeriesContract, instants: Array) -> str | None:
    """The one with the fewest values, each of which has several rows and each time but once."""
    times = np.unique(instants, return_inverse=True)[1]
    if times.max() > 0.75 * len(times):
        return None
    counts = {}
    for column in table.names:
        if column not in (*inputs.time_columns, inputs.signals[0]):
            codes, cells = table.distinct(column)
            if 3 * len(cells) <= len(codes) == len(np.unique(codes * len(times) + times)):
                counts[column] = len(cells)
    return min(counts, key=lambda column: counts[column], default=None)


def _one_for_each_time(readings: SeriesReadings, table: Table) -> SeriesReadings:
    firsts = run_starts(readings.time)
    if len(firsts) == len(readings.time):
        return readings
    reason = "averaged with the like time of the hour before, as the clocks went back"
    table.omissions.add(table.name, "reading", reason, len(readings.time) - len(firsts))
    return _aggregated(readings, firsts, readings.time[firsts], "mean")


def _aggregated(
    readings: SeriesReadings, firsts: Array, time: Array, how: Aggregation
) -> SeriesReadings:
    columns = [aggregate(values, firsts, how) for values in readings.values.T]
    return replace(readings, time=time, values=np.column_stack(columns))


def _binned(readings: SeriesReadings, resampling: Resampling, table: Table) -> SeriesReadings:
    numbers = bin_numbers(readings.time, resampling.every)
    resampling = with_most_readings(resampling, numbers)
    firsts = run_starts(numbers)
    numbers = numbers[firsts]
    binned = _aggregated(readings, firsts, bin_starts(numbers, resampling.every), resampling.how)
    if resampling.how != "sum":
        return replace(binned, spelling=replace(binned.spelling, resampling=resampling))

    if resampling.is_log is None:
        resampling = replace(resampling, is_log=_is_log(readings, numbers, table))
    ends = bin_starts(numbers + 1, resampling.every)
    if resampling.is_log:
        binned = _with_empty_bins(binned, numbers, resampling.every, table)
        binned = binned.without(_open_bins_of_log(readings, binned, ends[-1]), table, _OPEN)
    else:
        counts = np.add.reduceat(~np.isnan(readings.values), firsts)
        days = (ends - binned.time) / DAY
        rate = resampling.readings_a_day or float(np.median(counts[:, 0] / days))
        resampling = replace(resampling, readings_a_day=rate)
        is_open = counts < WHOLE * rate * days[:, None]
        is_open[[0, -1]] |= counts[[0, -1]] < np.floor(rate * days[[0, -1], None] + 1e-6)
        table.omissions.add(
            table.name, "bin", "too few of the meter's readings for a sum", int(is_open[:, 0].sum())
        )
        binned = replace(binned, values=np.where(is_open, np.nan, binned.values))
    return replace(binned, spelling=replace(binned.spelling, resampling=resampling))


def _is_log(readings: SeriesReadings, bins: Array, table: Table) -> bool:
    """A meter reads at one distance, and also when there is nothing to count."""
    distances = np.diff(readings.time)
    if not len(distances) or (distances == 0).mean() > 0.01:
        return True
    usual = np.median(distances)
    regular = (np.abs(distances - usual) <= 0.25 * usual).mean()
    if regular >= _METER or (readings.values[:, 0] == 0).mean() > 0.01:
        return False
    if regular > _LOG and (np.diff(bins) > 1).any():
        table.fail(
            f"{table.name}: a bin without rows may sum to 0, or its meter may have been silent; "
            "set data.resample.emptyBins to zero or gap"
        )
    return bool(regular <= _LOG)


def _with_empty_bins(
    binned: SeriesReadings, numbers: Array, every: str, table: Table
) -> SeriesReadings:
    if np.ptp(numbers) > MAX_STEPS:
        table.fail(f"{table.name} spans over {MAX_STEPS:,} bins; check its times and data.resample")
    all_numbers = np.arange(numbers[0], numbers[-1] + 1)
    values = np.zeros((len(all_numbers), binned.values.shape[1]))
    values[(numbers - numbers[0]).astype(int)] = binned.values
    return replace(binned, time=bin_starts(all_numbers, every), values=values)


def _open_bins_of_log(log: SeriesReadings, binned: SeriesReadings, end: float) -> Array:
    """A log may have begun or been exported at any time, unless it has only dates."""
    is_open = np.zeros(len(binned.time), bool)
    is_open[0] = log.time[0] > binned.time[0]
    is_open[-1] |= not (log.spelling.whole_days and log.time[-1] + DAY >= end)
    return is_open
