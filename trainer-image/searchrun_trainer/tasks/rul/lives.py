"""From a table of readings, and its events, to a fleet of lives."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from searchrun.api.base import UserError
from searchrun.api.data import Data
from searchrun.api.tasks.rul import Events, Rul
from searchrun_trainer.data.files import File, fetch_files
from searchrun_trainer.data.tables.pivot import pivoted
from searchrun_trainer.data.tables.reading import read_table
from searchrun_trainer.data.tables.table import FILE_SHIFT, Table, label_of
from searchrun_trainer.data.tables.times import (
    Times,
    aggregate,
    as_list,
    bin_starts,
    find_time_columns,
    read_times,
)
from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.omissions import Omissions
from searchrun_trainer.portable.rul.model import DAY, FleetContract
from searchrun_trainer.tasks.rul.fleet import Ending, Fleet, FleetConventions, Life, runs_of
from searchrun_trainer.tasks.rul.signals import Signals, read_signals

EventLog = dict[str, list[tuple[float, Ending]]]
"""Each unit's events, oldest first."""


@dataclass(frozen=True)
class UnitTable:
    """A table whose rows each have a unit and a time."""

    table: Table
    keys: list[str]
    """The unit's column, if there is one, and the time's."""
    time_columns: list[str]
    times: Times
    units: Array
    unit_names: list[str]

    @property
    def time(self) -> Array:
        return self.times.values / (DAY if self.times.dated else 1)


def read_unit_table(
    title: str,
    files: Sequence[File],
    data: Data,
    task: Rul,
    omissions: Omissions,
    also: Sequence[str] = (),
) -> UnitTable:
    """`also` names further columns that the table is known to have."""
    long = [data.pivot.tag, data.pivot.value] if data.pivot else []
    named = [*filter(None, [task.unit]), *as_list(task.time), *(long or also)]
    table = read_table(title, files, data, omissions, named, labels=[task.unit or "unit"])
    if not (time := find_time_columns(table, task.time, "rul.time")):
        raise UserError(f"{title}: name the time's column in rul.time; it has {table.listing}")
    has_unit = task.unit or "unit" in table.columns
    unit = table.find(task.unit or "unit", "rul.unit") if has_unit else None
    keys = [unit, *time] if unit else time
    table = pivoted(table, keys)
    if unit:
        units, names = table.text(unit)
        table.refuse(units < 0, unit, "leaves its row without a unit")
    else:
        units, names = table.places >> FILE_SHIFT, [file.plain_name.stem for file in files]
    return UnitTable(table, keys, time, read_times(table, time), units, names)


def read_event_log(readings: UnitTable, task: Rul) -> EventLog | None:
    """From the events' own table, or from a column of the readings."""
    if not (events := task.events):
        return None
    source = readings
    if events.uri:
        omissions = readings.table.omissions
        data = readings.table.data.replace(format=None, pivot=None, resample=None, sheet=None)
        with fetch_files(events.uri, omissions) as files:
            source = read_unit_table(events.uri, files, data, task, omissions, [events.column])
        if source.times.dated != readings.times.dated:
            raise UserError(
                f"{events.uri}: give its times as the readings', as dates or as numbers"
            )
    return _find_events(source, events)


def _find_events(source: UnitTable, events: Events) -> EventLog:
    column = source.table.find(events.column, "rul.events.column")
    codes, words = source.table.text(column)
    meanings: dict[str, Ending | None] = dict.fromkeys(map(label_of, (0, "false", *events.ignore)))
    meanings |= dict.fromkeys(map(label_of, events.replacement), "replacement")
    meanings |= dict.fromkeys(map(label_of, events.failure), "failure")
    unknown = [code for code, word in enumerate(words) if label_of(word) not in meanings]
    why = "is no known event; list it under rul.events.failure, replacement or ignore"
    source.table.refuse(np.isin(codes, unknown), column, why)

    event_log: EventLog = {}
    kinds: dict[int, Ending] = {}
    for code, word in enumerate(words):
        if ending := meanings[label_of(word)]:
            kinds[code] = ending
    rows = np.flatnonzero(np.isin(codes, list(kinds)))
    for time, unit, code in zip(source.time[rows], source.units[rows], codes[rows], strict=True):
        event_log.setdefault(label_of(source.unit_names[unit]), []).append((time, kinds[code]))
    return {unit: sorted(happened) for unit, happened in event_log.items()}


def read_fleet(
    title: str,
    files: Sequence[File],
    data: Data,
    task: Rul,
    omissions: Omissions,
    like: FleetContract | None = None,
) -> tuple[Fleet, FleetConventions]:
    """Data to test on or predict for is read `like` a model's training data."""
    readings = read_unit_table(
        title, files, data, task, omissions, list(filter(None, [task.target]))
    )
    table, time = readings.table, readings.time
    if like and like.dated != readings.times.dated:
        raise UserError(f"{title}: give its times as the training data's, as dates or as numbers")
    order = np.lexsort((time, readings.units))
    units, time = readings.units[order], time[order]
    if not data.resample:
        repeated = np.zeros(len(order), bool)
        repeated[order[1:]] = (units[1:] == units[:-1]) & (time[1:] == time[:-1])
        why = "is there twice for one unit; check rul.unit, remove a row, or set data.resample"
        table.refuse(repeated, readings.time_columns[0], why)

    event_log = read_event_log(readings, task)
    target = table.numbers(table.find(task.target, "rul.target")) if task.target else None
    if target is not None:
        table.refuse(target < 0, str(task.target).casefold(), "is a negative life left")
    own = [task.target, task.events and task.events.column, *readings.keys]
    signals = read_signals(table, task, [label_of(c) for c in own if c], order, like)
    age_is_time = like.age_is_time if like else _counts_from_zero(readings, units, time)
    lives = [
        life
        for rows in runs_of(units)
        for life in _cut(readings.unit_names[units[rows.start]], rows, time, event_log, age_is_time)
    ]
    fleet = Fleet(
        signals.names, signals.values, time, tuple(lives), None if target is None else target[order]
    )
    if data.resample:
        fleet = _resampled(fleet, bin_starts(readings.times, data.resample, title)[order], data)
    return _with_target(fleet), _conventions(readings, signals, age_is_time)


def _conventions(readings: UnitTable, signals: Signals, age_is_time: bool) -> FleetConventions:
    return FleetConventions(
        unit=readings.keys[0] if readings.keys != readings.time_columns else "unit",
        time=tuple(readings.time_columns),
        dated=readings.times.dated,
        unix=readings.times.kind == "unix",
        age_is_time=age_is_time,
        categories=signals.categories,
        screened=True,
        dropped=signals.dropped,
        cap="from lives",
    )


def _counts_from_zero(readings: UnitTable, units: Array, time: Array) -> bool:
    """Whether time is a counter that starts with each unit, such as its cycles or its hours."""
    firsts, lasts = zip(*((time[rows][0], time[rows][-1]) for rows in runs_of(units)), strict=True)
    return not readings.times.dated and bool(
        0 <= np.median(firsts) <= max(1, 0.1 * np.median(lasts))
    )


def _cut(
    unit: str, rows: slice, time: Array, event_log: EventLog | None, age_is_time: bool
) -> list[Life]:
    """A reading at an event's very time is the last of the life that the event ends."""
    born = 0.0 if age_is_time else float(time[rows.start])
    last = float(time[rows.stop - 1])
    if event_log is None:
        return [Life(unit, rows, "failure", born, last)]
    lives, start = [], rows.start
    endings: list[tuple[float, Ending]] = [*event_log.get(label_of(unit), ()), (np.inf, "running")]
    for end, ending in endings:
        stop = rows.start + int(np.searchsorted(time[rows], end, side="right"))
        if stop > start:
            lives.append(
                Life(unit, slice(start, stop), ending, born, last if np.isinf(end) else end)
            )
        born, start = end, stop
    return lives


def _resampled(fleet: Fleet, starts: Array, data: Data) -> Fleet:
    """No bin spans two lives, and each stands at the time of its last reading."""
    assert data.resample
    begins = np.r_[True, starts[1:] != starts[:-1]]
    begins[[life.rows.start for life in fleet.lives]] = True
    bins, lasts = np.cumsum(begins) - 1, np.r_[begins[1:], True]
    lives = tuple(
        replace(life, rows=slice(int(bins[life.rows][0]), int(bins[life.rows][-1]) + 1))
        for life in fleet.lives
    )
    signals = np.column_stack(
        [aggregate(column, bins, data.resample) for column in fleet.signals.T]
    )
    target = None if fleet.target is None else fleet.target[lasts]
    return Fleet(fleet.names, signals.astype(np.float32), fleet.time[lasts], lives, target)


def _with_target(fleet: Fleet) -> Fleet:
    """Where a column gives the life left, it also says when each life ends."""
    if fleet.target is None:
        return fleet
    lives = []
    for life in fleet.lives:
        ends = pd.Series(fleet.time[life.rows] + fleet.target[life.rows]).dropna()
        if len(ends):
            ending: Ending = "labelled" if fleet.target[life.rows.stop - 1] else "failure"
            lives.append(replace(life, ending=ending, end=float(ends.iloc[-1])))
        else:
            lives.append(replace(life, ending="running"))
    return replace(fleet, lives=tuple(lives))
