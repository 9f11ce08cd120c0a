"""How a member's windows are made from a life's scaled readings."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import ClassVar, Self

import numpy as np

from ..arrays import Array, gather_windows, in_blocks


@dataclass(frozen=True)
class ChannelStep(ABC):
    kind: ClassVar[str]

    @property
    def parameters(self) -> int:
        """Its fitted numbers, counted."""
        return 0

    @abstractmethod
    def apply(self, channels: Array, age: Array) -> Array:
        """For one life, as (row, channel)."""


@dataclass(frozen=True)
class FirstSignals(ChannelStep):
    """A model's signals are in order of use, and a member may read only the first ones."""

    count: int

    kind = "first-signals"

    def apply(self, channels: Array, age: Array) -> Array:
        return channels[:, : self.count]


@dataclass(frozen=True)
class RegimeScaling(ChannelStep):
    """Scales each signal within the row's operating regime."""

    condition_columns: tuple[int, ...]
    centroids: Array
    """As (regime, condition)."""
    center: Array
    gain: Array
    """With `center`, as (regime, signal)."""

    kind = "regime-scaling"

    @property
    def parameters(self) -> int:
        return self.centroids.size + self.center.size + self.gain.size

    def apply(self, channels: Array, age: Array) -> Array:
        return self.scale(channels)

    def scale(self, channels: Array) -> Array:
        regimes = nearest_centroids(self.centroids, channels[:, self.condition_columns])
        center, gain = self.center.astype(np.float32), self.gain.astype(np.float32)
        return np.asarray((channels - center[regimes]) * gain[regimes])


@dataclass(frozen=True)
class AgeChannel(ChannelStep):
    """Adds the age, from -0.5 at birth to 0.5 at the end of a typical life."""

    typical_life: float

    kind = "age-channel"

    @property
    def parameters(self) -> int:
        return 1

    def apply(self, channels: Array, age: Array) -> Array:
        return np.column_stack([channels, age.astype(np.float32) / self.typical_life - 0.5])


@dataclass(frozen=True)
class MovingAverage(ChannelStep):
    """Each row becomes the mean of the latest `rows` rows, or of all that there are."""

    rows: int

    kind = "moving-average"

    def apply(self, channels: Array, age: Array) -> Array:
        counts = np.minimum(np.arange(1, len(channels) + 1), self.rows)
        means = np.empty_like(channels)
        for channel, values in enumerate(channels.T):
            sums = np.cumsum(values, dtype=np.float64)
            sums[self.rows :] -= sums[: -self.rows].copy()
            means[:, channel] = sums / counts
        return means


@dataclass(frozen=True)
class RulWindow:
    preprocessing: tuple[ChannelStep, ...]
    length: int
    spacing: int
    """Rows from one of a window's steps to the next."""

    @classmethod
    def of(
        cls, length: int, spacing: int, regimes: RegimeScaling | None, age: AgeChannel | None
    ) -> Self:
        """Each step is the mean of the rows since the step before it."""
        average = MovingAverage(spacing) if spacing > 1 else None
        return cls(tuple(step for step in (regimes, age, average) if step), length, spacing)

    def of_first(self, signals: int) -> Self:
        return replace(self, preprocessing=(FirstSignals(signals), *self.preprocessing))

    def channels(self, scaled: Array, age: Array) -> Array:
        """What one life's windows are gathered from."""
        for step in self.preprocessing:
            scaled = step.apply(scaled, age)
        return scaled

    def first_rows(self, life_start: Array | int, last: Array) -> Array:
        """Steps before a life's start repeat this row: the mean of the life's first readings."""
        return np.asarray(np.minimum(life_start + self.spacing - 1, last))

    def gather(self, scaled: Array, age: Array, rows: Array) -> Iterator[Array]:
        """The windows that end at these rows of one life, in blocks of (window, step, channel)."""
        channels = self.channels(scaled, age)
        for last in in_blocks(rows):
            first = self.first_rows(0, last)
            yield gather_windows(channels, first, last, self.length, self.spacing)


def nearest_centroids(centroids: Array, points: Array) -> Array:
    centroids = centroids.astype(np.float32)
    distances = np.square(centroids).sum(axis=1) - 2 * points @ centroids.T  # less a constant
    return np.asarray(distances.argmin(axis=1))
