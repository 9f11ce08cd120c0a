"""Failure as a signal's crossing of a limit."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..limits import rows_since

FIRST_READINGS = 5


@dataclass(frozen=True, kw_only=True)
class FailureThreshold:
    signal: str
    limit: float
    falls: bool
    """Whether a life ends below the limit. Otherwise it does above it."""
    relative: bool
    """Whether the limit is a share of the median of a life's first readings."""
    readings: int
    """In a row beyond the limit."""

    def __str__(self) -> str:
        limit = f"{self.limit:g}" + " of its first readings" * self.relative
        return f"{self.signal} went {'below' if self.falls else 'above'} {limit}"

    @property
    def reason(self) -> str:
        return f"its life ended when {self}"

    def beyond(self, values: Array) -> Array:
        """For each of one life's values. A gap is not."""
        read = values[~np.isnan(values)]
        scale = np.median(read[:FIRST_READINGS]) if self.relative and len(read) else 1
        limit = np.float32(self.limit * scale)
        return np.asarray(values < limit if self.falls else values > limit)

    def failure_row(self, values: Array) -> int | None:
        read = np.flatnonzero(~np.isnan(values))
        in_a_row = np.minimum(rows_since(~self.beyond(values)[read]), np.arange(1, len(read) + 1))
        failed = read[in_a_row >= self.readings]
        return int(failed[0]) if len(failed) else None
