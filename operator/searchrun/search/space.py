"""The candidates that a search may propose."""

from collections.abc import Callable, Collection, Iterable
from random import Random

from searchrun.api.genes import Genes, GeneValues, Value
from searchrun.api.tasks.base import GeneConditions

Candidate = tuple[int, ...]
"""For each gene, the position of its value among the gene's values."""

_REDRAWS = 200


class Space:
    """Ascending values for each gene, and a limit on size.

    `allows` must be monotone: lowering a gene of an allowed candidate leaves it allowed. A gene
    whose condition does not hold is absent from a candidate's genes, and has position 0.
    """

    def __init__(
        self,
        values: GeneValues,
        allows: Callable[[Genes], bool] = bool,
        conditions: GeneConditions | None = None,
    ) -> None:
        self.values = values
        self._allows = allows
        self._conditions = {
            name: needs
            for name, needs in (conditions or {}).items()
            if {name, *needs} <= values.keys()
        }
        self.sizes = tuple(map(len, values.values()))
        self.free = tuple(gene for gene, size in enumerate(self.sizes) if size > 1)
        self.ordered = tuple(not any(isinstance(v, str) for v in gene) for gene in values.values())
        self.smallest: Candidate = (0,) * len(self.sizes)
        self.largest: Candidate = tuple(size - 1 for size in self.sizes)

    def genes(self, candidate: Candidate) -> Genes:
        genes: Genes = {}
        for (name, values), position in zip(self.values.items(), candidate, strict=True):
            needs = self._conditions.get(name)
            if not needs or all(genes.get(other) in wanted for other, wanted in needs.items()):
                genes[name] = values[position]
        return genes

    def candidate(self, genes: Genes) -> Candidate:
        return tuple(
            v.index(genes[name]) if name in genes else 0 for name, v in self.values.items()
        )

    def nearest(self, genes: Genes, rng: Random) -> Candidate:
        """The allowed candidate most like these genes, which may come from another space."""
        genes = self._implied(genes, rng) | genes
        positions = (_position(genes.get(name), v, rng) for name, v in self.values.items())
        return self.shrink(tuple(positions), rng)

    def allows(self, candidate: Candidate) -> bool:
        return candidate == self._tidy(candidate) and self._allows(self.genes(candidate))

    def shrink(self, candidate: Candidate, rng: Random) -> Candidate:
        """Lower random genes, a step at a time, until the candidate is allowed."""
        candidate = self._tidy(candidate)
        while not self.allows(candidate):
            gene = rng.choice([gene for gene, position in enumerate(candidate) if position])
            candidate = self._tidy(_moved(candidate, gene, -1))
        return candidate

    def sample(self, count: int, seen: Collection[Candidate], rng: Random) -> list[Candidate]:
        """Up to `count` different candidates that are not in `seen`; fewer if none is left."""
        taken = set(seen)
        drawn: list[Candidate] = []
        while len(drawn) < count and (fresh := self._draw(taken, rng)) is not None:
            taken.add(fresh)
            drawn.append(fresh)
        return drawn

    def exhausted(self, seen: Collection[Candidate]) -> bool:
        return self._first_unseen(seen, seen) is None

    def _implied(self, genes: Genes, rng: Random) -> Genes:
        """Values that these genes do not name, under which they exist."""
        options: GeneValues = {}
        for name in genes:
            for other, wanted in self._conditions.get(name, {}).items():
                options[other] = [v for v in options.get(other, self.values[other]) if v in wanted]
        return {
            name: rng.choice(values)
            for name, values in options.items()
            if values and name not in genes
        }

    def _tidy(self, candidate: Candidate) -> Candidate:
        return self.candidate(self.genes(candidate)) if self._conditions else candidate

    def _draw(self, taken: set[Candidate], rng: Random) -> Candidate | None:
        """Uniform, unless allowed and unseen candidates are too rare to hit by chance."""
        for _ in range(_REDRAWS):
            candidate = self._tidy(tuple(map(rng.randrange, self.sizes)))
            if candidate not in taken and self.allows(candidate):
                return candidate
        candidate = self.shrink(candidate, rng)
        return self._first_unseen(taken, sorted(taken)) if candidate in taken else candidate

    def _first_unseen(
        self, seen: Collection[Candidate], in_order: Iterable[Candidate]
    ) -> Candidate | None:
        """Single steps up from the smallest reach every allowed candidate, so if one is unseen,
        then one that is a step above a seen one is too."""
        if self.smallest not in seen:
            return self.smallest
        for candidate in in_order:
            for gene in (gene for gene in self.free if candidate[gene] < self.largest[gene]):
                above = _moved(candidate, gene, 1)
                if above not in seen and self.allows(above):
                    return above
        return None


def _position(value: Value | None, values: list[Value], rng: Random) -> int:
    if value in values:
        return values.index(value)
    numbers = [other for other in values if not isinstance(other, str)]
    if value is None or isinstance(value, str) or not numbers:
        return rng.randrange(len(values))
    return values.index(min(numbers, key=lambda other: abs(other - value)))


def _moved(candidate: Candidate, gene: int, steps: int) -> Candidate:
    return (*candidate[:gene], candidate[gene] + steps, *candidate[gene + 1 :])
