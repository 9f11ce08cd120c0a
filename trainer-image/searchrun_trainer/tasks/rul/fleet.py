"""A fleet as every reader returns it, with what its kind of data brings along."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from searchrun.api.base import UserError
from searchrun_trainer.portable.arrays import Array, runs_of
from searchrun_trainer.portable.rul.fleet import Fleet, Life
from searchrun_trainer.portable.rul.threshold import FailureThreshold
from searchrun_trainer.portable.spelling import Spelling
from searchrun_trainer.portable.table import Category


def select_signals(fleet: Fleet, names: Sequence[str], title: str) -> Array:
    """Not a copy, if they are all there are."""
    if missing := [name for name in names if name not in fleet.names]:
        raise UserError(f"{title} has no column {missing[0]}, which the model reads")
    columns = [fleet.names.index(name) for name in names]
    return fleet.signals if tuple(names) == fleet.names else fleet.signals.take(columns, axis=1)


def with_signals(fleet: Fleet, names: tuple[str, ...], title: str) -> Fleet:
    return replace(fleet, names=names, signals=select_signals(fleet, names, title))


def one_life_each(units: Array, time: Array, left: Array | None = None) -> tuple[Life, ...]:
    """Units that were new at time 0, and failed at their last rows or had this much `left`."""
    return tuple(
        Life(
            f"{units[rows.start]:g}",
            rows,
            "failure" if left is None or not left[number] else "labelled",
            born=0,
            end=float(time[rows.stop - 1] + (0 if left is None else left[number])),
        )
        for number, rows in enumerate(runs_of(units))
    )


@dataclass(frozen=True)
class FleetConventions:
    """What a kind of data brings with it: its column names, and its field's conventions."""

    unit: str | None = "unit"
    """Its column. Without one, each file is a unit."""
    time: tuple[str, ...] = ("cycle",)
    spelling: Spelling = field(default_factory=lambda: Spelling(time_form="number"))
    age_is_time: bool = True
    age_column: str | None = None
    threshold: FailureThreshold | None = None
    columns: tuple[str, ...] = ()
    """Of a file that has no header."""
    conditions: tuple[str, ...] = ()
    categories: dict[str, Category] = field(default_factory=dict)
    screened: bool = False
    """Whether columns may be labels or ids, which have to be told from the signals."""
    dropped: dict[str, str] = field(default_factory=dict)
    cap: float | Literal["from lives"] | None = None
    usual_stride: int = 1
    target_unit: str | None = None
    """What `rul.target` was converted from, to days."""

    @property
    def dated(self) -> bool:
        return self.spelling.time_form != "number"

    def column_of(self, signal: str) -> str:
        return self.categories[signal].column if signal in self.categories else signal


@dataclass(frozen=True)
class FleetSource:
    """All that a spec's `data` names."""

    title: str
    training: Fleet
    conventions: FleetConventions
    test: Fleet | None = None
    score_last_rows: bool = False
    """Whether a test unit is scored at its last row only, or on all its windows."""
    listed: tuple[str, ...] = ()
    """The unit of each of a table's first blocks of rows, up to one more than there are lives."""
