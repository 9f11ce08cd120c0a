"""Choosing a batch's trials one by one, each as if the earlier ones had turned out as expected."""

from collections.abc import Collection, Sequence
from itertools import islice
from random import Random

import numpy as np

from searchrun.search.axes import Array
from searchrun.search.bayesian import OptionSearch
from searchrun.search.outlook import Outlook
from searchrun.search.rungs import Rungs
from searchrun.search.space import Candidate, Space

_CLIMBERS = 40
_THRIFT = 0.6  # a gain counts over this power of its cost: one trial's gain undervalues long ones


class BatchChooser:
    def __init__(
        self,
        space: Space,
        rungs: Rungs,
        outlook: Outlook,
        seen: Collection[Candidate],
        offspring: Sequence[Candidate] | None,
        rng: Random,
    ) -> None:
        """New candidates are from among the `offspring`, or without them from anywhere."""
        self.goals: dict[Candidate, int] = {}
        """The rung for each that has been chosen."""
        self._space, self._rungs, self._outlook, self._rng = space, rungs, outlook, rng
        self._seen, self._offspring = seen, offspring
        self._search = OptionSearch(space, outlook, np.random.default_rng(rng.getrandbits(64)))
        self._unfinished = [c for c in outlook.leaders() if outlook.rung[c] < rungs.top]

    def choose(self, highest: int, busy: Collection[Candidate]) -> int | None:
        """One more trial, up to this rung. It gives that one's epochs, or None if none is left."""
        idle = (c for c in self._unfinished if c not in busy and c not in self.goals)
        climbers = [c for c in islice(idle, _CLIMBERS) if self._outlook.rung[c] < highest]
        done = [self._rungs.usual[self._outlook.rung[c]] for c in climbers]
        options = climbers + self._best_new(highest)
        if not options:
            return None
        done += [0] * (len(options) - len(climbers))
        worth = self._worth(self._outlook.shares(options), np.array(done), highest)
        rung, place = map(int, np.unravel_index(worth.argmax(), worth.shape))

        chosen = options[place]
        self.goals[chosen] = rung
        self._outlook.promise({chosen: rung})
        epochs = self._rungs.epochs(self._space.genes(chosen))
        return epochs[rung] - (epochs[self._outlook.rung[chosen]] if done[place] else 0)

    def _best_new(self, highest: int) -> list[Candidate]:
        def worth(shares: Array) -> Array:
            return np.asarray(self._worth(shares, np.zeros(1), highest).max(axis=0))

        if self._offspring is not None:
            return [candidate for candidate in self._offspring if candidate not in self.goals]
        for option in self._search.ranked(worth):
            candidate = self._space.shrink(option, self._rng)
            if candidate not in self._seen and candidate not in self.goals:
                return [candidate]
        return self._space.sample(1, {*self._seen, *self.goals}, self._rng)

    def _worth(self, shares: Array, done: Array, highest: int) -> Array:
        """As (rung, candidate), for candidates that have had these epochs."""
        costs = np.array(self._rungs.usual)[: highest + 1, None] - done
        gains = self._outlook.gains(shares)[: highest + 1]
        return np.where(costs > 0, gains / np.maximum(costs, 1) ** _THRIFT, -1)
