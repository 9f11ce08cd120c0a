"""One candidate on a prepared series."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from searchrun.api.genes import Genes
from searchrun.api.objectives import Metrics
from searchrun.api.tasks.forecast import Forecast
from searchrun_trainer.data.windows import Windows
from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.forecast.members import (
    Forecaster,
    ForecastNetwork,
    weighted_forecast,
)
from searchrun_trainer.portable.forecast.model import ForecastModel
from searchrun_trainer.portable.forecast.windows import ForecastWindow
from searchrun_trainer.selection.shrinkage import shrunk_weight
from searchrun_trainer.tasks.forecast.datasets import TrainingSeries
from searchrun_trainer.tasks.forecast.decomposition import (
    decompose_whole,
    decomposition_filters,
    decomposition_of,
)
from searchrun_trainer.tasks.forecast.origins import targets, thinned
from searchrun_trainer.tasks.forecast.validation import SeriesValidation
from searchrun_trainer.training.losses import squared_error
from searchrun_trainer.training.setup import CandidateSetup
from searchrun_trainer.training.training_set import TrainingSet

MOST_TRAINING_WINDOWS = 8_000
_NEGLIGIBLE = 0.1  # of a correction; such a network's window need not be full


class _Stretch(NamedTuple):
    """A network learns the linear model's residuals on the steps before `end`."""

    end: int
    linear_model: Sequence[Forecaster]


class ForecastSetup(CandidateSetup):
    def __init__(self, series: TrainingSeries, genes: Genes) -> None:
        self._series = series
        self._validation = SeriesValidation(series)
        task = Forecast(model=series.backbone, horizon=series.horizon)
        self.network = task.network(genes, series.shape)
        decomposition = decomposition_of(genes)
        self._window = ForecastWindow(
            decomposition=decomposition,
            filters=decomposition_filters(decomposition, self.network.window).round(7),
            centred=series.centres_windows,
            scale=self._typical_move() if series.centres_windows else 1.0,
            phase_periods=series.phase_periods,
        )
        self._linear_forecasts = self._validation.out_of_fold(series.linear_models)
        self._whole = _Stretch(len(series.values), series.final_linear_model)
        stretches = list(map(_Stretch, series.fold_starts, series.linear_models))
        if series.exports_from_trial:
            stretches.append(self._whole)
        self.training_set = self._training_set(stretches, self._validation.origins_by_fold)

    def metrics(self, outputs: Array) -> Metrics:
        return {"mse": self._validation.error(self.predictions(outputs))}

    def final_training_set(self, on_everything: bool) -> TrainingSet | None:
        series = self._series
        validation_is_test = series.leaks and not on_everything
        if series.exports_from_trial or validation_is_test:
            return None
        return self._training_set([self._whole], [self._validation.origins[:1]])

    def model(self, outputs: Array) -> ForecastModel:
        network = ForecastNetwork(window=self._window, weight=self.correction(outputs))
        calibration = self._validation.calibration(self.predictions(outputs))
        history = self._series.inputs.history
        if network.weight > _NEGLIGIBLE:
            history = max(history, self._window.length)
        return self._series.model([*self._series.final_linear_model, network], calibration, history)

    def correction(self, outputs: Array) -> float:
        if not self._series.learns_residuals:
            return 1.0
        residuals = self._validation.targets - self._linear_forecasts
        return shrunk_weight(residuals, outputs, self._validation.origins)

    def predictions(self, outputs: Array) -> Array:
        return np.asarray(self._linear_forecasts + self.correction(outputs) * outputs)

    def _typical_move(self) -> float:
        """The deviation of a training window's last value from that window's mean."""
        values = self._validation.filled.values[: self._series.training_steps, 0]
        length = min(self.network.window, len(values))
        means = np.convolve(values, np.ones(length) / length, "valid")
        return float((values[length - 1 :] - means).std()) or 1.0

    def _training_set(
        self, stretches: Sequence[_Stretch], validation_origins: Sequence[Array]
    ) -> TrainingSet:
        """For a network on each stretch. The last stretch is the longest."""
        series, length, end = self._series, self.network.window, stretches[-1].end
        origins = np.arange(min(length - 1, stretches[0].end // 2), end - 1)
        followed = targets(self._validation.scaled[:end, 0], origins, series.horizon)
        origins = thinned(origins[~np.isnan(followed).all(axis=1)], MOST_TRAINING_WINDOWS)
        residuals = np.stack([self._residuals(stretch, origins) for stretch in stretches], axis=1)

        # Each window is decomposed by itself, so here the windows are stored one after another.
        filled = self._validation.filled
        if series.leaks:
            filled = replace(filled, components=decompose_whole(filled.values, self._window))
        groups = [origins, *validation_origins]
        gathered = self._window.gather(filled, np.concatenate(groups))
        first = length * np.arange(len(gathered))
        windows = Windows(first, first + length - 1, labels=np.empty((len(first), 0)))
        ends = np.cumsum([0, *map(len, groups)])
        training, *validation = (windows[start:stop] for start, stop in pairwise(ends))
        residual_scale = float(np.nanstd(residuals[:, 0])) or 1.0
        return TrainingSet(
            series=gathered.reshape(-1, self.network.channels),
            training=replace(training, labels=residuals),
            validation=tuple(validation),
            loss=squared_error,
            label_scale=residual_scale if series.learns_residuals else 1.0,
            starts_at_zero=series.learns_residuals,
            decay=series.decay,
        )

    def _residuals(self, stretch: _Stretch, origins: Array) -> Array:
        """As (origin, step), with NaN from the stretch's end on."""
        horizon, filled = self._series.horizon, self._validation.filled
        known = self._validation.scaled[:, 0].copy()
        known[stretch.end :] = np.nan
        forecasts = weighted_forecast(stretch.linear_model, filled, origins, horizon)
        return np.asarray(targets(known, origins, horizon) - forecasts, np.float32)
