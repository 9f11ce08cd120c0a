"""Regular series, one or many."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from ..arrays import Array
from ..preprocessing import fill_gaps


class RegularSeries(NamedTuple):
    values: Array
    """As (step, signal), with NaN for gaps. The first signal is the value that is forecast."""
    start: int = 0
    """The first step's position on the calendar."""
    future: int = 0
    """How many of the last steps hold only what is known ahead."""


@dataclass(frozen=True)
class Panel:
    """Series one after another. Each is followed by `horizon` rows without a value, so no row ahead
    of an origin belongs to another series. An origin is a row's number."""

    values: Array
    lengths: Array
    """Of each series, without the rows that follow it."""
    starts: Array
    horizon: int
    components: Array | None = None
    """The paper's protocol alone: the value's decomposition as a whole, which windows then take in
    place of their own. It puts each target into its own inputs."""

    @classmethod
    def of(cls, series: Sequence[RegularSeries], horizon: int) -> Self:
        lengths = np.array([len(each.values) - each.future for each in series])
        values = np.full(((lengths + horizon).sum(), series[0].values.shape[1]), np.nan)
        panel = cls(values, lengths, np.array([each.start for each in series]), horizon)
        for each, first, length in zip(series, panel.firsts, lengths, strict=True):
            kept = each.values[: length + horizon]
            values[first : first + len(kept)] = kept
        return panel

    @cached_property
    def firsts(self) -> Array:
        """Each series' first row."""
        rows = self.lengths + self.horizon
        return np.asarray(np.cumsum(rows) - rows)

    def series(self, number: int, length: int | None = None) -> RegularSeries:
        """One of them, or its first steps."""
        first = self.firsts[number]
        rows = slice(first, first + (self.lengths[number] if length is None else length))
        return RegularSeries(self.values[rows], int(self.starts[number]))

    def cut(self, lengths: Array) -> Self:
        """The first steps of each series. One of which none is left is dropped."""
        return self.of(
            [self.series(n, length) for n, length in enumerate(lengths) if length], self.horizon
        )

    def tails(self, origins: Array, steps: int) -> Self:
        """For each origin a series of its own, of at most this many steps up to it."""
        begins = origins + 1 - np.minimum(steps, self.history(origins))
        tails = [
            RegularSeries(self.values[begin : origin + 1 + self.horizon], start, self.horizon)
            for begin, origin, start in zip(begins, origins, self.positions(begins), strict=True)
        ]
        return self.of(tails, self.horizon)

    def filled(self) -> Self:
        values = self.values.copy()
        values[self.firsts] = np.nan_to_num(values[self.firsts])
        return replace(self, values=fill_gaps(values))

    def rows(self, begins: Array | int, ends: Array) -> Array:
        """Those of each series' steps from its begin to before its end."""
        begins = np.maximum(begins, 0)
        counts = np.maximum(ends - begins, 0)
        before = np.cumsum(counts) - counts
        return np.asarray(
            np.repeat(self.firsts + begins - before, counts) + np.arange(counts.sum())
        )

    @property
    def last_rows(self) -> Array:
        return np.asarray(self.firsts + self.lengths - 1)

    def series_of(self, rows: Array) -> Array:
        return np.searchsorted(self.firsts, rows, "right") - 1

    def history(self, rows: Array) -> Array:
        """The steps of each row's series, up to and with that row."""
        return np.asarray(rows - self.firsts[self.series_of(rows)] + 1)

    def positions(self, rows: Array) -> Array:
        """On the calendar."""
        return np.asarray(self.starts[self.series_of(rows)] + self.history(rows) - 1)

    def at(self, origins: Array, offsets: Array, signal: int = 0) -> Array:
        """A signal at offsets from each origin, which are (origin or 1, ...). NaN before the start
        of the origin's series."""
        rows = origins.reshape(-1, *(1,) * (offsets.ndim - 1)) + offsets
        first = self.firsts[self.series_of(origins)].reshape(-1, *(1,) * (offsets.ndim - 1))
        return np.where(rows < first, np.nan, self.values[:, signal][np.maximum(rows, 0)])

    def past(self, origins: Array, steps: int) -> Array:
        """The latest values, as (origin, step), oldest first."""
        return self.at(origins, np.arange(1 - steps, 1)[None])

    @property
    def steps_ahead(self) -> Array:
        """As (1, step)."""
        return np.arange(1, self.horizon + 1)[None]

    def targets(self, origins: Array) -> Array:
        """What followed each origin, as (origin, step)."""
        return np.asarray(self.values[:, 0][origins[:, None] + self.steps_ahead])


def lagged(values: Array, origins: Array, lags: Sequence[int]) -> Array:
    """Of a single series, as (origin, lag, ...). Before its start, its first row is repeated."""
    return np.asarray(values[np.maximum(origins[:, None] - np.array(lags, int), 0)])


def like_offsets(steps: Array, period: int, cycles: int) -> Array:
    """From an origin to the like moments of these steps in the season's latest cycles, along a new
    last axis."""
    latest = (steps - 1) % period + 1 - period
    return np.asarray(latest[..., None] - period * np.arange(cycles))


@dataclass(frozen=True)
class FourierSeason:
    period: float
    harmonics: int

    def terms(self, positions: Array) -> Array:
        """The sines and then the cosines, along a new last axis."""
        angles = 2 * np.pi * positions[..., None] * np.arange(1, self.harmonics + 1) / self.period
        return np.concatenate([np.sin(angles), np.cos(angles)], axis=-1)
