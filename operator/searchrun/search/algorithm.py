"""What a search algorithm is: a function from the search so far to its next generation."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from random import Random

from searchrun.api.objectives import Point
from searchrun.search.space import Candidate, Space

Seen = Collection[Candidate]
"""Every candidate proposed so far."""


@dataclass(frozen=True)
class History:
    points: Mapping[Candidate, Point | None]
    """The objectives, all minimised, of the previous population, its parents, and maybe others.
    None for one whose trial failed."""
    seen: Seen


@dataclass(frozen=True)
class Population:
    candidates: tuple[Candidate, ...]
    parents: tuple[Candidate, ...] = ()
    """The survivors that the candidates were bred from, and will compete with."""
    probabilities: tuple[float, ...] = ()
    """Or the probability of each bit with which they were drawn."""


Algorithm = Callable[[Space, int, Population | None, History, Random], Population]


def random_search(
    space: Space, size: int, previous: Population | None, history: History, rng: Random
) -> Population:
    return Population(tuple(space.sample(size, history.seen, rng)))
