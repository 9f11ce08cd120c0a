"""A forecasting model."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..model import InputContract, Model, Networks, PredictionRow
from ..spelling import Spelling
from ..table import Table
from ..times import format_times
from ..zones import occurrences
from .calendar import Calendar
from .members import Forecaster, weighted_forecast
from .readings import SeriesReadings, read_series
from .series import RegularSeries

_HOUR = 3600


class ForecastPrediction(NamedTuple):
    time: str
    step: int
    forecast: float
    lower: float
    upper: float


@dataclass(frozen=True, kw_only=True)
class SeriesContract(InputContract):
    """The first of its signals is the value that is forecast."""

    calendar: Calendar


@dataclass(frozen=True)
class ForecastCalibration:
    """For each step, what is added to a scaled forecast to give the ends of its 90% interval."""

    lower: Array
    upper: Array

    def apply(self, forecasts: Array) -> Array:
        """From (origin, step) to the forecast and its interval's ends, as (origin, step, 3)."""
        return np.stack([forecasts, forecasts + self.lower, forecasts + self.upper], axis=2)


@dataclass(frozen=True, kw_only=True)
class ForecastModel(Model):
    inputs: SeriesContract
    members: tuple[Forecaster, ...]
    calibration: ForecastCalibration
    horizon: int

    kind = "forecast"
    header = ForecastPrediction._fields

    def predict(self, networks: Networks, series: RegularSeries, origins: Array) -> Array:
        """The forecasts from each origin with their 90% intervals, as (origin, step, 3)."""
        scaled = replace(series, values=self.preprocessing.apply(series.values))
        forecasts = weighted_forecast(self.members, scaled, origins, self.horizon, networks)
        return self.preprocessing.unscale(self.calibration.apply(forecasts))

    def predict_table(
        self, networks: Networks, table: Table, events: Table | None, every: bool
    ) -> list[PredictionRow]:
        if events:
            table.fail("this model reads no table of events; see --events")
        calendar = self.inputs.calendar
        readings = read_series(table, self.inputs.read_times(table), self.inputs)
        readings = without_closed_times(readings, calendar, table)
        if not calendar.fits(readings.time):
            table.fail(f"{table.name}: its times do not fall on the model's steps")
        series = calendar.lay_out(readings.time, readings.values)
        origins = np.arange(0 if every else len(series) - 1, len(series))
        forecasts = self.predict(networks, series, origins)
        spelling = replace(
            self.inputs.spelling, zone=readings.spelling.zone, time_form=readings.spelling.time_form
        )
        return self._rows(series.start + origins, forecasts, spelling)

    def _rows(self, origins: Array, forecasts: Array, spelling: Spelling) -> list[PredictionRow]:
        """Within a day, a time that the clocks skip has no row, and one that they repeat two."""
        calendar = self.inputs.calendar
        steps = np.tile(np.arange(1, self.horizon + 1), len(origins))
        wall = calendar.times(np.repeat(origins, self.horizon) + steps)
        first, last, skipped = occurrences(spelling.zone, wall)
        rows, instants = np.arange(len(wall)), first
        if not calendar.in_months and calendar.step <= _HOUR:
            rows = np.concatenate([rows[~skipped], rows[first != last]])
            instants = np.concatenate([first[~skipped], last[first != last]])
            order = np.lexsort((instants, rows // self.horizon))
            rows, instants = rows[order], instants[order]
        times = format_times(instants, spelling)
        return list(
            map(ForecastPrediction, times, steps[rows].tolist(), *forecasts.reshape(-1, 3)[rows].T)
        )


def without_closed_times(
    readings: SeriesReadings, calendar: Calendar, table: Table
) -> SeriesReadings:
    closed = np.isnan(calendar.positions(readings.time))
    return readings.without(closed, table, "at a time when the series is closed").trimmed(table)
