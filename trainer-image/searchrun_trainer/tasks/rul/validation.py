"""Judging out-of-fold predictions of the life left."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.rul.calibration import RulCalibration, Shrinkage
from searchrun_trainer.portable.rul.model import RulModel
from searchrun_trainer.selection.intervals import intervals_by_level
from searchrun_trainer.selection.shrinkage import weight_beside_mean
from searchrun_trainer.selection.validation import Validation
from searchrun_trainer.tasks.rul.datasets import TrainingFleet
from searchrun_trainer.tasks.rul.importance import importance
from searchrun_trainer.tasks.rul.risk import fit_risks

_MOST_DRAWS = 1_000_000


@dataclass(frozen=True)
class FleetValidation(Validation[RulModel]):
    """There is one prediction for each validation window, fold after fold."""

    fleet: TrainingFleet

    def error(self, predictions: Array) -> float:
        """The RMSE, or its expectation where labels are not known."""
        errors = self._shrunk(predictions)[0] - self._labels
        return float(np.sqrt(np.mean(self._weights * (np.square(errors) + self._variances))))

    def calibrated(self, model: RulModel, predictions: Array) -> RulModel:
        return replace(model, calibration=self.calibration(predictions))

    def importance(self, model: RulModel, permuted: Array) -> dict[str, float]:
        return importance(self.fleet, model, permuted)

    def calibration(self, predictions: Array) -> RulCalibration:
        fleet = self.fleet
        some = slice(None, None, len(predictions) * fleet.tails.shape[1] // _MOST_DRAWS + 1)
        predicted, shrinkage = self._shrunk(predictions)
        windows, predicted = fleet.validation_windows[some], predicted[some]
        draws = fleet.label_draws(windows)
        levels, ends = intervals_by_level(predicted, draws, fleet.lives[windows])
        risks = fit_risks(predicted, draws, fleet.bounds.cap, fleet.inputs.timing.step)
        return RulCalibration(
            fleet.bounds, levels, ends.lower, ends.upper, fleet.ages, risks, shrinkage
        )

    def _shrunk(self, predictions: Array) -> tuple[Array, Shrinkage | None]:
        predicted, fleet = self.fleet.bounds.predictions(predictions), self.fleet
        if not fleet.shrinks_predictions:
            return predicted, None
        weight = weight_beside_mean(predicted, self._labels, fleet.lives[fleet.validation_windows])
        shrinkage = Shrinkage(float(self._labels.mean()), weight)
        return shrinkage.apply(predicted), shrinkage

    @cached_property
    def _labels(self) -> Array:
        return np.asarray(self.fleet.labels[self.fleet.validation_windows])

    @cached_property
    def _variances(self) -> Array:
        return np.asarray(self.fleet.label_variances[self.fleet.validation_windows])

    @cached_property
    def _weights(self) -> Array:
        weights = self.fleet.weights[self.fleet.validation_windows]
        return np.asarray(weights / weights.mean())
