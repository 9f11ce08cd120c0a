"""From the trials so far to the next generation, and to the candidates that are finished."""

from collections.abc import Mapping
from functools import cache, cached_property, partial
from random import Random

from searchrun.api.objectives import Point
from searchrun.api.records import Generation, Plan, Trial
from searchrun.api.spec import Search
from searchrun.search.adaptive import Adaptive, Terms
from searchrun.search.algorithm import Algorithm, Population, random_search
from searchrun.search.front import find_front
from searchrun.search.nsga2 import nsga2
from searchrun.search.pbil import pbil
from searchrun.search.space import Candidate, Space
from searchrun.search.strategy import Strategy

Trials = Mapping[Candidate, Trial]
"""Each candidate's latest trial."""

_BEYOND_LIMITS = 1e30


def algorithm_of(search: Search) -> Algorithm:
    algorithms: dict[str, Algorithm] = {
        "nsga2": nsga2,
        "pbil": partial(pbil, search.pbil),
        "random": random_search,
    }
    return algorithms[search.algorithm]


class Proposer:
    def __init__(self, plan: Plan) -> None:
        self._plan = plan
        limit = plan.spec.search.max_parameters
        self.space = Space(
            plan.space,
            lambda genes: not limit or (plan.parameters(genes) or 0) <= limit,
            plan.spec.task.gene_conditions,
        )

    def propose(self, number: int, previous: Population | None, trials: Trials) -> Generation:
        plan, rng = self._plan, Random(f"{self._plan.spec.seed}/{number}")
        size = plan.spec.search.population
        breed = partial(algorithm_of(plan.spec.search), self.space, size, previous)
        if previous and self._is_adaptive:
            population, epochs = self._adaptive(trials).propose(breed, rng)
        else:
            population = breed({c: self._objectives(trial) for c, trial in trials.items()}, rng)
            population = population if previous else self._warmed(population, rng)
            epochs = [self._first_epochs(c, number) for c in population.candidates]
        return Generation(
            candidates=tuple(map(self.space.genes, population.candidates)),
            epochs=tuple(epochs),
            parents=tuple(map(self.space.genes, population.parents)),
            probabilities=population.probabilities,
        )

    def finalists(self, trials: Trials) -> list[Trial]:
        """The trials whose candidates deserve full training."""
        if trials and self._is_adaptive:
            return [trials[candidate] for candidate in self._adaptive(trials).finalists()]
        return find_front(trials.values(), lambda trial: self._objectives(trial) or ())

    @property
    def _is_adaptive(self) -> bool:
        return self._plan.spec.strategy == "adaptive"

    def _warmed(self, population: Population, rng: Random) -> Population:
        given = tuple(dict.fromkeys(self.space.nearest(g, rng) for g in self._plan.initial))
        drawn = tuple(candidate for candidate in population.candidates if candidate not in given)
        candidates = (given + drawn)[: max(len(given), len(population.candidates))]
        return Population(candidates, probabilities=population.probabilities)

    def _first_epochs(self, candidate: Candidate, number: int) -> int:
        if self._is_adaptive:
            return self._terms.rungs(candidate)[0]
        genes = self.space.genes(candidate)
        strategy = Strategy(self._plan.spec.evaluation, self._plan.training.full_epochs(genes))
        return strategy.epochs(self._plan.parameters(genes), number)

    def _objectives(self, trial: Trial) -> Point | None:
        """One within the limits beats any beyond them, and there the nearer beats the farther."""
        if trial.fitness is None:
            return None
        if excess := self._plan.excess(trial):
            return (_BEYOND_LIMITS * (1 + excess),) * len(self._plan.objectives)
        return (trial.fitness, *self._plan.further_objectives(trial))

    def _adaptive(self, trials: Trials) -> Adaptive:
        return Adaptive(
            self._terms,
            {
                c: (t.curve, self._plan.further_objectives(t) if t.curve else ())
                for c, t in trials.items()
            },
        )

    @cached_property
    def _terms(self) -> Terms:
        plan, genes = self._plan, self.space.genes
        limits = [None if g.limit is None else g.sign * g.limit for g in plan.objectives]

        def epochs(candidate: Candidate) -> int:
            return plan.training.full_epochs(genes(candidate))

        return Terms(
            space=self.space,
            population=plan.spec.search.population,
            reference=plan.reference or tuple(limits),
            epochs=cache(epochs),
            size=cache(lambda candidate: plan.parameters(genes(candidate))),
            cost=lambda candidate: plan.modelled_seconds(genes(candidate), epochs(candidate)),
        )
