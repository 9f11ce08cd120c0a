"""Shrinking a correction to a forecast by its validation evidence."""

import numpy as np

from searchrun_trainer.portable.arrays import Array


def shrunk_weight(residuals: Array, corrections: Array, origins: Array, doubt: float) -> float:
    """How much of the corrections to apply, from 0 to 1. Both are (origin, step).

    On a short series, the best of many networks is mostly the luckiest. Shrinking leaves such a
    model with little more than what the network was to correct. A correction counts half once
    validation shows it at `doubt` standard errors.
    """
    agreement = np.nansum(residuals * corrections, axis=1)
    total = agreement.sum()
    if total <= 0:
        return 0.0
    least_squares = total / np.square(corrections, dtype=np.float64)[~np.isnan(residuals)].sum()
    # Neighbouring origins share their targets, so they are judged in blocks of one horizon.
    blocks = np.bincount((origins - origins[0]) // residuals.shape[1], agreement)
    uncertainty = doubt**2 * len(blocks) * blocks.var()
    return float(min(least_squares, 1) * total**2 / (total**2 + uncertainty))
