"""What the engine needs to know of a task."""

from abc import ABC, abstractmethod
from typing import Annotated, ClassVar, Literal

from pydantic import Field, PositiveInt

from searchrun.api.base import Schema
from searchrun.api.data import Preset
from searchrun.api.genes import Genes, GeneValues
from searchrun.api.network import Network

StrategyName = Literal["adaptive", "full", "truncated", "extrapolated", "score", "hybrid"]
GeneConditions = dict[str, GeneValues]
"""For each conditional gene, the values of other genes under which it exists."""


class DataShape(Schema):
    """What the data turned out to be, as far as genes and networks depend on it."""

    signals: PositiveInt = 1
    """Columns that a network reads."""
    windows: PositiveInt = 1
    """Windows that one epoch of a trial trains on, over all its folds."""
    folds: PositiveInt = 1
    life: PositiveInt = 1
    """Rows of a typical life."""
    regimes: PositiveInt = 1
    periods: Annotated[tuple[Annotated[int, Field(ge=2)], ...], Field(max_length=8)] = ()
    """Seasons short enough to decompose by, in steps, shortest first."""

    @property
    def batch_size(self) -> int:
        """A power of two that gives an epoch one to two hundred steps."""
        return min(max(1 << (self.windows // self.folds // 100).bit_length() >> 1, 16), 256)


class Objective(Schema):
    name: Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_]*$", max_length=32)]
    """As the trainer reports it."""
    goal: Literal["minimize", "maximize"] = "minimize"
    """Which way is better."""
    limit: float | None = None
    """A candidate that is worse than this stays off the front."""

    @property
    def sign(self) -> int:
        """The engine minimises a value times this."""
        return 1 if self.goal == "minimize" else -1


class Task(Schema, ABC):
    """A section of the spec that says what is learned."""

    name: ClassVar[str]

    @property
    @abstractmethod
    def metric(self) -> str:
        """The first objective's name."""

    @property
    @abstractmethod
    def gene_names(self) -> frozenset[str]:
        """The genes that `search.space` may set."""

    @abstractmethod
    def space(self, preset: Preset, shape: DataShape) -> GeneValues:
        """Each gene's values, ordered so that a later one never gives a smaller network."""

    @abstractmethod
    def network(self, genes: Genes, shape: DataShape) -> Network | None:
        """None where the trainer is not SearchRun's."""

    @abstractmethod
    def strategy(self, preset: Preset) -> StrategyName:
        """Unless the spec names one."""

    def goals(self, preset: Preset) -> tuple[Objective, ...]:
        return Objective(name=self.metric), Objective(name="parameters")

    @property
    def gene_conditions(self) -> GeneConditions:
        return {}
