"""What a model of the life left reads, and how."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..limits import OUT_OF_RANGE, Statuses
from ..model import InputContract
from ..preprocessing import fill_gaps
from ..spelling import Spelling
from ..table import Table
from .fleet import Fleet
from .lives import (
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
from .regimes import Filled, RegimeLimits
from .threshold import FailureThreshold
from .timing import Timing

FIRST_ROWS = 5
OUT_OF_REGIME = f"{OUT_OF_RANGE} for the operating regime"
STARTS_WORN = "its first readings are of a worn unit: give all since it was new"


@dataclass(frozen=True)
class WearCheck:
    """Tells a life that lacks its beginning from a new unit, where no counter does."""

    weights: Array
    """Of each scaled signal's mean over a life's `FIRST_ROWS`."""
    most: float
    """The weighted sum of no new unit is above this."""


@dataclass(frozen=True, kw_only=True)
class FleetContract(InputContract):
    unit_column: str | None
    """Without one, each file is a unit."""
    age_is_time: bool
    """Whether time counts from each unit's start. Otherwise age counts from its first row."""
    age_column: str | None = None
    """Of a unit's age at its first row, which is otherwise 0."""
    timing: Timing
    threshold: FailureThreshold | None = None
    regime_limits: RegimeLimits | None = None
    wear_check: WearCheck | None = None

    @property
    def columns(self) -> list[str]:
        return [*super().columns, *filter(None, [self.age_column])]

    @property
    def knows_age(self) -> bool:
        """Whether the readings tell it without a unit's beginning."""
        return self.age_is_time or bool(self.age_column)

    def check_threshold(self, statuses: Statuses, readings: Array, rows: Array) -> None:
        if threshold := self.threshold:
            failure = threshold.failure_row(readings[:, self.signals.index(threshold.signal)])
            if failure is not None:
                statuses.flag(rows > failure, threshold.reason)

    def fill(self, scaled: Array) -> Filled:
        """The gaps in one life's scaled readings."""
        if self.regime_limits:
            return self.regime_limits.fill(scaled)
        return Filled(fill_gaps(scaled), np.zeros(scaled.shape, bool))

    def check_regimes(self, statuses: Statuses, filled: Filled, rows: Array) -> None:
        for name, unfit in zip(self.signals, filled.outliers[rows].T, strict=True):
            statuses.flag(unfit, f"{name} {OUT_OF_REGIME}")

    @property
    def latest_new_age(self) -> float:
        """Of the first row of a life whose age counts from there. A bin has its last reading's."""
        return self.timing.step if self.spelling.resampling else 0

    def starts_worn(self, scaled: Array, first_age: float) -> bool:
        if not self.wear_check or first_age > self.latest_new_age:
            return False
        first = scaled[:FIRST_ROWS]
        first = self.regime_limits.scaling.scale(first) if self.regime_limits else first
        return bool(first.mean(axis=0) @ self.wear_check.weights > self.wear_check.most)

    def read_fleet(self, table: Table, events: Table | None) -> tuple[Fleet, Spelling]:
        """With how its times were written."""
        rows = self._unit_rows(table)
        log, words = None, self.spelling.events
        if bool(words and words.in_own_table) != bool(events):
            need = "reads no table of events" if events else "needs today's table of events"
            table.fail(f"this model {need}; see --events")
        if words and events:
            events.spelling = replace(events.spelling, zone=rows.times.spelling.zone)
            log = read_events(with_units(self._unit_rows(events), rows, self.unit_column), words)
        elif words:
            log = read_events(rows, words)
        order, histories = sort_rows(rows, may_restart=not words)
        births = find_births(rows, order, histories, self.age_is_time, self.age_column)
        lives = cut_lives(rows, order, histories, log, births)
        signals = read_signals(table, self.signals, self.categories, order)
        fleet = Fleet(self.signals, signals, rows.time[order], lives)
        return resampled(fleet, rows, order), rows.times.spelling

    def _unit_rows(self, table: Table) -> UnitRows:
        """A table of one unit may lack the unit's column, unless another could be it."""
        column = self.unit_column or "unit"
        if self.unit_column and set(table.names) - set(self.columns):
            table.find(column, "the model's unit")
        units, names = read_units_column(table, column if column in table.names else None)
        return UnitRows(table, self.time_columns[0], self.read_times(table, units), units, names)
