"""The regressors of a single series' autoregression."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array, trailing_mean
from .panel import FourierSeason, Panel, lagged

PROFILE_CYCLES = 4


@dataclass(frozen=True, kw_only=True)
class Regressors:
    anchored: bool = False
    """Whether levels, and the forecast, are taken relative to the origin's value."""
    lags: tuple[int, ...] = ()
    mean_spans: tuple[int, ...] = ()
    """The mean of each of these numbers of latest values."""
    fourier_seasons: tuple[FourierSeason, ...] = ()
    input_lags: tuple[int, ...] = ()
    """Of each side input."""
    profile_periods: tuple[int, ...] = ()
    """For each of these seasons, what followed the like moment in its latest cycles."""

    def anchor(self, series: Panel, origins: Array) -> Array:
        return np.asarray(series.values[origins, :1] * self.anchored)

    def matrix(self, series: Panel, origins: Array, horizon: int) -> Array:
        """As (origin, regressor), with a constant first."""
        values, *side_inputs = series.values.T
        sums = np.append(0, np.cumsum(values))
        anchor = self.anchor(series, origins)
        constant = np.ones((len(origins), 1))
        lags = lagged(values, origins, self.lags) - anchor
        means = [trailing_mean(sums, span, origins)[:, None] - anchor for span in self.mean_spans]
        seasons = [season.terms(series.positions(origins)) for season in self.fourier_seasons]
        inputs = [lagged(side_input, origins, self.input_lags) for side_input in side_inputs]
        profiles = [
            self._profile(values, sums, period, origins, horizon) for period in self.profile_periods
        ]
        return np.hstack([constant, lags, *means, *seasons, *inputs, *profiles])

    def _profile(
        self, values: Array, sums: Array, period: int, origins: Array, horizon: int
    ) -> Array:
        """As (origin, step): the mean move from the like moment to that many steps after it."""
        steps = np.arange(1, horizon + 1)
        fewest_cycles_back = np.ceil(steps / period).astype(int)
        total, count = np.zeros((2, len(origins), horizon))
        for cycle in range(PROFILE_CYCLES):
            then = origins[:, None] - period * (fewest_cycles_back + cycle)
            known = then >= 0
            then = np.maximum(then, 0)
            level = values[then] if self.anchored else trailing_mean(sums, period, then)
            followed = values[np.minimum(then + steps, origins[:, None])]
            total += known * (followed - level)
            count += known
        return np.asarray(total / np.maximum(count, 1))
