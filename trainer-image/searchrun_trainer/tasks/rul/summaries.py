"""The long window whose summaries the baselines and the health index read."""

import numpy as np

from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.rul.members import summarise_windows
from searchrun_trainer.portable.rul.windows import AgeChannel, RegimeScaling, RulWindow

DECIMALS = 6
"""Trees are fitted to rounded summaries. Otherwise they would split on rounding errors, which
differ from one BLAS to the next."""

_STEPS, _SHARE_OF_A_LIFE = 20, 0.3


def long_window(life: int, regimes: RegimeScaling | None, age: AgeChannel | None) -> RulWindow:
    """For a typical `life` of this many rows."""
    length = max(2, min(_STEPS, life // 3))
    spacing = max(1, round(_SHARE_OF_A_LIFE * life / length))
    return RulWindow.of(length, spacing, regimes, age)


def summarise_life(window: RulWindow, scaled: Array, age: Array, rows: Array) -> Array:
    return np.concatenate(list(map(summarise_windows, window.gather(scaled, age, rows))))
