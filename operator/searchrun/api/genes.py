"""How a spec gives the values that a gene may take."""

import math
from typing import Annotated, ClassVar, Generic, TypeVar

from pydantic import Field, PositiveFloat

from searchrun.api.base import Model, Rule, rounded

Value = int | float
Genes = dict[str, Value]
GeneValues = dict[str, list[Value]]

Number = TypeVar("Number", int, float)


class Gene(Model, Generic[Number]):
    """Either `values`, or `min` and `max`."""

    values: Annotated[list[Number], Field(min_length=1, max_length=256)] | None = None
    """The values to choose from. One value pins the gene."""
    min: Number | None = None
    """The lowest value."""
    max: Number | None = None
    """The highest value."""

    rules: ClassVar[tuple[Rule, ...]] = (
        Rule(
            "values",
            "give either values, or both min and max",
            "has(self.values) != has(self.min) && has(self.min) == has(self.max)",
            lambda gene: (gene.values is None) != (gene.min is None) == (gene.max is None),
        ),
        Rule(
            "max",
            "max must not be below min",
            "!has(self.min) || !has(self.max) || self.min <= self.max",
            lambda gene: gene.min is None or gene.min <= gene.max,
        ),
    )

    def expand(self) -> list[Value]:
        """Every value, ascending."""
        if self.min is None or self.max is None:
            return sorted(set(self.values or ()))
        return self._between(self.min, self.max)

    def _between(self, low: Number, high: Number) -> list[Value]:
        raise NotImplementedError


class IntegerGene(Gene[Number]):
    step: Annotated[int, Field(ge=1)] | None = None
    """The distance between values from `min` up; 1 if left out."""

    rules = (
        *Gene.rules,
        Rule(
            "step",
            "step goes with min and max, not with values",
            "!has(self.step) || !has(self.values)",
            lambda gene: gene.step is None or gene.values is None,
        ),
    )

    def _between(self, low: Number, high: Number) -> list[Value]:
        return list(range(int(low), int(high) + 1, self.step or 1))


class RateGene(Gene[PositiveFloat]):
    """Between `min` and `max` lie four values for each factor of ten, evenly spaced in log."""

    def _between(self, low: float, high: float) -> list[Value]:
        steps = max(1, round(4 * (math.log10(high) - math.log10(low))))
        inner = (rounded(low * (high / low) ** (i / steps), 3) for i in range(1, steps))
        return sorted({low, *inner, high})
