"""A run's totals and its measured front, kept up to date trial by trial."""

from collections.abc import Iterable
from typing import NamedTuple

from searchrun.api.objectives import Point
from searchrun.api.records import Plan, Trial, trial_name
from searchrun.api.status import MAX_FRONT
from searchrun.engine.folders import TrialFolder
from searchrun.search.front import find_front


class _Longest(NamedTuple):
    """A candidate's longest trial."""

    epochs: int
    """Those that were asked for."""
    id: str
    point: Point | None
    """None if it is beyond a limit."""


class Tally:
    def __init__(self, plan: Plan, trials: TrialFolder) -> None:
        self.count = self.failed = self.reused = self.epochs = 0
        self.seconds = 0.0
        self._plan, self._trials = plan, trials
        self._longest: dict[str, _Longest] = {}
        self._failed_ids: set[str] = set()
        self._front: list[_Longest] = []

    @property
    def front(self) -> list[Trial]:
        """What `measured_front` would give for all the trials."""
        return [self._trials[trial_name(x.id, x.epochs)] for x in self._front[:MAX_FRONT]]

    def update(self) -> None:
        """Take in the trials that have come since."""
        changed = {self._take_in(self._trials[name]) for name in self._trials.names[self.count :]}
        if any(member.id in changed for member in self._front):
            self._front = _front_of(self._longest.values())
        elif changed:
            new = [self._longest[name] for name in changed if name in self._longest]
            self._front = _front_of([*self._front, *new])

    def _take_in(self, trial: Trial) -> str:
        self.count += 1
        self.failed += bool(trial.problem)
        self.reused += trial.reused
        self.epochs += trial.trained_epochs
        self.seconds += trial.seconds
        before = self._longest.get(trial.id)
        if trial.problem:
            self._failed_ids.add(trial.id)
            self._longest.pop(trial.id, None)
        elif trial.id not in self._failed_ids and trial.asked_epochs > (
            before.epochs if before else 0
        ):
            point = None if self._plan.excess(trial) else self._plan.point(trial)
            self._longest[trial.id] = _Longest(trial.asked_epochs, trial.id, point)
        return trial.id


def _front_of(candidates: Iterable[_Longest]) -> list[_Longest]:
    return find_front(sorted(each for each in candidates if each.point), lambda x: x.point or ())
