"""Which of a table's columns are signals. A label, an id or a counter never is, unless named."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field

import pandas as pd

from searchrun.api.base import UserError
from searchrun.api.tasks.rul import Rul
from searchrun_trainer.data.tables.table import MAX_WORDS, FrameTable
from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.cells import name_of
from searchrun_trainer.portable.table import Category
from searchrun_trainer.tasks.rul.fleet import FleetSource
from searchrun_trainer.tasks.rul.screening import screen

_LABEL = re.compile(
    r"(\b|_)(rul|ttf|remaining|label\d*|target|failed|failures?|life.?left|(time|days|cycles).?to)(\b|_)"
)
_ID = re.compile(r"(.*[\W_])?(id|idx|serial)|index|no\.?|row|unnamed.*|__index_level_\d+__")


@dataclass
class Signals:
    names: tuple[str, ...] = ()
    categories: dict[str, Category] = field(default_factory=dict)
    dropped: dict[str, str] = field(default_factory=dict)


def choose_signals(table: FrameTable, task: Rul, taken: Collection[str]) -> Signals:
    """In alphabetical order, so that the order of the columns makes no difference.

    A column of text becomes one signal for each of its words.
    """
    named = {table.find(name, "rul.signals") for name in task.signals or ()}
    named |= {table.find(name, "rul.conditions") for name in task.conditions or ()}
    if task.threshold:
        named.add(table.find(task.threshold.signal, "rul.threshold.signal"))
    if both := sorted(named & set(taken)):
        raise UserError(
            f"{table.name}: {both[0]} is the unit, time, age, target or event, so no signal"
        )
    signals, names = Signals(), []
    for column in sorted(named if task.signals else table.columns.keys() - set(taken)):
        cells = table.columns[column]
        if column not in named and _LABEL.search(column):
            signals.dropped[column] = "named like a label"
        elif column not in named and _ID.fullmatch(column):
            signals.dropped[column] = "named like an id"
        elif column not in named and _is_dates(cells):
            signals.dropped[column] = "dates"
        elif not table.is_text(column):
            names.append(column)
        elif len(words := table.categories(column)) <= MAX_WORDS:
            signals.categories |= words
        elif column in named:
            raise UserError(f"{table.name}: {column} has over {MAX_WORDS} different texts")
        else:
            signals.dropped[column] = f"text of over {MAX_WORDS} kinds"
    signals.names = (*names, *signals.categories)
    if not signals.names:
        raise UserError(f"{table.name} has no column that could be a signal; see rul.signals")
    return signals


def _is_dates(cells: "pd.Series[str]") -> bool:
    sample = cells.dropna().head(20).astype(str)
    return bool(len(sample) and sample.str.match(r"\d+[-/.]\d+[-/.]\d+|\d+:\d\d").all())


def find_unused_signals(source: FleetSource, task: Rul, varies: Array) -> dict[str, str]:
    """Those that no model reads, each with the reason."""
    fleet, conventions = source.training, source.conventions
    dropped = dict(conventions.dropped)
    if task.signals:
        named = {*map(name_of, (*task.signals, *(task.conditions or ())))}
        if unknown := sorted(named - {*map(conventions.column_of, fleet.names)}):
            raise UserError(f"{source.title} has no column {unknown[0]} (rul.signals)")
        unnamed = [name for name in fleet.names if conventions.column_of(name) not in named]
        dropped |= dict.fromkeys(unnamed, "not named")
    elif conventions.screened:
        dropped |= screen(fleet, conventions.categories)
    if conventions.threshold:
        dropped.pop(conventions.threshold.signal, None)
    constant = [name for name, varied in zip(fleet.names, varies, strict=True) if not varied]
    dropped |= dict.fromkeys(constant, "constant")
    if set(fleet.names) <= dropped.keys():
        raise UserError(
            f"{source.title}: every signal is constant, or is a label, an id or a counter"
        )
    return dropped
