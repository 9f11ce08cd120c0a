"""Cutting a series into its training, validation and test stretches."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from searchrun.api.base import UserError
from searchrun.api.tasks.forecast import Forecast
from searchrun_trainer.portable.arrays import Array

_FEWEST_VALUES = 20
_LONGEST_LEAKY = 20_000


class Stretches(NamedTuple):
    training_end: int
    validation_end: int

    def fold_starts(self, folds: int) -> tuple[int, ...]:
        """The validation stretch in equal parts, of at least one step."""
        steps = self.validation_end - self.training_end
        folds = min(folds, steps)
        return tuple(self.training_end + fold * steps // folds for fold in range(folds))


def find_stretches(
    title: str, signals: Sequence[str], values: Array, task: Forecast, leaks: bool
) -> Stretches:
    steps = len(values)
    fewest_training, fewest_validation = _FEWEST_VALUES + 2 * task.horizon, 4 + task.horizon
    test_start = steps - int(task.test_fraction * steps)
    stretches = Stretches(test_start - int(task.validation_fraction * test_start), test_start)
    if leaks and test_start < steps:  # the paper judges candidates on the test stretch
        stretches = Stretches(test_start, steps)
    elif steps >= fewest_training + fewest_validation:  # in a short series, the test gives way
        training_end = min(max(stretches.training_end, fewest_training), steps - fewest_validation)
        stretches = Stretches(training_end, max(test_start, training_end + fewest_validation))
    if leaks and steps > _LONGEST_LEAKY:
        raise UserError(f"{title}: the paper's protocol takes at most {_LONGEST_LEAKY:,} steps")

    training = values[: stretches.training_end]
    validation = values[stretches.training_end : stretches.validation_end]
    _check_length(title, "training", training, fewest_training)
    _check_length(title, "validation", validation, fewest_validation)
    if np.nanmin(training[:, 0]) == np.nanmax(training[:, 0]):
        raise UserError(f"{title}: {signals[0]} is constant in the training stretch")
    for name, column in zip(signals, training.T, strict=True):
        if np.isnan(column).all():
            raise UserError(f"{title}: {name} has no value in the training stretch")
    return stretches


def _check_length(title: str, name: str, stretch: Array, needed: int) -> None:
    count = np.count_nonzero(~np.isnan(stretch[:, 0]))
    if count < needed:
        raise UserError(
            f"{title} is too short: its {name} stretch has {count} values, and needs {needed}; "
            "give more, or lower forecast.horizon or testFraction"
        )
