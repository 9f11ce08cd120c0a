"""A candidate with one of the paper's backbones, on a single series."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from searchrun.api.genes import Genes
from searchrun_trainer.data.windows import Windows
from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.forecast.members import Forecaster
from searchrun_trainer.portable.forecast.model import weighted_forecast
from searchrun_trainer.portable.forecast.single import WindowNetwork
from searchrun_trainer.portable.forecast.windows import ForecastWindow
from searchrun_trainer.tasks.forecast.datasets import TrainingSeries
from searchrun_trainer.tasks.forecast.decomposition import (
    decompose_whole,
    decomposition_filters,
    decomposition_of,
)
from searchrun_trainer.tasks.forecast.origins import origins_for, thinned
from searchrun_trainer.tasks.forecast.setup import ForecastSetup
from searchrun_trainer.training.training_set import TrainingSet

MOST_TRAINING_WINDOWS = 8_000
_MOST_LABELS = 3_200_000


class _Stretch(NamedTuple):
    """A network learns the linear model's residuals on the steps before `end`."""

    end: int
    linear_model: Sequence[Forecaster]


class WindowSetup(ForecastSetup):
    _doubt = 3

    def __init__(self, series: TrainingSeries, genes: Genes) -> None:
        super().__init__(series, genes)
        decomposition = decomposition_of(genes)
        self._window = ForecastWindow(
            decomposition=decomposition,
            filters=decomposition_filters(decomposition, self.network.window).round(7),
            centred=series.centres_windows,
            scale=self._typical_move() if series.centres_windows else 1.0,
            phase_periods=series.phase_periods,
        )
        self._whole = _Stretch(series.lengths[0], series.final_linear_model)
        stretches = list(map(_Stretch, series.fold_starts[:, 0], series.linear_models))
        if series.exports_from_trial:
            stretches.append(self._whole)
        self.training_set = self._training_set(stretches, self._validation.origins_by_fold)

    def final_training_set(self, on_everything: bool) -> TrainingSet | None:
        series = self._series
        validation_is_test = series.leaks and not on_everything
        if series.exports_from_trial or validation_is_test:
            return None
        return self._training_set([self._whole], [self._validation.origins[:1]])

    @property
    def _history(self) -> int:
        return self._window.length

    def _corrections(self, outputs: Array) -> Array:
        return self._validation.guarded(WindowNetwork(window=self._window), outputs)

    def _members(self, share: float) -> Sequence[Forecaster]:
        return [*self._series.final_linear_model, WindowNetwork(window=self._window, weight=share)]

    def _typical_move(self) -> float:
        """The deviation of a training window's last value from that window's mean."""
        values = self._validation.filled.values[: self._series.fold_starts[0, 0], 0]
        length = min(self.network.window, len(values))
        means = np.convolve(values, np.ones(length) / length, "valid")
        return float((values[length - 1 :] - means).std()) or 1.0

    def _training_set(
        self, stretches: Sequence[_Stretch], validation_origins: Sequence[Array]
    ) -> TrainingSet:
        """For a network on each stretch. The last stretch is the longest."""
        series, length, end = self._series, self.network.window, stretches[-1].end
        origins = np.arange(min(length - 1, stretches[0].end // 2), end - 1)
        read = np.cumsum(~np.isnan(series.values[:, 0]))
        origins = origins[read[np.minimum(origins + series.horizon, end - 1)] > read[origins]]
        origins = thinned(origins, origins_for(_MOST_LABELS, series.horizon, MOST_TRAINING_WINDOWS))
        residuals = np.stack([self._residuals(stretch, origins) for stretch in stretches], axis=1)

        # Each window is decomposed by itself, so here the windows are stored one after another.
        filled = self._validation.filled
        if series.leaks:
            filled = replace(filled, components=decompose_whole(filled, self._window))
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
            loss=series.metric.loss,
            label_scale=residual_scale if series.learns_residuals else 1.0,
            starts_at_zero=series.learns_residuals,
            decay=series.decay,
        )

    def _residuals(self, stretch: _Stretch, origins: Array) -> Array:
        """As (origin, step), with NaN from the stretch's end on."""
        scaled = self._series.scaled
        residuals = scaled.with_gaps.targets(origins)
        residuals -= weighted_forecast(stretch.linear_model, scaled.filled, origins)
        within = origins[:, None] + scaled.filled.steps_ahead < stretch.end
        return np.where(within, residuals, np.nan).astype(np.float32)
