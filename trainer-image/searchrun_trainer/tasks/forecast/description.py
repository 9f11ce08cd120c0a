"""What there is to say about prepared series."""

from collections.abc import Sequence

import numpy as np

from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.forecast.calendar import Calendar
from searchrun_trainer.portable.forecast.contract import SeriesContract
from searchrun_trainer.portable.preprocessing import Logarithm, Preprocessing
from searchrun_trainer.portable.spelling import Spelling
from searchrun_trainer.portable.times import format_times
from searchrun_trainer.portable.zones import DAY, occurrences
from searchrun_trainer.tasks.forecast.datasets import TrainingSeries
from searchrun_trainer.tasks.forecast.series import SeriesSource
from searchrun_trainer.tasks.forecast.stretches import Stretches


def times_of(inputs: SeriesContract, positions: Array) -> list[str]:
    spelling = inputs.spelling if inputs.dated else Spelling(time_form="number")
    wall = inputs.calendar.times(positions)
    return format_times(occurrences(spelling.zone, wall).first, spelling)


def describe_stretches(
    title: str, source: SeriesSource, stretches: Stretches, series: TrainingSeries
) -> str:
    inputs, panel = source.inputs, source.panel

    def stretch(begins: Array, ends: Array) -> str:
        if not (steps := (ends - begins).sum()):
            return "none"
        first = (panel.starts + begins)[ends > begins].min(keepdims=True)
        return f"{steps:,} steps from {times_of(inputs, first)[0]}"

    training = stretch(np.zeros_like(panel.lengths), stretches.training_ends)
    validation = stretch(*stretches)
    folds = f" in {series.shape.folds} rolling folds" if series.shape.folds > 1 else ""
    test = stretch(stretches.validation_ends, panel.lengths)
    judged = f"validation {validation}{folds}; test {test}"
    if series.leaks:
        judged = f"validation and test are, as in the paper, the same {validation}"
    count = f" of {len(panel.lengths):,} series" if inputs.series_column else ""
    return f"{title}: {inputs.signals[0]}{count}; training {training}; {judged}"


def describe_series(
    source: SeriesSource, periods: Sequence[float], preprocessing: Preprocessing
) -> dict[str, str]:
    inputs, panel = source.inputs, source.panel
    missing = np.isnan(panel.values)[panel.rows(0, panel.lengths)]
    gaps = zip(inputs.signals, missing.mean(axis=0), strict=True)
    seasons = ", ".join(f"{period:g}" for period in periods)
    lengths = f"{panel.lengths.min():,} to {panel.lengths.max():,} steps"
    return {
        "Lengths": lengths if inputs.series_column else "",
        "Step": inputs.calendar.step_text(inputs.dated),
        "Clock": inputs.spelling.zone or "",
        "Open": _describe_opening(inputs.calendar),
        "Seasons": f"{seasons} steps" if periods else "none found",
        "Inputs": ", ".join(inputs.signals[1 : len(inputs.signals) - inputs.known]),
        "Known ahead": ", ".join(
            [*inputs.known_signals, *(["holidays"] if inputs.holidays else [])]
        ),
        "Gaps": ", ".join(f"{name} {share:.1%}" for name, share in gaps if share),
        "Scale": "logarithms" if isinstance(preprocessing.steps[0], Logarithm) else "",
    }


def _describe_opening(calendar: Calendar) -> str:
    if not (opening := calendar.opening_times):
        return ""
    cycle = "day" if opening.cycle * calendar.step == DAY else "week"
    return (
        f"{len(opening.open_steps)} of a {cycle}'s {opening.cycle} steps; the others do not count"
    )
