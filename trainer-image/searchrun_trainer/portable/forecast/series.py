"""A regular series, and the calendar that gives its steps their times."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Array

_DAY = 86_400


@dataclass(frozen=True)
class RegularSeries:
    values: Array
    """As (step, column): the value that is forecast, then the side inputs."""
    start: int = 0
    """The first step's position on the model's calendar."""
    components: Array | None = None
    """The paper's protocol alone: the value's decomposition as a whole, which windows then take in
    place of their own. It puts each target into its own inputs."""

    def __len__(self) -> int:
        return len(self.values)


@dataclass(frozen=True)
class Calendar:
    in_months: bool
    """Otherwise in the time's own numbers, which for dates are seconds."""
    origin: float = 0.0
    step: float = 1.0
    into_month: float = 0.0
    """Seconds from a month's start to its reading, which is at the latest on its last day."""

    def positions(self, time: Array) -> Array:
        """Each time as steps from the origin."""
        if self.in_months:
            time = time.astype("datetime64[s]").astype("datetime64[M]").astype(np.float64)
        return np.asarray((time - self.origin) / self.step)

    def times(self, positions: Array) -> Array:
        time = self.origin + positions * self.step
        if not self.in_months:
            return np.asarray(time)
        last_day = month_starts(time + 1) - _DAY
        return np.asarray(np.minimum(month_starts(time) + self.into_month, last_day))

    def lay_out(self, time: Array, readings: Array) -> RegularSeries:
        """From the first value to the last, with NaN for gaps."""
        exact = self.positions(time)
        positions = exact.round().astype(int)
        if np.abs(exact - positions).max() > 0.25 or len(np.unique(positions)) < len(positions):
            raise ValueError("the times are repeated, or do not fall on the model's steps")
        valued = positions[~np.isnan(readings[:, 0])]
        if not len(valued):
            raise ValueError("there is no value")
        first, last = int(valued.min()), int(valued.max())
        values = np.full((last - first + 1, readings.shape[1]), np.nan)
        inside = (first <= positions) & (positions <= last)
        values[positions[inside] - first] = readings[inside]
        return RegularSeries(values, first)


def month_starts(months: Array) -> Array:
    """From months since 1970 to Unix seconds."""
    return months.astype("datetime64[M]").astype("datetime64[s]").astype(float)


def lagged(values: Array, origins: Array, lags: Sequence[int]) -> Array:
    """As (origin, lag, ...). Before the series' start, its first row is repeated."""
    return np.asarray(values[np.maximum(origins[:, None] - np.array(lags, int), 0)])


def fourier_terms(positions: Array, period: float, harmonics: int) -> Array:
    """The sines and then the cosines, along a new last axis."""
    angles = 2 * np.pi * positions[..., None] * np.arange(1, harmonics + 1) / period
    return np.concatenate([np.sin(angles), np.cos(angles)], axis=-1)
