"""A model's predictions on the test data, and what is reported of them."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from searchrun.api.base import rounded
from searchrun.api.results import Exported, Sample
from searchrun.api.status import Tested
from searchrun_trainer.portable.arrays import Array

_RESAMPLES, _MOST_GROUPS = 2000, 2000
_FEWEST_GROUPS = 5  # a bootstrap over fewer says nothing of the next one
_SAMPLE = 400


@dataclass(frozen=True)
class TestPredictions:
    actual: Array
    """As (point, step), with NaN for a gap, which is never scored."""
    predicted: Array
    """As (point, step, 3): the prediction and the ends of its 90% interval."""
    groups: Array
    """Points of one group are not independent, so the bootstrap draws whole groups."""
    names: list[str]
    """Each point's unit or time."""
    loss: Callable[[Array, Array], Array]
    """From predictions and actual values to each one's loss."""
    power: float = 1
    """The error is the mean loss to this power, such as 0.5 for the RMSE."""
    nasa_score: float | None = None

    @property
    def error(self) -> float:
        return float(np.nanmean(self._losses) ** self.power)

    @property
    def count(self) -> int:
        return int(np.count_nonzero(~np.isnan(self.actual)))

    def report(self, folder: str, baseline: "TestPredictions | None" = None) -> Exported:
        known = ~np.isnan(self.actual)
        inside = (self.predicted[..., 1] <= self.actual) & (self.actual <= self.predicted[..., 2])
        counts = np.maximum(known.sum(axis=0), 1)
        resampled = self._resample()
        enough = len(np.unique(self.groups[known.any(axis=1)])) >= _FEWEST_GROUPS
        difference = _interval(resampled - baseline._resample()) if baseline and enough else None
        tested = Tested(
            test_error=rounded(self.error, 6),
            test_interval=_interval(resampled) if enough else None,
            coverage=round(float(inside[known].mean()), 4),
            nasa_score=self.nasa_score and rounded(self.nasa_score, 6),
        )
        return Exported(
            folder=folder,
            tested=tested,
            against_baseline=difference,
            step_errors=six_digits((np.nansum(self._losses, axis=0) / counts) ** self.power),
            step_coverage=six_digits(inside.sum(axis=0) / counts),
        )

    def sample(self, spread: bool) -> Sample:
        """The first step of the last points, or of points `spread` over all."""
        rows = np.flatnonzero(~np.isnan(self.actual[:, 0]))
        rows = rows[:: math.ceil(len(rows) / _SAMPLE)] if spread else rows[-_SAMPLE:]
        predicted, lower, upper = map(six_digits, self.predicted[rows, 0].T)
        labels = tuple(self.names[row][:80] for row in rows)
        actual = six_digits(self.actual[rows, 0])
        return Sample(labels=labels, actual=actual, predicted=predicted, lower=lower, upper=upper)

    @property
    def _losses(self) -> Array:
        return self.loss(self.predicted[..., 0], self.actual)

    def _resample(self) -> Array:
        """The error under each draw. All models get the same draws, so differences are paired."""
        known = (~np.isnan(self.actual)).sum(axis=1)
        groups = np.unique(self.groups[known > 0], return_inverse=True)[1] % _MOST_GROUPS
        sums = np.bincount(groups, np.nansum(self._losses, axis=1)[known > 0])
        counts = np.bincount(groups, known[known > 0])
        draws = np.random.default_rng(0).integers(len(sums), size=(_RESAMPLES, len(sums)))
        return np.asarray((sums[draws].sum(axis=1) / counts[draws].sum(axis=1)) ** self.power)


def _interval(values: Array) -> tuple[float, float]:
    lower, upper = six_digits(np.quantile(values, (0.025, 0.975)))
    return lower, upper


def six_digits(values: Array) -> tuple[float, ...]:
    return tuple(rounded(value, 6) for value in values)
