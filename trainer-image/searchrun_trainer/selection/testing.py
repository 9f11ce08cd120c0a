"""A model's predictions on the test data, and what is reported of them."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from searchrun.api.base import rounded
from searchrun.api.results import Exported, Sample, SeriesError
from searchrun.api.status import Tested
from searchrun_trainer.portable.arrays import Array

_RESAMPLES, _MOST_GROUPS = 2000, 2000
_FEWEST_GROUPS = 5  # a bootstrap over fewer says nothing of the next one


@dataclass(frozen=True)
class TestPredictions:
    actual: Array
    """As (point, step), with NaN for a gap, which is never scored."""
    predicted: Array
    """As (point, step, 3): the prediction and the ends of its 90% interval."""
    groups: Array
    """Points of one group are not independent, so the bootstrap draws whole groups."""
    losses: Array
    """Of each prediction, as (point, step)."""
    power: float = 1
    """The error is the mean loss to this power, such as 0.5 for the RMSE."""
    scores: Tested = field(default_factory=Tested)
    """Those that are the task's own."""
    series_names: Sequence[str] = ()
    """Where the groups are series, the name of each."""
    draws: Array | None = None
    """As (point, step, draw): equally likely values, where `actual` is only their mean."""

    @property
    def error(self) -> float:
        return float(np.nanmean(self.losses) ** self.power)

    @property
    def count(self) -> int:
        return int(np.count_nonzero(~np.isnan(self.actual)))

    def report(self, folder: str, baseline: "TestPredictions | None" = None) -> Exported:
        known = ~np.isnan(self.actual)
        inside = self._inside
        counts = np.maximum(known.sum(axis=0), 1)
        resampled = self._resample()
        enough = len(np.unique(self.groups[known.any(axis=1)])) >= _FEWEST_GROUPS
        difference = _interval(resampled - baseline._resample()) if baseline and enough else None
        tested = self.scores.replace(
            test_error=rounded(self.error, 6),
            test_interval=_interval(resampled) if enough else None,
            coverage=round(float(inside[known].mean()), 4),
        )
        return Exported(
            folder=folder,
            tested=tested,
            against_baseline=difference,
            step_errors=six_digits((np.nansum(self.losses, axis=0) / counts) ** self.power),
            step_coverage=six_digits(inside.sum(axis=0) / counts),
        )

    def sample(self, points: Array, steps: Array, labels: Sequence[str]) -> Sample:
        predicted, lower, upper = map(six_digits, self.predicted[points, steps].T)
        actual = six_digits(self.actual[points, steps])
        shortened = tuple(label[:80] for label in labels)
        return Sample(
            labels=shortened, actual=actual, predicted=predicted, lower=lower, upper=upper
        )

    def series_errors(self) -> dict[int, SeriesError]:
        """By its group, each series that was scored."""
        if not self.series_names:
            return {}
        counts, losses, inside = (
            np.bincount(self.groups, np.nansum(each, axis=1))
            for each in (~np.isnan(self.actual), self.losses, self._inside)
        )
        return {
            group: SeriesError(
                name=self.series_names[group],
                error=rounded((losses[group] / counts[group]) ** self.power, 6),
                coverage=round(inside[group] / counts[group], 4),
            )
            for group in np.flatnonzero(counts).tolist()
        }

    @property
    def _inside(self) -> Array:
        """For each prediction, the chance that its interval holds the value."""
        draws = self.actual[..., None] if self.draws is None else self.draws
        lower, upper = self.predicted[..., 1:2], self.predicted[..., 2:]
        return np.asarray(((lower <= draws) & (draws <= upper)).mean(axis=2))

    def _resample(self) -> Array:
        """The error under each draw. All models get the same draws, so differences are paired."""
        known = (~np.isnan(self.actual)).sum(axis=1)
        groups = np.unique(self.groups[known > 0], return_inverse=True)[1] % _MOST_GROUPS
        sums = np.bincount(groups, np.nansum(self.losses, axis=1)[known > 0])
        counts = np.bincount(groups, known[known > 0])
        draws = np.random.default_rng(0).integers(len(sums), size=(_RESAMPLES, len(sums)))
        return np.asarray((sums[draws].sum(axis=1) / counts[draws].sum(axis=1)) ** self.power)


def _interval(values: Array) -> tuple[float, float]:
    lower, upper = six_digits(np.quantile(values, (0.025, 0.975)))
    return lower, upper


def six_digits(values: Array) -> tuple[float, ...]:
    return tuple(rounded(value, 6) for value in values)
