"""Forecasts as rows, each with its time."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..limits import Statuses
from ..model import PredictionRow
from ..spelling import Spelling
from ..times import format_times
from ..zones import occurrences
from .calendar import Calendar

_HOUR = 3600


class ForecastPrediction(NamedTuple):
    time: str
    step: int
    forecast: float | None
    lower: float | None
    upper: float | None
    status: str


class PanelPrediction(NamedTuple):
    time: str
    step: int
    forecast: float | None
    lower: float | None
    upper: float | None
    status: str
    series: str
    origin: str


@dataclass(frozen=True, kw_only=True)
class Forecasts:
    calendar: Calendar
    spelling: Spelling
    origins: Array
    """As positions on the calendar."""
    predicted: Array
    """As (origin, step, 3)."""
    statuses: Statuses

    def rows(self, names: Array | None) -> list[PredictionRow]:
        """`names` are those of each origin's series, where there are many."""
        horizon = self.predicted.shape[1]
        steps = np.tile(np.arange(1, horizon + 1), len(self.origins))
        rows, instants = self._instants(np.repeat(self.origins, horizon) + steps)
        values = self.statuses.withhold(self.predicted).reshape(-1, 3)[rows]
        origins = rows // horizon
        columns = [self._as_text(instants), steps[rows].tolist(), *values.T]
        columns.append(self.statuses.reasons[origins])
        if names is None:
            return list(map(ForecastPrediction, *columns))
        made_at = occurrences(self.spelling.zone, self.calendar.times(self.origins)).last
        return list(map(PanelPrediction, *columns, names[origins], self._as_text(made_at)[origins]))

    def _instants(self, positions: Array) -> tuple[Array, Array]:
        """Within a day, a time that the clocks skip has no row, and one that they repeat two."""
        first, last, skipped = occurrences(self.spelling.zone, self.calendar.times(positions))
        rows = np.arange(len(positions))
        if self.calendar.in_months or self.calendar.step > _HOUR:
            return rows, first
        rows = np.concatenate([rows[~skipped], rows[first != last]])
        instants = np.concatenate([first[~skipped], last[first != last]])
        order = np.lexsort((instants, rows // self.predicted.shape[1]))
        return rows[order], instants[order]

    def _as_text(self, instants: Array) -> Array:
        distinct, places = np.unique(instants, return_inverse=True)
        return np.asarray(np.array(format_times(distinct, self.spelling), object)[places])
