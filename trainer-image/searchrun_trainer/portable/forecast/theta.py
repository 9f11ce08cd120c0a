"""The Theta method, fitted anew to the steps before each origin (Hyndman and Billah, 2003)."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, divided, mean_of_known
from ..model import Networks
from .members import Forecaster, Reliance
from .panel import Panel

ALPHAS = np.array([0.02, 0.1, 0.2, 0.35, 0.55, 0.8, 1])[:, None]


@dataclass(frozen=True, kw_only=True)
class Theta(Forecaster):
    """Takes the season off, smooths the rest exponentially, and adds some of its slope."""

    period: int
    cycles: int
    """Those that it looks back on."""
    drift: float
    """The share of the slope that is carried forward."""
    zero: float | None
    """For a multiplicative season, the scaled value of 0. Steps that reach it make it additive."""

    kind = "theta"

    @property
    def relies_on(self) -> Reliance:
        return "nothing"

    def forecast_block(self, panel: Panel, origins: Array, networks: Networks) -> Array:
        past = panel.past(origins, self.period * self.cycles)
        if self.zero is None:
            return self._additive(past, panel.steps_ahead[0])
        positive = ~(past <= self.zero).any(axis=1)
        past[positive] = np.log(past[positive] - self.zero)
        forecasts = self._additive(past, panel.steps_ahead[0])
        forecasts[positive] = np.exp(forecasts[positive]) + self.zero
        return forecasts

    def _additive(self, past: Array, steps: Array) -> Array:
        season = self._season(past)
        adjusted = past - np.tile(season, self.cycles)
        level, alpha = _smooth(adjusted)
        lead = steps - 1 + np.minimum(1 / alpha, past.shape[1] / 2)[:, None]
        trend = self.drift * _slope(adjusted)[:, None] * lead
        return np.asarray(level[:, None] + trend + season[:, (steps - 1) % self.period])

    def _season(self, past: Array) -> Array:
        """Each phase's mean distance from the moving average, shrunk as far as it is noise."""
        if self.period == 1:
            return np.zeros((len(past), 1))
        detrended = (past - _moving_average(past, self.period)).reshape(
            -1, self.cycles, self.period
        )
        means = np.nan_to_num(mean_of_known(detrended, axis=1))
        scatter = np.nansum(np.square(detrended - means[:, None]), axis=(1, 2))
        count = np.count_nonzero(~np.isnan(detrended), axis=(1, 2))
        noise = divided(scatter * self.period, count * np.maximum(count - self.period, 0))
        means -= means.mean(axis=1, keepdims=True)
        share = np.maximum(1 - divided(noise, means.var(axis=1)), 0)
        return np.asarray(share[:, None] * means)


def _moving_average(past: Array, period: int) -> Array:
    """Centred. Within half a period of either end, the nearest one stands in."""
    sums = np.pad(np.nancumsum(past, axis=1), ((0, 0), (1, 0)))
    length = past.shape[1]
    first = np.minimum(np.isnan(past).sum(axis=1, keepdims=True), length - period)
    total = np.zeros_like(past)
    for back in (period // 2, (period - 1) // 2):
        begins = np.clip(np.arange(length) - back, first, length - period)
        total += np.take_along_axis(sums, begins + period, 1) - np.take_along_axis(sums, begins, 1)
    return np.where(np.isnan(past[:, -period, None]), np.nan, total / (2 * period))


def _smooth(past: Array) -> tuple[Array, Array]:
    """The last level and its alpha, for the alpha with the least one-step error."""
    counts = np.cumsum(~np.isnan(past), axis=1)
    level, squared_errors = np.zeros((2, len(ALPHAS), len(past)))
    for values, count in zip(np.nan_to_num(past).T, counts.T, strict=True):
        errors = values - level
        squared_errors += (count > 1) * errors * errors
        level += np.maximum(ALPHAS, 1 / np.maximum(count, 1)) * errors  # at first, the mean
    best = squared_errors.argmin(axis=0)
    return level[best, np.arange(len(past))], ALPHAS[best, 0]


def _slope(past: Array) -> Array:
    time = np.where(np.isnan(past), np.nan, np.arange(past.shape[1]))
    time -= mean_of_known(time)[:, None]
    return divided(np.nansum(time * past, axis=1), np.nansum(time * time, axis=1))
