"""The report's figures. One that a run has no data for is left out."""

import math
from collections.abc import Iterable, Iterator
from itertools import chain, cycle
from statistics import median

from searchrun.api.objectives import COUNT_TITLES
from searchrun.api.records import RunRecords, Trial
from searchrun.api.results import WORST_SCORE
from searchrun.report import analysis
from searchrun.report.drawing import (
    BLUE,
    GREEN,
    GREY,
    ORANGE,
    PALE,
    PURPLE,
    Figure,
    Trace,
    bars,
    diagonal,
    plot,
)
from searchrun.report.fleets import fleet_figures
from searchrun.report.forecasts import forecast_figures

_MOST_POINTS, _MOST_CURVES = 500, 25
_FAR_OFF = 3  # times the best error; such trials would squeeze the others into a line


def draw_figures(records: RunRecords) -> list[Figure]:
    predicts_ahead = records.plan.spec.task.predicts_ahead
    figures = [
        _front(records),
        *(forecast_figures(records) if predicts_ahead else fleet_figures(records)),
        *_progress(records),
        _learning_curves(records),
        _estimates(records),
        _gene_importance(records),
        _scores(records),
    ]
    return [figure for figure in figures if figure and figure.image]


def _front(records: RunRecords) -> Figure | None:
    plan, task = records.plan, records.plan.spec.task
    trained = analysis.longest(records.trials)[:_MOST_POINTS]
    if not trained:
        return None
    first, *further = (objective.name for objective in plan.objectives)
    across = next(iter([*further, *task.counted]), None)
    ceiling = math.inf
    if task.metric_is_error and trained[0].curve[-1]:
        ceiling = _FAR_OFF * trained[0].curve[-1]

    def point(trial: Trial) -> tuple[float, float]:
        return trial.metrics[across] if across else trial.generation, trial.metrics[first]

    def points(trials: Iterable[Trial]) -> list[tuple[float, float]]:
        return sorted(map(point, trials))

    front = {member.id for member in records.status.front}
    shown = [trial for trial in trained if trial.curve[-1] <= ceiling]
    others = [trial for trial in shown if trial.id not in front]
    traces = [
        Trace("front", points(t for t in trained if t.id in front), BLUE),
        Trace("trained in full", points(t for t in others if t.mode == "full"), GREY, "dots"),
        Trace("stopped early", points(t for t in others if t.mode != "full"), PALE, "dots"),
    ]
    ensembles = [
        (m.counts[plan.spec.search.size_name], m.validation_error)
        for m in records.status.front
        if m.members
    ]
    if ensembles:
        traces.append(Trace("ensembles", ensembles, ORANGE))
    xs = sorted(x for x, _ in points(shown) + ensembles)
    for baseline, colour in zip(records.status.baselines, cycle((PURPLE, GREEN, ORANGE, GREY))):
        if baseline.validation_error <= ceiling:
            line = [(xs[0], baseline.validation_error), (xs[-1], baseline.validation_error)]
            traces.append(Trace(baseline.name, line, colour, "dashes"))
    image = plot(
        COUNT_TITLES.get(str(across), across or "generation"),
        _error(records),
        traces,
        log_x=across in task.counted,
    )
    note = "Each candidate as last measured. Baselines are dashed."
    note += "".join(f" The objective {name} is not drawn." for name in further[1:])
    return Figure("The front", note, image)


def _progress(records: RunRecords) -> Iterator[Figure]:
    marks, sign = analysis.milestones(records), records.plan.objectives[0].sign
    note = "Of the front as measured so far. A point past the last generation is its full training."
    if not records.plan.reference:
        note += " Its box is the range of this run's own trials."
    by_generation = [Trace(None, [(mark.generation, mark.hypervolume) for mark in marks])]
    yield Figure(
        "Hypervolume by generation",
        note,
        plot("generation", "hypervolume", by_generation, x_label=str),
    )
    if not records.is_sample:
        by_cost = [Trace(None, [(mark.seconds, mark.hypervolume) for mark in marks])]
        image = plot("seconds in trials", "hypervolume", by_cost)
        yield Figure("Hypervolume against cost", "Results of other runs cost nothing.", image)
    if records.plan.spec.search.algorithm == "pbil":
        trained = [mark for mark in marks if mark.errors]
        errors = [
            Trace("best", [(m.generation, sign * min(m.errors)) for m in trained], BLUE),
            Trace("median", [(m.generation, sign * median(m.errors)) for m in trained], ORANGE),
        ]
        image = plot("generation", _error(records), errors, x_label=str)
        yield Figure("PBIL's errors", "Of each generation's own trials.", image)


def _learning_curves(records: RunRecords) -> Figure:
    plan, sign = records.plan, records.plan.objectives[0].sign
    trained = [trial for trial in analysis.longest(records.trials) if len(trial.curve) > 1]
    drawn = trained[:: len(trained) // _MOST_CURVES + 1]
    front = {member.id for member in records.status.front}
    traces = []
    for trial in drawn:
        points = [(epoch, sign * error) for epoch, error in enumerate(trial.curve, start=1)]
        traces.append(Trace(None, points, BLUE if trial.id in front else PALE, "line"))
    drawn_ids = {trial.id for trial in drawn}
    for trial in records.trials:
        if trial.id in drawn_ids and trial.curve and trial.estimate is not None:
            reached = (len(trial.curve), trial.curve[-1])
            expected = (plan.training.full_epochs(trial.genes), trial.estimate)
            traces.append(Trace(None, [reached, expected], ORANGE, "dashes"))
    note = "A sample. The front's are blue, and any extrapolations are dashed."
    return Figure("Learning curves", note, plot("epoch", _error(records), traces))


def _estimates(records: RunRecords) -> Figure | None:
    sign = records.plan.objectives[0].sign
    pairs = [(sign * a, sign * b) for a, b in analysis.estimates_and_outcomes(records.trials)]
    if not pairs:
        return None
    note = "The estimate, or else the last early error, of those that were then trained in full."
    if (correlation := analysis.rank_correlation(pairs)) is not None:
        note += f" Rank correlation {correlation:.2f}."
    traces = [Trace(None, pairs, BLUE, "dots"), diagonal(list(chain(*pairs)))]
    return Figure("Estimates against full training", note, plot("before", "in full", traces))


def _gene_importance(records: RunRecords) -> Figure:
    image = bars("share of the variance explained", analysis.gene_importance(records.trials))
    note = "Each alone, at the last epoch that all candidates reached."
    return Figure("Which genes matter", note, image)


def _scores(records: RunRecords) -> Figure:
    points = set()
    for trial in records.trials:
        if trial.parameters and trial.score and trial.score < WORST_SCORE:
            points.add((trial.parameters, trial.score))
    dots = Trace(None, sorted(points)[:: len(points) // _MOST_POINTS + 1], GREY, "dots")
    note = "Lower is better. Networks with too few ReLUs to have a score are left out."
    return Figure(
        "Training-free score against size", note, plot("parameters", "score", [dots], log_x=True)
    )


def _error(records: RunRecords) -> str:
    task = records.plan.spec.task
    return f"validation {task.metric_title}" if task.metric_is_error else task.metric_title
