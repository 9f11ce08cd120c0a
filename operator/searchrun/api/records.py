"""What the engine records about a run. A plan and a generation never change."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from itertools import product
from typing import Annotated, Literal, NamedTuple, cast

from pydantic import Field, PositiveInt

from searchrun.api.base import Record, digest
from searchrun.api.firmware.parts import NotCompilableError
from searchrun.api.genes import Domain, Genes, GeneValues
from searchrun.api.objectives import PARAMETERS, Metrics, Objective, Point
from searchrun.api.problems import Problem
from searchrun.api.requests import TrialSettings
from searchrun.api.results import Finished, Prepared
from searchrun.api.spec import Spec
from searchrun.api.status import Recipe, Status

Mode = Literal["score", "short", "full"]


def trial_name(candidate: str, epochs: int) -> str:
    return f"{candidate}-{epochs}"


class Trial(Record):
    """A trial's adopted outcome, cut to the epochs that this run asked for."""

    format: int = 2
    id: str
    genes: Genes
    generation: int
    """The generation that first proposed the candidate."""
    mode: Mode
    score: float | None = None
    curve: tuple[float, ...] = ()
    """The first objective after each epoch, signed so that less is better."""
    counted: Metrics = {}
    measured: Metrics = {}
    """After the last epoch."""
    estimate: float | None = None
    checkpoint: str | None = None
    problem: Problem | None = None
    reused: bool = False
    seconds: float = 0
    trained_epochs: int = 0
    """Epochs that this run paid for here: not those of a checkpoint, or of another run."""
    stopped_before: int | None = None
    """The epoch that was asked for, where the trainer ended the candidate's training sooner."""

    @property
    def asked_epochs(self) -> int:
        return self.stopped_before or len(self.curve)

    @property
    def name(self) -> str:
        """Of one that succeeded."""
        return trial_name(self.id, self.asked_epochs)

    @property
    def error(self) -> float | None:
        """The validation error as last measured."""
        return self.curve[-1] if self.curve else None

    @property
    def fitness(self) -> float | None:
        """What the search takes for the error; None if the trial failed."""
        for value in (self.estimate, self.error, self.score):
            if value is not None:
                return value
        return None

    @property
    def metrics(self) -> Metrics:
        return self.counted | self.measured

    @property
    def parameters(self) -> int | None:
        return int(self.counted[PARAMETERS]) if PARAMETERS in self.counted else None


class Plan(Record):
    """The run as it was prepared. Later steps read this, so an upgrade does not change them."""

    format: int = 2
    spec: Spec
    """With its algorithm and its strategy named."""
    objectives: Annotated[tuple[Objective, ...], Field(min_length=1, max_length=3)]
    space: dict[str, Domain]
    initial: tuple[Genes, ...] = ()
    image: str | None = None
    training: TrialSettings
    prepared: Prepared
    ensemble_size: int | None = None
    """Set where baselines and ensembles join the front."""
    refit: Recipe | None = None
    """Set by `searchrun refit`: this model is trained on all the data, validation data too."""
    staggered: bool | None = None
    """Set where generations are proposed in batches that overlap."""

    @cached_property
    def code(self) -> str | None:
        """A digest of a custom trainer's files."""
        return digest(self.prepared.code) if self.prepared.code else None

    def count(self, genes: Genes) -> Metrics:
        task, shape, firmware = self.spec.task, self.prepared.shape, self.prepared.firmware
        counts = task.count(genes, shape)
        weights = self.spec.search.weight_type
        if firmware:
            with suppress(NotCompilableError):
                counts |= task.footprint(genes, shape, firmware, weights).counts
        return counts

    def allows(self, genes: Genes) -> bool:
        search = self.spec.search
        if search.is_for_device:
            return not search.exceeded(self.count(genes))
        return not (
            search.limits and search.exceeded(self.spec.task.count(genes, self.prepared.shape))
        )

    def parameters(self, genes: Genes) -> int | None:
        counted = self.spec.task.count(genes, self.prepared.shape)
        return int(counted[PARAMETERS]) if PARAMETERS in counted else None

    def modelled_seconds(self, genes: Genes, epochs: int) -> float:
        return self.spec.task.modelled_seconds(genes, self.prepared.shape, epochs)

    def reported(self, trial: Trial) -> Metrics:
        """A trained candidate's objectives, in their order and with their own signs."""
        if not trial.curve:
            return {}
        metrics = trial.metrics
        return {objective.name: metrics[objective.name] for objective in self.objectives}

    def point(self, trial: Trial) -> Point:
        """A trained candidate's objectives, as they were measured."""
        return (trial.curve[-1], *self.further_objectives(trial))

    def further_objectives(self, trial: Trial) -> Point:
        """Those after the first."""
        metrics = trial.metrics
        return tuple(objective.sign * metrics[objective.name] for objective in self.objectives[1:])

    def excess(self, trial: Trial) -> float:
        """How far the trial's objectives are beyond their limits, as shares of them, added up."""
        total = 0.0
        for objective in self.objectives:
            if trial.curve and objective.limit is not None:
                beyond = objective.sign * (trial.metrics[objective.name] - objective.limit)
                total += max(0, beyond) / (abs(objective.limit) or 1)
        return total

    @cached_property
    def reference(self) -> Point | None:
        """The corner beyond which a candidate counts for nothing, if every objective has one."""
        task = self.spec.task
        further = [objective.name for objective in self.objectives[1:]]
        if not (task.metric_is_error and set(further) <= set(task.counted)):
            return None
        return (self._worst_error(), *map(self._worst_count, further))

    def _worst_error(self) -> float:
        if reference := self.spec.search.reference:
            return reference.error
        errors = [baseline.validation_error for baseline in self.prepared.baselines] or [0]
        return min(max(errors), 2 * min(errors)) or 1

    def _worst_count(self, metric: str) -> float:
        search = self.spec.search
        # A choice's last value need not give the largest network.
        listed = cast(GeneValues, self.space)  # only a custom trainer has ranges
        options = [v if isinstance(v[0], str) else v[-1:] for v in listed.values()]
        candidates = (dict(zip(self.space, values, strict=True)) for values in product(*options))
        largest = max(self.count(genes).get(metric, 0) for genes in candidates)
        if search.reference:
            return search.reference.parameters
        largest = min(largest, search.limits.get(metric, largest))
        return 1.1 * largest  # beyond it, so that the largest network still dominates something


class Generation(Record):
    """Or one batch of it, where a generation is proposed in several."""

    candidates: tuple[Genes, ...]
    epochs: tuple[int, ...]
    """How far each is trained."""
    parents: tuple[Genes, ...] = ()
    probabilities: tuple[float, ...] = ()
    """PBIL's vector, from which the candidates were drawn."""
    lags: tuple[PositiveInt, ...] | None = None
    """How many batches later each one's result is first used. If left out, in the next."""
    continues: bool | None = None
    """Whether another batch of this generation follows."""


class BatchName(NamedTuple):
    generation: int
    batch: int

    def __str__(self) -> str:
        return f"{self.generation:04}" + (f"-{self.batch}" if self.batch else "")

    def after(self, record: Generation) -> "BatchName":
        if record.continues:
            return BatchName(self.generation, self.batch + 1)
        return BatchName(self.generation + 1, 0)


class FailedAttempt(Record):
    problem: Problem
    revision: int
    """A changed resource, or a local run started again, gets fresh attempts."""
    age: float = 0
    """The run's, when the failure was seen."""
    seconds: float = 0


class Bundle(Record):
    """Many trials of a long run in one object, so that a restart reads few."""

    records: dict[str, str]
    """The JSON of each, by its name."""


class Finish(Record):
    finished: Finished


class RunState(Record):
    """Tells `searchrun prune` whether trainers may be at work, and readers how the run ended."""

    ended: bool
    status: Status | None = None
    finish: str | None = None
    """The name of the record that belongs to the final front."""
    retries: int | None = None
    """The `execution.retryFailedTrials` that has been acted on."""


@dataclass(frozen=True)
class RunRecords:
    """A run's records together, for those who only read them."""

    name: str
    plan: Plan
    generations: Sequence[Generation]
    trials: list[Trial]
    status: Status
    finished: Finished | None
    is_sample: bool = False
    """Whether some trials are left out."""
