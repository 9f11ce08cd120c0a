"""The task of a user's own trainer: any program that reads genes and reports objectives."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from searchrun.api.base import Rule, Schema
from searchrun.api.genes import RANGE_RULES, Genes, GeneValues, Value, spaced
from searchrun.api.objectives import Objective
from searchrun.api.tasks.base import DataShape, GeneConditions, Preset, PresetName, Program, Task

Values = Annotated[list[Value], Field(min_length=1, max_length=256)]
GeneName = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_]*$", max_length=32)]

_STEPS = 64
_SECONDS_AN_EPOCH = 5
_MOST_BYTES = 32_000  # it travels to each Job in an environment variable


class CustomGene(Schema):
    name: GeneName
    """As the trainer reads it. A gene called `epochs` is each candidate's number of epochs."""
    values: Values | None = None
    """Numbers or words to choose from."""
    min: float | None = None
    """The lowest value."""
    max: float | None = None
    """The highest value. From `min` to here lie 64 values, or fewer whole numbers."""
    type: Literal["float", "integer"] = "float"
    """Of the values from `min` to `max`."""
    log: bool = False
    """Spaces those values evenly in their logarithm."""
    when: Annotated[dict[str, Values], Field(max_length=4)] | None = None
    """The gene exists only while each of these earlier genes has one of the listed values."""

    rules = (
        # The API server cannot see into a list of mixed types, so it checks only min and max.
        Rule(
            "values", RANGE_RULES[0].message, "has(self.min) == has(self.max)", RANGE_RULES[0].holds
        ),
        RANGE_RULES[1],
        Rule(
            "min",
            "with log, min must be above 0",
            "!self.log || !has(self.min) || self.min > 0.0",
            lambda gene: not gene.log or gene.min is None or gene.min > 0,
        ),
    )

    def expand(self) -> list[Value]:
        if self.min is None or self.max is None:
            return list(dict.fromkeys(self.values or ()))
        values = spaced(self.min, self.max, _STEPS, self.log)
        if self.type == "integer":
            return [*sorted({round(value) for value in values})]
        return [*values]


class Custom(Task):
    image: Annotated[str, Field(min_length=1, max_length=512)] | None = None
    """Any Linux image; needed on a cluster, ignored locally. Results are reused across runs only
    if it is pinned by digest."""
    command: Annotated[
        tuple[Annotated[str, Field(max_length=8192)], ...], Field(min_length=1, max_length=32)
    ]
    """The trainer. Locally it starts in the YAML file's folder."""
    genes: Annotated[tuple[CustomGene, ...], Field(min_length=1, max_length=32)]
    """What is searched."""
    objectives: Annotated[tuple[Objective, ...], Field(min_length=1, max_length=3)]
    """What the trainer reports. The first one's curve decides about stopping early."""
    epochs: Annotated[int, Field(ge=1, le=1000)] = 1
    """Reports of a full trial."""

    name = "custom"

    @model_validator(mode="after")
    def _check_whole(self) -> Self:
        if len(self.model_dump_json()) > _MOST_BYTES:
            raise ValueError(f"it is over {_MOST_BYTES:,} bytes; move the script into the image")
        earlier: GeneValues = {}
        for gene in self.genes:
            if gene.name.lower() in map(str.lower, earlier):
                raise ValueError(f"gene {gene.name} is listed twice")
            for other, values in (gene.when or {}).items():
                if not set(values) <= set(earlier.get(other, ())):
                    raise ValueError(f"{gene.name}.when: no earlier gene {other} has {values}")
            earlier[gene.name] = gene.expand()
        if not all(isinstance(n, int) and 1 <= n <= 1000 for n in earlier.get("epochs", ())):
            raise ValueError("the gene called epochs takes whole numbers from 1 to 1000")
        if len({objective.name for objective in self.objectives}) < len(self.objectives):
            raise ValueError("an objective is listed twice")
        return self

    @property
    def metric(self) -> str:
        return self.objectives[0].name

    @property
    def gene_names(self) -> frozenset[str]:
        return frozenset(gene.name for gene in self.genes)

    @property
    def gene_conditions(self) -> GeneConditions:
        return {gene.name: gene.when for gene in self.genes if gene.when}

    @property
    def program(self) -> Program:
        return Program(self.image, self.command)

    def resolve(self, preset: PresetName) -> Preset:
        """No paper is behind it, so the presets are alike."""
        return Preset(
            strategy="adaptive" if self.epochs > 1 else "full",
            objectives=self.objectives,
            space=lambda shape: {gene.name: gene.expand() for gene in self.genes},
        )

    def full_epochs(self, evaluation_epochs: int) -> int:
        return self.epochs

    def modelled_seconds(self, genes: Genes, shape: DataShape, epochs: int) -> float:
        return _SECONDS_AN_EPOCH * epochs
