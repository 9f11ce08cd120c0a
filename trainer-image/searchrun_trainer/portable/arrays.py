"""Arrays, and cutting windows from them."""

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

BLOCK = 4096
"""Windows that are in memory at a time."""


def in_blocks(rows: Array, size: int = BLOCK) -> list[Array]:
    return np.split(rows, range(size, len(rows), size))


def mean_of_known(values: Array, axis: int = -1) -> Array:
    """As `np.nanmean`, but with no warning where all are NaN."""
    known = ~np.isnan(values)
    with np.errstate(invalid="ignore"):
        return np.asarray(np.where(known, values, 0).sum(axis=axis) / known.sum(axis=axis))


def divided(values: Array, by: Array) -> Array:
    """With 0 for a gap, and where the divisor is 0."""
    with np.errstate(divide="ignore", invalid="ignore"):
        quotients = values / by
    return np.where(np.isfinite(quotients), quotients, 0)


def run_starts(values: Array) -> Array:
    """The first row of each stretch over which `values` stays the same."""
    return np.flatnonzero(np.r_[True, values[1:] != values[:-1]])


def runs_of(values: Array) -> list[slice]:
    return [slice(*ends) for ends in pairwise([*run_starts(values).tolist(), len(values)])]


def trailing_mean(sums: Array, span: int, ends: Array) -> Array:
    """Of the `span` values up to each end, or of all that there are. `sums` are the values'
    cumulative sums, from 0."""
    starts = np.maximum(ends + 1 - span, 0)
    return np.asarray((sums[ends + 1] - sums[starts]) / (ends + 1 - starts))


def gather_windows(
    series: Array, first: Array, last: Array, length: int, spacing: int = 1
) -> Array:
    """The windows that end at the rows `last`, as (window, step, channel). Where one would start
    before its `first` row, that row is repeated."""
    rows = last[:, None] + spacing * np.arange(1 - length, 1)
    return np.asarray(series[np.maximum(rows, first[:, None])])
