"""Ordering candidates by front, then by crowding distance, with DEAP."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

from deap import base, tools

from searchrun.api.objectives import Point
from searchrun.search.algorithm import History
from searchrun.search.space import Candidate


@dataclass(frozen=True)
class Ranked:
    candidate: Candidate
    fitness: Any
    """DEAP's, with `dominates` and `crowding_dist`."""


def rank(candidates: Iterable[Candidate], history: History) -> list[Ranked]:
    """The best first; each once, and none that failed."""
    points = ((candidate, history.points[candidate]) for candidate in dict.fromkeys(candidates))
    return _rank(tuple((candidate, point) for candidate, point in points if point))


@lru_cache(maxsize=1)  # several broods come from the same parents
def _rank(points: tuple[tuple[Candidate, Point], ...]) -> list[Ranked]:
    individuals = [
        Ranked(candidate, _fitness_type(len(point))(point)) for candidate, point in points
    ]
    ranked: list[Ranked] = []
    for front in tools.sortNondominated(individuals, len(individuals)):
        tools.emo.assignCrowdingDist(front)
        ranked += sorted(front, key=lambda individual: -individual.fitness.crowding_dist)
    return ranked


@cache
def _fitness_type(objectives: int) -> Any:
    return type("Fitness", (base.Fitness,), {"weights": (-1.0,) * objectives})
