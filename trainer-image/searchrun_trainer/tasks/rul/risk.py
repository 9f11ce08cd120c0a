"""The chance of a failure within a given time, from out-of-fold predictions."""

from itertools import pairwise

import numpy as np

from searchrun_trainer.portable.arrays import Array, divided
from searchrun_trainer.portable.rul.calibration import RiskTable
from searchrun_trainer.selection.intervals import are_alike

_MOST_LEVELS, _FEWEST_PREDICTIONS = 12, 100
_BY_RANK = 0.25


def fit_risks(predicted: Array, labels: Array, cap: float | None, step: float) -> RiskTable:
    """`labels` are (prediction, draw), and `step` is the usual time between readings."""
    bins = _bins(predicted)
    if are_alike(predicted, labels):
        bins = [np.arange(len(predicted))] * len(bins)
    levels = np.maximum.accumulate([predicted[rows].mean() for rows in bins])
    limit = np.float32(cap or np.inf)
    failing, residuals = [], []
    for level, rows in zip(levels, bins, strict=True):
        fails = labels[rows] < limit
        own = (labels[rows] - predicted[rows, None])[fails] if fails.any() else [limit - level]
        failing.append(fails.mean())
        residuals.append(np.quantile(own, RiskTable.QUANTILES))
    step = step if step and _are_multiples(labels[labels < limit], step) else 0
    return RiskTable(levels, np.array(failing), np.array(residuals, np.float64), step)


def _bins(predicted: Array) -> list[Array]:
    """The places of the predictions at each level. Most predictions are near the cap, but a risk
    changes among the others, so levels are spread mostly by value. Sparse bins overlap."""
    order, total = predicted.argsort(kind="stable"), len(predicted)
    count = min(_MOST_LEVELS, total // _FEWEST_PREDICTIONS + 1)
    by_value = divided(predicted[order] - predicted.min(), np.ptp(predicted))
    places = (1 - _BY_RANK) * by_value + _BY_RANK * np.linspace(0, 1, total)
    edges = np.searchsorted(places, places[-1] * np.arange(count) / count).tolist()
    bins = []
    for start, stop in pairwise([*edges, total]):
        size = min(max(stop - start, _FEWEST_PREDICTIONS), total)
        first = min(max((start + stop - size) // 2, 0), total - size)
        bins.append(order[first : first + size])
    return bins


def _are_multiples(values: Array, step: float) -> bool:
    off = np.abs(values / step - np.round(values / step))
    return bool(np.count_nonzero(off < 0.01) >= 0.9 * len(values))
