"""The non-dominated set, and how much it dominates."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

import moocore
import numpy as np

from searchrun.search.algorithm import Objectives

Item = TypeVar("Item")


def find_front(items: Iterable[Item], objectives: Callable[[Item], Objectives]) -> list[Item]:
    """The items that no other dominates, best first objective first. Of equals, the earliest."""
    ranked = sorted(items, key=objectives)
    if not ranked:
        return []
    keep = moocore.is_nondominated([objectives(item) for item in ranked])
    return [item for item, kept in zip(ranked, keep, strict=True) if kept]


def hypervolume(points: Sequence[Objectives], reference: Objectives) -> float:
    """The share of the box from the origin to `reference` that the points dominate."""
    if not points:
        return 0.0
    return float(moocore.hypervolume(np.divide(points, reference), ref=np.ones(len(reference))))
