"""The candidates that a search may propose."""

from collections.abc import Callable, Collection
from random import Random

from searchrun.api.genes import Genes, GeneValues

Candidate = tuple[int, ...]
"""For each gene, the position of its value among the gene's values."""

_REDRAWS = 200


class Space:
    """Ascending values for each gene, and a limit on size.

    `allows` must be monotone: lowering a gene of an allowed candidate leaves it allowed.
    """

    def __init__(self, values: GeneValues, allows: Callable[[Genes], bool] = bool) -> None:
        self._values = values
        self._allows = allows
        self.sizes = tuple(map(len, values.values()))
        self.free = tuple(gene for gene, size in enumerate(self.sizes) if size > 1)
        self.smallest: Candidate = (0,) * len(self.sizes)
        self.largest: Candidate = tuple(size - 1 for size in self.sizes)

    def genes(self, candidate: Candidate) -> Genes:
        pairs = zip(self._values.items(), candidate, strict=True)
        return {name: values[position] for (name, values), position in pairs}

    def candidate(self, genes: Genes) -> Candidate:
        return tuple(values.index(genes[name]) for name, values in self._values.items())

    def allows(self, candidate: Candidate) -> bool:
        return self._allows(self.genes(candidate))

    def shrink(self, candidate: Candidate, rng: Random) -> Candidate:
        """Lower random genes, a step at a time, until the candidate is allowed."""
        while not self.allows(candidate):
            gene = rng.choice([gene for gene, position in enumerate(candidate) if position])
            candidate = _moved(candidate, gene, -1)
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
        return self._first_unseen(set(seen)) is None

    def _draw(self, taken: set[Candidate], rng: Random) -> Candidate | None:
        """Uniform, unless allowed and unseen candidates are too rare to hit by chance."""
        for _ in range(_REDRAWS):
            candidate = tuple(map(rng.randrange, self.sizes))
            if candidate not in taken and self.allows(candidate):
                return candidate
        candidate = self.shrink(candidate, rng)
        return self._first_unseen(taken) if candidate in taken else candidate

    def _first_unseen(self, seen: set[Candidate]) -> Candidate | None:
        """Single steps up from the smallest reach every allowed candidate, so if one is unseen,
        then one that is a step above a seen one is too."""
        if self.smallest not in seen:
            return self.smallest
        above = (
            _moved(candidate, gene, 1)
            for candidate in sorted(seen)
            for gene in self.free
            if candidate[gene] < self.largest[gene]
        )
        return next((other for other in above if other not in seen and self.allows(other)), None)


def _moved(candidate: Candidate, gene: int, steps: int) -> Candidate:
    return (*candidate[:gene], candidate[gene] + steps, *candidate[gene + 1 :])
