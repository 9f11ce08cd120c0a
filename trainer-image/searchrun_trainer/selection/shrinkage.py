"""Shrinking a correction to a forecast by its validation evidence."""

import numpy as np

from searchrun_trainer.portable.arrays import Array

_EVIDENCE = 9  # a correction counts half once validation shows it at three standard errors


def shrunk_weight(residuals: Array, corrections: Array, origins: Array) -> float:
    """How much of the corrections to apply, from 0 to 1. Both are (origin, step).

    On a short series, the best of many networks is mostly the luckiest. Shrinking leaves such a
    model with little more than what the network was to correct.
    """
    agreement = np.nansum(residuals * corrections, axis=1)
    total = agreement.sum()
    if total <= 0:
        return 0.0
    least_squares = total / np.square(corrections, dtype=np.float64)[~np.isnan(residuals)].sum()
    # Neighbouring origins share their targets, so they are judged in blocks of one horizon.
    blocks = np.bincount((origins - origins[0]) // residuals.shape[1], agreement)
    uncertainty = _EVIDENCE * len(blocks) * blocks.var()
    return float(min(least_squares, 1) * total**2 / (total**2 + uncertainty))
