"""From a table of readings, and its events, to a fleet of lives for training or for the test."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from searchrun.api.base import UserError
from searchrun.api.data import Data
from searchrun.api.tasks.rul import Events, Rul
from searchrun_trainer.data.files import File, fetch_files
from searchrun_trainer.data.tables.pivot import pivoted
from searchrun_trainer.data.tables.reading import read_table
from searchrun_trainer.data.tables.table import FrameTable
from searchrun_trainer.data.tables.time_columns import as_list, find_time_columns
from searchrun_trainer.portable.arrays import Array, run_starts
from searchrun_trainer.portable.bins import bin_numbers, with_most_readings
from searchrun_trainer.portable.cells import label_of, name_of
from searchrun_trainer.portable.omissions import Omissions
from searchrun_trainer.portable.rul.contract import FleetContract
from searchrun_trainer.portable.rul.fleet import Ending, Fleet
from searchrun_trainer.portable.rul.lives import (
    EventLog,
    UnitRows,
    cut_lives,
    find_births,
    read_events,
    read_signals,
    read_units_column,
    resampled,
    sort_rows,
    with_units,
)
from searchrun_trainer.portable.spelling import EventWords, Spelling
from searchrun_trainer.portable.table import Table
from searchrun_trainer.tasks.rul.fleet import FleetConventions, FleetSource
from searchrun_trainer.tasks.rul.labels import (
    as_countdown,
    check_age_column,
    check_failure_columns,
    settle_endings,
    without_stray_events,
)
from searchrun_trainer.tasks.rul.signals import Signals, choose_signals


def open_fleet_table(
    uri: str,
    files: Sequence[File],
    data: Data,
    task: Rul,
    omissions: Omissions,
    learned: Spelling | None,
    also: Sequence[str] = (),
) -> FrameTable:
    """`also` names further columns that the table is known to have."""
    long = [data.pivot.tag, data.pivot.value] if data.pivot else []
    named = [*filter(None, [task.unit]), *as_list(task.time), *(long or also)]
    table = read_table(
        uri, files, data, omissions, named, labels=[task.unit or "unit"], learned=learned
    )
    keys = [
        *filter(None, [_unit_column(table, task, optional=bool(learned))]),
        *_time_columns(table, task),
    ]
    return pivoted(table, data, keys, optional=bool(learned))


def open_events_table(
    data: Data, task: Rul, omissions: Omissions, learned: Spelling
) -> FrameTable | None:
    if not (task.events and task.events.uri):
        return None
    uri, plain = task.events.uri, data.replace(format=None, pivot=None, resample=None, sheet=None)
    with fetch_files(uri, omissions) as files:
        return open_fleet_table(uri, files, plain, task, omissions, learned, [task.events.column])


def event_words(events: Events | None) -> EventWords | None:
    if not events:
        return None
    return EventWords(
        column=events.column,
        failure=tuple(map(label_of, events.failure)),
        replacement=tuple(map(label_of, events.replacement)),
        ignored=tuple(map(label_of, events.ignore)),
        in_own_table=bool(events.uri),
    )


def read_fleet(
    uri: str,
    files: Sequence[File],
    data: Data,
    task: Rul,
    omissions: Omissions,
    like: FleetContract | None = None,
) -> FleetSource:
    """Test data is read `like` the training data."""
    # 1. Give each row its unit and its time, and put them in order.
    learned = like.spelling if like else None
    table = open_fleet_table(
        uri, files, data, task, omissions, learned, list(filter(None, [task.target]))
    )
    unit_column, time_columns = _unit_column(table, task), _time_columns(table, task)
    rows = _unit_rows(table, task)
    dated = rows.times.dated
    if like and like.dated != dated:
        raise UserError(f"{uri}: give its times as the training data's, as dates or as numbers")
    order, histories = sort_rows(rows, may_restart=not task.events)
    target = None
    if task.target:
        target = table.numbers(table.find(task.target, "rul.target"))[order]
        alive = ~(target < 0)
        table.refuse([not alive.any()], name_of(task.target), "is negative, as all the others are")
        omissions.add(uri, "row", "past the end of life", int((~alive).sum()))
        order, histories, target = order[alive], histories[alive], target[alive]

    # 2. Cut them into lives.
    age_is_time, age_column = _source_of_age(rows, order, histories, task)
    if like:
        age_is_time, age_column = like.age_is_time, like.age_column
    births = find_births(rows, order, histories, age_is_time, age_column)
    lives = cut_lives(rows, order, histories, _read_event_log(rows, data, task), births)
    if age_column:
        check_age_column(rows, age_column, order, lives)
    named = [
        unit_column,
        *time_columns,
        age_column,
        task.target,
        task.events and task.events.column,
    ]
    taken = [name_of(column) for column in named if column]
    if not task.has_labels:
        if not (like or task.endings):
            others = set(table.names) - {*taken, *map(name_of, task.signals or ())}
            check_failure_columns(table, sorted(others), order, lives)
        lives = settle_endings(lives, rows.time[order], task, uri, dated, doubt=not like)

    # 3. Read the signals, and check the target.
    chosen = Signals(like.signals, like.categories) if like else choose_signals(table, task, taken)
    signals = read_signals(table, chosen.names, chosen.categories, order)
    fleet = resampled(Fleet(chosen.names, signals, rows.time[order], lives, target), rows, order)
    target_unit = None
    if task.target and not (like and len(order) == len(lives)):
        fleet, target_unit = as_countdown(fleet, task, uri, dated)
    conventions = FleetConventions(
        unit=unit_column,
        time=tuple(time_columns),
        spelling=_spelling_of(rows, order, task),
        age_is_time=age_is_time,
        age_column=age_column,
        categories=chosen.categories,
        screened=True,
        dropped=chosen.dropped,
        cap="from lives",
        target_unit=target_unit,
    )
    listed = [
        rows.unit_names[unit] for unit in rows.units[run_starts(rows.units)][: len(lives) + 1]
    ]
    return FleetSource(uri, _with_target(fleet), conventions, listed=tuple(listed))


def _spelling_of(rows: UnitRows, order: Array, task: Rul) -> Spelling:
    spelling = replace(rows.times.spelling, events=event_words(task.events))
    if not (resampling := spelling.resampling):
        return spelling
    bins = bin_numbers(rows.times.wall[order], resampling.every)
    by_unit = rows.units[order] * (np.ptp(bins) + 1) + bins
    return replace(spelling, resampling=with_most_readings(resampling, by_unit))


def _unit_column(table: Table, task: Rul, optional: bool = False) -> str | None:
    if task.unit and not optional:
        return table.find(task.unit, "rul.unit")
    column = name_of(task.unit or "unit")
    return column if column in table.names else None


def _time_columns(table: Table, task: Rul) -> list[str]:
    if not (columns := find_time_columns(table, task.time, "rul.time")):
        raise UserError(f"{table.name}: name the time's column in rul.time; it has {table.listing}")
    return columns


def _unit_rows(table: Table, task: Rul) -> UnitRows:
    units, names = read_units_column(table, _unit_column(table, task))
    columns = _time_columns(table, task)
    return UnitRows(table, columns[0], table.times(columns, units), units, names)


def _read_event_log(readings: UnitRows, data: Data, task: Rul) -> EventLog | None:
    """From the events' own table, or from a column of the readings."""
    words = event_words(task.events)
    if not (words and task.events):
        return None
    learned = replace(readings.times.spelling, time_form=None)
    table = open_events_table(data, task, readings.table.omissions, learned)
    source = readings
    if table:
        source = with_units(_unit_rows(table, task), readings, _unit_column(table, task))
    if source.times.dated != readings.times.dated:
        raise UserError(
            f"{source.table.name}: give its times as the readings', as dates or as numbers"
        )
    log = read_events(source, words)
    if not table:
        return log
    return without_stray_events(log, source, readings, task.events, bool(data.test_uri))


def _source_of_age(
    rows: UnitRows, order: Array, histories: Array, task: Rul
) -> tuple[bool, str | None]:
    """Whether the time is the age, and otherwise any column that gives it."""
    if not task.age:
        return _counts_from_zero(rows, order, histories), None
    if (column := rows.table.find(task.age, "rul.age")) != rows.time_column:
        return False, column
    if rows.times.dated:
        raise UserError(f"{rows.table.name}: {column} holds dates, and no age (rul.age)")
    return True, None


def _counts_from_zero(rows: UnitRows, order: Array, histories: Array) -> bool:
    """Whether time is a counter that starts with each unit, such as its cycles or its hours."""
    time, firsts = rows.time[order], run_starts(histories)
    lasts = np.append(firsts[1:], len(time)) - 1
    starts_low = 0 <= np.median(time[firsts]) <= max(1, 0.1 * np.median(time[lasts]))
    return not rows.times.dated and bool(starts_low)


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
