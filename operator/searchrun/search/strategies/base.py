"""What a strategy decides: who is trained for how long, and what a partial trial counts for."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from random import Random

from searchrun.api.genes import Genes
from searchrun.api.objectives import Point
from searchrun.api.records import Generation, Plan, Trial
from searchrun.search.algorithm import History, Population, Seen
from searchrun.search.algorithms import algorithm_of
from searchrun.search.front import find_front
from searchrun.search.space import Candidate, Space

LatestTrials = Mapping[Candidate, Trial]
"""The latest trial of each candidate that still contends."""
Breed = Callable[[History, Random], Population]
"""The run's algorithm, which is to propose the next generation."""


@dataclass(frozen=True)
class SearchState:
    """What the next batch of trials may depend on."""

    generation: int
    batch: int
    """Its number within the generation."""
    previous: Population | None
    trials: LatestTrials
    """Those whose results are due."""
    arrived: Sequence[Candidate]
    """Whose first results have come due since the last batch that had trials."""
    pending: Mapping[Candidate, int]
    """The epochs of the trials that are not due yet, whether or not they have ended."""
    seen: Seen
    epochs: int
    """All that have been asked for."""


ESTIMATE_DIGITS = 7  # later ones depend on the machine's LAPACK, and must not break a tie

_BEYOND_LIMITS = 1e30


class Strategy(ABC):
    """Unless it overrides more, the algorithm's offspring each get one trial, and those on the
    front by their fitness are then trained in full."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self.space = Space(plan.space, plan.allows, plan.spec.task.gene_conditions)
        self.algorithm = algorithm_of(plan.spec.algorithm, plan.spec.search.pbil)
        self.population_size = plan.spec.search.population

    @abstractmethod
    def first_epochs(self, genes: Genes, generation: int) -> int:
        """How long to train a candidate that this generation first proposes. 0 only scores it."""

    def next_batch(self, state: SearchState, rng: Random) -> Generation:
        """A whole generation, unless a strategy splits it."""
        if state.previous:
            breed = partial(self.algorithm, self.space, self.population_size, state.previous)
            return self.record(
                *self.propose(state.generation, breed, state.trials, state.seen, rng)
            )
        population = self.initial_population(rng)
        return self.record(population, self.epochs_of(population, state.generation))

    def is_exhausted(self, state: SearchState) -> bool:
        return self.space.exhausted(state.seen)

    def initial_population(self, rng: Random) -> Population:
        """The plan's candidates take the place of drawn ones."""
        space, initial = self.space, self.plan.initial
        if self.plan.refit:
            return Population(tuple(map(space.candidate, initial)))
        drawn = self.algorithm(space, self.population_size, None, History({}, ()), rng)
        given = tuple(dict.fromkeys(space.nearest(genes, rng) for genes in initial))
        others = tuple(candidate for candidate in drawn.candidates if candidate not in given)
        size = max(len(given), len(drawn.candidates))
        return Population((given + others)[:size], probabilities=drawn.probabilities)

    def record(self, population: Population, epochs: Sequence[int]) -> Generation:
        return Generation(
            candidates=tuple(map(self.space.genes, population.candidates)),
            epochs=tuple(epochs),
            parents=tuple(map(self.space.genes, population.parents)),
            probabilities=population.probabilities,
        )

    def propose(
        self, generation: int, breed: Breed, trials: LatestTrials, seen: Seen, rng: Random
    ) -> tuple[Population, list[int]]:
        """A generation after the first, and the epochs that each of its candidates is to reach."""
        points = {candidate: self.fitness(trial) for candidate, trial in trials.items()}
        population = breed(History(points, seen), rng)
        return population, self.epochs_of(population, generation)

    def estimate(self, trial: Trial, initial: Sequence[Trial]) -> float | None:
        """The error expected after full training, where the strategy makes such an estimate.

        `initial` holds the initial population's trials, once they have ended.
        """
        return None

    def finalists(self, trials: LatestTrials) -> list[Trial]:
        """Of these, which all succeeded, the ones whose candidates deserve full training."""
        return find_front(trials.values(), lambda trial: self.fitness(trial) or ())

    def epochs_of(self, population: Population, generation: int) -> list[int]:
        proposed = map(self.space.genes, population.candidates)
        return [self.first_epochs(genes, generation) for genes in proposed]

    def fitness(self, trial: Trial) -> Point | None:
        """One within the limits beats any beyond them, and there the nearer beats the farther."""
        if trial.fitness is None:
            return None
        if excess := self.plan.excess(trial):
            return (_BEYOND_LIMITS * (1 + excess),) * len(self.plan.objectives)
        return (trial.fitness, *self.plan.further_objectives(trial))
