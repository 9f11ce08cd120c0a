"""NASA's score for predictions of the life left."""

import numpy as np

from searchrun_trainer.portable.arrays import Array


def nasa_score(predicted: Array, labels: Array, units: Array) -> float:
    """Each unit's mean penalty, summed. Saying too much life costs more than saying too little."""
    too_much = predicted - labels
    exponents = np.maximum(too_much / 10, -too_much / 13)
    penalties = np.expm1(np.minimum(exponents, 100))
    return float((np.bincount(units, penalties) / np.bincount(units)).sum())
