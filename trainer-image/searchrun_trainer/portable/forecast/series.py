"""A regular series."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Array


@dataclass(frozen=True)
class RegularSeries:
    values: Array
    """As (step, column): the value that is forecast, then the side inputs."""
    start: int = 0
    """The first step's position on the model's calendar."""
    components: Array | None = None
    """The paper's protocol alone: the value's decomposition as a whole, which windows then take in
    place of their own. It puts each target into its own inputs."""

    def __len__(self) -> int:
        return len(self.values)


def lagged(values: Array, origins: Array, lags: Sequence[int]) -> Array:
    """As (origin, lag, ...). Before the series' start, its first row is repeated."""
    return np.asarray(values[np.maximum(origins[:, None] - np.array(lags, int), 0)])


def fourier_terms(positions: Array, period: float, harmonics: int) -> Array:
    """The sines and then the cosines, along a new last axis."""
    angles = 2 * np.pi * positions[..., None] * np.arange(1, harmonics + 1) / period
    return np.concatenate([np.sin(angles), np.cos(angles)], axis=-1)
