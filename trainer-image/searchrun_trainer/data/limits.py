"""Fitting the limits within which readings count as like the training data's."""

from collections.abc import Sequence

import numpy as np

from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.limits import UNCHECKED, SignalLimits, rows_since, unchanged_rows

_FEWEST_GAPS, _SHORTEST_RUN = 3, 8  # rows that are always let pass
_USUAL = 0.999
_FEW_VALUES = 12


def fit_limits(histories: Sequence[Array], low: Array, high: Array) -> SignalLimits:
    """Each history is (row, signal), oldest first, with NaN for gaps."""
    gaps, runs = [], []
    for signal in range(len(low)):
        columns = [history[:, signal] for history in histories]
        values = np.concatenate(columns)
        starts = np.cumsum([0, *map(len, columns[:-1])])
        read = ~np.isnan(values)
        read[starts] = True
        gaps.append(np.ceil(np.quantile(rows_since(read), _USUAL)) + (~read).any())
        # A switch or a setting may rest for any time.
        is_discrete = len(np.unique(values[~np.isnan(values)][:5000])) <= _FEW_VALUES
        runs.append(UNCHECKED if is_discrete else 2 * unchanged_rows(values).max())
    return SignalLimits(low, high, np.maximum(gaps, _FEWEST_GAPS), np.maximum(runs, _SHORTEST_RUN))


def widened(low: Array, high: Array, widths: float = 1) -> tuple[Array, Array]:
    margin = widths * (high - low)
    return low - margin, high + margin
