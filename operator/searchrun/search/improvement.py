"""The expected improvement of a front, in one to three objectives.

A front's hypervolume is the mean, over all directions from the corner, of a power of how far the
front reaches in each (Zhang and Golovin, 2020). So each draw of a candidate's objectives goes
with one direction. With one objective, that is the usual expected improvement. A point beyond the
corner has a negative reach, so a search with nothing within its limits still knows where to go.
"""

import numpy as np
from scipy.special import ndtri

from searchrun.search.axes import Array

_DRAWS = {1: 32, 2: 128, 3: 192}


class Improvement:
    def __init__(self, ideal: Array, corner: Array, rng: np.random.Generator) -> None:
        objectives, draws = len(corner), _DRAWS[len(corner)]
        quantiles = np.tile(ndtri((np.arange(draws) + 0.5) / draws), (objectives, 1))
        self.deviations: Array = rng.permuted(quantiles, axis=1)
        """Standard normal, as (objective, draw)."""
        directions = np.abs(rng.permuted(quantiles, axis=1))
        directions /= np.linalg.norm(directions, axis=0)
        self._steps = (directions * (corner - ideal)[:, None])[:, None]
        self._corner = corner[:, None, None]

    def reach(self, outcomes: Array) -> Array:
        """From (objective, candidate, draw) to (candidate, draw)."""
        reach = ((self._corner - outcomes) / self._steps).min(axis=0)
        return np.asarray(np.where(reach > 0, reach ** len(outcomes), reach))

    def of(self, outcomes: Array, reached: Array) -> Array:
        """For each candidate. Where none is expected to improve, the nearest miss counts most."""
        ahead = self.reach(outcomes) - reached
        nearest_miss = 1e-12 / (1 + np.maximum(-ahead.max(axis=1), 0))
        return np.asarray(np.maximum(ahead, 0).mean(axis=1) + nearest_miss)
