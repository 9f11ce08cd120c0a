"""What a search has spent, and whether that ends it."""

from dataclasses import dataclass

from searchrun.api.data import seconds
from searchrun.api.execution import Budget
from searchrun.api.problems import Problem
from searchrun.api.records import Trial

_MOST_MEMORY = 140_000_000


@dataclass
class Spending:
    """Of the trials that have come due."""

    seconds: float = 0
    failures: int = 0
    memory: int = 0
    """Roughly the bytes that their records take in the operator."""

    def add(self, trial: Trial) -> None:
        self.seconds += trial.seconds
        self.failures += bool(trial.problem)
        self.memory += (
            600 + 12 * len(trial.curve) + 30 * len(trial.genes) + 3000 * bool(trial.problem)
        )

    def reason_to_end(self, budget: Budget, age: float, more_seconds: float) -> Problem | None:
        """`more_seconds` are those of failed attempts, and of trials that are not due yet."""
        if spent := self._spent(budget, age, more_seconds):
            message = f"budget.{spent} ended the search; raise it to go on"
            return Problem(reason="BudgetSpent", message=message)
        if self.memory > _MOST_MEMORY:
            message = "one run holds no more; go on in another, with search.warmStart"
            return Problem(reason="TooManyTrials", message=message)
        return None

    def _spent(self, budget: Budget, age: float, more_seconds: float) -> str | None:
        if budget.max_failed_trials is not None and self.failures > budget.max_failed_trials:
            return "maxFailedTrials"
        if budget.trainer_time and self.seconds + more_seconds >= seconds(budget.trainer_time):
            return "trainerTime"
        return "deadline" if budget.deadline and age >= seconds(budget.deadline) else None
