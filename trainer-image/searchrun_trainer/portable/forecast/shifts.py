"""Level shifts beyond any in the training data, after which fitted forecasters give way."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, divided, in_blocks, mean_of_known
from .members import Forecaster
from .panel import Panel
from .theta import Theta

SPANS = (3, 6, 12, 24, 48)


@dataclass(frozen=True)
class Shifts:
    """At some origins."""

    sudden: Array
    out_of_range: Array
    fallback: Array
    """The forecasts, as (origin, step), where there is either."""

    def __getitem__(self, origins: slice) -> "Shifts":
        return Shifts(self.sudden[origins], self.out_of_range[origins], self.fallback[origins])

    def applied(self, member: Forecaster, forecasts: Array) -> Array:
        """The member's forecasts, with the fallback's wherever it cannot be relied on."""
        if member.relies_on == "nothing":
            return forecasts
        misled = self.sudden | (self.out_of_range & (member.relies_on == "the training levels"))
        return np.where(misled[:, None], 0 if member.corrects_others else self.fallback, forecasts)


@dataclass(frozen=True, kw_only=True)
class ShiftGuard:
    before: int
    """The steps that a move is measured against, and that a level is the mean of."""
    largest_moves: Array
    """For each of `SPANS`."""
    lowest_level: float
    highest_level: float
    fallback: Theta

    @property
    def parameters(self) -> int:
        return self.largest_moves.size + 2

    def shifts(self, panel: Panel, origins: Array) -> Shifts:
        levels, moves = levels_and_moves(panel, origins, self.before)
        sudden = np.asarray((moves > self.largest_moves).any(axis=1))
        out_of_range = (levels < self.lowest_level) | (levels > self.highest_level)
        fallback = np.zeros((len(origins), panel.horizon))
        if (either := sudden | out_of_range).any():
            fallback[either] = self.fallback.forecast(panel, origins[either], {})
        return Shifts(sudden, out_of_range, fallback)


def levels_and_moves(panel: Panel, origins: Array, before: int) -> tuple[Array, Array]:
    """A move is how far the median of a span's steps lies from the mean of those before it, in
    their standard deviations. A series that is too young for a level has NaN, and for a move 0."""
    levels, moves = [], []
    for block in in_blocks(origins):
        past = panel.past(block, before + SPANS[-1])
        levels.append(past[:, -before:].mean(axis=1))
        by_span = []
        for span in SPANS:
            earlier = past[:, -span - before : -span]
            distance = np.abs(np.median(past[:, -span:], axis=1) - mean_of_known(earlier))
            deviation = (earlier - earlier[:, -1:]).std(axis=1)  # so a constant's is exactly 0
            by_span.append(divided(distance, deviation))
        moves.append(np.column_stack(by_span))
    return np.concatenate(levels), np.concatenate(moves)
