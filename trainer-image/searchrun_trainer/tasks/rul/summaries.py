"""The long windows whose summaries the baselines and the health index read."""

import numpy as np

from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.rul.members import summarise_windows
from searchrun_trainer.portable.rul.windows import AgeChannel, RegimeScaling, RulWindow

_STEPS = 20
_FOR_BASELINES, _FOR_THE_INDEX = 0.3, 0.2  # as shares of a typical life


def long_window(life: int, regimes: RegimeScaling | None, age: AgeChannel) -> RulWindow:
    """For a typical `life` of this many rows."""
    return _window(life, _FOR_BASELINES, regimes, age)


def index_window(life: int, regimes: RegimeScaling | None) -> RulWindow:
    """Without the age: an index would learn it from the very labels that it is to complete."""
    return _window(life, _FOR_THE_INDEX, regimes, None)


def _window(
    life: int, share: float, regimes: RegimeScaling | None, age: AgeChannel | None
) -> RulWindow:
    length = max(2, min(_STEPS, life // 3))
    return RulWindow.of(length, max(1, round(share * life / length)), regimes, age)


def summarise_life(window: RulWindow, scaled: Array, age: Array, rows: Array) -> Array:
    return np.concatenate(list(map(summarise_windows, window.gather(scaled, age, rows))))
