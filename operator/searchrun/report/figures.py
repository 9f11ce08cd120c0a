"""The report's figures. One that a run has no data for is left out."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle
from statistics import median

from searchrun.api.records import RunRecords, Trial
from searchrun.api.results import WORST_SCORE, Finished
from searchrun.report import analysis
from searchrun.report.drawing import BLUE, GREEN, GREY, ORANGE, PALE, PURPLE, Trace, bars, plot

_MOST_POINTS, _MOST_CURVES, _LATEST_STEPS = 500, 25, 150
_FAR_OFF = 3  # times the best error; such trials would squeeze the others into a line


@dataclass(frozen=True)
class Figure:
    title: str
    note: str
    image: str | None


def draw_figures(records: RunRecords) -> list[Figure]:
    figures = [
        *_front(records),
        *_predictions(records, records.finished or Finished(models={})),
        *_progress(records),
        *_training(records),
    ]
    return [figure for figure in figures if figure.image]


def _front(records: RunRecords) -> Iterator[Figure]:
    plan, trained = records.plan, analysis.longest(records.trials)[:_MOST_POINTS]
    if not trained:
        return
    first, *others = plan.objectives
    across = others[0].name if others else "parameters" if trained[0].parameters else "generation"
    ceiling = _FAR_OFF * trained[0].curve[-1] if plan.spec.task.metric_is_error else None
    shown = [trial for trial in trained if not ceiling or trial.curve[-1] <= ceiling]

    def points(trials: list[Trial]) -> list[tuple[float, float]]:
        reports = [(plan.reported(t), t.parameters or t.generation) for t in trials]
        return sorted(
            (said.get(across, otherwise), said[first.name]) for said, otherwise in reports
        )

    front = {member.id for member in records.status.front}
    series = [
        Trace("front", points([t for t in trained if t.id in front]), BLUE),
        Trace(
            "trained in full",
            points([t for t in shown if t.mode == "full" and t.id not in front]),
            GREY,
            "dots",
        ),
        Trace(
            "stopped early",
            points([t for t in shown if t.mode != "full" and t.id not in front]),
            PALE,
            "dots",
        ),
    ]
    ends = points(shown)[0][0], points(shown)[-1][0]
    series += [
        Trace(baseline.name, [(end, baseline.validation_error) for end in ends], colour, "dashes")
        for baseline, colour in zip(records.status.baselines, cycle((PURPLE, GREEN, ORANGE, GREY)))
        if not ceiling or baseline.validation_error <= ceiling
    ]
    image = plot(across, _error(records), series, log_x=across in plan.spec.task.counted)
    yield Figure("The front", "Each candidate as last measured. Baselines are dashed.", image)


def _predictions(records: RunRecords, finished: Finished) -> Iterator[Figure]:
    title = "Predicted against actual"
    if (sample := finished.sample) and records.plan.spec.task.predicts_ahead:
        labels = sample.labels[-_LATEST_STEPS:]
        lines = [
            Trace(name, list(enumerate(values[-_LATEST_STEPS:])), colour, "line")
            for name, values, colour in (
                ("90% interval", sample.lower, PALE),
                (None, sample.upper, PALE),
                ("actual", sample.actual, ORANGE),
                ("forecast", sample.predicted, BLUE),
            )
        ]
        image = plot(
            "", records.plan.spec.task.target_title, lines, x_label=lambda place: labels[int(place)]
        )
        yield Figure(
            title, "The best model, one step ahead, at the end of the test stretch.", image
        )
    elif sample:
        dots = Trace(None, list(zip(sample.actual, sample.predicted, strict=True)), BLUE, "dots")
        image = plot(
            f"actual {records.plan.spec.task.target_title}",
            "predicted",
            [dots, _diagonal(sample.actual)],
        )
        yield Figure(title, "The best model on the test units.", image)
    parts = [
        Trace(
            name,
            [(i - len(part), value) for i, value in enumerate(_centred(part), 1)],
            colour,
            "line",
        )
        for (name, part), colour in zip(
            finished.components.items(), (BLUE, ORANGE, PALE), strict=False
        )
    ]
    image = plot("steps before the last", "less its mean", parts)
    yield Figure("Components", "The latest readings, as the best model decomposes them.", image)


def _progress(records: RunRecords) -> Iterator[Figure]:
    marks, sign = analysis.milestones(records), records.plan.objectives[0].sign
    note = "Of the front as measured so far. A point past the last generation is its full training."
    by_generation = [Trace(None, [(mark.generation, mark.hypervolume) for mark in marks])]
    yield Figure(
        "Hypervolume by generation",
        note,
        plot("generation", "hypervolume", by_generation, x_label=str),
    )
    by_cost = [Trace(None, [(mark.seconds, mark.hypervolume) for mark in marks])]
    image = plot("seconds in trials", "hypervolume", by_cost)
    yield Figure("Hypervolume against cost", "Results of other runs cost nothing.", image)
    if records.plan.spec.search.algorithm == "pbil":
        errors = [
            Trace(name, [(m.generation, sign * pick(m.errors)) for m in marks if m.errors], colour)
            for name, pick, colour in (("best", min, BLUE), ("median", median, ORANGE))
        ]
        image = plot("generation", _error(records), errors, x_label=str)
        yield Figure("PBIL's errors", "Of each generation's own trials.", image)


def _training(records: RunRecords) -> Iterator[Figure]:
    plan, sign = records.plan, records.plan.objectives[0].sign
    trained = [trial for trial in analysis.longest(records.trials) if len(trial.curve) > 1]
    trained = trained[:: len(trained) // _MOST_CURVES + 1]
    front = {member.id for member in records.status.front}
    curves = [
        Trace(
            None,
            [(n, sign * e) for n, e in enumerate(t.curve, 1)],
            BLUE if t.id in front else PALE,
            "line",
        )
        for t in trained
    ]
    drawn = {trial.id for trial in trained}
    curves += [
        Trace(
            None,
            [(len(t.curve), t.curve[-1]), (plan.training.full_epochs(t.genes), t.estimate)],
            ORANGE,
            "dashes",
        )
        for t in records.trials
        if t.id in drawn and t.curve and t.estimate is not None
    ]
    note = "A sample. The front's are blue, and any extrapolations are dashed."
    yield Figure("Learning curves", note, plot("epoch", _error(records), curves))

    pairs = [(sign * a, sign * b) for a, b in analysis.forecasts_and_outcomes(records.trials)]
    if pairs:
        correlation = analysis.rank_correlation(pairs)
        note = (
            "The estimate, or else the last early error, of those that were then trained in full."
        )
        note += "" if correlation is None else f" Rank correlation {correlation:.2f}."
        dots = [Trace(None, pairs, BLUE, "dots"), _diagonal([v for pair in pairs for v in pair])]
        yield Figure("Estimates against full training", note, plot("before", "in full", dots))

    image = bars("share of the variance explained", analysis.gene_importance(records.trials))
    yield Figure(
        "Which genes matter", "Each alone, at the last epoch that all candidates reached.", image
    )

    scores = {
        (t.parameters, t.score)
        for t in records.trials
        if t.parameters and t.score and t.score < WORST_SCORE
    }
    image = plot(
        "parameters",
        "score",
        [Trace(None, sorted(scores)[:: len(scores) // _MOST_POINTS + 1], GREY, "dots")],
        log_x=True,
    )
    note = "Lower is better. Networks with too few ReLUs to have a score are left out."
    yield Figure("Training-free score against size", note, image)


def _error(records: RunRecords) -> str:
    task = records.plan.spec.task
    return f"validation {task.metric_title}" if task.metric_is_error else task.metric_title


def _diagonal(values: "tuple[float, ...] | list[float]") -> Trace:
    return Trace(None, [(end, end) for end in (min(values), max(values))], GREY, "dashes")


def _centred(values: tuple[float, ...]) -> list[float]:
    mean = sum(values) / len(values)
    return [value - mean for value in values]
