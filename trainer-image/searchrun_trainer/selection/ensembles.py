"""Choosing ensembles greedily on out-of-fold predictions (Caruana et al., 2004)."""

import sys
from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from searchrun_trainer.portable.arrays import Array

Weights = dict[str, float]

_ROUNDS = 12
_WORTH_A_MEMBER = 0.995  # a further member must bring the error down to this share of it
_MOST_ENSEMBLES = 4


class WeightedMean(NamedTuple):
    weights: Weights
    error: float


@dataclass(frozen=True)
class EnsembleChoice:
    predictions: Mapping[str, Array]
    error: Callable[[Array], float]
    size: Callable[[frozenset[str]], float]
    """Of the model that has these members; infinite if that is not allowed."""
    most_members: int

    def front(self, largest: float = sys.float_info.max) -> list[WeightedMean]:
        """The best ensemble up to this size, then the best up to half of its size, and so on."""
        found: list[WeightedMean] = []
        while len(found) < _MOST_ENSEMBLES and (best := self.best(largest)):
            if len(best.weights) == 1:
                break
            found.append(best)
            largest = self.size(frozenset(best.weights)) / 2
        return found

    def best(self, largest: float) -> WeightedMean | None:
        """Each round adds the prediction that helps most, which may be one that it has already."""
        chosen: Counter[str] = Counter()
        total: Array | float = 0.0
        best = None
        for count in range(1, _ROUNDS + 1):
            errors = {
                name: self.error((total + predictions) / count)
                for name, predictions in self.predictions.items()
                if self._fits(frozenset({*chosen, name}), largest)
            }
            if not errors:
                break
            name = min(errors, key=lambda n: _with_penalty(errors[n], len({*chosen, n})))
            chosen[name] += 1
            total = total + self.predictions[name]
            mean = WeightedMean(
                {n: times / count for n, times in chosen.most_common()}, errors[name]
            )
            best = min(best or mean, mean, key=lambda m: _with_penalty(m.error, len(m.weights)))
        return best

    def _fits(self, members: frozenset[str], largest: float) -> bool:
        return len(members) <= self.most_members and self.size(members) <= largest


def weighted_mean(predictions: Mapping[str, Array], weights: Weights) -> Array:
    return np.asarray(sum(weight * predictions[name] for name, weight in weights.items()))


def _with_penalty(error: float, members: int) -> float:
    return error / _WORTH_A_MEMBER**members
