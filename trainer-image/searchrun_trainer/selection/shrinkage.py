"""Shrinking what a model adds to a simpler one by its validation evidence."""

import numpy as np

from searchrun_trainer.portable.arrays import Array, divided

_CLEAR_SHARE = 0.1  # of the labels' variance
_DOUBTFUL, _CLEAR = 2, 4  # standard errors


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


def weight_beside_mean(predicted: Array, labels: Array, groups: Array) -> float:
    """How far predictions may leave the labels' mean, from 0 to 1.

    It is 1 if they explain a fair share of the variance, or a small one beyond doubt. Otherwise the
    best of many models would be the one that follows the sample's chance most closely.
    """
    explained = 1 - np.mean(np.square(predicted - labels)) / max(labels.var(), 1e-12)
    if explained >= _CLEAR_SHARE:
        return 1.0
    products = (predicted - predicted.mean()) * (labels - labels.mean())
    agreement = np.bincount(groups, products)[np.unique(groups)]
    evidence = divided(agreement.sum(), np.sqrt(len(agreement) * agreement.var()))
    by_evidence = (evidence - _DOUBTFUL) / (_CLEAR - _DOUBTFUL)
    return round(float(np.clip(max(explained / _CLEAR_SHARE, by_evidence), 0, 1)), 2)
