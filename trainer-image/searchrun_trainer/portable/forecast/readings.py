"""From a table's rows to a series' readings, one for each time of the local clock."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array, run_starts
from ..bins import aggregate, bin_numbers, bin_starts
from ..spelling import Aggregation, Resampling, Spelling
from ..table import Category, Table
from ..times import Times
from ..zones import DAY

MAX_STEPS = 2_000_000

_WHOLE = 0.9  # of a meter's usual readings, for a bin's sum to count
_OPEN = "a bin at an end of the log, which may be open"
_METER, _LOG = 0.8, 0.5  # of the rows that follow the one before at the usual distance


@dataclass(frozen=True)
class SeriesReadings:
    """Oldest first, from the first value to the last."""

    time: Array
    values: Array
    """As (reading, signal), with the value that is forecast first."""
    spelling: Spelling

    def without(self, unwanted: Array, table: Table, reason: str) -> "SeriesReadings":
        table.omissions.add(table.name, "reading", reason, int(unwanted.sum()))
        return replace(self, time=self.time[~unwanted], values=self.values[~unwanted])

    def trimmed(self, table: Table) -> "SeriesReadings":
        valued = np.flatnonzero(~np.isnan(self.values[:, 0]))
        if not len(valued):
            table.fail(f"{table.name} has no value to forecast from")
        rows = np.arange(len(self.time))
        outside = (rows < valued[0]) | (rows > valued[-1])
        return self.without(outside, table, "before the first value or after the last")


def read_series(
    table: Table,
    times: Times,
    time_column: str,
    signals: Sequence[str],
    categories: Mapping[str, Category],
) -> SeriesReadings:
    order = np.lexsort((times.instants, times.wall))
    columns = [table.signal(name, categories)[order] for name in signals]
    readings = SeriesReadings(
        times.wall[order], np.column_stack(columns).astype(float), times.spelling
    )
    if resampling := times.spelling.resampling:
        if not times.dated:
            table.fail(f"{table.name}: data.resample needs dates or Unix seconds as time")
        return _binned(readings, resampling, table).trimmed(table)

    repeated = np.zeros(len(order), bool)
    repeated[order[1:]] = (np.diff(times.instants[order]) == 0) & (np.diff(readings.time) == 0)
    why = (
        "is a repeated timestamp; remove a row, set data.timezone if the clocks went back, or set "
        "data.resample to bin them"
    )
    table.refuse(repeated, time_column, why)
    firsts = run_starts(readings.time)
    reason = "averaged with the like time of the hour before, as the clocks went back"
    table.omissions.add(table.name, "reading", reason, len(order) - len(firsts))
    return _aggregated(readings, firsts, readings.time[firsts], "mean").trimmed(table)


def _aggregated(
    readings: SeriesReadings, firsts: Array, time: Array, how: Aggregation
) -> SeriesReadings:
    columns = [aggregate(values, firsts, how) for values in readings.values.T]
    return replace(readings, time=time, values=np.column_stack(columns))


def _binned(readings: SeriesReadings, resampling: Resampling, table: Table) -> SeriesReadings:
    numbers = bin_numbers(readings.time, resampling.every)
    firsts = run_starts(numbers)
    numbers = numbers[firsts]
    binned = _aggregated(readings, firsts, bin_starts(numbers, resampling.every), resampling.how)
    if resampling.how != "sum":
        return binned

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
        is_open = counts < _WHOLE * rate * days[:, None]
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
