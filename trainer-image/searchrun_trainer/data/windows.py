"""Windows as pairs of row numbers. Their readings are gathered when needed, never stored."""

from dataclasses import dataclass

import numpy as np

from searchrun_trainer.data.fleet import Array, Fleet


@dataclass(frozen=True)
class Windows:
    """A window of any length ends at `last`; where it would start before its unit's `first` row,
    that row is repeated. So networks with different windows are judged on the same labels."""

    first: Array
    last: Array
    labels: Array

    def __len__(self) -> int:
        return len(self.last)

    def __getitem__(self, chosen: Array | slice) -> "Windows":
        return Windows(self.first[chosen], self.last[chosen], self.labels[chosen])

    def gather(self, series: Array, length: int) -> Array:
        """The readings, as (window, time, signal)."""
        rows = self.last[:, None] + np.arange(1 - length, 1)
        return np.asarray(series[np.maximum(rows, self.first[:, None])])

    def rmse(self, predictions: Array) -> float:
        return float(np.sqrt(np.mean(np.square(predictions.astype(np.float64) - self.labels))))


def cut_windows(fleet: Fleet, stride: int | None, cap: float | None) -> Windows:
    """A window at every `stride`-th row of each unit; with no stride, at its last row only."""
    ends = [
        np.arange(start + stride - 1, stop, stride) if stride else np.array([stop - 1])
        for start, stop in zip(fleet.starts, fleet.stops, strict=True)
    ]
    first, last = np.repeat(fleet.starts, list(map(len, ends))), np.concatenate(ends)
    labels = np.minimum(fleet.life_left[last], cap or np.inf)
    return Windows(first.astype(np.int32), last.astype(np.int32), labels.astype(np.float32))
