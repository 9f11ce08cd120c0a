"""The report's figures of a finished run on a fleet."""

from collections.abc import Iterator, Sequence
from itertools import islice

from searchrun.api.alarm import AlarmPolicy
from searchrun.api.records import RunRecords
from searchrun.api.results import LevelError, LifeSample, Sample
from searchrun.report.drawing import BLUE, GREY, ORANGE, PALE, Figure, Trace, bars, diagonal, plot

_MOST_SIGNALS = 24


def fleet_figures(records: RunRecords) -> Iterator[Figure]:
    finished, best = records.finished, records.status.best
    if not (finished and best):
        return
    exported = finished.exported(best.id)
    if finished.sample and finished.sample.actual:
        yield _against_actual(finished.sample)
    if exported.importance:
        yield _importance(exported.importance)
    if exported.alarm:
        yield from _trade_off(exported.alarm)
    yield from _by_life_left(finished.by_life_left)
    for number, life in enumerate(finished.lives, start=1):
        yield _over_life(life, is_worst=number == len(finished.lives) > 1)


def _against_actual(sample: Sample) -> Figure:
    dots = Trace(None, list(zip(sample.actual, sample.predicted, strict=True)), BLUE, "dots")
    image = plot("actual life left", "predicted", [dots, diagonal(sample.actual)])
    return Figure("Predicted against actual", "The best model, where a test label is known.", image)


def _importance(rises: dict[str, float]) -> Figure:
    image = bars("rise of the validation RMSE", dict(islice(rises.items(), _MOST_SIGNALS)))
    note = "For the best model, with one shuffled. Signals that say the same share their credit."
    return Figure("Which signals matter", note, image)


def _trade_off(alarm: AlarmPolicy) -> Iterator[Figure]:
    costs = [(each.threshold, each.cost) for each in alarm.trade_off]
    by_age = [(threshold, alarm.at_fixed_age.cost) for threshold, _ in (costs[0], costs[-1])]
    traces = [
        Trace("alarm", costs, BLUE, "line"),
        Trace("chosen", [(alarm.threshold, alarm.on_alarm.cost)], ORANGE),
        Trace("best fixed age", by_age, GREY, "dashes"),
    ]
    image = plot("threshold", "cost for each unit of time", traces)
    yield Figure("The alarm's cost", "By its threshold, out of fold.", image)

    failures = max(alarm.on_alarm.failures, 1)
    points = [
        (x.life_given_up, 100 * x.caught / failures)
        for x in alarm.trade_off
        if x.life_given_up is not None
    ]
    traces = [Trace("alarm", points, BLUE, "line")]
    for name, way, colour in (
        ("chosen", alarm.on_alarm, ORANGE),
        ("best fixed age", alarm.at_fixed_age, GREY),
    ):
        if way.life_given_up is not None:
            traces.append(Trace(name, [(way.life_given_up, 100 * way.caught / failures)], colour))
    image = plot("life given up by a caught unit", "failures caught, %", traces)
    yield Figure("The alarm's trade-off", "A higher threshold catches more, and earlier.", image)


def _by_life_left(levels: Sequence[LevelError]) -> Iterator[Figure]:
    if not levels:
        return
    errors = Trace("RMSE", [(each.level, each.error) for each in levels], BLUE)
    biases = Trace("bias", [(each.level, each.bias) for each in levels], ORANGE)
    note = "On the test data. A positive bias promises too much life."
    yield Figure("Error by life left", note, plot("actual life left", "error", [errors, biases]))
    held = Trace(None, [(each.level, 100 * each.coverage) for each in levels], BLUE)
    promised = Trace(None, [(each.level, 90) for each in (levels[0], levels[-1])], GREY, "dashes")
    note = (
        "Intervals hold 90% at each level of prediction, which need not be so at each actual one."
    )
    image = plot("actual life left", "in the 90% interval, %", [held, promised])
    yield Figure("Coverage by life left", note, image)


def _over_life(life: LifeSample, is_worst: bool) -> Figure:
    def line(name: str | None, values: Sequence[float], colour: str) -> Trace:
        points = list(zip(life.ages, values, strict=True))
        return Trace(name, points, colour, "line" if points[1:] else "dots")

    lines = [
        line("90% interval", life.lower, PALE),
        line(None, life.upper, PALE),
        line("actual", life.actual, ORANGE),
        line("predicted", life.predicted, BLUE),
    ]
    note = "The test unit with the greatest error." if is_worst else "One of the test units."
    return Figure(f"Unit {life.unit} over its life", note, plot("age", "life left", lines))
