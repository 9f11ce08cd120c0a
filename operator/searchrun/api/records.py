"""What the engine records about a run. All but `RunState` are written once, and never change."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from searchrun.api.base import Record
from searchrun.api.genes import Genes, GeneValues
from searchrun.api.objectives import PARAMETERS, Metrics, Objective
from searchrun.api.problems import Problem
from searchrun.api.requests import TrialSettings
from searchrun.api.results import Finished, Prepared
from searchrun.api.spec import Spec
from searchrun.api.status import Status

Mode = Literal["score", "short", "full"]


class Trial(Record):
    """A trial's adopted outcome, cut to the epochs that this run asked for."""

    id: str
    genes: Genes
    parameters: int | None = None
    generation: int
    """The generation that first proposed the candidate."""
    mode: Mode
    score: float | None = None
    curve: tuple[float, ...] = ()
    others: tuple[float, ...] = ()
    """The objectives after the first. Like the curve, they are signed so that less is better."""
    estimate: float | None = None
    checkpoint: str | None = None
    problem: Problem | None = None
    reused: bool = False
    seconds: float = 0
    trained_epochs: int = 0
    """Epochs that this run paid for here: not those of a checkpoint, or of another run."""

    @property
    def error(self) -> float | None:
        """The validation error as last measured."""
        return self.curve[-1] if self.curve else None

    @property
    def fitness(self) -> float | None:
        """What the search takes for the error; None if the trial failed."""
        return next((v for v in (self.estimate, self.error, self.score) if v is not None), None)

    @property
    def measured(self) -> tuple[float, ...]:
        return (self.curve[-1], *self.others)


class Plan(Record):
    """The run as it was prepared. Later steps read this, so an upgrade does not change them."""

    spec: Spec
    """With its strategy named."""
    space: GeneValues
    initial: tuple[Genes, ...] = ()
    image: str | None = None
    training: TrialSettings
    prepared: Prepared

    @cached_property
    def objectives(self) -> tuple[Objective, ...]:
        return self.spec.objectives

    def count(self, genes: Genes) -> Metrics:
        return self.spec.task.count(genes, self.prepared.shape)

    def parameters(self, genes: Genes) -> int | None:
        counted = self.count(genes)
        return int(counted[PARAMETERS]) if PARAMETERS in counted else None

    def modelled_seconds(self, genes: Genes, epochs: int) -> float:
        return self.spec.task.modelled_seconds(genes, self.prepared.shape, epochs)

    def excess(self, trial: Trial) -> float:
        """How far the trial's objectives are beyond their limits, as shares of them, added up."""
        return sum(
            max(0, value - goal.sign * goal.limit) / (abs(goal.limit) or 1)
            for goal, value in zip(
                self.objectives, trial.measured if trial.curve else (), strict=False
            )
            if goal.limit is not None
        )

    def reported(self, trial: Trial) -> dict[str, float]:
        """The objectives by name, with the trainer's own signs."""
        pairs = zip(self.objectives, trial.measured if trial.curve else (), strict=False)
        return {goal.name: goal.sign * value for goal, value in pairs}

    @cached_property
    def reference(self) -> tuple[float, ...] | None:
        """The corner beyond which a network counts for nothing."""
        search = self.spec.search
        largest = self.parameters({name: values[-1] for name, values in self.space.items()})
        if search.reference:
            return (search.reference.error, search.reference.parameters)[: len(self.objectives)]
        if not largest:
            return None
        # A tenth beyond the limit, so that the largest network still dominates something.
        size = 1.1 * min(largest, search.max_parameters or largest)
        errors = [baseline.validation_error for baseline in self.prepared.baselines] or [0]
        error = min(max(errors), 2 * min(errors))
        return (error or 1, size)[: len(self.objectives)]


class Generation(Record):
    candidates: tuple[Genes, ...]
    epochs: tuple[int, ...]
    """How far each is trained."""
    parents: tuple[Genes, ...] = ()
    probabilities: tuple[float, ...] = ()
    """PBIL's vector, from which the candidates were drawn."""


class FailedAttempt(Record):
    problem: Problem
    revision: int
    """A changed resource, or a local run started again, gets fresh attempts."""


class Finish(Record):
    finished: Finished


class RunState(Record):
    """Tells `searchrun prune` whether trainers may be at work, and readers how the run ended."""

    ended: bool
    status: Status | None = None
    finish: str | None = None
    """The name of the record that belongs to the final front."""


@dataclass(frozen=True)
class RunRecords:
    """A run's records together, for those who only read them."""

    name: str
    plan: Plan
    generations: list[Generation]
    trials: list[Trial]
    status: Status
    finished: Finished | None
