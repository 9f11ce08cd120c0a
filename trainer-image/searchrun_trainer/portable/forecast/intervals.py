"""From scaled forecasts to values with their intervals, as (origin, step, 3)."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple, Self

import numpy as np

from ..arrays import Array, in_blocks, mean_of_known
from ..preprocessing import Preprocessing
from .panel import Panel

TAILS = np.array([0.005, 0.025, 0.05, 0.1, 0.25, 0.5])
"""The shares of the values that intervals may leave out on either side, and between which they are
interpolated."""
ROUNDING = 1e-5
"""A forecast within this share of the latest values' mean is at their height."""


@dataclass(frozen=True, kw_only=True)
class Intervals(ABC):
    kind: ClassVar[str]

    @property
    @abstractmethod
    def parameters(self) -> int: ...

    @abstractmethod
    def around(
        self, forecasts: Array, preprocessing: Preprocessing, panel: Panel, origins: Array
    ) -> Array:
        """`panel` is not scaled."""

    def covering(self, percent: float) -> Self:
        raise ValueError("this model has only its 90% interval; leave out --level")


@dataclass(frozen=True, kw_only=True)
class StepIntervals(Intervals):
    """For each step, what is added to a scaled forecast."""

    lower: Array
    upper: Array

    kind = "by-step"

    @property
    def parameters(self) -> int:
        return self.lower.size + self.upper.size

    def around(
        self, forecasts: Array, preprocessing: Preprocessing, panel: Panel, origins: Array
    ) -> Array:
        ends = [forecasts, forecasts + self.lower, forecasts + self.upper]
        return preprocessing.unscale(np.stack(ends, axis=2))


@dataclass(frozen=True)
class Curve:
    """Straight between its points, and flat beyond them."""

    x: Array
    y: Array

    @property
    def parameters(self) -> int:
        return self.x.size + self.y.size

    def __call__(self, x: Array) -> Array:
        return np.asarray(np.interp(x, self.x, self.y))


class Conditions(NamedTuple):
    """What the size of a forecast's error depends on, each as (origin, step)."""

    volatility: Array
    step: Array
    height: Array
    """Of the forecast within the latest values, from -1 for far below to 1 for far above them."""
    phase: Array


@dataclass(frozen=True)
class Recent:
    """How a series' latest steps are summed up."""

    period: int
    span: int

    def conditions(self, values: Array, panel: Panel, origins: Array) -> Conditions:
        summaries = [self._summarise(panel, block) for block in in_blocks(origins)]
        volatility, mean, deviation = np.hstack(summaries)[:, :, None]
        distance = np.where(np.abs(values - mean) > ROUNDING * np.abs(mean), values - mean, 0)
        height = np.arctan2(distance, deviation) / (np.pi / 2)
        phase = (panel.positions(origins)[:, None] + panel.steps_ahead) % self.period
        return Conditions(*np.broadcast_arrays(volatility, panel.steps_ahead, height, phase))

    def _summarise(self, panel: Panel, origins: Array) -> Array:
        """Volatility is the mean change over a season, or with none yet the deviation."""
        past = panel.past(origins, self.span + self.period)
        latest = past[:, -self.span :]
        mean = mean_of_known(latest)
        deviation = mean_of_known(np.abs(latest - mean[:, None]))
        change = mean_of_known(np.abs(latest - past[:, : self.span]))
        return np.nan_to_num([np.where(np.isnan(change), deviation, change), mean, deviation])


@dataclass(frozen=True, kw_only=True)
class ErrorScale:
    """The absolute error to expect, as a product of factors."""

    exponent: float
    """Of the volatility."""
    at_rest: float
    """In its place, for a series that has not moved of late."""
    by_step: Curve
    by_height: Curve
    by_phase: Curve

    @property
    def parameters(self) -> int:
        return 2 + sum(curve.parameters for curve in (self.by_step, self.by_height, self.by_phase))

    def __call__(self, conditions: Conditions) -> Array:
        volatility = np.where(conditions.volatility > 0, conditions.volatility, self.at_rest)
        scale = volatility**self.exponent * self.by_step(conditions.step)
        return np.asarray(
            scale * self.by_height(conditions.height) * self.by_phase(conditions.phase)
        )


@dataclass(frozen=True, kw_only=True)
class ScaledIntervals(Intervals):
    """Quantiles of the errors, in units of the error to expect."""

    recent: Recent
    scale: ErrorScale
    lower: Array
    upper: Array
    """With `lower`, for each of `TAILS`."""
    zeros: Curve | None
    """The share of the values that were exactly 0, by the forecast in those units."""
    percent: float = 90.0

    kind = "scaled"

    @property
    def parameters(self) -> int:
        of_zeros = self.zeros.parameters if self.zeros else 0
        return self.scale.parameters + self.lower.size + self.upper.size + of_zeros

    def covering(self, percent: float) -> Self:
        if not 1 <= percent <= 99:
            raise ValueError("--level must be from 1 to 99, in percent")
        return replace(self, percent=percent)

    @property
    def tail(self) -> float:
        return (1 - self.percent / 100) / 2

    @property
    def ends(self) -> tuple[float, float]:
        """Of its interval, in units of the error to expect."""
        lower, upper = (float(np.interp(self.tail, TAILS, x)) for x in (self.lower, self.upper))
        return min(lower, 0), max(upper, 0)

    def around(
        self, forecasts: Array, preprocessing: Preprocessing, panel: Panel, origins: Array
    ) -> Array:
        values = preprocessing.unscale(forecasts)
        scale = self.scale(self.recent.conditions(values, panel, origins))
        lower, upper = (values + scale * end for end in self.ends)
        if self.zeros:
            lower = np.where(self.zeros(values / scale) > self.tail, np.minimum(lower, 0), lower)
        return np.stack([values, lower, upper], axis=2)
