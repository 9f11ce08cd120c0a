"""From the trials so far to the next generation."""

from collections.abc import Sequence
from functools import partial
from random import Random

from searchrun.api.genes import Genes
from searchrun.api.records import Generation
from searchrun.api.spec import Search
from searchrun.search.algorithm import Algorithm, History, Population, Seen, random_search
from searchrun.search.nsga2 import nsga2
from searchrun.search.pbil import pbil
from searchrun.search.space import Space
from searchrun.search.strategies.base import LatestTrials, Strategy


def algorithm_of(search: Search) -> Algorithm:
    algorithms: dict[str, Algorithm] = {
        "nsga2": nsga2,
        "pbil": partial(pbil, search.pbil),
        "random": random_search,
    }
    return algorithms[search.algorithm]


def propose_generation(
    strategy: Strategy, number: int, previous: Population | None, trials: LatestTrials, seen: Seen
) -> Generation:
    spec, space = strategy.plan.spec, strategy.space
    rng = Random(f"{spec.seed}/{number}")
    breed = partial(algorithm_of(spec.search), space, spec.search.population, previous)
    if previous:
        population, epochs = strategy.propose(number, breed, trials, seen, rng)
    elif strategy.plan.refit:
        population = Population(tuple(map(space.candidate, strategy.plan.initial)))
        epochs = strategy.epochs_of(population, number)
    else:
        population = _with_initial(breed(History({}, ()), rng), strategy.plan.initial, space, rng)
        epochs = strategy.epochs_of(population, number)
    return Generation(
        candidates=tuple(map(space.genes, population.candidates)),
        epochs=tuple(epochs),
        parents=tuple(map(space.genes, population.parents)),
        probabilities=population.probabilities,
    )


def _with_initial(
    population: Population, initial: Sequence[Genes], space: Space, rng: Random
) -> Population:
    """The given candidates take the place of drawn ones."""
    given = tuple(dict.fromkeys(space.nearest(genes, rng) for genes in initial))
    drawn = tuple(candidate for candidate in population.candidates if candidate not in given)
    size = max(len(given), len(population.candidates))
    return Population((given + drawn)[:size], probabilities=population.probabilities)
