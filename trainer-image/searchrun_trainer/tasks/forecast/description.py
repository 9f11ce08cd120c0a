"""What there is to say about a prepared series."""

from collections.abc import Sequence

import numpy as np

from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.forecast.calendar import Calendar
from searchrun_trainer.portable.forecast.model import SeriesContract
from searchrun_trainer.portable.spelling import Spelling
from searchrun_trainer.portable.times import format_times
from searchrun_trainer.portable.zones import DAY, occurrences
from searchrun_trainer.tasks.forecast.datasets import TrainingSeries


def times_of(inputs: SeriesContract, steps: Array) -> list[str]:
    spelling = inputs.spelling if inputs.dated else Spelling(time_form="number")
    wall = inputs.calendar.times(steps)
    return format_times(occurrences(spelling.zone, wall).first, spelling)


def describe_stretches(
    title: str, inputs: SeriesContract, series: TrainingSeries, steps: int
) -> str:
    def stretch(start: int, stop: int) -> str:
        if stop == start:
            return "none"
        return f"{stop - start:,} steps from {times_of(inputs, np.array([start]))[0]}"

    training = stretch(0, series.training_steps)
    validation = stretch(series.training_steps, len(series.values))
    folds = f" in {series.shape.folds} rolling folds" if series.shape.folds > 1 else ""
    judged = f"validation {validation}{folds}; test {stretch(len(series.values), steps)}"
    if series.leaks:
        judged = f"validation and test are, as in the paper, the same {validation}"
    return f"{title}: {series.inputs.signals[0]}; training {training}; {judged}"


def describe_series(
    inputs: SeriesContract, values: Array, periods: Sequence[float], logarithms: bool
) -> dict[str, str]:
    gaps = zip(inputs.signals, np.isnan(values).mean(axis=0), strict=True)
    seasons = ", ".join(f"{period:g}" for period in periods)
    return {
        "Step": inputs.calendar.step_text(inputs.dated),
        "Clock": inputs.spelling.zone or "",
        "Open": _describe_opening(inputs.calendar),
        "Seasons": f"{seasons} steps" if periods else "none found",
        "Inputs": ", ".join(inputs.signals[1:]),
        "Gaps": ", ".join(f"{name} {share:.1%}" for name, share in gaps if share),
        "Scale": "logarithms" if logarithms else "",
    }


def _describe_opening(calendar: Calendar) -> str:
    if not (opening := calendar.opening_times):
        return ""
    cycle = "day" if opening.cycle * calendar.step == DAY else "week"
    return (
        f"{len(opening.open_steps)} of a {cycle}'s {opening.cycle} steps; the others do not count"
    )
