"""A Gaussian process over genes and training progress, which predicts where a curve will end.

It pools what similar candidates have shown, so one lucky seed or epoch moves it only so far, and
it learns from the finished curves which genes start slowly and end well.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from searchrun.search.axes import Array
from searchrun.search.space import Candidate, Space

# Each part's variance, and the correlation of its effect at the first rung with that at the end.
_LEVEL, _LEVEL_LASTS = 2.0, 0.37  # what all candidates share
_MAIN, _JOINT, _GENES_LAST = 0.5, 0.25, 0.7  # each gene alone, and genes together
_SIZE, _SIZE_LASTS = 1.0, 0.15  # large networks learn sooner, but need not end better
_OWN, _OWN_LASTS = 0.15, 0.6  # one candidate's luck
_NOISE = 0.02
_MAIN_REACH, _JOINT_REACH = 0.72, 0.22  # squared distances, with each gene's range as 1
_FLOOR_BELOW = 0.1  # the lowest error, as a share of its distance from the median
_BLOCK = 256  # candidates whose kernel is in memory at a time


@dataclass(frozen=True)
class Observation:
    candidate: Candidate
    progress: float
    """From 0 at the first rung to 1 at the last epoch."""
    value: float


class Surrogate:
    def __init__(
        self, space: Space, size: Callable[[Candidate], float | None], seen: Sequence[Observation]
    ) -> None:
        self._space, self._size = space, size
        self._candidates = [observation.candidate for observation in seen]
        self._progress = np.array([observation.progress for observation in seen])
        self._usual_size = np.mean([np.log(size(c) or 1) for c in self._candidates])
        self._own_sizes = self._sizes(self._candidates)
        # Errors have a floor and a long upper tail, so the model is of their log above the floor.
        values = np.array([observation.value for observation in seen])
        gap = (np.median(values) - values.min()) or np.ptp(values) or 1.0
        self._floor = values.min() - _FLOOR_BELOW * gap
        logs = np.log(np.maximum(values - self._floor, _FLOOR_BELOW * gap))
        self._mean, self._spread = logs.mean(), logs.std() or 1e-3
        kernel = self._kernel(self._candidates, self._progress)
        self._inverse = np.linalg.inv(kernel + _NOISE * np.eye(len(kernel)))
        self._weights = self._inverse @ (logs - self._mean) / self._spread

    def outcomes(self, candidates: Sequence[Candidate], deviations: Array) -> Array:
        """Each candidate's final value, at these many standard deviations from the prediction."""
        blocks = (candidates[start : start + _BLOCK] for start in range(0, len(candidates), _BLOCK))
        return np.vstack([self._outcomes(block, deviations) for block in blocks])

    def _outcomes(self, candidates: Sequence[Candidate], deviations: Array) -> Array:
        across = self._kernel(candidates, np.ones(len(candidates)))
        prior = _LEVEL + _MAIN + _JOINT + _OWN + _SIZE * self._sizes(candidates) ** 2
        uncertainty = np.sqrt(np.maximum(prior - (across @ self._inverse * across).sum(axis=1), 0))
        logs = (across @ self._weights)[:, None] + uncertainty[:, None] * deviations
        return np.asarray(self._floor + np.exp(self._mean + self._spread * logs))

    def _sizes(self, candidates: Sequence[Candidate]) -> Array:
        return np.asarray(np.log([self._size(c) or 1 for c in candidates]) - self._usual_size)

    def _kernel(self, candidates: Sequence[Candidate], progress: Array) -> Array:
        ours, theirs, free = np.array(candidates), np.array(self._candidates), self._space.free
        main, apart = np.zeros((2, len(ours), len(theirs)))
        for gene in free:
            positions, rows = np.unique(ours[:, gene], return_inverse=True)
            steps = positions[:, None] - theirs[:, gene]
            ordered, last = self._space.ordered[gene], self._space.largest[gene]
            distance = np.square(steps / last if ordered else np.sign(steps))
            main += (np.exp(-distance / _MAIN_REACH) / len(free))[rows]
            apart += (distance / len(free))[rows]
        rungs, rows = np.unique(progress, return_inverse=True)
        lag = np.abs(rungs[:, None] - self._progress)
        sizes = np.outer(self._sizes(candidates), self._own_sizes)
        return np.asarray(
            _LEVEL * (_LEVEL_LASTS ** np.square(lag))[rows]
            + (_MAIN * main + _JOINT * np.exp(-apart / _JOINT_REACH)) * (_GENES_LAST**lag)[rows]
            + _SIZE * sizes * (_SIZE_LASTS**lag)[rows]
            + _OWN * (apart == 0) * (_OWN_LASTS**lag)[rows]
        )
