"""`strategy: adaptive`: spend epochs only where they are likely to move the front.

Candidates climb three rungs of epochs. In each generation the algorithm breeds many offspring,
and the few whose expected gain in hypervolume is greatest for their cost start on the first rung;
by the same measure, a few that were tried climb one rung, from their checkpoints. No candidate is
ruled out for good, so one that started slowly climbs once its like has been seen to end well.
Where there will be ensembles, the few that promise the least error are also trained in full.
"""

import math
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from itertools import chain
from random import Random
from statistics import NormalDist

import numpy as np

from searchrun.api.base import rounded
from searchrun.api.genes import Genes
from searchrun.api.objectives import PARAMETERS, Objective, Point
from searchrun.api.records import Plan, Trial
from searchrun.search.algorithm import History, Population, Seen
from searchrun.search.axes import Array
from searchrun.search.gain import pick_by_gain
from searchrun.search.space import Candidate
from searchrun.search.strategies.base import ESTIMATE_DIGITS, Breed, LatestTrials, Strategy
from searchrun.search.surrogate import Observation, Surrogate

_RUNGS = (1 / 15, 1 / 5, 1)  # of the epochs
_REACHING = (0.15, 0.12, 0.035)  # each rung in a generation, as a share of the population
_FOR_ENSEMBLES = 0.2  # go straight to the top for their expected error alone
_FINALISTS = 0.2
_SLOW = 0.25  # of the candidates, by their errors on the first rung
_TOP = len(_RUNGS) - 1
_BROODS = 8
_MOST_REMEMBERED, _MOST_CACHED = 400, 8192
# Wider than the surrogate's own uncertainty, which gives slow starters their chance.
_DEVIATIONS = np.array([NormalDist(sigma=1.5).inv_cdf((i + 0.5) / 15) for i in range(15)])


class Adaptive(Strategy):
    def __init__(self, plan: Plan) -> None:
        super().__init__(plan)
        recent = lru_cache(_MOST_CACHED)
        self.rungs = recent(lambda candidate: self._rungs(self.space.genes(candidate)))
        self.counted = recent(lambda candidate: plan.count(self.space.genes(candidate)))

    def first_epochs(self, genes: Genes, generation: int) -> int:
        return self._rungs(genes)[0]

    def propose(
        self, generation: int, breed: Breed, trials: LatestTrials, seen: Seen, rng: Random
    ) -> tuple[Population, list[int]]:
        ladder = _Ladder(self, trials)
        size = self.plan.spec.search.population
        history = History({candidate: ladder.expected.get(candidate) for candidate in trials}, seen)
        broods = [breed(history, rng) for _ in range(_BROODS)]
        bred = dict.fromkeys(chain.from_iterable(brood.candidates for brood in broods))
        offspring = [candidate for candidate in bred if candidate not in seen]
        if len(offspring) < size:
            offspring += self.space.sample(size - len(offspring), {*seen, *offspring}, rng)

        epochs = {candidate: self.rungs(candidate)[_TOP] for candidate in ladder.wild_cards()}
        if (self.plan.ensemble_size or 1) > 1:
            unfinished = offspring + ladder.on(0, _TOP - 1)
            for candidate in ladder.most_accurate(unfinished, math.ceil(_FOR_ENSEMBLES * size)):
                epochs[candidate] = self.rungs(candidate)[_TOP]
        for rung in reversed(range(len(_RUNGS))):
            wanted = _REACHING[rung] * size
            if rung == 0:
                count = math.ceil(wanted)
                options = offspring
            else:
                count = int(wanted + rng.random())  # rounded up or down at random
                options = ladder.on(rung - 1, rung - 1)
            options = [option for option in options if option not in epochs]
            for candidate in ladder.pick(options, ladder.on(rung, _TOP), count):
                epochs[candidate] = self.rungs(candidate)[rung]
        return replace(broods[0], candidates=tuple(epochs)), list(epochs.values())

    def finalists(self, trials: LatestTrials) -> list[Trial]:
        """Those that are trained in full, and the few that would add most to them."""
        if not trials:
            return []
        ladder = _Ladder(self, trials)
        finished = ladder.on(_TOP, _TOP)
        count = max(2, round(_FINALISTS * self.plan.spec.search.population))
        promising = ladder.pick(ladder.on(0, _TOP - 1), finished, count)
        return [trials[candidate] for candidate in finished + promising]

    def _rungs(self, genes: Genes) -> list[int]:
        full = self.plan.training.full_epochs(genes)
        return [max(1, round(share * full)) for share in _RUNGS]


class _Ladder:
    """The rung that each tried candidate has reached, and where it is expected to end."""

    def __init__(self, strategy: Adaptive, trials: LatestTrials) -> None:
        self._strategy, self._plan = strategy, strategy.plan
        self._trained = {candidate: trial for candidate, trial in trials.items() if trial.curve}
        self._rung = {candidate: self._rung_reached(candidate) for candidate in self._trained}
        by_promise = sorted(self._trained, key=lambda c: (-self._rung[c], self._last_error(c)))
        self._remembered = by_promise[:_MOST_REMEMBERED]
        failed = [candidate for candidate in trials if candidate not in self._trained]
        self._surrogate = self._fit_errors(failed[-_MOST_REMEMBERED:])

        trained = list(self._trained)
        errors = self._surrogate.outcomes(trained, np.zeros(1))
        points = np.hstack([errors, self._further_objectives(trained)])
        self.expected: dict[Candidate, Point] = dict(zip(trained, map(tuple, points), strict=True))
        self._corner = self._find_corner(points)

    def on(self, lowest: int, highest: int) -> list[Candidate]:
        return [candidate for candidate, rung in self._rung.items() if lowest <= rung <= highest]

    def pick(
        self, options: Sequence[Candidate], rivals: Sequence[Candidate], count: int
    ) -> list[Candidate]:
        """The options that are expected to add most to the rivals, for what they cost."""
        if not options or not count:
            return []
        picked = pick_by_gain(
            errors=self._surrogate.outcomes(options, _DEVIATIONS),
            others=self._further_objectives(options),
            costs=np.array([self._cost(option) for option in options]),
            rivals=np.reshape([self.expected[rival] for rival in rivals], (-1, len(self._corner))),
            corner=self._corner,
            count=count,
        )
        return [options[index] for index in picked]

    def most_accurate(self, options: Sequence[Candidate], count: int) -> list[Candidate]:
        """By expectation. An ensemble gains from several, though the front needs one."""
        if not options:
            return []
        errors = self._surrogate.outcomes(options, np.zeros(1))[:, 0]
        order = np.argsort([rounded(error, ESTIMATE_DIGITS) for error in errors], kind="stable")
        return [options[index] for index in order[:count]]

    def wild_cards(self) -> list[Candidate]:
        """One of the slowest starters goes straight to the end, and another for as long as they
        end well. Without that, nothing could show that a slow start means little here."""
        worst_first = sorted(self._trained, key=lambda c: -self._observe(c)[0].value)
        slow = worst_first[: int(_SLOW * len(worst_first))]
        finished = self.on(_TOP, _TOP)
        if set(finished) & set(slow) and min(finished, key=self._last_error) not in slow:
            return []
        waiting = [candidate for candidate in slow if self._rung[candidate] < _TOP]
        return self.pick(waiting, finished, 1)

    def _rung_reached(self, candidate: Candidate) -> int:
        trial = self._trained[candidate]
        if trial.mode == "full":  # which a custom trainer may have ended early
            return _TOP
        return bisect_right(self._strategy.rungs(candidate), len(trial.curve)) - 1

    def _last_error(self, candidate: Candidate) -> float:
        return self._trained[candidate].curve[-1]

    def _cost(self, candidate: Candidate) -> float:
        genes = self._strategy.space.genes(candidate)
        return self._plan.modelled_seconds(genes, self._plan.training.full_epochs(genes))

    def _observe(self, candidate: Candidate) -> list[Observation]:
        """An early rung counts with the best of its last third, since single epochs are noisy."""
        curve = self._trained[candidate].curve
        rungs = self._strategy.rungs(candidate)
        if self._rung[candidate] == _TOP:
            rungs = [min(epochs, len(curve)) for epochs in rungs]
        rung_at = {epochs: rung for rung, epochs in enumerate(rungs)}
        observations = []
        for epochs, rung in rung_at.items():
            if epochs <= len(curve):
                start = epochs - 1 if rung == _TOP else 2 * epochs // 3
                observations.append(Observation(candidate, rung / _TOP, min(curve[start:epochs])))
        return observations

    def _fit_errors(self, failed: Sequence[Candidate]) -> Surrogate:
        """A failure counts as the worst start that was seen."""
        observations = list(chain.from_iterable(map(self._observe, self._remembered)))
        worst = max(observation.value for observation in observations)
        return self._fit(observations + [Observation(candidate, 0, worst) for candidate in failed])

    def _fit(self, observations: Sequence[Observation]) -> Surrogate:
        def size(candidate: Candidate) -> float | None:
            return self._strategy.counted(candidate).get(PARAMETERS)

        return Surrogate(self._strategy.space, size, observations)

    def _further_objectives(self, candidates: Sequence[Candidate]) -> Array:
        """As (candidate, objective)."""
        further = self._plan.objectives[1:]
        values = np.empty((len(candidates), len(further)))
        for column, objective in enumerate(further):
            if objective.name in self._plan.spec.task.counted:
                counts = [self._strategy.counted(c)[objective.name] for c in candidates]
                values[:, column] = objective.sign * np.array(counts)
            else:
                values[:, column] = self._measured_or_predicted(objective, candidates)
        return values

    def _measured_or_predicted(
        self, objective: Objective, candidates: Sequence[Candidate]
    ) -> Array:
        def measured(candidate: Candidate) -> float:
            return objective.sign * self._trained[candidate].measured[objective.name]

        seen = [Observation(candidate, 1, measured(candidate)) for candidate in self._remembered]
        values = self._fit(seen).outcomes(candidates, np.zeros(1))[:, 0]
        for row, candidate in enumerate(candidates):
            if candidate in self._trained:
                values[row] = measured(candidate)
        return values

    def _find_corner(self, points: Array) -> Array:
        """The plan's reference, or else each objective's limit, or a little beyond all points."""
        if self._plan.reference:
            return np.array(self._plan.reference)
        corner = points.max(axis=0) + 0.1 * np.maximum(np.ptp(points, axis=0), 1e-9)
        for column, objective in enumerate(self._plan.objectives):
            if objective.limit is not None:
                corner[column] = objective.sign * objective.limit
        return np.asarray(corner)
