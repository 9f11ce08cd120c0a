"""From the training-free score to an error, so that scored and trained candidates compare."""

from collections.abc import Sequence

import numpy as np

from searchrun.api.results import WORST_SCORE


def calibrate(score: float, observed: Sequence[tuple[float, float]]) -> float:
    """The error that a cubic through the `observed` (score, error) pairs gives this score.

    A free cubic can turn over or run away. This one never rewards a worse score, is flat beyond
    the observed scores, and stays within the observed errors.
    """
    scores, errors = np.array(observed).T
    usable = scores < WORST_SCORE
    distinct = len(set(scores[usable]))
    if score >= WORST_SCORE or not distinct:
        return float(errors.max())
    if distinct == 1:
        return float(errors[usable].mean())
    cubic = np.polynomial.Polynomial.fit(scores[usable], errors[usable], min(3, distinct - 1))
    grid = np.linspace(scores[usable].min(), scores[usable].max(), 200)
    fitted = np.real(cubic(grid))
    from_below, from_above = np.maximum.accumulate(fitted), np.minimum.accumulate(fitted[::-1])
    rising = (from_below + from_above[::-1]) / 2
    return float(np.clip(np.interp(score, grid, rising), errors.min(), errors.max()))
