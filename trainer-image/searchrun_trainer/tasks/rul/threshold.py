"""Ending lives where a signal crosses a limit."""

from dataclasses import replace

from searchrun.api.base import UserError
from searchrun.api.tasks.rul import Rul, Threshold
from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.cells import name_of
from searchrun_trainer.portable.omissions import Omissions
from searchrun_trainer.portable.rul.fleet import Fleet
from searchrun_trainer.portable.rul.threshold import FailureThreshold
from searchrun_trainer.tasks.rul.fleet import FleetSource

_RECOVERY = 20  # readings within the limit, after which a crossing was no failure


def cut_at_threshold(source: FleetSource, task: Rul, omissions: Omissions) -> FleetSource:
    if not (given := task.threshold):
        return source
    title, fleet = source.title, source.training
    if fleet.target is not None or source.test:
        raise UserError(f"{title} brings its own labels; remove rul.threshold")
    threshold = _threshold(given, fleet, title)
    signal, lives = fleet.signals[:, fleet.names.index(threshold.signal)], []
    for life in fleet.lives:
        values = signal[life.rows]
        row = threshold.failure_row(values)
        if row is None:
            lives.append(life if task.events else replace(life, ending="running"))
            continue
        if not given.readings and _recovers(threshold.beyond(values)[row + 1 :]):
            raise UserError(
                f"{title}: in unit {life.unit}, {threshold} at age {fleet.age(life)[row]:g}, and "
                "then came back; say in rul.threshold.readings how many in a row end a life"
            )
        omissions.add(title, "row", "past the end of life", life.row_count - row - 1)
        rows = slice(life.rows.start, life.rows.start + row + 1)
        lives.append(replace(life, rows=rows, ending="failure", end=float(fleet.time[rows][-1])))
    if all(life.ending == "failure" and life.row_count <= threshold.readings for life in lives):
        raise UserError(f"{title}: in every unit, {threshold} at once; check rul.threshold")
    conventions = replace(source.conventions, threshold=threshold)
    return replace(source, training=fleet.only(lives), conventions=conventions)


def _threshold(given: Threshold, fleet: Fleet, title: str) -> FailureThreshold:
    if (signal := name_of(given.signal)) not in fleet.names:
        raise UserError(f"{title} has no column of numbers {signal} (rul.threshold.signal)")
    limit = given.above if given.below is None else given.below
    assert limit is not None
    return FailureThreshold(
        signal=signal,
        limit=limit,
        falls=given.below is not None,
        relative=given.relative,
        readings=given.readings or 1,
    )


def _recovers(later_beyond: Array) -> bool:
    return len(later_beyond) >= _RECOVERY and not later_beyond[:_RECOVERY].any()
