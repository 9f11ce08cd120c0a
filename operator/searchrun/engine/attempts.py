"""How often a request is tried, and when."""

from collections.abc import Iterable
from dataclasses import dataclass

from searchrun.api.problems import BAD_DATA, LOST, STORE_UNAVAILABLE, Problem
from searchrun.api.records import FailedAttempt
from searchrun.engine.needs.base import Need

MAX_ATTEMPTS = 3

_STORE_FAULTS = (STORE_UNAVAILABLE, LOST)
_MOST_STORE_FAULTS = 5
_FIRST_PAUSE, _PAUSE_GROWTH = 5, 3


@dataclass(frozen=True)
class Attempts:
    """Those of one revision, as they stand at one age of the run."""

    revision: int
    age: float

    def fail(self, need: Need, problem: Problem, seconds: float = 0) -> None:
        failure = FailedAttempt(
            problem=problem, revision=self.revision, age=self.age, seconds=seconds
        )
        need.ledger.record_failure(need.name, failure)

    def last_problem(self, need: Need) -> Problem | None:
        failures = self._failures(need)
        return failures[-1].problem if failures else None

    def hopeless(self, need: Need) -> Problem | None:
        """What the store is at fault for is counted apart."""
        problems = [failure.problem for failure in self._failures(need)]
        own = [problem for problem in problems if problem.reason not in _STORE_FAULTS]
        if own and (len(own) >= MAX_ATTEMPTS or own[-1].reason == BAD_DATA):
            return own[-1]
        return problems[-1] if len(problems) - len(own) >= _MOST_STORE_FAULTS else None

    def are_paused(self, needs: Iterable[Need]) -> bool:
        """A store that has refused one Job would refuse the others, so none starts for a while."""
        for need in needs:
            refusals = [f for f in self._failures(need) if f.problem.reason == STORE_UNAVAILABLE]
            pause = _FIRST_PAUSE * _PAUSE_GROWTH ** (len(refusals) - 1)
            if refusals and self.age < refusals[-1].age + pause:
                return True
        return False

    def _failures(self, need: Need) -> list[FailedAttempt]:
        return [each for each in need.ledger.failures(need.name) if each.revision == self.revision]


def is_store_fault(problem: Problem) -> bool:
    return problem.reason in _STORE_FAULTS
