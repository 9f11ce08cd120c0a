"""What a model's folder says of its training data, so that new data can be set against it."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from searchrun.api.base import UserError, rounded
from searchrun.api.evaluated import Drift
from searchrun_trainer.portable.arrays import Array, in_blocks, mean_of_known
from searchrun_trainer.portable.serialisation import from_json, to_json

_FILE = "training.json"
_MARKS, _ROWS_A_MARK, _SAMPLED_ROWS = 500, 8, 200_000


class History(NamedTuple):
    """One life or one series."""

    values: Array
    """As (row, signal)."""
    time: Array

    def after(self, rows: int) -> "History":
        return History(self.values[rows:], self.time[rows:])

    def checksums(self, rows: Array) -> Array:
        """Of each of these rows' time, and of the readings that lead up to it."""
        before = np.maximum(rows[:, None] - np.arange(_ROWS_A_MARK), 0)
        numbers = np.column_stack([self.values[before].reshape(len(rows), -1), self.time[rows]])
        bits = (np.nan_to_num(numbers).astype(np.float32) + np.float32(0)).view(np.uint32)
        factors = np.uint64(0x9E3779B97F4A7C15) ** np.arange(1, bits.shape[1] + 1, dtype=np.uint64)
        return np.asarray((bits @ factors >> np.uint64(12)).astype(np.int64))


@dataclass(frozen=True)
class Profile:
    signals: tuple[str, ...]
    means: Array
    deviations: Array
    marks: tuple[int, ...]
    """Checksums at the end of each history, and at some rows before it."""

    @classmethod
    def of(cls, signals: tuple[str, ...], histories: Sequence[History]) -> Self:
        spacing = sum(len(each.time) for each in histories) // _MARKS + 1
        marks = [each.checksums(np.arange(len(each.time) - 1, -1, -spacing)) for each in histories]
        means, deviations = np.nan_to_num(_moments(histories))
        return cls(signals, means, deviations, tuple(np.unique(np.concatenate(marks)).tolist()))

    @classmethod
    def read(cls, folder: Path) -> Self | None:
        """Format 1 had none."""
        if not (path := folder / _FILE).exists():
            return None
        try:
            return from_json(cls, json.loads(path.read_bytes()), "profile")
        except ValueError as error:
            raise UserError(f"{path} is damaged: {error}; export the model again") from None

    def write(self, folder: Path) -> None:
        (folder / _FILE).write_text(json.dumps(to_json(self), allow_nan=False))

    def learned_rows(self, history: History) -> int:
        """How many of its first rows were in the training data."""
        for rows in reversed(in_blocks(np.arange(len(history.time)))):
            checksums = history.checksums(rows).tolist()
            if marked := [row for row, x in zip(rows, checksums, strict=True) if x in self._marks]:
                return int(marked[-1]) + 1
        return 0

    def drift(self, histories: Sequence[History]) -> tuple[Drift, ...]:
        """Of the signals that varied in training and have readings today, the greatest first."""
        means, deviations = _moments(histories)
        drifts = []
        for place in np.flatnonzero((self.deviations > 0) & ~np.isnan(means)):
            shift = (means[place] - self.means[place]) / self.deviations[place]
            spread = deviations[place] / self.deviations[place]
            drifts.append(
                Drift(
                    signal=self.signals[place], shift=rounded(shift, 3), spread=rounded(spread, 3)
                )
            )
        return tuple(sorted(drifts, key=lambda drift: -abs(drift.shift)))

    @cached_property
    def _marks(self) -> frozenset[int]:
        return frozenset(self.marks)


def _moments(histories: Sequence[History]) -> Array:
    """Each signal's mean and standard deviation."""
    spacing = sum(len(each.time) for each in histories) // _SAMPLED_ROWS + 1
    rng = np.random.default_rng(0)  # every n-th row would miss some phases of a season
    samples = [each.values[rng.integers(spacing, size=len(each.time)) == 0] for each in histories]
    values = np.concatenate(samples, dtype=np.float64)
    means = mean_of_known(values, axis=0)
    return np.array([means, np.sqrt(mean_of_known(np.square(values - means), axis=0))])
