"""Cutting a series into its training, validation and test stretches, and saying so."""

from datetime import timedelta

import numpy as np

from searchrun.api.base import UserError
from searchrun.api.tasks.forecast import Forecast
from searchrun_trainer.data.dataset import Array, How
from searchrun_trainer.portable import forecast as portable
from searchrun_trainer.portable.predict import write_time
from searchrun_trainer.tasks.forecast.series import SeriesReadings

_FEWEST_VALUES = 20
_LONGEST_LEAKY = 20_000


def find_stretches(
    readings: SeriesReadings, series: Array, task: Forecast, leaky: bool
) -> tuple[int, int]:
    """Where the training stretch ends, and where the validation stretch does."""
    title, values = readings.title, series[:, 0]
    known = len(values) - int(task.test_fraction * len(values))
    training = known - int(task.validation_fraction * known)
    if leaky:  # the paper judges candidates on the test stretch
        training, known = known if known < len(values) else training, len(values)
        if known > _LONGEST_LEAKY:
            raise UserError(f"{title}: the paper's protocol takes at most {_LONGEST_LEAKY:,} steps")
    needs = {"training": _FEWEST_VALUES + 2 * task.horizon, "validation": 4 + task.horizon}
    for (name, needed), part in zip(
        needs.items(), np.split(values[:known], [training]), strict=True
    ):
        if (count := np.count_nonzero(~np.isnan(part))) < needed:
            raise UserError(
                f"{title} is too short: its {name} stretch has {count} values, and needs {needed}; "
                "give more, or lower forecast.horizon or testFraction"
            )
    if np.nanmin(values[:training]) == np.nanmax(values[:training]):
        raise UserError(f"{title}: {readings.names[0]} is constant in the training stretch")
    for name, column in zip(readings.names, series[:training].T, strict=True):
        if np.isnan(column).all():
            raise UserError(f"{title}: {name} has no value in the training stretch")
    return training, known


def time_of(how: How, step: int) -> str:
    return str(write_time(float(portable.times(how["calendar"], np.array(step))), how["dated"]))


def describe(
    readings: SeriesReadings,
    series: Array,
    how: How,
    periods: list[float],
    training: int,
    known: int,
) -> dict[str, str]:
    def stretch(start: int, stop: int) -> str:
        return f"{stop - start:,} steps from {time_of(how, start)}" if stop > start else "none"

    step = how["calendar"]["step"]
    length = f"{step:g} months" if how["calendar"]["months"] else str(timedelta(seconds=step))
    validation, test = stretch(training, known), stretch(known, len(series))
    trained = f"training {stretch(0, training)}"
    judged = f"validation {validation}; test {test}"
    if how["leaky"]:
        judged = f"validation and test are, as in the paper, the same {validation}"
    gaps = zip(readings.names, np.isnan(series).mean(axis=0), strict=True)
    return {
        "Summary": f"{readings.title}: {readings.names[0]}; {trained}; {judged}",
        "Step": length.removesuffix(", 0:00:00") if how["dated"] else f"{step:g}",
        "Seasons": f"{', '.join(f'{p:g}' for p in periods)} steps" if periods else "none found",
        "Inputs": ", ".join(readings.names[1:]),
        "Gaps": ", ".join(f"{name} {share:.1%}" for name, share in gaps if share),
        "Scale": "logarithms" if how["log"] else "",
    }
