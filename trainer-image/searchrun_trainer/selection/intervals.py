"""90% prediction intervals, from a model's residuals on data that it was not fitted to."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from searchrun_trainer.portable.arrays import Array

_MOST_LEVELS, _RESIDUALS_A_LEVEL = 6, 100


class IntervalEnds(NamedTuple):
    """What is added to a prediction, for each group of residuals."""

    lower: Array
    upper: Array


def interval_ends(groups: Iterable[Array]) -> IntervalEnds:
    """The 5% and 95% points of what another residual of each group will be."""
    ends = [np.nanquantile(residuals, (0.05, 0.95), method="weibull") for residuals in groups]
    lower, upper = np.array(ends, np.float64).T
    return IntervalEnds(np.minimum(lower, 0), np.maximum(upper, 0))


def intervals_by_level(predicted: Array, actual: Array) -> tuple[Array, IntervalEnds]:
    """A few levels of prediction, each with about as many residuals, and their intervals."""
    count = min(_MOST_LEVELS, len(predicted) // _RESIDUALS_A_LEVEL + 1)
    bins = np.array_split(predicted.argsort(kind="stable"), count)
    levels = np.array([np.median(predicted[rows]) for rows in bins])
    return levels, interval_ends(actual[rows] - predicted[rows] for rows in bins)
