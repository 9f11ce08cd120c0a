"""Sensor histories as every reader returns them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

import numpy as np

from searchrun.api.base import UserError
from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.rul.model import Category, FleetContract

Ending = Literal["failure", "replacement", "running", "labelled"]


@dataclass(frozen=True)
class Life:
    """A unit's rows from its start or renewal to its next."""

    unit: str
    rows: slice
    ending: Ending
    """`labelled` if the data says how much life was left."""
    born: float
    end: float
    """When it failed or will, was replaced, or was last seen."""

    @property
    def is_known(self) -> bool:
        return self.ending in ("failure", "labelled")


@dataclass(frozen=True)
class Fleet:
    """One row a reading; each life's rows stand together, oldest first."""

    names: tuple[str, ...]
    signals: Array
    time: Array
    """Dates are days since 1970."""
    lives: tuple[Life, ...]
    target: Array | None = None
    """Each row's life left, where the data gives it."""

    def age(self, life: Life) -> Array:
        return np.asarray(self.time[life.rows] - life.born)

    def ages(self) -> Array:
        return np.concatenate([self.age(life) for life in self.lives], dtype=np.float32)

    def life_starts(self) -> Array:
        return np.array([life.rows.start for life in self.lives])

    def labels(self, life: Life, cap: float | None) -> Array:
        """NaN where it is unknown: a life that did not fail only shows that it reached the cap."""
        left = life.end - self.time[life.rows] if self.target is None else self.target[life.rows]
        limit = cap or np.inf
        return np.where(life.is_known | (left >= limit), np.minimum(left, limit), np.nan)

    def select(self, names: Sequence[str], title: str) -> Array:
        """These signals; not a copy if they are all there are."""
        if missing := [name for name in names if name not in self.names]:
            raise UserError(f"{title} has no column {missing[0]}, which the model reads")
        columns = [self.names.index(name) for name in names]
        return self.signals if tuple(names) == self.names else self.signals.take(columns, axis=1)

    def only(self, lives: Sequence[Life]) -> "Fleet":
        rows = np.concatenate([np.arange(life.rows.start, life.rows.stop) for life in lives])
        starts = np.cumsum([0, *(life.rows.stop - life.rows.start for life in lives)]).tolist()
        moved = (replace(life, rows=slice(*starts[i : i + 2])) for i, life in enumerate(lives))
        target = None if self.target is None else self.target[rows]
        return Fleet(self.names, self.signals[rows], self.time[rows], tuple(moved), target)


def runs_of(values: Array) -> list[slice]:
    """The stretches over which `values` stays the same."""
    starts = np.flatnonzero(np.r_[True, values[1:] != values[:-1]]).tolist()
    return [slice(*ends) for ends in zip(starts, [*starts[1:], len(values)], strict=True)]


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

    unit: str = "unit"
    time: tuple[str, ...] = ("cycle",)
    dated: bool = False
    unix: bool = False
    age_is_time: bool = True
    columns: tuple[str, ...] = ()
    """Of a file that has no header."""
    conditions: tuple[str, ...] = ()
    categories: dict[str, Category] = field(default_factory=dict)
    screened: bool = False
    """Whether columns may be labels or ids, which have to be told from the signals."""
    dropped: dict[str, str] = field(default_factory=dict)
    cap: float | Literal["from lives"] | None = None
    usual_stride: int = 1

    def column_of(self, signal: str) -> str:
        return self.categories[signal].column if signal in self.categories else signal

    def contract(self, signals: Sequence[str]) -> FleetContract:
        """Of a model that reads these signals."""
        return FleetContract(
            unit_column=self.unit,
            time_columns=self.time,
            dated=self.dated,
            age_is_time=self.age_is_time,
            headerless_columns=self.columns,
            signals=tuple(signals),
            categories={name: self.categories[name] for name in signals if name in self.categories},
        )


@dataclass(frozen=True)
class FleetSource:
    """All that a spec's `data` names."""

    title: str
    training: Fleet
    conventions: FleetConventions
    test: Fleet | None = None
    score_last_rows: bool = False
    """Whether a test unit is scored at its last row only, or on all its windows."""
