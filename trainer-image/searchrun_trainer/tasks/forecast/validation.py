"""Judging forecasts on the validation stretch."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.forecast.members import Forecaster, weighted_forecast
from searchrun_trainer.portable.forecast.model import (
    ForecastCalibration,
    ForecastModel,
    SeriesContract,
)
from searchrun_trainer.portable.forecast.series import RegularSeries
from searchrun_trainer.portable.preprocessing import fill_gaps
from searchrun_trainer.selection.intervals import interval_ends
from searchrun_trainer.selection.validation import Validation
from searchrun_trainer.tasks.forecast.datasets import TrainingSeries
from searchrun_trainer.tasks.forecast.origins import targets, thinned

_MOST_ORIGINS = 8_000


class SeriesValidation(Validation[ForecastModel]):
    """Forecasts are scaled values, as (origin, step), from `origins`."""

    def __init__(self, series: TrainingSeries) -> None:
        self._series = series
        self.scaled = series.preprocessing.scale(series.values)
        self.filled = RegularSeries(fill_gaps(self.scaled))
        origins = np.arange(series.training_steps - 1, len(series.values) - 1)
        self.origins = thinned(origins, _MOST_ORIGINS)
        first_origins = np.array(series.fold_starts[1:]) - 1
        self.origins_by_fold = np.split(self.origins, np.searchsorted(self.origins, first_origins))
        self.targets = targets(self.scaled[:, 0], self.origins, series.horizon)
        self._actual = targets(series.values[:, 0], self.origins, series.horizon)

    def forecast(self, members: Sequence[Forecaster]) -> Array:
        return weighted_forecast(members, self.filled, self.origins, self._series.horizon)

    def out_of_fold(self, members_by_fold: Sequence[Sequence[Forecaster]]) -> Array:
        forecasts = [
            weighted_forecast(members, self.filled, origins, self._series.horizon)
            for members, origins in zip(members_by_fold, self.origins_by_fold, strict=True)
        ]
        return np.concatenate(forecasts)

    def error(self, predictions: Array) -> float:
        """The MSE, in the series' own units."""
        errors = self._series.preprocessing.unscale(predictions) - self._actual
        return float(np.nanmean(np.square(errors)))

    def calibrated(self, model: ForecastModel, predictions: Array) -> ForecastModel:
        return replace(model, calibration=self.calibration(predictions))

    def joint_contract(self, models: Sequence[ForecastModel]) -> SeriesContract:
        return max((model.inputs for model in models), key=lambda inputs: inputs.history)

    def calibration(self, forecasts: Array) -> ForecastCalibration:
        residuals_by_step = (self.targets - forecasts).T
        return ForecastCalibration(*interval_ends(residuals_by_step))
