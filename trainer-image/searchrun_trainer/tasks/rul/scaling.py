"""Fitting a fleet's scaling, overall and within operating regimes, on training lives alone."""

from collections.abc import Sequence

import numpy as np

from searchrun_trainer.portable.arrays import Array, mean_of_known
from searchrun_trainer.portable.preprocessing import Preprocessing, SpikeFilter, Standardisation
from searchrun_trainer.portable.rul.fleet import Fleet, Life
from searchrun_trainer.portable.rul.windows import RegimeScaling, nearest_centroids

DEVIATIONS = 2
"""Standard deviations in one unit of a scaled signal."""

_SAMPLED_ROWS = 200_000
_MOST_REGIMES = 8
_CRISP, _RELEVANT, _FLAT = 0.001, 0.2, 1e-4


def sample_rows(lives: Sequence[Life], most: int = _SAMPLED_ROWS) -> Array:
    rows = np.concatenate([np.arange(life.rows.start, life.rows.stop) for life in lives])
    return np.sort(np.random.default_rng(0).permutation(rows)[:most])


def find_ranges(fleet: Fleet, lives: Sequence[Life]) -> tuple[Array, Array]:
    """Each signal's lowest and highest value; NaN if it has none."""
    lows = [np.fmin.reduce(fleet.signals[life.rows]) for life in lives]
    highs = [np.fmax.reduce(fleet.signals[life.rows]) for life in lives]
    return np.fmin.reduce(lows).astype(np.float64), np.fmax.reduce(highs).astype(np.float64)


def fit_scaling(
    sample: Array, low: Array, high: Array, spikes: SpikeFilter | None
) -> Preprocessing:
    """By the mean and deviation of what the filter lets pass, or else to the range -1 to 1."""
    center, scale = (high + low) / 2, (high - low) / 2
    if not spikes:
        return Preprocessing((Standardisation(center, scale),))
    known = np.ma.masked_invalid(spikes.apply(sample).astype(np.float64))
    deviation = known.std(axis=0).filled(0)
    center = np.where(deviation > 0, known.mean(axis=0).filled(0), center)
    scale = np.where(deviation > 0, DEVIATIONS * deviation, scale)
    return Preprocessing((spikes, Standardisation(center, scale)))


def fit_regimes(scaled: Array, columns: list[int]) -> RegimeScaling | None:
    """Regimes of the conditions in these columns, if the other signals move with them.

    Gaps are NaN.
    """
    others = np.setdiff1d(np.arange(scaled.shape[1]), columns)
    scaled = scaled[~np.isnan(scaled[:, columns]).any(axis=1)]
    if not (columns and len(others) and len(scaled)):
        return None
    centroids = _cluster(scaled[:: len(scaled) // 20_000 + 1, columns].astype(np.float64))
    regimes = nearest_centroids(centroids, scaled[:, columns])
    by_regime = [scaled[regimes == regime].astype(np.float64) for regime in range(len(centroids))]
    sizes = [len(rows) for rows in by_regime]
    if not all(sizes):
        return None

    deviations = np.sqrt([_variances(rows) for rows in by_regime])
    unexplained = np.average(deviations**2, axis=0, weights=sizes)
    if unexplained[others].sum() > (1 - _RELEVANT) * _variances(scaled[:, others]).sum():
        return None
    gain = 1 / (DEVIATIONS * np.where(deviations > _FLAT, deviations, np.inf))
    # Within a regime, a condition that the regimes explain is only noise.
    gain[:, columns] *= unexplained[columns] > _CRISP * scaled[:, columns].var(axis=0)
    center = np.nan_to_num([mean_of_known(rows, axis=0) for rows in by_regime])
    return RegimeScaling(tuple(columns), centroids, center, gain)


def _variances(rows: Array) -> Array:
    squares = np.square(rows - mean_of_known(rows, axis=0))
    return np.asarray(np.nan_to_num(mean_of_known(squares, axis=0)))


def _cluster(conditions: Array) -> Array:
    """The centroids of the fewest clusters that account for the conditions."""
    from sklearn.cluster import KMeans

    distinct = len(np.unique(conditions, axis=0))
    for count in range(min(2, distinct), min(_MOST_REGIMES, distinct) + 1):
        clusters = KMeans(count, n_init=3, random_state=0).fit(conditions)
        if clusters.inertia_ < _CRISP * conditions.var(axis=0).sum() * len(conditions):
            break
    return np.asarray(clusters.cluster_centers_.round(6))
