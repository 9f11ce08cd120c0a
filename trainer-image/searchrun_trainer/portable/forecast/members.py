"""What can forecast scaled series whose gaps are filled."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

from ..arrays import BLOCK, Array, in_blocks, mean_of_known
from ..model import Member, Networks
from .panel import Panel, like_offsets

Reliance = Literal["nothing", "recent levels", "the training levels"]

_STEPS_OF_A_BLOCK = 16 * BLOCK


@dataclass(frozen=True, kw_only=True)
class Forecaster(Member, ABC):
    corrects_others: ClassVar[bool] = False
    """Whether it forecasts the other members' residuals, and not the value."""

    @property
    def relies_on(self) -> Reliance:
        """What must still hold for its forecasts to be good."""
        return "recent levels"

    def forecast(self, panel: Panel, origins: Array, networks: Networks) -> Array:
        """As (origin, step)."""
        blocks = origin_blocks(panel, origins)
        return np.concatenate([self.forecast_block(panel, block, networks) for block in blocks])

    @abstractmethod
    def forecast_block(self, panel: Panel, origins: Array, networks: Networks) -> Array: ...


def origin_blocks(panel: Panel, origins: Array) -> list[Array]:
    return in_blocks(origins, min(BLOCK, _STEPS_OF_A_BLOCK // panel.horizon))


@dataclass(frozen=True, kw_only=True)
class Naive(Forecaster):
    """The mean of the like moments in a season's latest cycles. A period of 1 has no season."""

    period: int
    cycles: int = 1

    kind = "naive"

    @property
    def relies_on(self) -> Reliance:
        return "nothing"

    def forecast_block(self, panel: Panel, origins: Array, networks: Networks) -> Array:
        return self.at_steps(panel, origins, panel.steps_ahead)

    def at_steps(self, panel: Panel, origins: Array, steps: Array) -> Array:
        """A series that is younger than the season repeats its last value."""
        like = panel.at(origins, like_offsets(steps, self.period, self.cycles))
        means = mean_of_known(like)
        return np.where(np.isnan(means), panel.past(origins, 1), means)
