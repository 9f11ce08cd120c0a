"""Judging out-of-fold predictions of the life left."""

from dataclasses import dataclass, replace

from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.rul.model import RulModel
from searchrun_trainer.selection.validation import Validation
from searchrun_trainer.tasks.rul.datasets import TrainingFleet
from searchrun_trainer.tasks.rul.metrics import fit_calibration, rmse


@dataclass(frozen=True)
class FleetValidation(Validation[RulModel]):
    """There is one prediction for each validation window, fold after fold."""

    fleet: TrainingFleet

    def error(self, predictions: Array) -> float:
        return rmse(self.fleet.bounds, predictions, self.fleet.validation_labels)

    def calibrated(self, model: RulModel, predictions: Array) -> RulModel:
        calibration = fit_calibration(self.fleet.bounds, predictions, self.fleet.validation_labels)
        return replace(model, calibration=calibration)
