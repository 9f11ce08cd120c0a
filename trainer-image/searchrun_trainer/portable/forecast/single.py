"""Forecasters that are fitted to the scale and the calendar of a single series."""

from dataclasses import dataclass, field

import numpy as np

from ..arrays import Array
from ..model import NetworkMember, Networks
from .members import Forecaster, Reliance
from .panel import Panel
from .regressors import Regressors
from .windows import ForecastWindow


@dataclass(frozen=True, kw_only=True)
class Regression(Forecaster):
    regressors: Regressors
    coefficients: Array
    """As (regressor, step)."""
    known_effects: Array = field(default_factory=lambda: np.empty(0))
    """As (known input, step): the effect of its value at that step. These are the last signals."""

    kind = "regression"

    @property
    def parameters(self) -> int:
        return self.coefficients.size + self.known_effects.size

    @property
    def relies_on(self) -> Reliance:
        return "recent levels" if self.regressors.anchored else "the training levels"

    def forecast_block(self, panel: Panel, origins: Array, networks: Networks) -> Array:
        forecasts = self.regressors.matrix(panel, origins, panel.horizon) @ self.coefficients
        for signal, effects in enumerate(self.known_effects, start=-len(self.known_effects)):
            forecasts += effects * panel.at(origins, panel.steps_ahead, signal)
        return np.asarray(forecasts + self.regressors.anchor(panel, origins))


@dataclass(frozen=True, kw_only=True)
class HoltWinters(Forecaster):
    """Exponential smoothing with an additive trend and season."""

    alpha: float
    beta: float
    gamma: float
    initial_trend: float
    initial_season: Array
    """From the calendar's origin."""
    begins_with_mean: bool = False
    """Whether the level is the mean so far, for as long as that moves faster than by `alpha`."""

    kind = "holt-winters"

    @property
    def parameters(self) -> int:
        return 4 + self.initial_season.size

    @property
    def relies_on(self) -> Reliance:
        return "the training levels"  # for its season's size, and since alpha may be 0

    def forecast(self, panel: Panel, origins: Array, networks: Networks) -> Array:
        return self.forecast_block(panel, origins, networks)  # each block would start anew

    def forecast_block(self, panel: Panel, origins: Array, networks: Networks) -> Array:
        values = panel.values[: origins.max() + 1, 0].tolist()
        seasons = np.roll(self.initial_season, -panel.starts[0]).tolist()
        levels = [values[0] - seasons[0] - self.initial_trend]
        trends = [self.initial_trend]
        for step, value in enumerate(values):
            expected = levels[-1] + trends[-1]
            error = value - expected - seasons[step]
            gain = max(self.alpha, self.begins_with_mean / (step + 1))
            levels.append(expected + gain * error)
            trends.append(trends[-1] + self.alpha * self.beta * error)
            seasons.append(seasons[step] + self.gamma * error)

        steps, now = np.arange(panel.horizon), origins[:, None] + 1
        level, trend = np.array(levels)[now], np.array(trends)[now]
        season = np.array(seasons)[now + steps % len(self.initial_season)]
        return np.asarray(level + (steps + 1) * trend + season)


@dataclass(frozen=True, kw_only=True)
class WindowNetwork(Forecaster, NetworkMember):
    """One of the paper's networks. Beside other members, it forecasts their residuals."""

    window: ForecastWindow

    kind = "network"
    corrects_others = True

    @property
    def parameters(self) -> int:
        """Only a centred window has a fitted scale."""
        return int(self.window.centred)

    @property
    def relies_on(self) -> Reliance:
        return "recent levels" if self.window.centred else "the training levels"

    def forecast_block(self, panel: Panel, origins: Array, networks: Networks) -> Array:
        return networks[self.network](self.window.gather(panel, origins))
