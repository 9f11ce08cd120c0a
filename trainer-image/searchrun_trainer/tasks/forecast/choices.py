"""What is chosen once, on the training stretch, for all of a run's forecasters."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TypeVar

import numpy as np

from searchrun_trainer.data.limits import widened
from searchrun_trainer.portable.forecast.lag_inputs import Covariates, LagInputs, LikeMoments
from searchrun_trainer.portable.forecast.members import Forecaster, Naive
from searchrun_trainer.portable.forecast.panel import FourierSeason
from searchrun_trainer.portable.forecast.shifts import ShiftGuard, levels_and_moves
from searchrun_trainer.portable.forecast.theta import Theta
from searchrun_trainer.portable.limits import UNCHECKED
from searchrun_trainer.portable.preprocessing import Standardisation
from searchrun_trainer.tasks.forecast.origins import Metric, Targets, origins_for, thinned
from searchrun_trainer.tasks.forecast.scaled import ScaledPanel

AnyForecaster = TypeVar("AnyForecaster", bound=Forecaster)

_POINTS, _ORIGINS = 20_000, 1_000
_SHORT_SEASON, _LONGEST_LOOK_BACK, _LONGEST_SPAN = 200, 400, 512
_GUARD_ORIGINS = 20_000
_MOVE_MARGIN, _SMALLEST_SHIFT = 1.25, 2.5  # the second in standard deviations


class Choices:
    def __init__(self, training: ScaledPanel, metric: Metric, periods: Sequence[float]) -> None:
        self._training, self.periods = training, periods
        panel = training.raw
        self._many = bool(training.inputs.series_column)
        self._length = int(np.quantile(panel.lengths, 0.75))
        self.seasons = _whole_seasons(periods)
        self._short_seasons = [season for season in self.seasons if season <= _SHORT_SEASON]
        skipped = np.minimum(max(self.seasons, default=1), panel.lengths // 2)
        origins = panel.rows(skipped, panel.lengths - 1)
        self._targets = Targets(
            panel, thinned(origins, origins_for(_POINTS, panel.horizon, _ORIGINS)), metric
        )

    def seasonal_naive(self) -> Naive:
        return self._best(Naive(period=season) for season in self.seasons or [1])

    @cached_property
    def theta(self) -> Theta:
        """One setting at a time."""
        plain = Theta(period=1, cycles=24, drift=0.0, zero=None)
        seasonal = [replace(plain, period=season, cycles=4) for season in self._short_seasons]
        theta = self._best([plain, *seasonal])
        first_step = self._training.preprocessing.steps[0]
        if isinstance(first_step, Standardisation):  # else it is in logarithms already
            zero = float(-first_step.center[0] / first_step.scale[0])
            theta = self._best([theta, replace(theta, zero=zero)])
        theta = self._best([theta, replace(theta, cycles=2 * theta.cycles)])
        return self._best(replace(theta, drift=drift) for drift in (0.0, 0.5, 1.0))

    def lag_inputs(self) -> LagInputs:
        horizon, seasons = self._training.raw.horizon, self._short_seasons or [1]
        wanted = min(max(16, 4 * seasons[0], 2 * seasons[-1], 2 * horizon), _LONGEST_SPAN)
        span = max(4, min(wanted, self._length if self._many else self._length // 4))
        bases = [Naive(period=1), Naive(period=1, cycles=span)]
        bases += [Naive(period=s, cycles=cycles) for s in self._short_seasons for cycles in (1, 4)]
        return LagInputs(
            span=span,
            lags=span,
            difference=0,
            by_step=False,
            base=self._best(bases),
            covariates=self._covariates(),
        )

    def guard(self, trends: bool) -> ShiftGuard:
        """Many series have all levels, and a few of them have any move."""
        panel = self._training.filled
        before = max(4, min(max([24, *self._short_seasons]), self._length // 4))
        origins = thinned(panel.rows(0, panel.lengths), _GUARD_ORIGINS)
        levels, moves = levels_and_moves(panel, origins, before)
        largest = np.quantile(moves, 0.995 if self._many else 1, axis=0)
        low, high = widened(np.nanmin(levels), np.nanmax(levels), 10 if trends else 0.5)
        return ShiftGuard(
            before=before,
            largest_moves=np.maximum(_MOVE_MARGIN * largest, _SMALLEST_SHIFT),
            lowest_level=-UNCHECKED if self._many else float(low),
            highest_level=UNCHECKED if self._many else float(high),
            fallback=self.theta,
        )

    def _covariates(self) -> Covariates:
        """Series without dates need not share their phases."""
        seasons = [s for s in self.seasons if s <= min(_LONGEST_LOOK_BACK, self._length // 2)]
        like_moments = [
            LikeMoments(s, int(np.clip(self._length // (3 * s), 1, 4))) for s in seasons
        ]
        periods = self.periods if self._training.inputs.dated or not self._many else ()
        panel = self._training.filled
        signals = range(1, panel.values.shape[1])
        rows = panel.rows(1, panel.lengths)
        changed = (panel.values[rows] != panel.values[rows - 1]).any(axis=0)
        first_known = signals.stop - self._training.known
        return Covariates(
            like_moments=tuple(like_moments),
            fourier_seasons=tuple(
                FourierSeason(p, min(int(p / 2), 4 if p <= 24 else 2)) for p in periods
            ),
            fixed=tuple(s for s in signals if s < first_known and not changed[s]),
            varying=tuple(s for s in signals if s < first_known and changed[s]),
            known=tuple(s for s in signals if s >= first_known),
        )

    def _best(self, options: Iterable[AnyForecaster]) -> AnyForecaster:
        def error(option: Forecaster) -> float:
            forecasts = option.forecast(self._training.filled, self._targets.origins, {})
            return self._targets.error(self._training.preprocessing.unscale(forecasts))

        return min(options, key=error)


def _whole_seasons(periods: Sequence[float]) -> list[int]:
    """A year of days becomes 52 weeks, so that its like moments are like weekdays."""
    seasons: list[int] = []
    for period in periods:
        unit = seasons[-1] if seasons and period % 1 and period > 20 * seasons[-1] else 1
        seasons.append(unit * round(period / unit))
    return seasons
