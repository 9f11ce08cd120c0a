"""The candidates that a search may propose."""

from collections.abc import Callable, Collection, Iterable
from random import Random

import numpy as np
from numpy.typing import NDArray

from searchrun.api.genes import Domains, Genes, GeneValues
from searchrun.api.tasks.base import GeneConditions
from searchrun.search.axes import Array, Continuous, Positions, axis_of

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
        domains: Domains,
        allows: Callable[[Genes], bool] = bool,
        conditions: GeneConditions | None = None,
    ) -> None:
        self.axes = {name: axis_of(domain) for name, domain in domains.items()}
        self._domains = domains
        self._allows = allows
        self._conditions = {
            name: needs
            for name, needs in (conditions or {}).items()
            if {name, *needs} <= domains.keys()
        }
        self._is_continuous = any(isinstance(axis, Continuous) for axis in self.axes.values())
        self.sizes = tuple(axis.size for axis in self.axes.values())
        self.free = tuple(gene for gene, size in enumerate(self.sizes) if size > 1)
        self.ordered = tuple(axis.ordered for axis in self.axes.values())
        self.smallest = self._tidy((0,) * len(self.sizes))
        self.largest: Candidate = tuple(size - 1 for size in self.sizes)

    def genes(self, candidate: Candidate) -> Genes:
        genes: Genes = {}
        for (name, axis), position in zip(self.axes.items(), candidate, strict=True):
            needs = self._conditions.get(name)
            if not needs or all(genes.get(other) in wanted for other, wanted in needs.items()):
                genes[name] = axis.value(position)
        return genes

    def candidate(self, genes: Genes) -> Candidate:
        axes = self.axes.items()
        return tuple(axis.position(genes[name]) if name in genes else 0 for name, axis in axes)

    def nearest(self, genes: Genes, rng: Random) -> Candidate:
        """The allowed candidate most like these genes, which may come from another space."""
        genes = self._implied(genes, rng) | genes
        positions = (axis.nearest(genes.get(name), rng) for name, axis in self.axes.items())
        return self.shrink(tuple(positions), rng)

    def positions(self, shares: Array) -> Positions:
        """For many candidates at once, as (candidate, gene)."""
        columns = zip(self.axes.values(), shares.T, strict=True)
        return np.column_stack([axis.positions(column) for axis, column in columns])

    def shares(self, positions: Positions) -> Array:
        """How far along its axis each gene is. One that is absent is in the middle."""
        columns = dict(zip(self.axes, positions.T, strict=True))
        present: dict[str, NDArray[np.bool_]] = {}
        shares = []
        for name, axis in self.axes.items():
            present[name] = np.ones(len(positions), dtype=bool)
            for other, values in self._conditions.get(name, {}).items():
                wanted = [self.axes[other].position(v) for v in values if v in self._domains[other]]
                present[name] &= present.get(other, False) & np.isin(columns[other], wanted)
            shares.append(np.where(present[name], axis.shares(columns[name]), 0.5))
        return np.column_stack(shares)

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
        return not self._is_continuous and self._first_unseen(seen, seen) is None

    def _implied(self, genes: Genes, rng: Random) -> Genes:
        """Values that these genes do not name, under which they exist."""
        options: GeneValues = {}
        for name in genes:
            for other, wanted in self._conditions.get(name, {}).items():
                domain = self._domains[other]
                known = options.get(other, domain if isinstance(domain, list) else wanted)
                options[other] = [value for value in known if value in wanted]
        return {
            name: rng.choice(values)
            for name, values in options.items()
            if values and name not in genes
        }

    def _tidy(self, candidate: Candidate) -> Candidate:
        """The one candidate that stands for all with these genes."""
        if self._conditions or self._is_continuous:
            return self.candidate(self.genes(candidate))
        return candidate

    def _draw(self, taken: set[Candidate], rng: Random) -> Candidate | None:
        """Uniform, unless allowed and unseen candidates are too rare to hit by chance."""
        for _ in range(_REDRAWS):
            candidate = self._tidy(tuple(axis.draw(rng) for axis in self.axes.values()))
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


def _moved(candidate: Candidate, gene: int, steps: int) -> Candidate:
    return (*candidate[:gene], candidate[gene] + steps, *candidate[gene + 1 :])
