"""What the fitting of every linear forecaster shares."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.forecast.members import Forecaster
from searchrun_trainer.portable.forecast.panel import Panel, RegularSeries
from searchrun_trainer.tasks.forecast.origins import origins_for, thinned

_MOST_ORIGINS, _MOST_POINTS = 20_000, 4_000_000
_LONGEST_LAG = 60


@dataclass(frozen=True)
class Fitted:
    forecaster: Forecaster
    error: float
    """The mean squared error to expect: for a regression by leaving each origin out, and for
    smoothing by Akaike's final prediction error."""


class FittingSeries:
    """A scaled series with NaN for gaps, and the origins that forecasters are fitted from.

    Its last `known` signals are known ahead.
    """

    def __init__(
        self, scaled: Array, periods: Sequence[float], horizon: int, known: int = 0
    ) -> None:
        self.values = scaled[:, 0]
        self.with_gaps = Panel.of([RegularSeries(scaled)], horizon)
        self.filled = self.with_gaps.filled()
        self.known = known
        self.horizon = horizon
        self.periods = periods
        self.seasons = [round(period) for period in periods]
        self.trends = has_trend(self.filled.values[: len(scaled), 0])
        past_short_seasons = [season + 1 for season in self.seasons if season < _LONGEST_LAG]
        self.longest_lag = min(max([15, *past_short_seasons]), len(scaled) // 5)
        origins = np.arange(self.longest_lag, len(scaled) - 1)
        most = origins_for(_MOST_POINTS, horizon, _MOST_ORIGINS)
        self.origins = thinned(origins[~np.isnan(self.values[origins + 1])], most)

    def in_sample_error(self, forecaster: Forecaster) -> float:
        forecasts = forecaster.forecast(self.filled, self.origins, {})
        errors = forecasts - self.with_gaps.targets(self.origins)
        return float(np.nanmean(np.square(errors)))


def has_trend(values: Array) -> bool:
    """Such a series is forecast by its changes, which stay in the range that was seen."""
    return bool(np.corrcoef(values, np.arange(len(values)))[0, 1] ** 2 > 0.5)


def best_fit(fits: Iterable[Fitted]) -> Fitted:
    return min(fits, key=lambda fitted: fitted.error)
