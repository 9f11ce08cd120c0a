"""What can tell the life left from a window: a network, a linear model, trees, or the age."""

from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..model import Member, NetworkMember, Networks
from ..trees import Tree, sum_of_trees
from .windows import RulWindow


@dataclass(frozen=True, kw_only=True)
class RulMember(Member, ABC):
    window: RulWindow

    @abstractmethod
    def predict(self, windows: Array, networks: Networks) -> Array:
        """One number for each window."""


@dataclass(frozen=True, kw_only=True)
class RulNetwork(RulMember, NetworkMember):
    kind = "network"

    def predict(self, windows: Array, networks: Networks) -> Array:
        return networks[self.network](windows)[:, 0]


@dataclass(frozen=True, kw_only=True)
class SummaryMember(RulMember):
    """One that sees only a window's summary."""

    def predict(self, windows: Array, networks: Networks) -> Array:
        return self.predict_from_summaries(self.summarise(windows))

    @staticmethod
    def summarise(windows: Array) -> Array:
        return summarise_windows(windows)

    @abstractmethod
    def predict_from_summaries(self, summaries: Array) -> Array: ...


@dataclass(frozen=True, kw_only=True)
class LinearModel(SummaryMember):
    intercept: float
    coefficients: Array

    kind = "linear"

    @property
    def parameters(self) -> int:
        return 1 + int(np.count_nonzero(self.coefficients))

    def predict_from_summaries(self, summaries: Array) -> Array:
        return np.asarray(self.intercept + summaries @ self.coefficients)


@dataclass(frozen=True, kw_only=True)
class BoostedTrees(SummaryMember):
    intercept: float
    trees: tuple[Tree, ...]

    kind = "trees"

    @property
    def parameters(self) -> int:
        return 1 + sum(tree.parameters for tree in self.trees)

    def predict_from_summaries(self, summaries: Array) -> Array:
        return self.intercept + sum_of_trees(self.trees, summaries)


@dataclass(frozen=True, kw_only=True)
class AgeCurve(SummaryMember):
    """The mean life left at some ages, and straight lines between them."""

    ages: Array
    """As the window's last channel has them."""
    life_left: Array

    kind = "age-curve"

    @property
    def parameters(self) -> int:
        return self.ages.size + self.life_left.size

    @staticmethod
    def summarise(windows: Array) -> Array:
        return windows[:, -1, -1].astype(np.float64)

    def predict_from_summaries(self, summaries: Array) -> Array:
        return np.asarray(np.interp(summaries, self.ages, self.life_left))


def summarise_windows(windows: Array) -> Array:
    """Each channel's mean, then each one's slope, then each one's latest level."""
    time = np.linspace(-1, 1, windows.shape[1])
    mean = np.full(len(time), 1 / len(time))
    slope = time / (time @ time)
    latest = time == time[-1]
    summaries = np.array([mean, slope, latest]) @ windows
    return np.asarray(summaries.reshape(len(windows), -1))
