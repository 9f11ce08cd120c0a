"""The report's figures of a finished forecast."""

from collections.abc import Iterator, Sequence
from itertools import cycle
from statistics import fmean

from searchrun.api.records import RunRecords
from searchrun.api.results import Finished, Sample
from searchrun.report.drawing import BLUE, GREEN, GREY, ORANGE, PALE, PURPLE, Figure, Trace, plot

_MOST_STEPS, _MOST_BASELINES = 200, 4


def forecast_figures(records: RunRecords) -> Iterator[Figure]:
    finished, best = records.finished, records.status.best
    if not (finished and best and finished.sample):
        return
    yield _over_time("Forecasts", finished.sample)
    yield _by_step(finished, best.id, records.plan.spec.task.metric_title)
    for series in finished.worst_series:
        if series.sample:
            yield _over_time("One of the worst series", series.sample)
    yield _components(finished)


def _over_time(title: str, sample: Sample) -> Figure:
    def line(name: str | None, values: Sequence[float], colour: str) -> Trace:
        return Trace(name, list(enumerate(values)), colour, "line" if values[1:] else "dots")

    lines = [
        line("90% interval", sample.lower, PALE),
        line(None, sample.upper, PALE),
        line("actual", sample.actual, ORANGE),
        line("forecast", sample.predicted, BLUE),
    ]
    image = plot("", "value", lines, x_label=lambda place: sample.labels[int(place)])
    ahead = f"1 to {sample.horizon} steps" if sample.horizon > 1 else "one step"
    of_series = f" of {sample.series}" if sample.series else ""
    return Figure(title, f"The best model, {ahead} ahead, in the test stretch{of_series}.", image)


def _by_step(finished: Finished, best: str, metric: str) -> Figure:
    def line(name: str, errors: Sequence[float], colour: str) -> Trace:
        points = list(enumerate(errors, start=1))[:: len(errors) // _MOST_STEPS + 1]
        return Trace(name, points if points[1:] else [], colour, "line")

    lines = [line("best model", finished.exported(best).step_errors, BLUE)]
    baselines = {name: each.step_errors for name, each in finished.baselines.items()}
    closest = sorted(baselines, key=lambda name: sum(baselines[name]))[:_MOST_BASELINES]
    for name, colour in zip(closest, cycle((ORANGE, GREEN, PURPLE, GREY))):
        lines.append(line(name, baselines[name], colour))
    image = plot("steps ahead", f"test {metric}", lines, x_label=str)
    return Figure("Errors by step", "Beside those of the best baselines.", image)


def _components(finished: Finished) -> Figure:
    lines = []
    components = finished.components.items()
    for (name, values), colour in zip(components, (BLUE, ORANGE, PALE), strict=False):
        mean = fmean(values)
        points = list(enumerate((value - mean for value in values), start=1 - len(values)))
        lines.append(Trace(name, points, colour, "line"))
    image = plot("steps before the last", "less its mean", lines)
    return Figure("Components", "The latest readings, as the best model decomposes them.", image)
