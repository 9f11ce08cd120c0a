"""A forecasting model."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from ..arrays import Array
from ..limits import OK, Statuses
from ..model import Model, Networks, PredictionRow
from ..table import Table
from . import lag_members, single  # noqa: F401 - a description may name their members
from .contract import NO_VALUE, SeriesContract
from .intervals import Intervals
from .members import Forecaster
from .panel import Panel, RegularSeries
from .readings import MAX_STEPS, SeriesReadings, read_series, without_closed_times
from .rows import ForecastPrediction, Forecasts, PanelPrediction
from .shifts import ShiftGuard, Shifts


class _Requested(NamedTuple):
    """One series' part of a prediction."""

    series: RegularSeries
    origins: Array
    """From its first step."""
    statuses: Statuses


@dataclass(frozen=True, kw_only=True)
class ForecastModel(Model):
    inputs: SeriesContract
    members: tuple[Forecaster, ...]
    calibration: Intervals
    horizon: int
    guard: ShiftGuard | None = None
    keeps_sign: bool = False
    """Whether a series that has not been negative is not forecast to be."""

    kind = "forecast"

    @property
    def header(self) -> tuple[str, ...]:
        return (PanelPrediction if self.inputs.series_column else ForecastPrediction)._fields

    @property
    def parameters(self) -> int:
        of_guard = self.guard.parameters if self.guard else 0
        return super().parameters + self.calibration.parameters + of_guard

    def at_level(self, percent: float) -> Self:
        return replace(self, calibration=self.calibration.covering(percent))

    def predict(self, networks: Networks, panel: Panel, origins: Array) -> Array:
        """The forecasts from each origin with their intervals, as (origin, step, 3)."""
        scaled = self.inputs.scaled(panel, self.preprocessing).filled()
        shifts = self.guard.shifts(scaled, origins) if self.guard else None
        forecasts = weighted_forecast(self.members, scaled, origins, networks, shifts)
        predicted = self.calibration.around(forecasts, self.preprocessing, panel, origins)
        if not self.keeps_sign:
            return predicted
        return np.asarray(np.maximum(predicted, floors(panel, origins)[:, None, None]))

    def needs(self) -> list[str]:
        inputs = self.inputs
        needs = [
            f"the columns {', '.join(inputs.columns)}",
            f"a value every {inputs.calendar.step_text(inputs.dated)}",
            f"at least the last {inputs.history} steps",
        ]
        if inputs.known:
            needs.append(f"{', '.join(inputs.known_signals)} for the {self.horizon} steps ahead")
        return needs

    def predict_table(
        self, networks: Networks, table: Table, events: Table | None, every: bool
    ) -> list[PredictionRow]:
        if events:
            table.fail("this model reads no table of events; see --events")
        inputs = self.inputs
        readings = read_series(table, inputs)
        panel, origins, statuses = self.lay_out(readings, table, every)
        predicted = np.zeros((len(origins), self.horizon, 3))
        if (fit := statuses.reasons == OK).any():
            predicted[fit] = self.predict(networks, panel, origins[fit])
        names = np.array([each.name for each in readings], object)[panel.series_of(origins)]
        read = readings[0].spelling
        forecasts = Forecasts(
            calendar=inputs.calendar,
            spelling=replace(inputs.spelling, zone=read.zone, time_form=read.time_form),
            origins=panel.positions(origins),
            predicted=predicted,
            statuses=statuses,
        )
        return forecasts.rows(names if inputs.series_column else None)

    def lay_out(
        self, readings: Sequence[SeriesReadings], table: Table, every: bool
    ) -> tuple[Panel, Array, Statuses]:
        """With each series' last origin, or `every` one, and whether it can be forecast from."""
        requests = [self._request(each, table, every) for each in readings]
        counts = [len(request.origins) for request in requests]
        panel = Panel.of([request.series for request in requests], self.horizon)
        origins = np.repeat(panel.firsts, counts) + np.concatenate([r.origins for r in requests])
        return panel, origins, Statuses.joined([request.statuses for request in requests])

    def _request(self, readings: SeriesReadings, table: Table, every: bool) -> _Requested:
        inputs, calendar = self.inputs, self.inputs.calendar
        usable = without_closed_times(readings, calendar, table, bool(inputs.known))
        if not len(usable.time):
            return self._refused(readings, NO_VALUE)
        if not calendar.has_step_of(usable.time):
            return self._refused(usable, inputs.off_step_reason)
        if np.ptp(calendar.positions(usable.time)) > 5 * MAX_STEPS:
            table.fail(f"{table.name} spans over {5 * MAX_STEPS:,} steps; check its times")
        series = calendar.lay_out(usable.time, usable.values)
        length = len(series.values) - series.future
        origins = np.arange(0 if every else length - 1, length)
        return _Requested(series, origins, inputs.check(series, origins, self.horizon))

    def _refused(self, readings: SeriesReadings, reason: str) -> _Requested:
        """From its last time that the calendar has, or else from the calendar's origin."""
        positions = self.inputs.calendar.positions(readings.time)
        origin = np.floor(np.append(0, positions[~np.isnan(positions)])[-1])
        statuses = Statuses(1)
        statuses.flag(True, reason)
        series = RegularSeries(np.full((1, len(self.inputs.signals)), np.nan), int(origin))
        return _Requested(series, np.zeros(1, int), statuses)


def weighted_forecast(
    members: Sequence[Forecaster],
    panel: Panel,
    origins: Array,
    networks: Networks | None = None,
    shifts: Shifts | None = None,
) -> Array:
    """As (origin, step)."""
    total = np.zeros((len(origins), panel.horizon))
    for member in members:
        forecasts = member.forecast(panel, origins, networks or {})
        total += member.weight * (shifts.applied(member, forecasts) if shifts else forecasts)
    return total


def floors(panel: Panel, origins: Array) -> Array:
    """0 for an origin up to which its series has not been negative, and otherwise no floor."""
    negative = np.flatnonzero(panel.values[:, 0] < 0)
    first_rows = panel.firsts[panel.series_of(origins)]
    seen = np.searchsorted(negative, origins, "right") > np.searchsorted(negative, first_rows)
    return np.where(seen, -np.inf, 0)
