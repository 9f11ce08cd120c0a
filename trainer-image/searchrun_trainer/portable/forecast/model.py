"""A forecasting model."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..cells import as_numbers
from ..model import CellsByColumn, InputContract, Model, Networks, PredictionRow
from .members import Forecaster, weighted_forecast
from .series import Calendar, RegularSeries


class ForecastPrediction(NamedTuple):
    time: float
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

    def predict_rows(
        self, networks: Networks, time: Array, readings: Array, every: bool = False
    ) -> list[PredictionRow]:
        """From the last value, or from `every` step."""
        calendar = self.inputs.calendar
        series = calendar.lay_out(time, readings)
        origins = np.arange(0 if every else len(series) - 1, len(series))
        steps = np.arange(1, self.horizon + 1)
        times = calendar.times(series.start + origins[:, None] + steps).ravel()
        forecast, lower, upper = self.predict(networks, series, origins).reshape(-1, 3).T
        all_steps = np.tile(steps, len(origins)).tolist()
        return list(map(ForecastPrediction, times, all_steps, forecast, lower, upper))

    def predict_latest(
        self, networks: Networks, time: Array, columns: CellsByColumn
    ) -> list[PredictionRow]:
        readings = np.column_stack([as_numbers(columns[name]) for name in self.inputs.signals])
        return self.predict_rows(networks, time, readings)
