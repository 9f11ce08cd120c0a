"""What the candidates of every backbone share: their networks may correct a linear model."""

from abc import abstractmethod
from collections.abc import Sequence
from functools import lru_cache
from typing import ClassVar

import numpy as np

from searchrun.api.genes import Genes
from searchrun.api.objectives import Metrics
from searchrun.api.tasks.backbones import backbone_of
from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.forecast.members import Forecaster
from searchrun_trainer.portable.forecast.model import ForecastModel
from searchrun_trainer.selection.shrinkage import shrunk_weight
from searchrun_trainer.tasks.forecast.datasets import TrainingSeries
from searchrun_trainer.tasks.forecast.validation import validation_of
from searchrun_trainer.training.setup import CandidateSetup

_NEGLIGIBLE = 0.1  # of a correction; such a network's window need not be full


class ForecastSetup(CandidateSetup):
    _doubt: ClassVar[float]
    """As `shrunk_weight` takes it."""

    def __init__(self, series: TrainingSeries, genes: Genes) -> None:
        self._series = series
        self._validation = validation_of(series)
        self._linear_forecasts = _linear_forecasts(series)
        backbone = backbone_of(series.backbone, genes)
        self.network = backbone.network(genes, series.shape, series.horizon)

    def metrics(self, outputs: Array) -> Metrics:
        return {self._series.error_name: self._validation.error(self.predictions(outputs))}

    def predictions(self, outputs: Array) -> Array:
        corrections = self._corrections(outputs)
        return np.asarray(self._linear_forecasts + self._share(corrections) * corrections)

    def correction(self, outputs: Array) -> float | None:
        return self._share(self._corrections(outputs)) if self._series.learns_residuals else None

    def model(self, outputs: Array) -> ForecastModel:
        corrections = self._corrections(outputs)
        share = self._share(corrections)
        history = max(self._series.inputs.history, self._history if share > _NEGLIGIBLE else 1)
        calibration = self._validation.calibration(self._linear_forecasts + share * corrections)
        return self._series.model(self._members(share), calibration, history)

    def _share(self, corrections: Array) -> float:
        if not self._series.learns_residuals:
            return 1.0
        residuals = self._validation.scaled_targets - self._linear_forecasts
        return shrunk_weight(residuals, corrections, self._validation.origins, self._doubt)

    @property
    @abstractmethod
    def _history(self) -> int:
        """The steps that its network needs."""

    @abstractmethod
    def _corrections(self, outputs: Array) -> Array:
        """What the networks would add to the linear model's forecasts, which without one are 0."""

    @abstractmethod
    def _members(self, share: float) -> Sequence[Forecaster]:
        """Of the exported model, with this share of the corrections."""


@lru_cache(maxsize=1)
def _linear_forecasts(series: TrainingSeries) -> Array:
    return validation_of(series).out_of_fold(series.linear_models)
