"""How good predictions of the life left are."""

import numpy as np

from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.rul.model import LifeBounds, RulCalibration
from searchrun_trainer.selection.intervals import intervals_by_level


def rmse(bounds: LifeBounds, outputs: Array, labels: Array) -> float:
    errors = bounds.predictions(outputs) - labels
    return float(np.sqrt(np.mean(np.square(errors))))


def fit_calibration(bounds: LifeBounds, outputs: Array, labels: Array) -> RulCalibration:
    levels, ends = intervals_by_level(bounds.predictions(outputs), labels)
    return RulCalibration(bounds, levels, ends.lower, ends.upper)


def nasa_score(predicted: Array, labels: Array, units: Array) -> float:
    """Each unit's mean penalty, summed. Saying too much life costs more than saying too little."""
    too_much = predicted - labels
    exponents = np.maximum(too_much / 10, -too_much / 13)
    penalties = np.expm1(np.minimum(exponents, 100))
    return float((np.bincount(units, penalties) / np.bincount(units)).sum())
