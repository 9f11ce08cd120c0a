"""What a user asks for."""

import math
from typing import Annotated, Any, Literal, Self

from pydantic import Field, model_validator

from searchrun.api.base import Rule, Schema, digest
from searchrun.api.data import Data, ObjectName, is_path
from searchrun.api.execution import Budget, Execution
from searchrun.api.firmware.parts import WeightType
from searchrun.api.genes import Domain, Genes
from searchrun.api.objectives import (
    FLASH_BYTES,
    OPERATIONS,
    PARAMETERS,
    RAM_BYTES,
    Metrics,
    Objective,
    SizeName,
)
from searchrun.api.overrides import SpaceOverrides
from searchrun.api.pod_template import PodTemplate
from searchrun.api.status import MAX_ENSEMBLE_SIZE
from searchrun.api.tasks.base import AlgorithmName, DataShape, PresetName, StrategyName, Task
from searchrun.api.tasks.custom import Custom
from searchrun.api.tasks.forecast import ON_LAGS, Forecast
from searchrun.api.tasks.rul import Rul

Probability = Annotated[float, Field(ge=0, le=1)]

_ENSEMBLE_SIZE = 6
_MEASURING = ("adaptive", "full", "truncated")
_BUILTIN_TASKS = ("rul", "forecast")
_TASKS = (*_BUILTIN_TASKS, "custom")
"""The fields of `Spec` that hold a task."""

MUTABLE: dict[str, Any] = {
    "suspend": True,
    "budget": True,
    "search": {"generations"},
    "execution": set(Execution.model_fields) - {"gpus", "cpus"},
}
"""What may change during a run: whole fields, or some of theirs. Any other change would make it
another run."""


class Reference(Schema):
    error: Annotated[float, Field(gt=0)]
    """The error beyond which a model counts for nothing."""
    parameters: Annotated[int, Field(ge=1)]
    """The size beyond which a model counts for nothing, as `search.sizeObjective` counts it."""


class Pbil(Schema):
    best: Annotated[int, Field(ge=1)] = 5
    """How many of a generation's best pull the probabilities."""
    learning_rate: Probability = 0.1
    """How far they pull."""
    negative_rate: Probability = 0.075
    """How far the worst pushes, where it differs from the best."""
    mutation_probability: Probability = 0.02
    """The chance that a probability mutates."""
    mutation_shift: Probability = 0.05
    """How far it then moves towards 0 or 1."""


class Search(Schema):
    algorithm: AlgorithmName | None = None
    """How candidates are proposed. If left out `nsga2`, and `bayesian` for a custom trainer."""
    population: Annotated[int, Field(ge=2, le=500)] = 20
    """Candidates in a generation. After the first, `adaptive` trains only the promising few."""
    generations: Annotated[int, Field(ge=0, le=1000)] = 10
    """Generations after the initial population. Raising it continues a run, finished or not."""
    max_parameters: Annotated[int, Field(ge=1)] | None = None
    """No larger model is proposed, or joins the front."""
    max_flash_bytes: Annotated[int, Field(ge=1)] | None = None
    """Nor one whose C takes more flash on a Cortex-M4, with its code and its preprocessing."""
    max_ram_bytes: Annotated[int, Field(ge=1)] | None = None
    """Nor one whose C takes more RAM, for its state and its stack."""
    max_operations: Annotated[int, Field(ge=1)] | None = None
    """Nor one that takes more operations for a reading and a prediction."""
    size_objective: SizeName | None = None
    """What the front trades against the error. If left out `parameters`."""
    weights: WeightType | None = None
    """How networks' weights are kept in C, as counted here and as `searchrun compile` writes them.
    If left out `float32`."""
    ensemble_size: Annotated[int, Field(ge=1, le=MAX_ENSEMBLE_SIZE)] | None = None
    """The most networks and baselines in one ensemble; 1 builds none. If left out 6. There are
    none under `preset: paper`."""
    space: SpaceOverrides = SpaceOverrides()
    """Overrides the task's genes one by one."""
    pbil: Pbil = Pbil()
    """The settings of `algorithm: pbil`."""
    initial: Annotated[tuple[Genes, ...], Field(max_length=100)] = ()
    """Candidates for the initial population. A gene that is left out is drawn, and a value that
    the space lacks becomes the nearest."""
    warm_start: Annotated[ObjectName, Field(max_length=63)] | None = None
    """A finished run in the same store, whose front joins the initial population. The default
    space of a built-in task gains the values that this takes."""
    reference: Reference | None = None
    """The corner of the box whose dominated share is `status.hypervolume`. If left out, the
    validation error of the worst baseline or twice that of the best, whichever is less, and
    1.1 times the largest size allowed."""

    @property
    def weight_type(self) -> WeightType:
        return self.weights or "float32"

    @property
    def size_name(self) -> str:
        return self.size_objective or PARAMETERS

    @property
    def limits(self) -> dict[str, int]:
        """By the counted metrics' names."""
        limits = {
            PARAMETERS: self.max_parameters,
            FLASH_BYTES: self.max_flash_bytes,
            RAM_BYTES: self.max_ram_bytes,
            OPERATIONS: self.max_operations,
        }
        return {name: limit for name, limit in limits.items() if limit}

    @property
    def is_for_device(self) -> bool:
        """Whether it needs its models' footprints."""
        counts = {*self.limits, self.size_name}
        return bool(self.weights) or counts != {PARAMETERS}

    def exceeded(self, counts: Metrics) -> list[str]:
        """The metrics that are beyond their limits, or are needed and could not be counted."""
        limits: dict[str, float] = {self.size_objective: math.inf} if self.size_objective else {}
        limits |= self.limits
        return [
            name for name, limit in limits.items() if name not in counts or counts[name] > limit
        ]


class Evaluation(Schema):
    strategy: StrategyName | None = None
    """How candidates are judged during the search; the front is always trained in full. If left
    out `adaptive`; the paper's under `preset: paper`; `full` for a custom trainer of one epoch."""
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


class Storage(Schema):
    secret_name: ObjectName | None = None
    """A Secret in the run's namespace with `endpoint`, `bucket` and credentials.
    If left out the chart's. Local runs ignore it."""


class Spec(Schema):
    data: Data | None = None
    """The data to learn from. Only `custom` can do without."""
    rul: Rul | None = None
    """A task: predict remaining useful life. `{}` takes every default."""
    forecast: Forecast | None = None
    """A task: forecast a series."""
    custom: Custom | None = None
    """A task: search the settings of a trainer of your own."""
    seed: Annotated[int, Field(ge=0, le=2**31 - 1)] = 0
    """Fixes the split, the candidates and their training."""
    preset: PresetName = "default"
    """`paper` takes the genes and the protocol of the task's paper, including its leaks."""
    search: Search = Search()
    """Which candidates are tried."""
    evaluation: Evaluation = Evaluation()
    """How long they are trained."""
    budget: Budget = Budget()
    """Once one is spent, no further generation begins, and the run finishes its front. The hard
    deadline alone stops it at once."""
    execution: Execution = Execution()
    """What they run on."""
    storage: Storage = Storage()
    """Where records and artifacts go."""
    suspend: bool = False
    """Stops the run's Jobs. When it is unset, trials carry on from their last checkpoints."""

    rules = (
        Rule(
            "rul",
            f"give exactly one task: {', '.join(_BUILTIN_TASKS)} or custom",
            f"[{', '.join(f'has(self.{name})' for name in _TASKS)}].filter(t, t).size() == 1",
            lambda spec: sum(getattr(spec, name) is not None for name in _TASKS) == 1,
        ),
        Rule(
            "data",
            "a built-in task needs data",
            "has(self.data) || has(self.custom)",
            lambda spec: spec.data or spec.custom,
        ),
        Rule(
            "preset",
            "the paper's preset is for one series, and one of the paper's models",
            "self.preset != 'paper' || !has(self.forecast) || (!has(self.forecast.series) && "
            f"!(has(self.forecast.model) && self.forecast.model in {list(ON_LAGS)}))",
            lambda spec: spec.preset != "paper" or not spec.forecast or spec.forecast.suits_paper,
        ),
        Rule(
            "preset",
            "rul.alarm needs whole units to validate on, and the paper's preset shuffles windows",
            "self.preset != 'paper' || !has(self.rul) || !has(self.rul.alarm)",
            lambda spec: spec.preset != "paper" or not (spec.rul and spec.rul.alarm),
        ),
        Rule(
            "custom",
            "a custom trainer's strategy is adaptive, full or truncated",
            "!has(self.custom) || !has(self.evaluation.strategy) || "
            "self.evaluation.strategy in ['adaptive', 'full', 'truncated']",
            lambda spec: not spec.custom or spec.strategy in _MEASURING,
        ),
    )

    @model_validator(mode="after")
    def _check_search(self) -> Self:
        search, known = self.search, self.task.gene_names
        overridden = search.space.expand().keys()
        if self.custom and (search.max_parameters or search.reference):
            raise ValueError("custom has no maxParameters or reference; limit an objective instead")
        if self.custom and (search.is_for_device or search.size_objective):
            raise ValueError(
                "a custom trainer's models are not counted; report an objective instead"
            )
        if self.algorithm == "bayesian" and self.strategy not in _MEASURING:
            raise ValueError(f"algorithm bayesian needs the strategy {' or '.join(_MEASURING)}")
        if search.ensemble_size and not self.ensemble_size:
            raise ValueError("search.ensembleSize needs a built-in task and the default preset")
        if foreign := sorted(overridden if self.custom else overridden - known):
            have = "those are in custom.genes" if self.custom else ", ".join(sorted(known))
            raise ValueError(f"search.space.{foreign[0]} is not among the task's genes: {have}")
        if self.forecast and self.preset == "paper":
            known = frozenset(self.task.resolve("paper").space(DataShape()))
            if foreign := sorted(overridden - known):
                raise ValueError(f"search.space.{foreign[0]} is no gene of the paper's model")
        backbones = search.space.backbone
        if self.forecast and self.forecast.series and backbones and "stl-cnn" in backbones.values:
            raise ValueError("search.space.backbone: stl-cnn is for a single series")
        for genes in search.initial:
            if foreign := sorted(genes.keys() - known):
                raise ValueError(f"search.initial: {foreign[0]} is no gene of this task")
        return self

    @property
    def task(self) -> Task:
        tasks: list[Task | None] = [getattr(self, name) for name in _TASKS]
        return next(task for task in tasks if task)

    @property
    def objectives(self) -> tuple[Objective, ...]:
        objectives = self.task.resolve(self.preset).objectives
        size = self.search.size_objective
        return (objectives[0], Objective(name=size)) if size else objectives

    def space(self, shape: DataShape) -> dict[str, Domain]:
        """The task's genes for this data, with the spec's overrides."""
        return {**self.task.resolve(self.preset).space(shape), **self.search.space.expand()}

    @property
    def algorithm(self) -> AlgorithmName:
        return self.search.algorithm or self.task.resolve(self.preset).algorithm

    @property
    def strategy(self) -> StrategyName:
        return self.evaluation.strategy or self.task.resolve(self.preset).strategy

    @property
    def ensemble_size(self) -> int | None:
        """None where the front is of the candidates alone."""
        if not self.task.resolve(self.preset).ensembles:
            return None
        return self.search.ensemble_size or _ENSEMBLE_SIZE

    @property
    def candidates_per_job(self) -> int | Literal["auto"]:
        usual = self.task.resolve(self.preset).candidates_per_job
        return self.execution.candidates_per_job or usual

    @property
    def epochs(self) -> int:
        return self.task.full_epochs(self.evaluation.epochs)

    @property
    def paths(self) -> list[str]:
        """Those of the URIs that name files on a disk."""
        uris = [self.data.uri, self.data.test_uri, self.data.test_labels_uri] if self.data else []
        return [uri for uri in (*uris, *self.task.uris) if uri and is_path(uri)]

    @property
    def without_pod_template(self) -> Self:
        """For requests, records and cards, which its variables have no business in."""
        return self.replace(execution=self.execution.replace(pod_template=PodTemplate()))

    @property
    def identity(self) -> str:
        """A digest of the immutable fields. Defaults are left out, so new fields keep it."""
        fields = self.model_dump(mode="json", exclude=MUTABLE, exclude_defaults=True)
        if self.search.algorithm == self.task.resolve(self.preset).algorithm:
            del fields["search"]["algorithm"]
        return digest({name: value for name, value in fields.items() if value != {}})
