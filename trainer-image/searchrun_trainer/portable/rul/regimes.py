"""Gaps and spikes in a fleet that has operating regimes.

A reading means nothing in another regime. So a gap takes the last reading's distance from its own
regime's centre, and not its value.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Array, divided
from ..preprocessing import fill_gaps
from .windows import RegimeScaling, nearest_centroids


class Filled(NamedTuple):
    """Each as (row, signal)."""

    values: Array
    outliers: Array
    """Where a reading was far out of range for its regime, and was taken as a gap."""


@dataclass(frozen=True)
class RegimeLimits:
    """A value that is usual in one operating regime may be far out of range in another."""

    scaling: RegimeScaling
    low: Array
    high: Array

    def fill(self, scaled: Array) -> Filled:
        """One life's readings, with NaN for gaps."""
        regimes = find_regimes(self.scaling, scaled)
        center = self.scaling.center.astype(np.float32)[regimes]
        gain = self.scaling.gain.astype(np.float32)[regimes]
        within = (scaled - center) * gain
        outliers = (within < self.low) | (within > self.high)
        unread = outliers | np.isnan(scaled)
        if not unread.any():
            return Filled(scaled, outliers)
        carried = fill_gaps(np.where(unread, np.nan, within))
        return Filled(np.where(unread, center + divided(carried, gain), scaled), outliers)


def find_regimes(scaling: RegimeScaling, scaled: Array) -> Array:
    """A row that lacks a condition is in the regime that its other readings are nearest to, and one
    without any reading in that of the row before."""
    conditions = scaled[:, scaling.condition_columns]
    regimes = nearest_centroids(scaling.centroids, np.nan_to_num(conditions))
    lacking = np.isnan(conditions).any(axis=1)
    if not lacking.any():
        return regimes
    distances = [np.nansum(np.square(scaled[lacking] - each), axis=1) for each in scaling.center]
    regimes[lacking] = np.argmin(distances, axis=0)
    rows_read = np.where(np.isnan(scaled).all(axis=1), 0, np.arange(len(scaled)))
    return np.asarray(regimes[np.maximum.accumulate(rows_read)])
