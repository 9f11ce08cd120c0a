"""Windows as pairs of row numbers. Their readings are gathered when needed, never stored."""

from dataclasses import dataclass

import numpy as np

from searchrun_trainer.portable.arrays import Array, gather_windows


@dataclass(frozen=True)
class Windows:
    """A window of any length ends at `last`; where it would start before the `first` row, that
    row is repeated. So networks with different windows are judged on the same labels."""

    first: Array
    last: Array
    labels: Array
    """A row for each window, with NaN where there is none."""
    weights: Array | None = None
    """Of each window in the loss, with a mean of about 1."""

    def __len__(self) -> int:
        return len(self.last)

    def __getitem__(self, chosen: Array | slice) -> "Windows":
        weights = None if self.weights is None else self.weights[chosen]
        return Windows(self.first[chosen], self.last[chosen], self.labels[chosen], weights)

    def labelled(self) -> "Windows":
        """Those that have any label."""
        unlabelled = np.isnan(self.labels.reshape(len(self), -1)).all(axis=1)
        return self[np.flatnonzero(~unlabelled)]

    def gather(self, series: Array, length: int, spacing: int = 1) -> Array:
        """The readings, as (window, step, channel)."""
        return gather_windows(series, self.first, self.last, length, spacing)


@dataclass(frozen=True)
class Lags:
    """For each row of a table, the `count` values up to its origin, less its level and over its
    spread. They too are gathered when needed. Those before `first` are 0."""

    values: Array
    count: int
    first: Array
    origins: Array
    level: Array
    spread: Array
