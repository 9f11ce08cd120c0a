"""A forecasting model."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..limits import Statuses
from ..model import InputContract, Model, Networks, PredictionRow
from ..spelling import Spelling
from ..table import Table
from ..times import format_times
from ..zones import occurrences
from .calendar import Calendar
from .members import Forecaster, weighted_forecast
from .readings import MAX_STEPS, SeriesReadings, read_series
from .series import RegularSeries

_HOUR = 3600


class ForecastPrediction(NamedTuple):
    time: str
    step: int
    forecast: float | None
    lower: float | None
    upper: float | None
    status: str


@dataclass(frozen=True, kw_only=True)
class SeriesContract(InputContract):
    """The first of its signals is the value that is forecast."""

    calendar: Calendar
    history: int = 1
    """The steps that a forecast needs, up to its origin."""


@dataclass(frozen=True)
class ForecastCalibration:
    """For each step, what is added to a scaled forecast to give the ends of its 90% interval."""

    lower: Array
    upper: Array

    @property
    def parameters(self) -> int:
        return self.lower.size + self.upper.size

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

    @property
    def parameters(self) -> int:
        return super().parameters + self.calibration.parameters

    def predict(self, networks: Networks, series: RegularSeries, origins: Array) -> Array:
        """The forecasts from each origin with their 90% intervals, as (origin, step, 3)."""
        scaled = replace(series, values=self.preprocessing.apply(series.values))
        forecasts = weighted_forecast(self.members, scaled, origins, self.horizon, networks)
        return self.preprocessing.unscale(self.calibration.apply(forecasts))

    def needs(self) -> list[str]:
        inputs = self.inputs
        return [
            f"the columns {', '.join(inputs.columns)}",
            f"a value every {inputs.calendar.step_text(inputs.dated)}",
            f"at least the last {inputs.history} steps",
        ]

    def predict_table(
        self, networks: Networks, table: Table, events: Table | None, every: bool
    ) -> list[PredictionRow]:
        if events:
            table.fail("this model reads no table of events; see --events")
        inputs, calendar = self.inputs, self.inputs.calendar
        readings = read_series(
            table,
            inputs.read_times(table),
            inputs.time_columns[0],
            inputs.signals,
            inputs.categories,
        )
        spelling = replace(
            inputs.spelling, zone=readings.spelling.zone, time_form=readings.spelling.time_form
        )
        readings = without_closed_times(readings, calendar, table)
        if not calendar.has_step_of(readings.time):
            statuses = Statuses(1)
            statuses.flag(True, f"its step is not the model's, {calendar.step_text(inputs.dated)}")
            origin = np.floor(calendar.positions(readings.time[-1:])).astype(int)
            return self._rows(origin, np.zeros((1, self.horizon, 3)), statuses, spelling)
        if np.ptp(calendar.positions(readings.time)) > 5 * MAX_STEPS:
            table.fail(f"{table.name} spans over {5 * MAX_STEPS:,} steps; check its times")

        series = calendar.lay_out(readings.time, readings.values)
        origins = np.arange(0 if every else len(series) - 1, len(series))
        statuses = Statuses(len(origins))
        if series.start > 0:  # otherwise the series is simply young
            reason = f"its history is too short: {inputs.history} steps are needed"
            statuses.flag(origins + 1 < inputs.history, reason)
        inputs.limits.check(
            statuses, inputs.signals, series.values, origins, inputs.history, inputs.history
        )
        return self._rows(
            series.start + origins, self.predict(networks, series, origins), statuses, spelling
        )

    def _rows(
        self, origins: Array, forecasts: Array, statuses: Statuses, spelling: Spelling
    ) -> list[PredictionRow]:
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
        values = statuses.withhold(forecasts).reshape(-1, 3)[rows]
        reasons = statuses.reasons[rows // self.horizon]
        return list(map(ForecastPrediction, times, steps[rows].tolist(), *values.T, reasons))


def without_closed_times(
    readings: SeriesReadings, calendar: Calendar, table: Table
) -> SeriesReadings:
    closed = np.isnan(calendar.positions(readings.time))
    return readings.without(closed, table, "at a time when the series is closed").trimmed(table)
