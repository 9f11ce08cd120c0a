"""What there is to say about a prepared series."""

from collections.abc import Sequence
from datetime import timedelta

import numpy as np

from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.forecast.model import SeriesContract
from searchrun_trainer.portable.output import format_time
from searchrun_trainer.tasks.forecast.datasets import TrainingSeries


def time_of(inputs: SeriesContract, step: int) -> str:
    return format_time(float(inputs.calendar.times(np.array(step))), inputs.dated)


def describe_stretches(title: str, series: TrainingSeries, steps: int) -> str:
    def stretch(start: int, stop: int) -> str:
        if stop == start:
            return "none"
        return f"{stop - start:,} steps from {time_of(series.inputs, start)}"

    training = stretch(0, series.training_steps)
    validation = stretch(series.training_steps, len(series.values))
    judged = f"validation {validation}; test {stretch(len(series.values), steps)}"
    if series.leaks:
        judged = f"validation and test are, as in the paper, the same {validation}"
    return f"{title}: {series.inputs.signals[0]}; training {training}; {judged}"


def describe_series(
    inputs: SeriesContract, values: Array, periods: Sequence[float], logarithms: bool
) -> dict[str, str]:
    gaps = zip(inputs.signals, np.isnan(values).mean(axis=0), strict=True)
    seasons = ", ".join(f"{period:g}" for period in periods)
    return {
        "Step": _describe_step(inputs),
        "Seasons": f"{seasons} steps" if periods else "none found",
        "Inputs": ", ".join(inputs.signals[1:]),
        "Gaps": ", ".join(f"{name} {share:.1%}" for name, share in gaps if share),
        "Scale": "logarithms" if logarithms else "",
    }


def _describe_step(inputs: SeriesContract) -> str:
    step = inputs.calendar.step
    if not inputs.dated:
        return f"{step:g}"
    if inputs.calendar.in_months:
        return f"{step:g} months"
    return str(timedelta(seconds=step)).removesuffix(", 0:00:00")
