"""Preprocessing that a model's members share: ordered steps, with their fitted numbers."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from .arrays import Array


@dataclass(frozen=True)
class ScalingStep(ABC):
    kind: ClassVar[str]

    @property
    @abstractmethod
    def parameters(self) -> int:
        """Its fitted numbers, counted."""

    @abstractmethod
    def apply(self, readings: Array) -> Array:
        """As (row, signal). Gaps stay NaN."""

    @abstractmethod
    def invert(self, values: Array) -> Array:
        """For values of the first signal, in any shape."""


@dataclass(frozen=True)
class Logarithm(ScalingStep):
    """Of the first signal."""

    floor: float
    """Lower values are raised to this."""

    kind = "logarithm"

    @property
    def parameters(self) -> int:
        return 1

    def apply(self, readings: Array) -> Array:
        logged = readings.copy()
        logged[:, 0] = np.log(np.maximum(readings[:, 0], self.floor))
        return logged

    def invert(self, values: Array) -> Array:
        return np.asarray(np.exp(values))


@dataclass(frozen=True)
class SpikeFilter(ScalingStep):
    """A reading beyond its signal's ends is a gap."""

    low: Array
    high: Array

    kind = "spike-filter"

    @property
    def parameters(self) -> int:
        return self.low.size + self.high.size

    def apply(self, readings: Array) -> Array:
        spikes = (readings < self.low) | (readings > self.high)
        return np.where(spikes, np.nan, readings) if spikes.any() else readings

    def invert(self, values: Array) -> Array:
        return values


@dataclass(frozen=True)
class Standardisation(ScalingStep):
    center: Array
    scale: Array

    kind = "standardisation"

    @property
    def parameters(self) -> int:
        return self.center.size + self.scale.size

    def apply(self, readings: Array) -> Array:
        center, scale = self.center.astype(readings.dtype), self.scale.astype(readings.dtype)
        return np.asarray((readings - center) / scale)

    def invert(self, values: Array) -> Array:
        return np.asarray(values * self.scale[0] + self.center[0])


@dataclass(frozen=True)
class Preprocessing:
    steps: tuple[ScalingStep, ...]

    @property
    def parameters(self) -> int:
        return sum(step.parameters for step in self.steps)

    def apply(self, readings: Array) -> Array:
        """Scaled, and with the gaps filled."""
        return fill_gaps(self.scale(readings))

    def scale(self, readings: Array) -> Array:
        """Gaps stay NaN."""
        for step in self.steps:
            readings = step.apply(readings)
        return readings

    def unscale(self, values: Array) -> Array:
        """For values of the first signal, in any shape."""
        for step in reversed(self.steps):
            values = step.invert(values)
        return values


def fill_gaps(scaled: Array) -> Array:
    """A gap takes the last reading before it, or with none 0, which is its signal's centre."""
    gaps = np.isnan(scaled)
    if not gaps.any():
        return scaled
    rows_read = np.where(gaps, 0, np.arange(len(scaled))[:, None])
    latest_read = np.maximum.accumulate(rows_read)
    return np.asarray(np.nan_to_num(np.take_along_axis(scaled, latest_read, axis=0)))
