"""Fitting a fleet's scaling, overall and within operating regimes, on training lives alone."""

from collections.abc import Sequence

import numpy as np

from searchrun_trainer.data.dataset import Array, How
from searchrun_trainer.portable.rul import find_regimes
from searchrun_trainer.tasks.rul.fleet import Fleet, Life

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


def fit_scaling(sample: Array, low: Array, high: Array, by_range: bool) -> How:
    """To the range -1 to 1 as in the paper, or by mean and deviation, which outliers move less."""
    center, scale = (high + low) / 2, (high - low) / 2
    if not by_range:
        known = np.ma.masked_invalid(sample.astype(np.float64))
        deviation = known.std(axis=0).filled(0)
        center = np.where(deviation > 0, known.mean(axis=0).filled(0), center)
        scale = np.where(deviation > 0, DEVIATIONS * deviation, scale)
    return {"center": center.tolist(), "scale": scale.tolist()}


def fit_regimes(scaled: Array, columns: list[int]) -> How | None:
    """The fewest clusters that account for the conditions, if the other signals move with them."""
    from sklearn.cluster import KMeans

    others = np.setdiff1d(np.arange(scaled.shape[1]), columns)
    if not columns or not len(others):
        return None
    conditions = scaled[:: len(scaled) // 20_000 + 1, columns].astype(np.float64)
    distinct = len(np.unique(conditions, axis=0))
    for count in range(min(2, distinct), min(_MOST_REGIMES, distinct) + 1):
        clusters = KMeans(count, n_init=3, random_state=0).fit(conditions)
        if clusters.inertia_ < _CRISP * conditions.var(axis=0).sum() * len(conditions):
            break
    regimes = {"columns": columns, "conditions": clusters.cluster_centers_.round(6).tolist()}
    found = find_regimes(regimes, scaled)
    members = [scaled[found == regime].astype(np.float64) for regime in range(count)]
    if not all(map(len, members)):
        return None
    deviations = np.array([rows.std(axis=0) for rows in members])
    left = np.average(deviations**2, axis=0, weights=list(map(len, members)))
    if left[others].sum() > (1 - _RELEVANT) * scaled[:, others].var(axis=0).sum():
        return None
    gain = 1 / (DEVIATIONS * np.where(deviations > _FLAT, deviations, np.inf))
    gain[:, columns] *= left[columns] > _CRISP * scaled[:, columns].var(axis=0)  # else only noise
    return regimes | {
        "center": [rows.mean(axis=0).tolist() for rows in members],
        "gain": gain.tolist(),
    }
