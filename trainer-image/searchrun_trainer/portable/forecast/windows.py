"""How the windows of the paper's networks are made from a single, scaled series."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from ..arrays import Array
from .panel import FourierSeason, Panel, lagged


@dataclass(frozen=True)
class DecompositionSettings:
    method: Literal["lowess", "stl"]
    period: int
    lo_frac: float
    lo_delta: float


@dataclass(frozen=True, kw_only=True)
class ForecastWindow:
    decomposition: DecompositionSettings | None
    filters: Array
    """The decomposition as a linear map: (component, step of the window, step of its past).
    Without one, the identity."""
    centred: bool
    """Whether a window's own mean is taken off."""
    scale: float
    """What the components are then divided by."""
    phase_periods: tuple[float, ...]
    """The seasons whose sine and cosine are channels."""

    @property
    def length(self) -> int:
        return int(self.filters.shape[1])

    @property
    def history(self) -> int:
        """The steps that a window is made from."""
        return int(self.filters.shape[2])

    def gather(self, series: Panel, origins: Array) -> Array:
        """As (origin, step, channel). Each branch has its component of the value, then the side
        inputs and the seasons' phases."""
        lags = range(self.length)[::-1]
        positions = series.positions(origins)[:, None] - lags
        side_inputs = lagged(series.values[:, 1:], origins, lags)
        phases = [FourierSeason(period, 1).terms(positions) for period in self.phase_periods]
        if series.components is None:
            components = self._decompose(series.values[:, 0], origins)
        else:
            components = lagged(series.components, origins, lags)
        channels = []
        for branch in range(len(self.filters)):
            channels += [components[:, :, branch, None], side_inputs, *phases]
        return np.concatenate(channels, axis=2, dtype=np.float32)

    def _decompose(self, values: Array, origins: Array) -> Array:
        """Each window from its own past, as (origin, step, component)."""
        past = lagged(values, origins, range(self.history)[::-1])
        if self.centred:
            past -= past[:, -self.length :].mean(axis=1, keepdims=True)
        components = past @ self.filters.astype(np.float32).mT
        return np.asarray(components.transpose(1, 2, 0) / self.scale)
