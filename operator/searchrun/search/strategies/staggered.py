"""A search in small batches whose trials overlap: for custom trainers, and for `bayesian`.

A batch sees only results that are due: those of a generation ago, and of long trials earlier
still. So slots stay busy while slow trials end, and yet nothing depends on which ended first.
"""

import math
from dataclasses import replace
from itertools import islice
from random import Random

import moocore
import numpy as np

from searchrun.api.genes import Genes
from searchrun.api.objectives import Point
from searchrun.api.records import Generation, Plan, Trial
from searchrun.search.algorithm import History, Population
from searchrun.search.batch import BatchChooser
from searchrun.search.outlook import Outlook
from searchrun.search.rungs import Rungs
from searchrun.search.space import Candidate
from searchrun.search.strategies.base import LatestTrials, SearchState, Strategy

_RUNGS = (1 / 15, 1 / 6, 2 / 5, 1)  # of the epochs
_BATCH, _MOST_BATCHES = 5, 25
_MOST_PROMISED = 64
_FINALISTS = {1: 1, 2: 4, 3: 6}  # by the number of objectives
_LAGS = (1 / 5, 1 / 2)  # the shortest and the longest, as shares of the run so far


class Staggered(Strategy):
    def __init__(self, plan: Plan, fixed: Strategy | None) -> None:
        """With `fixed`, every candidate is trained as long as that says. Otherwise candidates
        climb rungs, and a generation has the epochs of a population on the first."""
        super().__init__(plan)
        self._fixed = fixed
        self._batches = min(math.ceil(self.population_size / _BATCH), _MOST_BATCHES)
        middle = self.space.positions(np.full((1, len(self.space.sizes)), 0.5))
        self._middle: Candidate = tuple(middle[0].tolist())
        usual = self.space.genes(self._middle)
        full = plan.training.full_epochs(usual)
        self._shares = sorted({max(1, round(share * full)) / full for share in _RUNGS})
        self._rungs = Rungs(self._epochs, usual)

    def first_epochs(self, genes: Genes, generation: int) -> int:
        return self._epochs(genes)[0]

    def next_batch(self, state: SearchState, rng: Random) -> Generation:
        if not state.previous:
            return self._first_generation(rng)
        number = (state.generation - 1) * self._batches + state.batch
        count = len(range(state.batch, self.population_size, self._batches))
        has_model = self._rungs.top > 0 or self.plan.spec.algorithm == "bayesian"
        if self._rungs.top and self._epochs_left(state, number) <= 0:
            population, rungs = replace(state.previous, candidates=()), list[int]()
        elif has_model and any(not trial.problem for trial in state.trials.values()):
            population, rungs = self._choose(state, number, count, rng)
        else:
            points = {candidate: self.fitness(trial) for candidate, trial in state.trials.items()}
            population = self._breed(state, points, count, rng)
            rungs = [0] * len(population.candidates)

        genes = map(self.space.genes, population.candidates)
        epochs = [self._epochs(each)[rung] for each, rung in zip(genes, rungs, strict=True)]
        return self.record(population, epochs).replace(
            lags=tuple(self._lag(rung, number) for rung in rungs),
            continues=state.batch + 1 < self._batches or None,
        )

    def is_exhausted(self, state: SearchState) -> bool:
        """Only once every candidate has also climbed to the top."""
        if not super().is_exhausted(state):
            return False
        reached = [self._rungs.reached(t) for t in state.trials.values() if not t.problem]
        is_climbing = bool(state.pending) or min(reached, default=self._rungs.top) < self._rungs.top
        return not (self._rungs.top and is_climbing)

    def finalists(self, trials: LatestTrials) -> list[Trial]:
        if not (self._rungs.top and trials):
            return super().finalists(trials)
        outlook = self._outlook(trials, Random(self.plan.spec.seed))
        return [trials[c] for c in outlook.finalists(_FINALISTS[len(self.plan.objectives)])]

    def _epochs(self, genes: Genes) -> list[int]:
        if self._fixed:
            return [self._fixed.first_epochs(genes, 0)]
        full = self.plan.training.full_epochs(genes)
        return [max(1, round(share * full)) for share in self._shares]

    def _first_generation(self, rng: Random) -> Generation:
        """Half of it is due for the next batch, and the rest for those that follow."""
        population = self.initial_population(rng)
        drawn, given = population.candidates, len(self.plan.initial)
        if self.plan.spec.algorithm == "bayesian" and given < len(drawn):
            middle = self.space.shrink(self._middle, rng)  # ranges are mostly set around a guess
            if middle not in drawn:
                population = Population((*drawn[:given], middle, *drawn[given + 1 :]))
        lags = tuple(max(1, place * self._batches // len(drawn)) for place in range(len(drawn)))
        return self.record(population, self.epochs_of(population, 0)).replace(lags=lags)

    def _epochs_left(self, state: SearchState, number: int) -> float:
        """For this batch. A long trial takes those of the next few too."""
        generations = 1 + (number + 1) / self._batches
        return generations * self.population_size * self._rungs.usual[0] - state.epochs

    def _choose(
        self, state: SearchState, number: int, count: int, rng: Random
    ) -> tuple[Population, list[int]]:
        """Up to `count` trials, for as long as the epochs last."""
        outlook = self._outlook(state.trials, rng)
        latest = islice(reversed(list(state.pending.items())), _MOST_PROMISED)
        outlook.promise({c: self._rungs.of(self.space.genes(c), epochs) for c, epochs in latest})
        brood, offspring = Population(()), None
        if self.plan.spec.algorithm != "bayesian":
            points = dict.fromkeys(state.trials) | outlook.expected
            brood = self._breed(state, points, self.population_size, rng)
            offspring = brood.candidates

        chooser = BatchChooser(self.space, self._rungs, outlook, state.seen, offspring, rng)
        epochs_left = self._epochs_left(state, number)
        highest = self._rungs.top if state.generation > 1 else min(1, self._rungs.top)
        while len(chooser.goals) < count and (epochs_left > 0 or not self._rungs.top):
            if (epochs := chooser.choose(highest, state.pending)) is None:
                break
            epochs_left -= epochs
        return replace(brood, candidates=tuple(chooser.goals)), list(chooser.goals.values())

    def _breed(
        self, state: SearchState, points: dict[Candidate, Point | None], count: int, rng: Random
    ) -> Population:
        """New candidates only. The best so far are the parents, and the latest to have come due
        are the generation to learn from."""
        assert state.previous
        judged = {candidate: point for candidate, point in points.items() if point}
        fronts = moocore.pareto_rank([(*point, 0) for point in judged.values()]) if judged else []
        ranked = sorted(zip(fronts, judged, strict=True))
        parents = tuple(candidate for _, candidate in ranked[: 2 * self.population_size])
        previous = Population(tuple(state.arrived), parents, state.previous.probabilities)
        size = self.population_size if self.plan.spec.algorithm == "nsga2" else count
        brood = self.algorithm(self.space, size, previous, History(points, state.seen), rng)
        new = [c for c in dict.fromkeys(brood.candidates) if c not in state.seen][:count]
        if (self._fixed and len(new) < count) or not new:
            new += self.space.sample(count - len(new), {*state.seen, *new}, rng)
        return Population(tuple(new), probabilities=brood.probabilities)

    def _outlook(self, trials: LatestTrials, rng: Random) -> Outlook:
        numbers = np.random.default_rng(rng.getrandbits(64))
        return Outlook(self.plan, self.space, self._rungs, trials, numbers)

    def _lag(self, rung: int, number: int) -> int:
        """A generation for each first rung's worth of epochs. The older the run, the less a later
        look costs it, so the bounds on that grow."""
        by_length = self._batches * self._rungs.usual[rung] // self._rungs.usual[0]
        shortest, longest = (int(share * number) for share in _LAGS)
        return max(self._batches, min(shortest, 3 * self._batches), min(by_length, longest))
