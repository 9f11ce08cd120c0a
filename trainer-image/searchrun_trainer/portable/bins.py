"""Resampling: bins by the local clock, and what stands for each one's readings."""

from dataclasses import replace

import numpy as np

from .arrays import Array, run_starts
from .spelling import Aggregation, Resampling
from .times import month_starts, months_of
from .zones import DAY

_MONDAY = 4 * DAY  # the first one of 1970
SECONDS = {"s": 1, "m": 60, "h": 3600, "d": DAY, "w": 7 * DAY}


def bin_numbers(wall: Array, every: str) -> Array:
    """Neighbouring bins have neighbouring numbers."""
    if every.endswith("mo"):
        return np.asarray(months_of(wall) // int(every[:-2]))
    length, start = length_and_start(every)
    return np.asarray((wall - start) // length)


def bin_starts(numbers: Array, every: str) -> Array:
    if every.endswith("mo"):
        return month_starts(numbers * int(every[:-2]))
    length, start = length_and_start(every)
    return np.asarray(numbers * length + start)


def with_most_readings(resampling: Resampling, bins: Array) -> Resampling:
    """From each reading's bin, unless it is known."""
    if resampling.how != "median" or resampling.most_readings:
        return resampling
    sizes = np.diff(run_starts(bins), append=len(bins))
    return replace(resampling, most_readings=int(sizes.max()))


def aggregate(values: Array, firsts: Array, how: Aggregation) -> Array:
    """One value for each run of rows, which begin at `firsts`. One without a reading is a gap."""
    known = ~np.isnan(values)
    counts = np.add.reduceat(known, firsts)
    if how in ("sum", "mean"):
        sums = np.add.reduceat(np.where(known, values, 0), firsts, dtype=np.float64)
        result = sums if how == "sum" else sums / np.maximum(counts, 1)
    elif how in ("min", "max"):
        result = (np.fmin if how == "min" else np.fmax).reduceat(values, firsts)
    elif how == "last":
        result = values[np.maximum.reduceat(np.where(known, np.arange(len(values)), 0), firsts)]
    else:
        result = _medians(values, firsts, counts)
    return np.where(counts > 0, result, np.nan)


def _medians(values: Array, firsts: Array, counts: Array) -> Array:
    """Runs of one length are sorted together. NaN sorts last."""
    lengths = np.diff(firsts, append=len(values))
    medians = np.empty(len(firsts))
    for length in np.unique(lengths):
        runs = np.flatnonzero(lengths == length)
        ordered = np.sort(values[firsts[runs, None] + np.arange(length)], axis=1)
        middles = np.column_stack([(counts[runs] - 1) // 2, counts[runs] // 2])
        medians[runs] = np.take_along_axis(ordered, middles, axis=1).mean(axis=1, dtype=float)
    return medians


def length_and_start(every: str) -> tuple[int, int]:
    return int(every[:-1]) * SECONDS[every[-1]], _MONDAY if every.endswith("w") else 0
