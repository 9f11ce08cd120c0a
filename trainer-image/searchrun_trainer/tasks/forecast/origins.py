"""The origins from which forecasts are made, and what followed them."""

import numpy as np

from searchrun_trainer.portable.arrays import Array


def targets(values: Array, origins: Array, horizon: int) -> Array:
    """What followed each origin, as (origin, step); NaN for a gap and beyond the end."""
    padded = np.append(values, np.full(horizon, np.nan))
    return np.asarray(padded[origins[:, None] + np.arange(1, horizon + 1)])


def thinned(origins: Array, most: int) -> Array:
    """At random, since every n-th would miss some phases of a season."""
    return np.sort(np.random.default_rng(0).permutation(origins)[:most])
