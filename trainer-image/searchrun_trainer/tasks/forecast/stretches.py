"""Cutting series into their training, validation and test stretches."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from searchrun.api.base import UserError
from searchrun.api.tasks.forecast import Forecast
from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.forecast.contract import SeriesContract
from searchrun_trainer.portable.forecast.panel import Panel

_FEWEST_VALUES = 20
_LONGEST_LEAKY = 20_000
_WAY_OUT = "give more, or lower forecast.horizon or the test's length"


class Stretches(NamedTuple):
    """For each series, in its own steps."""

    training_ends: Array
    validation_ends: Array

    def fold_starts(self, folds: int) -> Array:
        """The validation stretch in equal parts, as (fold, series)."""
        steps = self.validation_ends - self.training_ends
        folds = min(folds, steps.max())
        return np.asarray(self.training_ends + np.arange(folds)[:, None] * steps // folds)


def find_stretches(
    title: str, inputs: SeriesContract, panel: Panel, task: Forecast, leaks: bool
) -> Stretches:
    test_starts = _given_test_starts(title, inputs, panel, task)
    if inputs.series_column:
        stretches = _of_many(panel, task, test_starts, inputs.dated)
    else:
        stretches = _of_one(title, int(panel.lengths[0]), task, test_starts, leaks)
    _check(title, inputs.signals, panel, stretches)
    return stretches


def _given_test_starts(
    title: str, inputs: SeriesContract, panel: Panel, task: Forecast
) -> Array | None:
    if task.test_steps:
        return np.asarray(np.maximum(panel.lengths - task.test_steps, 0))
    if not task.test_from:
        return None
    if not inputs.dated:
        raise UserError(f"{title} has no dates for forecast.testFrom; use forecast.testSteps")
    try:
        moment = np.datetime64(task.test_from, "s").astype(float)
    except ValueError:
        raise UserError(f"forecast.testFrom: {task.test_from} is no date") from None
    positions = np.arange(panel.starts.min(), (panel.starts + panel.lengths).max())
    later = positions[inputs.calendar.times(positions) >= moment]
    if not len(later):
        raise UserError(f"{title} ends before forecast.testFrom; give an earlier date")
    return _steps_before(panel, later[0])


def _of_one(title: str, steps: int, task: Forecast, given: Array | None, leaks: bool) -> Stretches:
    if leaks and steps > _LONGEST_LEAKY:
        raise UserError(f"{title}: the paper's protocol takes at most {_LONGEST_LEAKY:,} steps")
    test_start = steps - int(task.test_fraction * steps) if given is None else int(given[0])
    if leaks and test_start < steps:  # the paper judges candidates on the test stretch
        return Stretches(np.array([test_start]), np.array([steps]))

    wanted_training, fewest_validation = _FEWEST_VALUES + 2 * task.horizon, 4 + task.horizon
    training_end = max(test_start - int(task.validation_fraction * test_start), wanted_training)
    available = steps if given is None else test_start  # in a short series, a share gives way
    training_end = max(0, min(training_end, available - fewest_validation))
    validation_end = min(max(test_start, training_end + fewest_validation), available)
    return Stretches(np.array([training_end]), np.array([validation_end]))


def _of_many(panel: Panel, task: Forecast, given: Array | None, dated: bool) -> Stretches:
    """Dated series are cut at common dates, so none is judged on a time that training has seen."""

    def before_last(share: float, ends: Array, fewest: int) -> Array:
        if dated and not task.test_steps:
            positions = np.sort(panel.positions(panel.rows(0, ends)))
            count = int(share * len(positions))
            first = positions[-count] if count else positions[-1] + 1
            return np.minimum(ends, _steps_before(panel, min(first, positions[-1] + 1 - fewest)))
        return np.asarray(ends - np.maximum(share * ends, np.minimum(fewest, ends // 2)) // 1, int)

    test_starts = before_last(task.test_fraction, panel.lengths, 0) if given is None else given
    if not test_starts.any():
        return Stretches(test_starts, test_starts)
    return Stretches(before_last(task.validation_fraction, test_starts, task.horizon), test_starts)


def _steps_before(panel: Panel, position: int) -> Array:
    return np.asarray(np.clip(position - panel.starts, 0, panel.lengths))


def _check(title: str, signals: Sequence[str], panel: Panel, stretches: Stretches) -> None:
    training = panel.values[panel.rows(0, stretches.training_ends)]
    validation = panel.values[panel.rows(stretches.training_ends, stretches.validation_ends)]
    for name, stretch, fewest in (
        ("training", training, _FEWEST_VALUES),
        ("validation", validation, 4),
    ):
        count, needed = np.count_nonzero(~np.isnan(stretch[:, 0])), fewest + panel.horizon
        if count < needed:
            raise UserError(
                f"{title} is too short: its {name} stretch has {count} values, and needs "
                f"{needed}; {_WAY_OUT}"
            )
    if (longest := stretches.training_ends.max()) < panel.horizon + 4:
        raise UserError(
            f"{title}: its longest series has {longest} steps to train on, and needs "
            f"{panel.horizon + 4}; {_WAY_OUT}"
        )
    if np.nanmin(training[:, 0]) == np.nanmax(training[:, 0]):
        raise UserError(f"{title}: {signals[0]} is constant in the training stretch")
    for name, column in zip(signals, training.T, strict=True):
        if np.isnan(column).all():
            raise UserError(f"{title}: {name} has no value in the training stretch")
