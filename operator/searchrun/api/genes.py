"""How a spec gives the values that a gene may take."""

import math
from collections.abc import Mapping
from typing import Annotated, ClassVar, Generic, TypeVar

from pydantic import Field, PositiveFloat, StrictBool, StrictInt

from searchrun.api.base import Rule, Schema, rounded

Value = StrictBool | StrictInt | float | Annotated[str, Field(max_length=64)]
Genes = dict[str, Value]
GeneValues = dict[str, list[Value]]


class Range(Schema):
    """Every number from `min` to `max`, or every whole one."""

    min: float
    max: float
    whole: bool = False
    log: bool = False

    def __contains__(self, value: Value) -> bool:
        if isinstance(value, str | bool) or (self.whole and value != int(value)):
            return False
        return self.min <= value <= self.max


Domain = list[Value] | Range
"""What one gene may be."""
Domains = Mapping[str, Domain]

Number = TypeVar("Number", int, float)
Choice = TypeVar("Choice", bound=str)

RANGE_RULES = (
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


class Gene(Schema, Generic[Number]):
    """Either `values`, or `min` and `max`."""

    values: Annotated[list[Number], Field(min_length=1, max_length=256)] | None = None
    """The values to choose from. One value pins the gene."""
    min: Number | None = None
    """The lowest value."""
    max: Number | None = None
    """The highest value."""

    rules: ClassVar[tuple[Rule, ...]] = RANGE_RULES

    def expand(self) -> list[Value]:
        """Every value, ascending."""
        if self.min is None or self.max is None:
            return list(sorted(set(self.values or ())))  # noqa: C413 - widens the type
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
        return list(spaced(low, high, steps + 1, log=True, digits=3))


class ShareGene(Gene[Number]):
    """From `min` to `max` lie eleven values, evenly spaced."""

    def _between(self, low: Number, high: Number) -> list[Value]:
        return list(spaced(low, high, 11))


class ChoiceGene(Schema, Generic[Choice]):
    values: Annotated[list[Choice], Field(min_length=1, max_length=16)]
    """The values to choose from. One value pins the gene."""

    def expand(self) -> list[Value]:
        return list(dict.fromkeys(self.values))


def spaced(low: float, high: float, count: int, log: bool = False, digits: int = 6) -> list[float]:
    """The ends as they are, and the values between them to this many digits."""
    values = {low, high}
    for step in range(1, count - 1):
        share = step / (count - 1)
        value = low * (high / low) ** share if log else low + (high - low) * share
        values.add(min(max(rounded(value, digits), low), high))
    return sorted(values)
