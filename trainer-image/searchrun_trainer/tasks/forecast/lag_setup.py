"""A candidate with a backbone on lags, for one series or many."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from searchrun.api.genes import Genes
from searchrun_trainer.data.windows import Lags, Windows
from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.forecast.lag_inputs import Examples, LagInputs
from searchrun_trainer.portable.forecast.lag_members import LagNetwork
from searchrun_trainer.portable.forecast.members import Forecaster
from searchrun_trainer.tasks.forecast.datasets import TrainingSeries
from searchrun_trainer.tasks.forecast.examples import (
    gather_examples,
    lag_inputs_of,
    training_examples,
)
from searchrun_trainer.tasks.forecast.setup import ForecastSetup
from searchrun_trainer.tasks.forecast.validation import validation_of
from searchrun_trainer.training.training_set import TrainingSet

_MOST_BATCHES = 128
_MOST_STEPS_A_WINDOW = 4


class LagSetup(ForecastSetup):
    """Its network forecasts the value, so the correction is its distance from the linear model."""

    _doubt = 1.25  # the mean of two forecasters is seldom worse than both

    def __init__(self, series: TrainingSeries, genes: Genes, by_step: bool) -> None:
        super().__init__(series, genes)
        inputs = lag_inputs_of(series, by_step, bool(genes["differences"]))
        shared, self._examples = _training_set(series, inputs)
        assert shared.lags
        self._member = LagNetwork(inputs=replace(inputs, lags=int(genes["lags"])))
        self.training_set = replace(shared, lags=replace(shared.lags, count=int(genes["lags"])))

    def final_training_set(self, on_everything: bool) -> None:
        return None

    @property
    def _history(self) -> int:
        return self._series.lag_history

    def _corrections(self, outputs: Array) -> Array:
        forecasts = self._examples.base + self._examples.spread[:, None] * outputs
        by_origin = forecasts.reshape(self._linear_forecasts.shape)
        return np.asarray(
            self._validation.guarded(self._member, by_origin) - self._linear_forecasts
        )

    def _members(self, share: float) -> Sequence[Forecaster]:
        linear = [
            replace(m, weight=(1 - share) * m.weight) for m in self._series.final_linear_model
        ]
        return [*linear, replace(self._member, weight=share)]


@lru_cache(maxsize=4)
def _training_set(series: TrainingSeries, inputs: LagInputs) -> tuple[TrainingSet, Examples]:
    """For any number of lags, with the validation examples."""
    panel, validation = series.scaled.filled, validation_of(series)
    labelled = training_examples(series, inputs)
    to_validate = gather_examples(inputs, panel, validation.origins, panel.steps_ahead)
    origins, level, spread, covariates = (
        np.concatenate(pair) for pair in zip(labelled.examples[:4], to_validate[:4], strict=True)
    )
    first = panel.firsts[panel.series_of(origins)] + inputs.difference
    values = np.nan_to_num(inputs.lagged_series(panel)).astype(np.float32)

    training, others = np.split(np.arange(len(origins)), [len(labelled.labels)])
    labels = np.stack([labelled.labels_before(ends) for ends in series.stretch_ends], axis=1)
    of_an_origin = series.horizon if inputs.by_step else 1
    fold_ends = np.cumsum([len(each) * of_an_origin for each in validation.origins_by_fold])
    training_set = TrainingSet(
        series=covariates,
        lags=Lags(values, inputs.lags, first, origins, level, spread),
        training=Windows(training, training, labels, labelled.weights).labelled(),
        validation=tuple(
            Windows(rows, rows, np.empty((len(rows), 0)))
            for rows in np.split(others, fold_ends[:-1])
        ),
        loss=series.metric.loss,
        starts_at_zero=True,
        most_batches=_MOST_BATCHES,
        batch_factor=min(of_an_origin, _MOST_STEPS_A_WINDOW),
    )
    return training_set, to_validate
