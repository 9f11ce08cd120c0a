"""What a user asks for."""

from typing import Annotated, Any, Literal

from pydantic import Field

from searchrun.api.base import Model, Rule, digest
from searchrun.api.data import Data, ObjectName, Preset
from searchrun.api.execution import Budget, Execution
from searchrun.api.genes import GeneValues, IntegerGene, RateGene
from searchrun.api.rul import Rul

AlgorithmName = Literal["nsga2", "random"]
StrategyName = Literal["full", "truncated", "extrapolated", "score", "hybrid"]

MUTABLE: dict[str, Any] = {
    "suspend": True,
    "budget": True,
    "search": {"generations"},
    "execution": set(Execution.model_fields) - {"gpus", "cpus"},
}
"""What may change during a run: whole fields, or some of theirs. Any other change would make it
another run."""

Layers = Annotated[int, Field(ge=2, le=32)]
Width = Annotated[int, Field(ge=1, le=512)]
Length = Annotated[int, Field(ge=1, le=4096)]


class SpaceOverrides(Model):
    layers: IntegerGene[Layers] | None = None
    """Convolutions; the last always has 5 filters. If left out 3 to 8."""
    filters: IntegerGene[Width] | None = None
    """Filters of each other convolution. If left out 5 to 25."""
    kernel: IntegerGene[Width] | None = None
    """The filters' length. If left out 5 to 25."""
    dense: IntegerGene[Length] | None = None
    """Units of the dense layer. If left out 50 to 150, in steps of 10."""
    window: IntegerGene[Length] | None = None
    """Rows that the network sees. If left out 30, or 50 under `preset: paper`."""
    batch_size: IntegerGene[Length] | None = None
    """Windows in a training step. If left out 512."""
    learning_rate: RateGene | None = None
    """The rate of the first two thirds of the epochs; the rest get a tenth of it. If left out
    0.0003, or 0.0001 under `preset: paper`."""

    def expand(self) -> GeneValues:
        fields = type(self).model_fields
        return {str(fields[name].alias): gene.expand() for name, gene in self if gene}


class Reference(Model):
    error: Annotated[float, Field(gt=0)]
    """The error beyond which a model counts for nothing."""
    parameters: Annotated[int, Field(ge=1)]
    """The size beyond which a model counts for nothing."""


class Search(Model):
    algorithm: AlgorithmName = "nsga2"
    """How candidates are proposed."""
    population: Annotated[int, Field(ge=2, le=500)] = 20
    """Candidates in a generation."""
    generations: Annotated[int, Field(ge=0, le=1000)] = 10
    """Generations after the initial population. Raising it continues a run, finished or not."""
    max_parameters: Annotated[int, Field(ge=1)] | None = None
    """No larger network is proposed."""
    space: SpaceOverrides = SpaceOverrides()
    """Overrides the task's genes one by one."""
    reference: Reference | None = None
    """The corner of the box whose dominated share is `status.hypervolume`. If left out, the
    validation error of predicting the mean, and 1.1 times the largest size allowed."""


class Evaluation(Model):
    strategy: StrategyName = "extrapolated"
    """How candidates are judged during the search. The front is always trained in full."""
    epochs: Annotated[int, Field(ge=1, le=1000)] = 30
    """Epochs of a full trial."""
    short_epochs: Annotated[int, Field(ge=1)] | None = None
    """Epochs of a short trial. If left out half of `epochs`, rounded up."""
    score_threshold: Annotated[int, Field(ge=1)] = 50_000
    """`hybrid` only scores networks with fewer parameters than this."""

    rules = (
        Rule(
            "shortEpochs",
            "shortEpochs must not exceed epochs",
            "!has(self.shortEpochs) || self.shortEpochs <= self.epochs",
            lambda evaluation: (evaluation.short_epochs or 0) <= evaluation.epochs,
        ),
    )


class Storage(Model):
    secret_name: ObjectName | None = None
    """A Secret in the run's namespace with `endpoint`, `bucket`, `accessKey`, `secretKey` and
    optionally `region` and `ca`. If left out the chart's. Local runs ignore it."""


class Spec(Model):
    data: Data
    """The data to learn from."""
    rul: Rul
    """The task: predict remaining useful life. `{}` takes every default."""
    seed: Annotated[int, Field(ge=0, le=2**31 - 1)] = 0
    """Fixes the split, the candidates and their training."""
    preset: Preset = "default"
    """`paper` follows the paper's protocol, including its leak between training and validation."""
    search: Search = Search()
    """Which candidates are tried."""
    evaluation: Evaluation = Evaluation()
    """How long they are trained."""
    budget: Budget = Budget()
    """Once one is spent, no further generation begins, and the run finishes its front."""
    execution: Execution = Execution()
    """What they run on."""
    storage: Storage = Storage()
    """Where records and artifacts go."""
    suspend: bool = False
    """Stops the run's Jobs. When it is unset, trials carry on from their last checkpoints."""

    @property
    def task(self) -> Rul:
        return self.rul

    @property
    def identity(self) -> str:
        """A digest of the immutable fields. Defaults are left out, so new fields keep it."""
        fields = self.model_dump(mode="json", exclude=MUTABLE, exclude_defaults=True)
        return digest({name: value for name, value in fields.items() if value != {}})
