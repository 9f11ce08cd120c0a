"""The candidates that a long search goes on looking at, so that a step costs no more over time."""

from collections.abc import Collection
from typing import get_args

from searchrun.api.objectives import Point
from searchrun.api.records import Mode, Trial
from searchrun.search.front import find_front
from searchrun.search.space import Candidate
from searchrun.search.strategies.base import LatestTrials, Strategy

_MOST = 1500
_OF_A_FRONT, _MOST_ACCURATE = 150, 100


def narrowed(
    strategy: Strategy, trials: LatestTrials, needed: Collection[Candidate]
) -> dict[Candidate, Trial]:
    """All of them, while they are few. Then the `needed`, and of each mode the front and the most
    accurate others."""
    if len(trials) <= _MOST:
        return dict(trials)
    kept = set(needed)
    for mode in get_args(Mode):
        points: dict[Candidate, Point] = {}
        for candidate, trial in trials.items():
            if trial.mode == mode and (point := strategy.fitness(trial)):
                points[candidate] = point
        kept.update(find_front(points, points.__getitem__)[:_OF_A_FRONT])
        kept.update(sorted(points, key=points.__getitem__)[:_MOST_ACCURATE])
    return {candidate: trial for candidate, trial in trials.items() if candidate in kept}
