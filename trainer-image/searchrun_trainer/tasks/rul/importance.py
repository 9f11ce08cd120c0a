"""Which signals matter: how much worse held-out predictions get once a signal is shuffled."""

import numpy as np

from searchrun.api.base import rounded
from searchrun_trainer.portable.arrays import BLOCK, Array
from searchrun_trainer.portable.rul.model import RulModel
from searchrun_trainer.tasks.rul.datasets import TrainingFleet
from searchrun_trainer.tasks.rul.windows import FleetWindows
from searchrun_trainer.training.setup import FoldModels

AGE = "(age)"

_WINDOWS = 1500


def permuted_predictions(fleet: TrainingFleet, windows: FleetWindows, predict: FoldModels) -> Array:
    """For a sample of the validation windows, as (case, window). In the first case they are as
    they were. In each other, one channel is shuffled: the signals in turn, and then the age."""
    by_fold = []
    for fold, sample in enumerate(_samples(fleet)):
        gathered = windows.gather(windows.all[sample])
        channels = range(gathered.shape[2])
        at_once = max(1, BLOCK // len(sample))
        outputs = [unshuffled := predict(fold, gathered)]
        for start in channels[::at_once]:
            cases = [_with_next(gathered, each) for each in channels[start : start + at_once]]
            outputs += np.split(predict(fold, np.concatenate(cases)), len(cases))
        unread = fleet.shape.signals + 1 - len(channels)
        by_fold.append(np.array(outputs + [unshuffled] * unread, np.float32))
    return np.concatenate(by_fold, axis=1)


def importance(fleet: TrainingFleet, model: RulModel, permuted: Array) -> dict[str, float]:
    """The rise of the RMSE, the greatest first.

    Conditions that choose the regime are left out: all other signals are scaled by them before
    anything is shuffled.
    """
    sample = np.concatenate(_samples(fleet))
    losses = np.square(model.calibration.predictions(permuted) - fleet.labels[sample])
    losses += fleet.label_variances[sample]
    unshuffled, *errors = np.sqrt(np.average(losses, axis=1, weights=fleet.weights[sample]))
    rises = dict(zip([*fleet.inputs.signals, AGE], np.subtract(errors, unshuffled), strict=True))
    conditions = fleet.regimes.condition_columns if fleet.regimes else ()
    judged = [name for place, name in enumerate(model.inputs.signals) if place not in conditions]
    ranked = sorted([*judged, AGE], key=lambda name: -rises[name])
    return {name: rounded(round(rises[name], 6), 3) + 0 for name in ranked}


def _samples(fleet: TrainingFleet) -> list[Array]:
    """Of each fold's windows, in random order."""
    rng, count = np.random.default_rng(0), _WINDOWS // fleet.shape.folds
    return [rng.permutation(np.flatnonzero(chosen))[:count] for chosen in fleet.held_out]


def _with_next(windows: Array, channel: int) -> Array:
    """Each takes this channel from its neighbour."""
    changed = windows.copy()
    changed[:, :, channel] = np.roll(windows[:, :, channel], 1, axis=0)
    return changed
