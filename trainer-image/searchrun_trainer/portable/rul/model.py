"""A model of the life left."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..model import Model, Networks, PredictionRow
from ..spelling import Spelling
from ..table import Table
from ..times import format_times
from ..zones import DAY
from .contract import FleetContract
from .fleet import Fleet
from .members import RulMember


class RulPrediction(NamedTuple):
    unit: str
    time: str
    rul: float
    lower: float
    upper: float


@dataclass(frozen=True)
class LifeBounds:
    cap: float | None
    clips_predictions: bool
    """The ends of an interval are clipped in any case."""

    def clip(self, life_left: Array) -> Array:
        return np.asarray(np.clip(life_left, 0, self.cap))

    def predictions(self, outputs: Array) -> Array:
        outputs = outputs.astype(np.float64)
        return self.clip(outputs) if self.clips_predictions else outputs


@dataclass(frozen=True)
class RulCalibration:
    """Errors grow with the life left, so the 90% interval is given at a few levels of it."""

    bounds: LifeBounds
    levels: Array
    lower: Array
    upper: Array
    """With `lower`, what is added to a prediction at each level."""

    def apply(self, outputs: Array) -> Array:
        """The prediction and its interval's ends, as (output, 3)."""
        predicted = self.bounds.predictions(outputs)
        lower = predicted + np.interp(predicted, self.levels, self.lower)
        upper = predicted + np.interp(predicted, self.levels, self.upper)
        return np.column_stack([predicted, self.bounds.clip(lower), self.bounds.clip(upper)])


@dataclass(frozen=True, kw_only=True)
class RulModel(Model):
    inputs: FleetContract
    members: tuple[RulMember, ...]
    calibration: RulCalibration

    kind = "rul"
    header = RulPrediction._fields

    def predict(self, networks: Networks, readings: Array, age: Array, rows: Array) -> Array:
        """The life left at each of these rows of one life, and its 90% interval, as (row, 3)."""
        scaled = self.preprocessing.apply(readings)
        total = np.zeros(len(rows))
        for member in self.members:
            blocks = member.window.gather(scaled, age, rows)
            total += member.weight * np.concatenate([member.predict(b, networks) for b in blocks])
        return self.calibration.apply(total)

    def predict_table(
        self, networks: Networks, table: Table, events: Table | None, every: bool
    ) -> list[PredictionRow]:
        fleet, spelling = self.inputs.read_fleet(table, events)
        return self.predict_fleet(networks, fleet, spelling, every)

    def predict_fleet(
        self, networks: Networks, fleet: Fleet, spelling: Spelling, every: bool
    ) -> list[PredictionRow]:
        """For each unit's last reading, or for `every` reading of every life."""
        latest_lives = {life.unit: life for life in fleet.lives}.values()
        units, chosen, predicted = [], [], []
        for life in fleet.lives if every else latest_lives:
            count = life.rows.stop - life.rows.start
            rows = np.arange(0 if every else count - 1, count)
            units += [life.unit] * len(rows)
            chosen.append(life.rows.start + rows)
            predicted.append(
                self.predict(networks, fleet.signals[life.rows], fleet.age(life), rows)
            )
        instants = fleet.time[np.concatenate(chosen)]
        if self.inputs.dated:
            instants = np.round(DAY * instants, 3)
        times = format_times(instants, spelling)
        return list(map(RulPrediction, units, times, *np.concatenate(predicted).T))
