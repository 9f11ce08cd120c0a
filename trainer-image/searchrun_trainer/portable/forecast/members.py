"""What can forecast a scaled series whose gaps are filled: a regression, smoothing, a network."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Array, in_blocks
from ..model import Member, NetworkMember, Networks
from .regressors import Regressors
from .series import RegularSeries
from .windows import ForecastWindow


@dataclass(frozen=True, kw_only=True)
class Forecaster(Member, ABC):
    @abstractmethod
    def forecast(
        self, series: RegularSeries, origins: Array, horizon: int, networks: Networks
    ) -> Array:
        """As (origin, step)."""


@dataclass(frozen=True, kw_only=True)
class Regression(Forecaster):
    regressors: Regressors
    coefficients: Array
    """As (regressor, step)."""

    kind = "regression"

    @property
    def parameters(self) -> int:
        return self.coefficients.size

    def forecast(
        self, series: RegularSeries, origins: Array, horizon: int, networks: Networks
    ) -> Array:
        blocks = []
        for block in in_blocks(origins):
            change = self.regressors.matrix(series, block, horizon) @ self.coefficients
            blocks.append(change + self.regressors.anchor(series, block))
        return np.concatenate(blocks)


@dataclass(frozen=True, kw_only=True)
class HoltWinters(Forecaster):
    """Exponential smoothing with an additive trend and season."""

    alpha: float
    beta: float
    gamma: float
    initial_trend: float
    initial_season: Array
    """From the calendar's origin."""

    kind = "holt-winters"

    @property
    def parameters(self) -> int:
        return 4 + self.initial_season.size

    def forecast(
        self, series: RegularSeries, origins: Array, horizon: int, networks: Networks
    ) -> Array:
        values = series.values[: origins.max() + 1, 0].tolist()
        seasons = np.roll(self.initial_season, -series.start).tolist()
        levels = [values[0] - seasons[0] - self.initial_trend]
        trends = [self.initial_trend]
        for step, value in enumerate(values):
            expected = levels[-1] + trends[-1]
            error = value - expected - seasons[step]
            levels.append(expected + self.alpha * error)
            trends.append(trends[-1] + self.alpha * self.beta * error)
            seasons.append(seasons[step] + self.gamma * error)

        steps, now = np.arange(horizon), origins[:, None] + 1
        level, trend = np.array(levels)[now], np.array(trends)[now]
        season = np.array(seasons)[now + steps % len(self.initial_season)]
        return np.asarray(level + (steps + 1) * trend + season)


@dataclass(frozen=True, kw_only=True)
class ForecastNetwork(Forecaster, NetworkMember):
    """Beside other members, it forecasts their residuals."""

    window: ForecastWindow

    kind = "network"

    @property
    def parameters(self) -> int:
        """Only a centred window has a fitted scale."""
        return int(self.window.centred)

    def forecast(
        self, series: RegularSeries, origins: Array, horizon: int, networks: Networks
    ) -> Array:
        network = networks[self.network]
        return np.concatenate([network(self.window.gather(series, b)) for b in in_blocks(origins)])


def weighted_forecast(
    members: Sequence[Forecaster],
    series: RegularSeries,
    origins: Array,
    horizon: int,
    networks: Networks | None = None,
) -> Array:
    """As (origin, step)."""
    total = np.zeros((len(origins), horizon))
    for member in members:
        total += member.weight * member.forecast(series, origins, horizon, networks or {})
    return total
