"""What the engine records about a run. All but `State` are written once, and never change."""

from searchrun.api.base import Record
from searchrun.api.genes import Genes, GeneValues
from searchrun.api.network import Network
from searchrun.api.spec import Spec
from searchrun.api.work import Finished, Prepared, Problem, Training
from searchrun.search.strategy import Mode


class Plan(Record):
    """The run as it was prepared. Later steps read this, so an upgrade does not change them."""

    spec: Spec
    space: GeneValues
    image: str | None = None
    training: Training
    prepared: Prepared

    def network(self, genes: Genes) -> Network:
        return self.spec.task.network(genes, self.prepared.signals)


class Generation(Record):
    candidates: tuple[Genes, ...]
    parents: tuple[Genes, ...] = ()


class Trial(Record):
    """A trial's adopted outcome, cut to the epochs that this run asked for."""

    id: str
    genes: Genes
    parameters: int
    generation: int
    """The generation that first proposed the candidate."""
    mode: Mode
    score: float | None = None
    curve: tuple[float, ...] = ()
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


class FailedAttempt(Record):
    problem: Problem
    revision: int
    """A changed resource, or a local run started again, gets fresh attempts."""


class Finish(Record):
    finished: Finished


class State(Record):
    """Tells `searchrun prune` whether trainers may be at work."""

    ended: bool
