"""The origins from which forecasts are made, and what followed them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from searchrun.api.tasks.forecast import ErrorName
from searchrun_trainer.portable.arrays import Array, divided, mean_of_known
from searchrun_trainer.portable.forecast.panel import Panel
from searchrun_trainer.training.losses import Loss, absolute_error, squared_error

_FEWEST_ORIGINS = 100


@dataclass(frozen=True)
class Metric:
    name: ErrorName
    changes: Array
    """Each series' mean absolute change over a season, or 0 if it has none."""

    @property
    def power(self) -> int:
        return 2 if self.name == "mse" else 1

    @property
    def loss(self) -> Loss:
        return squared_error if self.name == "mse" else absolute_error

    def weights(self, panel: Panel, origins: Array) -> Array:
        """What each origin's losses are multiplied by. It is 0 where there is no MASE."""
        if self.name != "mase":
            return np.ones(len(origins))
        return divided(np.ones(1), self.changes[panel.series_of(origins)])

    def of_some(self, series: Array) -> Self:
        return replace(self, changes=self.changes[series])


@dataclass(frozen=True)
class Targets:
    """What followed some origins, in the series' own units."""

    panel: Panel
    origins: Array
    metric: Metric

    @cached_property
    def actual(self) -> Array:
        return self.panel.targets(self.origins)

    @cached_property
    def weights(self) -> Array:
        """Of each loss in the error. Many series have many ends, which far steps reach less often,
        so there each step is given the same share."""
        of_origins = self.metric.weights(self.panel, self.origins)[:, None]
        scored = ~np.isnan(self.actual) & (of_origins > 0)
        shares = divided(scored, scored.sum(axis=0)) if len(self.panel.lengths) > 1 else scored
        return np.asarray(of_origins * divided(shares, shares.sum()))

    @cached_property
    def _without_gaps(self) -> Array:
        return np.asarray(np.nan_to_num(self.actual))

    def error(self, values: Array) -> float:
        return float(np.vdot(self.weights, self.metric.loss(values, self._without_gaps)))


def seasonal_changes(panel: Panel, period: int, ends: Array) -> Array:
    """The scale of the MASE, from each series' steps before its end. One that has not changed over
    a season has its one-step changes."""
    changes = np.zeros(len(ends))
    for number, end in enumerate(ends):
        values = panel.series(number, end).values[:, 0]
        for lag in (period, 1):
            moves = np.abs(values[lag:] - values[:-lag])
            changes[number] = changes[number] or np.nan_to_num(mean_of_known(moves))
    return changes


def thinned(origins: Array, most: int) -> Array:
    """At random, since every n-th would miss some phases of a season."""
    return np.sort(np.random.default_rng(0).permutation(origins)[:most])


def origins_for(points: int, horizon: int, most: int) -> int:
    """How many origins have about this many steps together."""
    return min(max(points // horizon, _FEWEST_ORIGINS), most)
