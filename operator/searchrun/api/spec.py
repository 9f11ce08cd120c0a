"""What a user asks for."""

from typing import Annotated, Literal

from pydantic import Field, ValidatorFunctionWrapHandler, WrapValidator
from pydantic_core import PydanticCustomError

from searchrun.api.base import Model, Rule, digest
from searchrun.api.data import Data, ObjectName, Preset
from searchrun.api.genes import GeneValues, IntegerGene, RateGene
from searchrun.api.rul import Rul

AlgorithmName = Literal["nsga2", "random"]
StrategyName = Literal["full", "truncated", "extrapolated", "score", "hybrid"]

MAX_CANDIDATES_PER_JOB = 100  # a Job's requests travel in one environment variable, of 128 KiB

MUTABLE = {
    "search": {"generations"},
    "execution": {"parallelism", "candidates_per_job", "memory"},
}
"""What may change during a run, by section. Any other change would make it another run."""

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


_PACKING = f"give auto, or a number from 1 to {MAX_CANDIDATES_PER_JOB}"


def _one_message(value: object, validate: ValidatorFunctionWrapHandler) -> object:
    try:
        return validate(value)
    except ValueError:
        raise PydanticCustomError("packing", _PACKING) from None


Packing = Annotated[
    Annotated[int, Field(ge=1, le=MAX_CANDIDATES_PER_JOB)] | Literal["auto"],
    WrapValidator(_one_message),
    Field(
        json_schema_extra={
            "x-kubernetes-int-or-string": True,
            "x-kubernetes-validations": [
                {
                    "rule": "type(self) == string ? self == 'auto' : "
                    f"self >= 1 && self <= {MAX_CANDIDATES_PER_JOB}",
                    "message": _PACKING,
                }
            ],
        }
    ),
]


class Execution(Model):
    parallelism: Annotated[int, Field(ge=1, le=500)] | None = None
    """Jobs at a time. If left out 4 on a cluster, and as many as the cores hold locally."""
    gpus: Annotated[int, Field(ge=0, le=1)] | None = None
    """GPUs for each trial's Job. If left out the chart's `trainer.gpus`, and 0 locally."""
    cpus: Annotated[int, Field(ge=1, le=256)] = 1
    """A trainer's threads, and its Pod's CPU limit."""
    memory: Annotated[str, Field(max_length=16, pattern=r"^[1-9][0-9]*[MG]i$")] | None = None
    """A trainer Pod's memory limit, such as `8Gi`. If left out the chart's `trainer.memory`."""
    candidates_per_job: Packing = 1
    """Trials that share a Job's start-up: a number, or `auto` to pack them by predicted cost."""


class Storage(Model):
    secret_name: ObjectName | None = None
    """A Secret in the run's namespace with `endpoint`, `bucket`, `accessKey`, `secretKey` and
    optionally `region`. If left out the chart's. Local runs ignore it."""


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
    execution: Execution = Execution()
    """What they run on."""
    storage: Storage = Storage()
    """Where records and artifacts go."""

    @property
    def task(self) -> Rul:
        return self.rul

    @property
    def identity(self) -> str:
        """A digest of the immutable fields. Defaults are left out, so new fields keep it."""
        fields = self.model_dump(mode="json", exclude=MUTABLE, exclude_defaults=True)
        return digest({name: value for name, value in fields.items() if value != {}})
