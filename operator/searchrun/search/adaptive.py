"""`strategy: adaptive`: spend epochs only where they are likely to move the front.

Candidates climb three rungs of epochs. In each generation the algorithm breeds many offspring,
and the few whose expected gain in hypervolume is greatest for their cost start on the first rung;
by the same measure, a few that were tried climb one rung, from their checkpoints. No candidate is
ruled out for good, so one that started slowly climbs once its like has been seen to end well.
"""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from random import Random
from statistics import NormalDist

import numpy as np

from searchrun.api.objectives import Point
from searchrun.search.algorithm import History, Population
from searchrun.search.gain import pick_by_gain
from searchrun.search.space import Candidate, Space
from searchrun.search.surrogate import Array, Observation, Surrogate

Seen = Mapping[Candidate, tuple[Sequence[float], Point]]
"""Each candidate's curve, which is empty if it failed, and its further objectives."""

_RUNGS = (1 / 15, 1 / 5, 1)  # of the epochs
_REACHING = (0.15, 0.12, 0.035)  # each rung in a generation, as a share of the population
_FINALISTS = 0.2
_SLOW = 0.25  # of the candidates, by their errors on the first rung
_TOP = len(_RUNGS) - 1
_BROODS = 8
_MOST_REMEMBERED = 400
# Wider than the surrogate's own doubt, which gives slow starters their chance.
_DEVIATIONS = np.array([NormalDist(sigma=1.5).inv_cdf((i + 0.5) / 15) for i in range(15)])


@dataclass(frozen=True)
class Terms:
    """What is known before any training."""

    space: Space
    population: int
    reference: tuple[float | None, ...]
    """For each objective, any value beyond which a candidate counts for nothing."""
    epochs: Callable[[Candidate], int]
    size: Callable[[Candidate], int | None]
    cost: Callable[[Candidate], float]

    def rungs(self, candidate: Candidate) -> list[int]:
        return [max(1, round(share * self.epochs(candidate))) for share in _RUNGS]


class Adaptive:
    def __init__(self, terms: Terms, seen: Seen) -> None:
        self._terms, self._seen = terms, seen
        tried = [candidate for candidate, (curve, _) in seen.items() if curve]
        self._rung = {c: sum(len(seen[c][0]) >= n for n in terms.rungs(c)) - 1 for c in tried}
        by_promise = sorted(tried, key=lambda c: (-self._rung[c], seen[c][0][-1]))
        self._remembered = by_promise[:_MOST_REMEMBERED]

        observations = [o for candidate in self._remembered for o in self._observe(candidate)]
        worst = max(observation.value for observation in observations)
        failed = [candidate for candidate in seen if candidate not in self._rung]
        observations += [Observation(c, 0, worst) for c in failed[-_MOST_REMEMBERED:]]
        self._surrogate = Surrogate(terms.space, terms.size, observations)

        points = np.hstack([self._surrogate.outcomes(tried, np.zeros(1)), self._others(tried)])
        self._expected = dict(zip(tried, points, strict=True))
        beyond = points.max(axis=0) + 0.1 * np.maximum(np.ptp(points, axis=0), 1e-9)
        limits = zip(terms.reference, beyond, strict=True)
        self._corner = np.array([otherwise if n is None else n for n, otherwise in limits])

    def propose(
        self, breed: Callable[[History, Random], Population], rng: Random
    ) -> tuple[Population, list[int]]:
        """The next generation, and the epochs that each of its candidates is to reach."""
        terms = self._terms
        history = dict.fromkeys(self._seen) | {c: tuple(v) for c, v in self._expected.items()}
        broods = [breed(history, rng) for _ in range(_BROODS)]
        bred = dict.fromkeys(c for brood in broods for c in brood.candidates if c not in history)
        offspring = [
            *bred,
            *terms.space.sample(terms.population - len(bred), {*history, *bred}, rng),
        ]

        plan = {candidate: terms.epochs(candidate) for candidate in self._wild_cards()}
        for rung, share in reversed(list(enumerate(_REACHING))):
            wanted = share * terms.population
            count = int(wanted + rng.random()) if rung else math.ceil(wanted)
            options = self._on(rung - 1, rung - 1) if rung else offspring
            options = [option for option in options if option not in plan]
            for candidate in self._pick(options, self._on(rung, _TOP), count):
                plan[candidate] = terms.rungs(candidate)[rung]
        return replace(broods[0], candidates=tuple(plan)), list(plan.values())

    def finalists(self) -> list[Candidate]:
        """Those that are trained in full, and the few that would add most to them."""
        finished, count = self._on(_TOP, _TOP), max(2, round(_FINALISTS * self._terms.population))
        return finished + self._pick(self._on(0, _TOP - 1), finished, count)

    def _wild_cards(self) -> list[Candidate]:
        """One of the slowest starters goes straight to the end, and another for as long as they
        end well. Without that, nothing could show that a slow start means little here."""
        early = {c: self._observe(c)[0].value for c in self._rung}
        slow = sorted(early, key=lambda c: -early[c])[: int(_SLOW * len(early))]
        ends = {c: self._seen[c][0][-1] for c in self._on(_TOP, _TOP)}
        if ends.keys() & slow and min(ends, key=lambda c: ends[c]) not in slow:
            return []
        return self._pick([c for c in slow if c not in ends], list(ends), 1)

    def _on(self, lowest: int, highest: int) -> list[Candidate]:
        return [candidate for candidate, rung in self._rung.items() if lowest <= rung <= highest]

    def _observe(self, candidate: Candidate) -> list[Observation]:
        """An early rung counts with the best of its last third, since single epochs are noisy."""
        curve, rungs = self._seen[candidate][0], self._terms.rungs(candidate)
        reached = {epochs: rung for rung, epochs in enumerate(rungs) if epochs <= len(curve)}
        return [
            Observation(
                candidate, rung / _TOP, min(curve[n - 1 if rung == _TOP else 2 * n // 3 : n])
            )
            for n, rung in reached.items()
        ]

    def _others(self, candidates: Sequence[Candidate]) -> Array:
        """The further objectives: a network's size is known; a custom trainer's are modelled."""
        terms, count = self._terms, len(self._terms.reference) - 1
        if not count or terms.size(candidates[0]):
            return np.array([[terms.size(c)][:count] for c in candidates], dtype=float)
        columns = []
        for objective in range(count):
            seen = [Observation(c, 1, self._seen[c][1][objective]) for c in self._remembered]
            columns.append(
                Surrogate(terms.space, terms.size, seen).outcomes(candidates, np.zeros(1))
            )
        known = (self._seen.get(candidate, ((), ()))[1] for candidate in candidates)
        return np.array(
            [own or guess for own, guess in zip(known, np.hstack(columns), strict=True)]
        )

    def _pick(
        self, options: Sequence[Candidate], rivals: Sequence[Candidate], count: int
    ) -> list[Candidate]:
        if not options or not count:
            return []
        picked = pick_by_gain(
            errors=self._surrogate.outcomes(options, _DEVIATIONS),
            others=self._others(options),
            costs=np.array([self._terms.cost(option) for option in options]),
            rivals=np.reshape([self._expected[rival] for rival in rivals], (-1, len(self._corner))),
            corner=self._corner,
            count=count,
        )
        return [options[index] for index in picked]
