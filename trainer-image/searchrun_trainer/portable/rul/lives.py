"""From a table's rows, and its events, to lives."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..arrays import Array, run_starts, runs_of
from ..bins import aggregate, bin_numbers
from ..cells import label_of
from ..spelling import EventWords
from ..table import Category, Table
from ..times import Times
from ..zones import DAY
from .fleet import Ending, Fleet, Life

_FEWEST_ROWS_OF_A_LIFE = 3


class Event(NamedTuple):
    time: float
    ending: Ending


EventLog = dict[str, list[Event]]
"""Each unit's events, oldest first, by the unit's label."""


@dataclass(frozen=True)
class UnitRows:
    """A table whose rows each have a unit and a time."""

    table: Table
    time_column: str
    times: Times
    units: Array
    unit_names: list[str]

    @property
    def time(self) -> Array:
        """Dates are days since 1970."""
        return self.times.instants / (DAY if self.times.dated else 1)


def read_units_column(table: Table, column: str | None) -> tuple[Array, list[str]]:
    """Each row's unit's number, and the units' names. Without a column, each file is a unit."""
    if not column:
        return table.file_units()
    units, names = table.text(column)
    table.refuse(units < 0, column, "leaves its row without a unit")
    return units, names


def with_units(logged: UnitRows, readings: UnitRows, column: str | None) -> UnitRows:
    """A single file of events needs no column of units if the readings are of one unit."""
    if (column or "unit") in logged.table.names or len(logged.unit_names) > 1:
        return logged
    if len(readings.unit_names) == 1:
        return replace(logged, unit_names=readings.unit_names)
    if label_of(logged.unit_names[0]) not in map(label_of, readings.unit_names):
        logged.table.find(column or "unit", "rul.unit")
    return logged


def read_events(rows: UnitRows, words: EventWords) -> EventLog:
    column = rows.table.find(words.column, "rul.events.column")
    codes, texts = rows.table.text(column)
    endings: dict[str, Ending] = dict.fromkeys(words.replacement, "replacement")
    endings |= dict.fromkeys(words.failure, "failure")
    if either := endings.get("1") or endings.get("true"):  # a reader may give truth as a number
        endings |= dict.fromkeys(("1", "true"), either)
    labels = [label_of(text) for text in texts]
    known = {*endings, *words.ignored, "0", "false"}
    unknown = [code for code, label in enumerate(labels) if label not in known]
    why = "is no known event; list it under rul.events.failure, replacement or ignore"
    rows.table.refuse(np.isin(codes, unknown), column, why)

    log: EventLog = {}
    happened = np.isin(codes, [code for code, label in enumerate(labels) if label in endings])
    if words.in_own_table:
        reason = "neither a failure nor a replacement"
        rows.table.omissions.add(rows.table.name, "event", reason, int((~happened).sum()))
    for time, unit, code in zip(
        rows.time[happened], rows.units[happened], codes[happened], strict=True
    ):
        event = Event(float(time), endings[labels[code]])
        log.setdefault(label_of(rows.unit_names[unit]), []).append(event)
    return {unit: sorted(events) for unit, events in log.items()}


def sort_rows(rows: UnitRows, may_restart: bool) -> tuple[Array, Array]:
    """The rows' order, by unit and time, and in that order each row's history.

    A history is a unit's rows. If its counter `may_restart`, a new one begins wherever it does.
    """
    time = rows.time
    order = np.lexsort((time, rows.units))
    histories = rows.units[order]
    repeated = np.zeros(len(order), bool)
    repeated[order[1:]] = (np.diff(histories) == 0) & (np.diff(time[order]) == 0)
    if not repeated.any() or rows.times.spelling.resampling:
        return order, histories

    in_file = rows.units.argsort(kind="stable")
    begins = np.r_[True, (np.diff(rows.units[in_file]) != 0) | (np.diff(time[in_file]) <= 0)]
    histories = np.cumsum(begins) - 1
    long_enough = np.bincount(histories).min() >= _FEWEST_ROWS_OF_A_LIFE
    starts_low = time[in_file][begins].max() <= max(1, 0.1 * np.median(time))
    if not (may_restart and not rows.times.dated and long_enough and starts_low):
        why = "is there twice for one unit; check rul.unit, remove a row, or set data.resample"
        rows.table.refuse(repeated, rows.time_column, why)
    return in_file, histories


def find_births(
    rows: UnitRows, order: Array, histories: Array, age_is_time: bool, age_column: str | None
) -> Array:
    """The time at which each history's unit was new."""
    firsts = order[run_starts(histories)]
    if not age_column:
        return np.zeros(len(firsts)) if age_is_time else rows.time[firsts]
    column = rows.table.find(age_column, "rul.age")
    ages = rows.table.numbers(column)
    wrong = np.zeros(len(ages), bool)
    wrong[firsts] = ~(ages[firsts] >= 0)
    rows.table.refuse(wrong, column, "is no age, which a unit's first row needs (rul.age)")
    return np.asarray(rows.time[firsts] - ages[firsts])


def cut_lives(
    rows: UnitRows, order: Array, histories: Array, log: EventLog | None, births: Array
) -> tuple[Life, ...]:
    """Without a log, each history fails at its last row. A reading at an event's very time is the
    last of the life that the event ends."""
    time = rows.time[order]
    lives = []
    for history, birth in zip(runs_of(histories), births.tolist(), strict=True):
        unit = rows.unit_names[rows.units[order[history.start]]]
        last = float(time[history.stop - 1])
        events = [Event(last, "failure")] if log is None else log.get(label_of(unit), [])
        born, start = birth, history.start
        for event in [*events, Event(np.inf, "running")]:
            stop = history.start + int(np.searchsorted(time[history], event.time, side="right"))
            if stop > start:
                end = last if event.ending == "running" else event.time
                lives.append(Life(unit, slice(start, stop), event.ending, born, end))
            born, start = event.time, stop
    return tuple(lives)


def read_signals(
    table: Table, names: Sequence[str], categories: Mapping[str, Category], order: Array
) -> Array:
    signals = np.empty((len(order), len(names)), np.float32)
    for number, name in enumerate(names):
        signals[:, number] = table.signal(name, categories)[order]
    return signals


def resampled(fleet: Fleet, rows: UnitRows, order: Array) -> Fleet:
    """No bin spans two lives, and each stands at the time of its last reading."""
    resampling, table = rows.times.spelling.resampling, rows.table
    if not resampling:
        return fleet
    if not rows.times.dated:
        table.fail(f"{table.name}: data.resample needs dates or Unix seconds as time")
    bins = bin_numbers(rows.times.wall[order], resampling.every)
    firsts = np.union1d(run_starts(bins), fleet.life_starts())
    lasts = np.append(firsts[1:], len(bins)) - 1
    edges = np.searchsorted(firsts, [*fleet.life_starts(), len(bins)]).tolist()
    lives = [
        replace(life, rows=slice(*ends))
        for life, ends in zip(fleet.lives, pairwise(edges), strict=True)
    ]
    signals = np.column_stack(
        [aggregate(values, firsts, resampling.how) for values in fleet.signals.T]
    )
    if resampling.how == "sum":
        sizes = lasts + 1 - firsts
        at_an_end = np.isin(np.arange(len(firsts)), [*edges, *np.subtract(edges, 1)])
        is_open = at_an_end & (sizes < np.median(sizes))
        signals[is_open] = np.nan
        table.omissions.add(table.name, "bin", "open, at an end of a life", int(is_open.sum()))
    target = None if fleet.target is None else fleet.target[lasts]
    return Fleet(fleet.names, signals.astype(np.float32), fleet.time[lasts], tuple(lives), target)
