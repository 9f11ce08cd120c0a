"""Checking that what labels a fleet means what it is taken to mean."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from searchrun.api.base import UserError
from searchrun.api.tasks.rul import Events, Rul
from searchrun_trainer.data.tables.table import MAX_WORDS, FrameTable
from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.cells import label_of
from searchrun_trainer.portable.rul.fleet import Fleet, Life
from searchrun_trainer.portable.rul.lives import EventLog, UnitRows
from searchrun_trainer.portable.times import format_times
from searchrun_trainer.portable.zones import DAY

_FAILURE_COLUMN = re.compile(r"fail|broken|breakdown|censor|(\b|_)event(\b|_)")
_FAILURE_WORD = re.compile(r"(fail(ed|ure)?|broken|breakdown)")
_TIME_UNITS = {"weeks": 1 / 7, "hours": 24, "minutes": 1440, "seconds": DAY}
_NEAR = 1.2  # a countdown's rate may be off by this factor
_OR_SAY = "or set rul.endings to"


def settle_endings(
    lives: Sequence[Life], time: Array, task: Rul, title: str, dated: bool, doubt: bool
) -> tuple[Life, ...]:
    """Each of these lives was taken to fail at its last row. If in `doubt`, that is checked."""
    steps = np.diff(time[lives[0].rows])
    slack = 0.99 * np.median(steps) if dated and len(steps) else 0  # units are read in turn
    latest = max(life.end for life in lives)
    lasting = [life.end >= latest - slack for life in lives]
    if task.endings == "latestRunning":
        pairs = zip(lives, lasting, strict=True)
        return tuple(replace(life, ending="running") if lasts else life for life, lasts in pairs)
    if doubt and not task.endings and sum(lasting) >= max(3, 0.1 * len(lives)):
        raise UserError(
            f"{title}: {sum(lasting)} of {len(lives)} units end together at the data's latest "
            "time, as at an export, which is no failure; mark the failures with rul.events, "
            f"{_OR_SAY} latestRunning or allFailed"
        )
    return tuple(lives)


def check_failure_columns(
    table: FrameTable, columns: Iterable[str], order: Array, lives: Sequence[Life]
) -> None:
    """A column that marks failures must mark the end of every life, and nothing else."""
    last_rows = np.array([life.rows.stop - 1 for life in lives])
    for column in columns:
        if table.columns[column].head(1000).nunique() > MAX_WORDS:
            continue
        codes, words = table.text(column)
        marked, says_so = _marked_rows(codes[order], words)
        ends_of_marks = np.flatnonzero(marked & ~np.append(marked[1:], False))
        if not marked.any() or (
            marked[last_rows].all() and np.isin(ends_of_marks, last_rows).all()
        ):
            continue
        only_last_rows = 1 < marked.sum() == marked[last_rows].sum()
        if says_so or only_last_rows or _FAILURE_COLUMN.search(column):
            raise UserError(
                f"{table.name}: column {column} seems to mark failures, and not just one at the "
                f"end of each of the {len(lives)} units; name it in rul.events.column, "
                f"{_OR_SAY} allFailed"
            )


def _marked_rows(codes: Array, words: Sequence[str]) -> tuple[Array, bool]:
    """Those that say so in a word, or else the rarer of two values; and whether by a word."""
    failures = [code for code, word in enumerate(words) if _FAILURE_WORD.fullmatch(label_of(word))]
    if failures:
        return np.isin(codes, failures), True
    values, counts = np.unique(codes, return_counts=True)
    if len(values) != 2:
        return np.zeros(len(codes), bool), False
    return codes == values[counts.argmin()], False


def without_stray_events(
    log: EventLog, logged: UnitRows, rows: UnitRows, events: Events, has_other_units: bool
) -> EventLog:
    """`has_other_units` if the log also serves another table of readings."""
    omissions, source = rows.table.omissions, logged.table.name
    units = {label_of(name): number for number, name in enumerate(rows.unit_names)}
    unmatched = [unit for unit in log if unit not in units]
    eventless = [unit for unit in units if unit not in log]
    spelled = {label_of(name): name for name in (*logged.unit_names, *rows.unit_names)}
    suspects = unmatched if eventless and not has_other_units else _misspelled(unmatched, eventless)
    if suspects and not events.stray:
        strays, quiet = (", ".join(spelled[u] for u in some[:5]) for some in (suspects, eventless))
        raise UserError(
            f"{source}: no readings are of {strays}, while no event is of {quiet}; "
            "spell the units alike, or set rul.events.stray to ignore"
        )
    count = sum(len(log[unit]) for unit in unmatched)
    omissions.add(source, "event", f"of no unit in {rows.table.name}", count, unmatched)

    spans = pd.Series(rows.time).groupby(rows.units).agg(["min", "max"]).to_numpy()
    usual_span = float(np.median(spans[:, 1] - spans[:, 0]))
    kept: EventLog = {}
    for unit in [unit for unit in log if unit in units]:
        first, last = spans[units[unit]]
        before = [event for event in log[unit] if event.time < first]
        after = [event for event in log[unit] if event.time >= last]
        # Only the nearest on either side says anything: when a life began, and when one ended.
        omissions.add(source, "event", "outside the readings", len(before[:-1]) + len(after[1:]))
        kept[unit] = [event for event in log[unit] if event not in (*before[:-1], *after[1:])]
        reach = max(usual_span, last - first)
        far = [e for e in kept[unit] if not first - 20 * reach <= e.time <= last + reach]
        if far and not events.stray:
            when = format_times(
                np.array([far[0].time * (DAY if rows.times.dated else 1)]), rows.times.spelling
            )
            raise UserError(
                f"{source}: the {far[0].ending} of {rows.unit_names[units[unit]]} at {when[0]} "
                "lies far outside its readings; correct it, or set rul.events.stray to ignore"
            )
        omissions.add(source, "event", "far outside its unit's readings", len(far), [unit])
        kept[unit] = [event for event in kept[unit] if event not in far]
    return kept


def _misspelled(unmatched: Sequence[str], eventless: Sequence[str]) -> list[str]:
    def bare(unit: str) -> str:
        return re.sub(r"(?<!\d)0+(?=\d)", "", re.sub(r"[\W_]", "", unit))

    known = set(map(bare, eventless))
    return [unit for unit in unmatched if bare(unit) in known]


def check_age_column(rows: UnitRows, column: str, order: Array, lives: Sequence[Life]) -> None:
    """It is either fixed, as an age at entry is, or grows as time passes."""
    ages, time, rates = rows.table.numbers(column)[order], rows.time[order], []
    for life in lives:
        known = life.rows.start + np.flatnonzero(~np.isnan(ages[life.rows]))
        if len(known) > 1 and np.ptp(time[known]):
            rates.append((ages[known[-1]] - ages[known[0]]) / np.ptp(time[known]))
    rate = float(np.median(rates or [0]))
    if rate and not 1 / _NEAR <= rate <= _NEAR:
        step = "day" if rows.times.dated else "unit of time"
        raise UserError(
            f"{rows.table.name}: {column} grows by {rate:.3g} for each {step}, and not by 1; "
            "convert it, or if it counts the hours or cycles of use, make it rul.time too"
        )


def as_countdown(fleet: Fleet, task: Rul, title: str, dated: bool) -> tuple[Fleet, str | None]:
    """With its target in the time's units, and the unit that it was converted from, if any.

    The target must fall as time passes. It may rest at its highest value, as under a cap.
    """
    assert fleet.target is not None
    target, rates = fleet.target, []
    if np.isnan(target).all():
        raise UserError(f"{title}: column {task.target} has no value (rul.target)")
    highest = np.nanmax(target)
    for life in fleet.lives:
        known = ~np.isnan(target[life.rows])
        time, left = fleet.time[life.rows][known], target[life.rows][known]
        rises = np.diff(left) > 0.25 * highest
        if rises.any():
            before, after = left[rises.argmax() : rises.argmax() + 2]
            raise UserError(
                f"{title}: {task.target} rises from {before:g} to {after:g} in unit {life.unit}, "
                "so it is no countdown; check rul.target, or mark the repairs with rul.events"
            )
        time, left = time[left < highest], left[left < highest]
        if len(time) > 1 and np.ptp(time):
            rates.append((left[0] - left[-1]) / np.ptp(time))

    rate = float(np.median(rates)) if rates else 0.0
    if 1 / _NEAR <= rate <= _NEAR:
        return fleet, None
    if rate > 0 and task.cap and not dated:
        _check_other_units(fleet, task, title)
        return fleet, None
    for unit, per_day in _TIME_UNITS.items():
        if dated and 1 / _NEAR <= rate / per_day <= _NEAR:
            return replace(fleet, target=target / per_day), unit
    step = "day" if dated else "unit of time"
    way_out = ", or if it counts in other units, give rul.cap in those" * (rate > 0 and not dated)
    raise UserError(
        f"{title}: {task.target} falls by {rate:.3g} for each {step}, "
        f"and not by 1; check rul.target and rul.time{way_out}"
    )


def _check_other_units(fleet: Fleet, task: Rul, title: str) -> None:
    """A target that does not count in the time's units cannot be set against time."""
    assert fleet.target is not None
    if task.alarm:
        raise UserError(f"{title}: rul.alarm needs {task.target} in the time's units; convert it")
    for life in fleet.lives:
        if np.isnan(fleet.target[life.rows]).all():
            raise UserError(
                f"{title}: unit {life.unit} has no {task.target}, so it counts as running, which "
                "needs a target in the time's units; convert the target, or leave the unit out"
            )
