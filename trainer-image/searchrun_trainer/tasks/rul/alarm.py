"""Choosing when to raise the alarm, on out-of-fold predictions."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from searchrun.api.alarm import AlarmPolicy, TradeOff
from searchrun.api.base import UserError, rounded
from searchrun.api.spec import Spec
from searchrun.api.tasks.rul import Alarm
from searchrun_trainer.portable.arrays import Array, run_starts
from searchrun_trainer.portable.rul.model import RulModel
from searchrun_trainer.portable.rul.spans import read_span
from searchrun_trainer.portable.spelling import Spelling
from searchrun_trainer.tasks.rul.datasets import LabelledFleet, TrainingFleet
from searchrun_trainer.tasks.rul.fleet import FleetSource
from searchrun_trainer.tasks.rul.replacements import Costs, WatchedLives
from searchrun_trainer.tasks.rul.split import span_in

_THRESHOLDS, _AGES, _DRAWN = 120, 200, 40


def check_alarm(alarm: Alarm, source: FleetSource, cap: float | None) -> None:
    lead_time = span_in(source, alarm.lead_time, "rul.alarm.leadTime")
    if cap and lead_time >= cap:
        raise UserError(
            f"{source.title}: models see {cap:g} ahead, and rul.alarm.leadTime is {lead_time:g}; "
            "set rul.cap to at least twice that"
        )
    if not any(life.ending == "failure" for life in source.training.lives):
        raise UserError(f"{source.title}: rul.alarm needs units that are read until they fail")


def costs_of(alarm: Alarm, spelling: Spelling) -> Costs:
    lead_time = read_span(alarm.lead_time, spelling, "rul.alarm.leadTime")
    return Costs(lead_time, alarm.failure_cost, alarm.replacement_cost)


@dataclass(frozen=True)
class PredictedLives:
    lives: WatchedLives
    starts: Array
    """Each one's first place among the predictions."""
    age: Array
    predicted: Array

    @classmethod
    def of(cls, fleet: LabelledFleet, windows: Array, predicted: Array, costs: Costs) -> Self:
        """From a prediction for each of these windows."""
        order = windows.argsort()
        numbers, age = fleet.lives[windows[order]], fleet.age[fleet.last[windows[order]]]
        starts = run_starts(numbers)
        own = numbers[starts]
        lives = WatchedLives(age[starts], fleet.life_ends[own], fleet.failed[own], costs)
        return cls(lives, starts, age, predicted[order])

    def alarms(self, threshold: float) -> Array:
        """Each life's age at its first, or infinity."""
        ages = np.where(self.predicted <= threshold, self.age, np.inf)
        return np.asarray(np.minimum.reduceat(ages, self.starts))

    def policy(self, threshold: float, fixed_age: float | None) -> AlarmPolicy:
        return AlarmPolicy(
            threshold=threshold,
            fixed_age=fixed_age,
            on_alarm=self.lives.outcome(self.alarms(threshold), threshold),
            at_fixed_age=self.lives.outcome(self.lives.alarms_for_age(fixed_age), threshold),
        )

    def best_threshold(self, thresholds: Array) -> float:
        """The least cost lies just where the last known failure is caught, and a new one may need
        more. So costs are smoothed, by how much the failures differ in what they need."""
        costs = np.array([self.lives.cost(self.alarms(each)) for each in thresholds])
        needed = self._needed_thresholds()
        width = needed.std() * len(needed) ** -0.2 if len(needed) else 0
        distances = (thresholds[:, None] - thresholds) / max(width, thresholds[1] / 4)
        kernel = np.exp(-np.square(distances) / 2)
        return rounded(thresholds[(kernel @ costs / kernel.sum(axis=1)).round(12).argmin()], 3)

    def _needed_thresholds(self) -> Array:
        """For each failure that any could catch, the lowest that does."""
        counts = np.diff(self.starts, append=len(self.age))
        in_time = self.age + self.lives.costs.lead_time <= np.repeat(self.lives.ends, counts)
        lowest = np.minimum.reduceat(np.where(in_time, self.predicted, np.inf), self.starts)
        return np.asarray(lowest[self.lives.failed & np.isfinite(lowest)])


def plan_alarm(
    model: RulModel, fleet: TrainingFleet, predictions: Array, spec: Spec
) -> tuple[RulModel, AlarmPolicy | None]:
    assert spec.rul
    if not spec.rul.alarm:
        return model, None
    costs, predicted = (
        costs_of(spec.rul.alarm, model.inputs.spelling),
        model.calibration.predictions(predictions),
    )
    watched = PredictedLives.of(fleet, fleet.validation_windows, predicted, costs)
    thresholds = np.linspace(0, fleet.bounds.cap or fleet.labels.max(), _THRESHOLDS, endpoint=False)
    threshold = watched.best_threshold(thresholds)
    trade_off = tuple(_trade_off(watched, each) for each in thresholds[:: _THRESHOLDS // _DRAWN])
    policy = watched.policy(threshold, best_fixed_age(watched.lives)).replace(trade_off=trade_off)
    return replace(model, alarm_threshold=threshold), policy


def best_fixed_age(lives: WatchedLives) -> float | None:
    ages = np.linspace(lives.entries.min(), lives.ends.max(), _AGES, endpoint=False)[1:]
    options = [None, *(rounded(age, 4) for age in ages)]
    return min(options, key=lambda age: lives.cost(lives.alarms_for_age(age)))


def _trade_off(watched: PredictedLives, threshold: float) -> TradeOff:
    outcome = watched.lives.outcome(watched.alarms(threshold), threshold)
    return TradeOff(
        threshold=rounded(threshold, 6),
        cost=outcome.cost,
        caught=outcome.caught,
        life_given_up=outcome.life_given_up,
    )
