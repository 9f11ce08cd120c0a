"""What the engine, the report and the client may ask of a task. They never ask which it is."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Annotated, ClassVar, Literal

from pydantic import Field, NonNegativeInt, PositiveInt

from searchrun.api.base import Schema
from searchrun.api.firmware.members import FirmwareShape
from searchrun.api.firmware.parts import Footprint, NotCompilableError, WeightType
from searchrun.api.genes import Domains, Genes, GeneValues
from searchrun.api.objectives import Metrics, Objective

PresetName = Literal["default", "paper"]
AlgorithmName = Literal["bayesian", "nsga2", "pbil", "random"]
StrategyName = Literal["adaptive", "full", "truncated", "extrapolated", "score", "hybrid"]
RateDecay = Literal["cosine", "step", "none"]
"""How the learning rate falls: along a cosine, to a tenth for the last third, or not at all."""
GeneConditions = dict[str, GeneValues]
"""For each conditional gene, the values of other genes under which it exists."""

MAX_FOLDS = 10


class LagShape(Schema):
    span: PositiveInt = 16
    """The most lags that are worth trying."""
    covariates: NonNegativeInt = 0
    """Further inputs of a network that forecasts all steps at once."""
    step_covariates: NonNegativeInt = 0
    """Those of one that forecasts a step at a time."""


class DataShape(Schema):
    """What the data turned out to be, as far as genes and networks depend on it."""

    signals: PositiveInt = 1
    """Columns that a network reads."""
    fewest_signals: PositiveInt = 1
    signal_counts: Annotated[tuple[PositiveInt, ...], Field(max_length=8)] = ()
    """Of a fleet, whose signals are in order of use: how many of the first are worth trying."""
    windows: PositiveInt = 1
    """Windows that one epoch of a trial trains on, over all its folds."""
    folds: PositiveInt = 1
    life: PositiveInt = 1
    """Rows of a typical life."""
    regimes: PositiveInt = 1
    periods: Annotated[tuple[Annotated[int, Field(ge=2)], ...], Field(max_length=8)] = ()
    """Seasons short enough to decompose by, in steps, shortest first."""
    lags: LagShape | None = None
    """Of a forecast, for the backbones on lags."""
    other_parameters: NonNegativeInt = 0
    """The fitted numbers that count for a candidate besides its network's, such as its scaling."""
    signal_parameters: NonNegativeInt = 0
    """Of those, each signal's."""
    switched_parameters: Annotated[dict[str, NonNegativeInt], Field(max_length=8)] = {}
    """Further ones, by the gene that switches them on."""

    @property
    def batch_size(self) -> int:
        """A power of two that gives an epoch one to two hundred steps."""
        for_100_steps = self.windows // self.folds // 100
        power_of_two = 2 ** max(0, for_100_steps.bit_length() - 1)
        return min(max(power_of_two, 16), 256)


@dataclass(frozen=True, kw_only=True)
class Preset:
    """What `spec.preset` comes to for one task. A task adds the switches of its own protocol."""

    algorithm: AlgorithmName = "nsga2"
    strategy: StrategyName
    """With the algorithm, unless the spec names them."""
    objectives: tuple[Objective, ...]
    """The first is measured after each epoch, and its curve decides about stopping early."""
    space: Callable[[DataShape], Domains]
    """Each gene's values, ordered so that a later one never gives a smaller network."""
    ensembles: bool = False
    """Whether baselines and ensembles join the front, and every fitted number counts."""
    candidates_per_job: Literal[1, "auto"] = 1
    """Unless the spec has its own."""


@dataclass(frozen=True)
class Program:
    """A trainer that the user brings."""

    image: str | None
    command: tuple[str, ...]


class Task(Schema, ABC):
    """A section of the spec that says what is learned."""

    name: ClassVar[str]
    """Its field in the spec."""
    counted: ClassVar[tuple[str, ...]] = ()
    """The metrics that `count` and `footprint` give."""
    has_score: ClassVar[bool] = False
    """Whether a trial gives the training-free score."""
    metric_is_error: ClassVar[bool] = False
    """Whether the first objective is a validation error, which is 0 at best."""
    predicts_ahead: ClassVar[bool] = False
    """Whether its test predictions follow each other in time."""

    @abstractmethod
    def resolve(self, preset: PresetName) -> Preset:
        """The one place where a preset's name is read."""

    @property
    @abstractmethod
    def metric(self) -> str:
        """The first objective's name."""

    @property
    @abstractmethod
    def gene_names(self) -> frozenset[str]:
        """The genes that a candidate may have."""

    @abstractmethod
    def modelled_seconds(self, genes: Genes, shape: DataShape, epochs: int) -> float:
        """What a trial that trains this many further epochs takes on one core.

        Decisions use this, never a clock, so a seed fixes them.
        """

    @property
    def metric_title(self) -> str:
        return self.metric

    @property
    def gene_conditions(self) -> GeneConditions:
        return {}

    @property
    def program(self) -> Program | None:
        """None where the trainer is SearchRun's own."""
        return None

    @property
    def uris(self) -> tuple[str, ...]:
        """The files that it reads, besides those of `spec.data`."""
        return ()

    def full_epochs(self, evaluation_epochs: int) -> int:
        return evaluation_epochs

    def with_later_genes(self, genes: Genes, shape: DataShape) -> Genes:
        """An earlier run's candidate, with the values that genes of later releases had in it."""
        return genes

    def count(self, genes: Genes, shape: DataShape) -> Metrics:
        """The metrics that are known before any training."""
        return {}

    def footprint(
        self, genes: Genes, shape: DataShape, firmware: FirmwareShape, weights: WeightType
    ) -> Footprint:
        """Of a candidate's model as C."""
        raise NotCompilableError(f"there is no C for the task {self.name}")

    def listed_objectives(self, objectives: Metrics) -> Metrics:
        """Those that the status and the tables list under their own names."""
        return objectives

    def model_key(self, folder: str) -> str:
        """What the status points to, for a model that was exported into this folder."""
        return folder
