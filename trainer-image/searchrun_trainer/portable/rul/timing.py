"""A life's readings in time: bringing them to the training data's step, and what cannot be."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Array
from ..limits import MOST_MISSING

LIKE = 1.3  # a step within this factor of those that were seen is left as it is
_MOST_GROWTH = 20


class Regridded(NamedTuple):
    """A life at the training data's step."""

    sources: Array
    """For each of its rows, the reading that stands there."""
    age: Array
    rows: Array
    """For each reading, the row that it is predicted from; -1 if that is too far back."""


@dataclass(frozen=True, kw_only=True)
class Timing:
    """Of the training data's readings, in units of age."""

    step: float
    """The usual time from one to the next; 0 where that is not known."""
    finest: float
    coarsest: float
    """With `finest`, the range of the lives' own usual steps."""
    longest_gap: float
    latest_start: float
    """A life whose first reading is at a greater age lacks its beginning."""

    def pace(self, age: Array) -> float:
        """The life's readings for each of the training data's, or 1 if their steps are alike."""
        usual = float(np.median(np.diff(age))) if self.step and len(age) > 1 else 0
        is_alike = self.finest / LIKE <= usual <= self.coarsest * LIKE
        return 1.0 if is_alike or not usual else self.step / usual

    def regrid(self, age: Array) -> Regridded:
        """Each step takes the first reading at or after it, which never makes a unit look newer."""
        readings = np.arange(len(age))
        has_holes = self.step and (np.diff(age) > LIKE * self.longest_gap).any()
        if self.pace(age) == 1 and not has_holes:
            return Regridded(readings, age, readings)
        slack = 1e-6 * self.step
        count = min(int((np.ptp(age) + slack) / self.step), _MOST_GROWTH * len(age) + 10_000)
        grid = age[-1] - self.step * np.arange(count, -1, -1)
        rows = np.searchsorted(grid, age + slack) - 1
        return Regridded(np.searchsorted(age, grid - slack), grid, rows)

    def widest_gap(self, spacing: int) -> float:
        """With readings this far apart, each of a window's steps still has one of its own."""
        return max(LIKE * self.longest_gap, 1.01 * self.step * max(2, spacing))

    def sparse_reason(self, spacing: int) -> str:
        return f"its readings are over {self.widest_gap(spacing):.3g} apart"

    def too_sparse(self, age: Array, window: int, spacing: int) -> Array:
        """For each reading, whether much of its `window` of rows lies in wider gaps."""
        if not self.step:
            return np.zeros(len(age), bool)
        gaps = np.diff(age, prepend=age[0])
        unread = np.cumsum(np.where(gaps > self.widest_gap(spacing), gaps, 0))
        starts = np.maximum(age - window * self.step, age[0])
        return np.asarray(unread - np.interp(starts, age, unread) > MOST_MISSING * (age - starts))
