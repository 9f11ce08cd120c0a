"""Judging out-of-fold predictions of the life left."""

from dataclasses import dataclass, replace

import numpy as np

from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.rul.model import RulCalibration, RulModel
from searchrun_trainer.selection.intervals import intervals_by_level
from searchrun_trainer.selection.validation import Validation
from searchrun_trainer.tasks.rul.datasets import TrainingFleet


@dataclass(frozen=True)
class FleetValidation(Validation[RulModel]):
    """There is one prediction for each validation window, fold after fold."""

    fleet: TrainingFleet

    def error(self, predictions: Array) -> float:
        """The RMSE."""
        errors = self.fleet.bounds.predictions(predictions) - self.fleet.validation_labels
        return float(np.sqrt(np.mean(np.square(errors))))

    def calibrated(self, model: RulModel, predictions: Array) -> RulModel:
        return replace(model, calibration=self.calibration(predictions))

    def calibration(self, predictions: Array) -> RulCalibration:
        fleet = self.fleet
        levels, ends = intervals_by_level(
            fleet.bounds.predictions(predictions), fleet.validation_labels, fleet.validation_lives
        )
        return RulCalibration(fleet.bounds, levels, ends.lower, ends.upper)
