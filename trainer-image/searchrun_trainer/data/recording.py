"""One life or one series, reading by reading, as a device would get it."""

from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np

from searchrun_trainer.portable.arrays import Array

MOST_NUMBERS = 16_384
"""Of a recording that goes into a device's flash."""
CHECKS = 16


@dataclass(frozen=True)
class Recording:
    times: Array
    """Dates are Unix time."""
    signals: Array
    """As (reading, signal), with NaN for a gap."""
    born: float | None = None
    """When the life began."""

    def __len__(self) -> int:
        return len(self.times)

    def __getitem__(self, rows: slice | Array) -> Self:
        return replace(self, times=self.times[rows], signals=self.signals[rows])


class Check(NamedTuple):
    """What `searchrun predict` gives for a file that ends after this many readings."""

    readings: int
    status: str
    values: Array
    """As (output, 3), with NaN unless the status is `ok`."""


class Replay(NamedTuple):
    recording: Recording
    checks: list[Check]


def spread_over(rows: Array, count: int) -> list[int]:
    """At most this many of them, evenly, with the last."""
    places = np.linspace(len(rows) - 1, 0, min(count, len(rows))).astype(int)
    return [int(row) for row in rows[places[::-1]]]
