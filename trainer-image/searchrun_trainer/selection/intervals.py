"""90% prediction intervals, from a model's residuals on data that it was not fitted to."""

from collections.abc import Iterable
from itertools import repeat
from typing import NamedTuple

import numpy as np

from searchrun_trainer.portable.arrays import Array

_COVERAGE = 0.9
_MOST_LEVELS, _RESIDUALS_A_LEVEL = 12, 100
_ALIKE = 0.05


class IntervalEnds(NamedTuple):
    """What is added to a prediction, for each group of residuals."""

    lower: Array
    upper: Array


def interval_ends(
    groups: Iterable[Array], coverages: Iterable[float] | None = None
) -> IntervalEnds:
    """The central 90%, or these shares, of what another residual of each group will be."""
    ends = []
    for residuals, coverage in zip(groups, coverages or repeat(_COVERAGE), strict=False):
        tail = (1 - coverage) / 2
        ends.append(np.nanquantile(residuals, (tail, 1 - tail), method="weibull"))
    lower, upper = np.array(ends, np.float64).T
    return IntervalEnds(np.minimum(lower, 0), np.maximum(upper, 0))


def intervals_by_level(predicted: Array, actual: Array, lives: Array) -> tuple[Array, IntervalEnds]:
    """Levels of prediction, each with about as many residuals, and their intervals.

    `actual` is (prediction, draw): equally likely values, where the true one is not known.
    """
    count = min(_MOST_LEVELS, len(predicted) // _RESIDUALS_A_LEVEL + 1)
    bins = np.array_split(predicted.argsort(kind="stable"), count)
    if are_alike(predicted, actual):
        bins = [np.arange(len(predicted))] * count
    levels = np.array([np.median(predicted[rows]) for rows in bins])
    coverages = [_coverage_for_a_new_life(len(np.unique(lives[rows]))) for rows in bins]
    return levels, interval_ends((actual[rows] - predicted[rows, None] for rows in bins), coverages)


def are_alike(predicted: Array, actual: Array) -> bool:
    """Whether predictions differ so little that their levels would only part them by chance."""
    return bool(predicted.std() < _ALIKE * actual.std())


def _coverage_for_a_new_life(lives: int) -> float:
    """A life's residuals go together, so the sample's size is its lives, not its windows. As in
    conformal prediction, the new life counts as one more that lies outside."""
    return min(1, _COVERAGE * (lives + 1) / lives)
