"""The non-dominated set, and how much it dominates."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import moocore
import numpy as np

from searchrun.api.objectives import Point
from searchrun.api.records import Plan, Trial
from searchrun.api.status import MAX_FRONT

Item = TypeVar("Item")


def find_front(items: Iterable[Item], objectives: Callable[[Item], Point]) -> list[Item]:
    """The items that no other dominates, best first objective first. Of equals, the earliest."""
    ranked = sorted(items, key=objectives)
    if not ranked:
        return []
    keep = moocore.is_nondominated([(*objectives(item), 0) for item in ranked])  # it needs two
    return [item for item, kept in zip(ranked, keep, strict=True) if kept]


def measured_front(plan: Plan, trials: Sequence[Trial]) -> list[Trial]:
    """Of each candidate's longest trial, leaving out any that failed or is beyond a limit."""
    failed = {trial.id for trial in trials if trial.problem}
    by_length = sorted(trials, key=lambda trial: (trial.asked_epochs, trial.id))
    longest = {trial.id: trial for trial in by_length if trial.curve and trial.id not in failed}
    allowed = (trial for trial in longest.values() if not plan.excess(trial))
    return find_front(allowed, plan.point)[:MAX_FRONT]


def best_first(plan: Plan, trials: Sequence[Trial]) -> list[Trial]:
    """Trained ones, by how far they are beyond the limits, and then front by front."""
    fronts = moocore.pareto_rank(np.array([(*plan.point(trial), 0) for trial in trials]))
    order = np.lexsort((fronts, [plan.excess(trial) for trial in trials]))
    return [trials[place] for place in order]


def hypervolume(points: Sequence[Point], reference: Point) -> float:
    """The share of the box from the origin to `reference` that the points dominate."""
    if not points:
        return 0.0
    shares = np.divide(points, reference)
    if len(reference) == 1:  # moocore needs two objectives
        shares = np.column_stack([shares, np.zeros(len(shares))])
    return float(moocore.hypervolume(shares, ref=np.ones(shares.shape[1])))
