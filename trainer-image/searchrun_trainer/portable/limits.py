"""Whether readings are like those that a model was trained on, and if not, why."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from .arrays import Array, trailing_mean

OK = "ok"
NOT_FINITE = "no finite prediction"
NO_READING = "no signal has a reading"
# These follow a signal's name.
OUT_OF_RANGE = "is far out of range"
NO_RECENT_READING = "has no recent reading"
TOO_MANY_GAPS = "has too many gaps"
STUCK = "is stuck at one value"

UNCHECKED = 1e30

MOST_MISSING = 1 / 3  # of a window


def too_short(history: int) -> str:
    return f"its history is too short: {history} steps are needed"


class Statuses:
    """For each prediction `ok`, or the first reason why it is withheld."""

    def __init__(self, count: int) -> None:
        self.reasons = np.full(count, OK, object)

    @classmethod
    def joined(cls, parts: Sequence["Statuses"]) -> Self:
        statuses = cls(0)
        statuses.reasons = np.concatenate([part.reasons for part in parts])
        return statuses

    def flag(self, unfit: Array | bool, reason: str) -> None:
        if np.any(unfit):
            self.reasons[unfit & (self.reasons == OK)] = reason

    def withhold(self, predictions: Array) -> Array:
        """With None in place of each number that is not `ok`."""
        finite = np.isfinite(predictions.reshape(len(predictions), -1)).all(axis=1)
        self.flag(~np.asarray(finite), NOT_FINITE)
        shown = predictions.astype(object)
        shown[self.reasons != OK] = None
        return shown


@dataclass(frozen=True)
class SignalLimits:
    """An entry in each array for each signal."""

    low: Array
    high: Array
    """With `low`, the ends beyond which a value is far out of range."""
    longest_gap: Array
    """The rows that may have passed since its last reading."""
    longest_run: Array
    """The rows over which it may have kept one value."""

    @classmethod
    def unchecked(cls, count: int) -> Self:
        endless = np.full(count, UNCHECKED)
        return cls(-endless, endless, endless, endless)

    def check(
        self,
        statuses: Statuses,
        names: Sequence[str],
        readings: Array,
        rows: Array,
        window: int,
        reach: int = 1,
        pace: float = 1,
        discarded: Array | None = None,
    ) -> None:
        """For predictions at these `rows`, from the `window` of rows that ends at each.

        A value out of range spoils those of the next `reach` rows. `pace` is the readings' rows
        for each of the training data's. Readings that were `discarded` count as gaps.
        """
        anything_read = np.cumsum(~np.isnan(readings).all(axis=1)) > 0
        statuses.flag(~anything_read[rows], NO_READING)
        for number, name in enumerate(names):
            values = readings[:, number]
            outside = (values < self.low[number]) | (values > self.high[number])
            statuses.flag(rows_since(outside)[rows] < reach, f"{name} {OUT_OF_RANGE}")

            read = ~np.isnan(values) & ~outside
            if discarded is not None:
                read &= ~discarded[:, number]
            gaps = np.minimum(rows_since(read), np.arange(1, len(values) + 1))
            stale = gaps > pace * self.longest_gap[number]
            statuses.flag(stale[rows], f"{name} {NO_RECENT_READING}")
            stale_counts = np.append(0, np.cumsum(stale))
            missing = trailing_mean(stale_counts, max(1, round(pace * window)), rows)
            statuses.flag(missing > MOST_MISSING, f"{name} {TOO_MANY_GAPS}")

            stuck = unchanged_rows(values)[rows] > max(1, pace) * self.longest_run[number]
            statuses.flag(stuck, f"{name} {STUCK}")


def rows_since(happened: Array) -> Array:
    """For each row, how many ago it last `happened`; very many if it never has."""
    rows = np.arange(len(happened))
    return np.asarray(rows - np.maximum.accumulate(np.where(happened, rows, -(2**31))))


def unchanged_rows(values: Array) -> Array:
    """For each row, the readings in a run before it that have its value. A gap ends a run."""
    return rows_since(np.r_[True, values[1:] != values[:-1]])
