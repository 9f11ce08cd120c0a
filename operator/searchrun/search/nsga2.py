"""NSGA-II with the paper's operators.

DEAP ranks the survivors. Its tournament, crossover and mutation draw from the global
`random`, which the operator's other threads share, so those three are here, on a given generator.
"""

from random import Random

from searchrun.search.algorithm import History, Population, random_search
from searchrun.search.ranking import Ranked, rank
from searchrun.search.space import Candidate, Space

CROSSOVER = 0.5
MUTATION = 0.5
GENE_MUTATION = 0.4


def nsga2(
    space: Space, size: int, previous: Population | None, history: History, rng: Random
) -> Population:
    parents = rank(previous.parents + previous.candidates, history)[:size] if previous else []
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


def _tournament(parents: list[Ranked], rng: Random) -> Candidate:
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
        axis.mutate(position, rng) if rng.random() < GENE_MUTATION else position
        for position, axis in zip(candidate, space.axes.values(), strict=True)
    )
