"""Judging forecasts on the validation stretch."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from searchrun.api.base import UserError
from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.forecast.contract import SeriesContract
from searchrun_trainer.portable.forecast.intervals import Intervals, StepIntervals
from searchrun_trainer.portable.forecast.members import Forecaster
from searchrun_trainer.portable.forecast.model import ForecastModel, floors, weighted_forecast
from searchrun_trainer.selection.intervals import interval_ends
from searchrun_trainer.selection.validation import Validation
from searchrun_trainer.tasks.forecast.datasets import TrainingSeries
from searchrun_trainer.tasks.forecast.intervals import fit_intervals
from searchrun_trainer.tasks.forecast.origins import Targets, origins_for, thinned

_MOST_POINTS, _MOST_ORIGINS = 120_000, 8_000


class SeriesValidation(Validation[ForecastModel]):
    """Forecasts are scaled values, as (origin, step), from `origins`, fold after fold."""

    def __init__(self, series: TrainingSeries) -> None:
        self._series, self.filled = series, series.scaled.filled
        self.origins_by_fold = _origins_by_fold(series)
        self.origins = np.concatenate(self.origins_by_fold)
        self.targets = Targets(series.panel, self.origins, series.metric)
        self.scaled_targets = series.scaled.with_gaps.targets(self.origins)
        self._floors = floors(series.panel, self.origins)[:, None] if series.keeps_sign else -np.inf
        self._shifts = series.guard.shifts(self.filled, self.origins) if series.guard else None

    def out_of_fold(self, members_by_fold: Sequence[Sequence[Forecaster]]) -> Array:
        forecasts, first = [], 0
        for members, origins in zip(members_by_fold, self.origins_by_fold, strict=True):
            shifts = self._shifts and self._shifts[first : first + len(origins)]
            forecasts.append(weighted_forecast(members, self.filled, origins, shifts=shifts))
            first += len(origins)
        return np.concatenate(forecasts)

    def guarded(self, member: Forecaster, forecasts: Array) -> Array:
        """As its model gives them after a level shift."""
        return self._shifts.applied(member, forecasts) if self._shifts else forecasts

    def error(self, predictions: Array) -> float:
        """In the series' own units."""
        values = self._series.preprocessing.unscale(predictions)
        return self.targets.error(np.maximum(values, self._floors))

    def calibrated(self, model: ForecastModel, predictions: Array) -> ForecastModel:
        return replace(model, calibration=self.calibration(predictions))

    def joint_contract(self, models: Sequence[ForecastModel]) -> SeriesContract:
        return max((model.inputs for model in models), key=lambda inputs: inputs.history)

    def calibration(self, forecasts: Array) -> Intervals:
        series = self._series
        if series.recent:
            values = series.preprocessing.unscale(forecasts.astype(float))
            return fit_intervals(values, self.targets, series.recent)
        lower, upper = interval_ends((self.scaled_targets - forecasts).T)
        return StepIntervals(lower=lower, upper=upper)


validation_of = lru_cache(maxsize=1)(SeriesValidation)


def _origins_by_fold(series: TrainingSeries) -> list[Array]:
    panel, starts = series.panel, series.fold_starts
    youngest = series.inputs.history if series.inputs.series_column else 1
    origins = panel.rows(np.maximum(starts[0], youngest) - 1, panel.lengths - 1)
    origins = thinned(origins, origins_for(_MOST_POINTS, series.horizon, _MOST_ORIGINS))
    folds = (starts[:, panel.series_of(origins)] <= panel.history(origins)).sum(axis=0) - 1
    by_fold = [origins[folds == fold] for fold in range(len(starts))]
    if not all(map(len, by_fold)):
        raise UserError(
            f"too few series have {youngest} steps before their validation stretch ends; "
            "give more, or lower forecast.folds"
        )
    return by_fold
