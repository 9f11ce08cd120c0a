"""NSGA-II with the paper's operators.

DEAP sorts and selects the survivors. Its tournament, crossover and mutation draw from the global
`random`, which the operator's other threads share, so those three are here, on a given generator.
"""

from dataclasses import dataclass
from random import Random

from deap import base, tools

from searchrun.search.algorithm import History, Population, random_search
from searchrun.search.space import Candidate, Space

CROSSOVER = 0.5
MUTATION = 0.5
GENE_MUTATION = 0.4


class _Fitness(base.Fitness):  # type: ignore[misc]
    weights = (-1.0, -1.0)


@dataclass(frozen=True)
class _Individual:
    candidate: Candidate
    fitness: _Fitness


def nsga2(
    space: Space, size: int, previous: Population | None, history: History, rng: Random
) -> Population:
    parents = _survivors(previous, history, size) if previous else []
    if not parents:
        return random_search(space, size, previous, history, rng)
    offspring: list[Candidate] = []
    while len(offspring) < size:
        pair = _tournament(parents, rng), _tournament(parents, rng)
        if rng.random() < CROSSOVER:
            pair = _cross(*pair, space, rng)
        for child in pair:
            mutant = _mutate(child, space, rng) if rng.random() < MUTATION else child
            offspring.append(space.shrink(mutant, rng))
    return Population(tuple(offspring[:size]), tuple(parent.candidate for parent in parents))


def _survivors(previous: Population, history: History, size: int) -> list[_Individual]:
    """The best of parents and offspring by front, then crowding; each once, none that failed."""
    individuals = [
        _Individual(candidate, _Fitness(objectives))
        for candidate in dict.fromkeys(previous.parents + previous.candidates)
        if (objectives := history[candidate])
    ]
    return list(tools.selNSGA2(individuals, size)) if individuals else []


def _tournament(parents: list[_Individual], rng: Random) -> Candidate:
    """Of two, the one that dominates; otherwise the less crowded."""
    first, second = rng.choices(parents, k=2)
    if first.fitness.dominates(second.fitness):
        return first.candidate
    if second.fitness.dominates(first.fitness):
        return second.candidate
    return max(first, second, key=lambda parent: parent.fitness.crowding_dist).candidate


def _cross(a: Candidate, b: Candidate, space: Space, rng: Random) -> tuple[Candidate, Candidate]:
    if len(space.free) < 2:
        return a, b
    cut = rng.choice(space.free[1:])  # a cut beside pinned genes would swap nothing
    return a[:cut] + b[cut:], b[:cut] + a[cut:]


def _mutate(candidate: Candidate, space: Space, rng: Random) -> Candidate:
    return tuple(
        rng.randrange(size) if rng.random() < GENE_MUTATION else position
        for position, size in zip(candidate, space.sizes, strict=True)
    )
