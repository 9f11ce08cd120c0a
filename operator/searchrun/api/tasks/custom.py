"""The task of a user's own trainer: any program that reads genes and reports objectives."""

from typing import Annotated, Literal, Self

from pydantic import Field, model_validator

from searchrun.api.base import Rule, Schema
from searchrun.api.genes import RANGE_RULES, Domain, Genes, Range, Value
from searchrun.api.objectives import Objective
from searchrun.api.tasks.base import DataShape, GeneConditions, Preset, PresetName, Program, Task

Values = Annotated[list[Value], Field(min_length=1, max_length=256)]
GeneName = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_]*$", max_length=32)]

_SECONDS_AN_EPOCH = 5
_MOST_BYTES = 32_000  # it travels to each Job in an environment variable


class CustomGene(Schema):
    name: GeneName
    """As the trainer reads it. A gene called `epochs` is each candidate's number of epochs."""
    values: Values | None = None
    """Numbers, words, `true` or `false` to choose from. The numbers are floats if any of them has
    a fraction, and otherwise integers."""
    min: float | None = None
    """The lowest value."""
    max: float | None = None
    """The highest value."""
    type: Literal["float", "integer"] = "float"
    """Of the values from `min` to `max`."""
    log: bool = False
    """Searches that range evenly in its logarithm."""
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

    @model_validator(mode="after")
    def _check_values(self) -> Self:
        values = self.values or []
        if len(set(values)) < len({(value, isinstance(value, bool)) for value in values}):
            raise ValueError("true cannot be told from 1, nor false from 0; list only one kind")
        return self

    def expand(self) -> Domain:
        if self.min is None or self.max is None:
            return _listed(self.values or [])
        whole = self.type == "integer"
        low, high = (round(self.min), round(self.max)) if whole else (self.min, self.max)
        low = low or int(self.log)  # 0 has no logarithm
        return Range(min=low, max=high, whole=whole, log=self.log) if low < high else [low]


def _listed(values: list[Value]) -> list[Value]:
    """kubectl sends 1.0 as 1, so a number's type cannot rest on how it was written."""
    numbers = [value for value in values if not isinstance(value, str | bool)]
    kind = int if all(number == int(number) for number in numbers) else float
    typed = [v if isinstance(v, str | bool) else kind(v) for v in dict.fromkeys(values)]
    return sorted(typed) if len(numbers) == len(values) else typed


def _are_epochs(domain: Domain) -> bool:
    if isinstance(domain, Range):
        return domain.whole and domain.min >= 1 and domain.max <= 1000
    return all(type(value) is int and 1 <= value <= 1000 for value in domain)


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
        earlier: dict[str, Domain] = {}
        for gene in self.genes:
            if gene.name.lower() in map(str.lower, earlier):
                raise ValueError(f"gene {gene.name} is listed twice")
            for other, values in (gene.when or {}).items():
                if not all(value in earlier.get(other, []) for value in values):
                    raise ValueError(f"{gene.name}.when: no earlier gene {other} has {values}")
            earlier[gene.name] = gene.expand()
        if not _are_epochs(earlier.get("epochs", [])):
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
            algorithm="bayesian",
            strategy="adaptive" if self.epochs > 1 else "full",
            objectives=self.objectives,
            space=lambda shape: {gene.name: gene.expand() for gene in self.genes},
        )

    def full_epochs(self, evaluation_epochs: int) -> int:
        return self.epochs

    def modelled_seconds(self, genes: Genes, shape: DataShape, epochs: int) -> float:
        return _SECONDS_AN_EPOCH * epochs
