"""A model of the life left."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..cells import as_numbers, plain_text
from ..model import CellsByColumn, InputContract, Model, Networks, PredictionRow
from .members import RulMember

DAY = 86_400


class RulPrediction(NamedTuple):
    unit: str
    time: float
    rul: float
    lower: float
    upper: float


@dataclass(frozen=True)
class Category:
    """A signal that is 1 where this column has this text, and otherwise 0."""

    column: str
    text: str


@dataclass(frozen=True, kw_only=True)
class FleetContract(InputContract):
    unit_column: str
    age_is_time: bool
    """Whether time counts from each unit's start. Otherwise age counts from its first row."""
    categories: dict[str, Category]
    """The signals that stand for a text."""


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

    def predict_latest(
        self, networks: Networks, time: Array, columns: CellsByColumn
    ) -> list[PredictionRow]:
        """For each unit's last reading. A unit's rows are taken for one life, from its start."""
        signals = [self._read_signal(name, columns) for name in self.inputs.signals]
        readings = np.column_stack(signals).astype(np.float32)
        units = columns.get(self.inputs.unit_column, np.full(len(time), ""))
        predictions: list[PredictionRow] = []
        for unit in dict.fromkeys(units.tolist()):
            rows = np.flatnonzero(units == unit)
            rows = rows[time[rows].argsort()]
            born = 0 if self.inputs.age_is_time else time[rows[0]]
            age = (time[rows] - born) / (DAY if self.inputs.dated else 1)
            (latest,) = self.predict(networks, readings[rows], age, np.array([len(rows) - 1]))
            predictions.append(RulPrediction(unit, time[rows[-1]], *latest))
        return predictions

    def _read_signal(self, name: str, columns: CellsByColumn) -> Array:
        if category := self.inputs.categories.get(name):
            cells = np.array([plain_text(cell) for cell in columns[category.column]])
            return np.where(cells == "", np.nan, cells == category.text)
        return as_numbers(columns[name])
