"""Choosing candidates by the hypervolume that they are expected to add."""

import math
from itertools import product

import numpy as np

from searchrun.search.axes import Array

_CELLS = {1: 96, 2: 14}  # along each further objective, by their number


def pick_by_gain(
    errors: Array, others: Array, costs: Array, rivals: Array, corner: Array, count: int
) -> list[int]:
    """One by one, the options that add most for their cost to the rivals and the earlier picks.

    `errors` holds equally likely outcomes of each option's first objective, ascending, and
    `others` its further objectives, which are taken as known. A rival is a row of all objectives.
    """
    starts, areas = _cells(np.vstack([others, rivals[:, 1:]]), corner[1:])
    reaches = np.asarray((others[:, None] <= starts).all(axis=2))
    rivals_reach = (rivals[:, None, 1:] <= starts).all(axis=2)
    # In each cell, the least error that is already to be had there.
    ceiling = np.where(rivals_reach, rivals[:, :1], np.inf).min(axis=0, initial=corner[0])
    below = _expected_below(errors, ceiling)
    picked: list[int] = []
    for _ in range(min(count, len(errors))):
        gains = (below * reaches) @ areas / costs
        worth = np.round(gains / (gains.max() or 1), 7)  # later digits depend on the LAPACK
        worth[picked] = -1
        # Where nothing is expected to gain, the most hopeful error decides.
        best = int(np.lexsort((errors[:, 0], -worth))[0])
        picked.append(best)
        lowered = reaches[best] & (np.median(errors[best]) < ceiling)
        ceiling[lowered] = np.median(errors[best])
        below[:, lowered] = _expected_below(errors, ceiling[lowered])
    return picked


def _expected_below(errors: Array, ceiling: Array) -> Array:
    """By how much each option stays under each cell's ceiling, on average."""
    total = np.zeros((len(errors), len(ceiling)))
    for outcome in errors.T:
        total += np.maximum(ceiling - outcome[:, None], 0)
    total /= errors.shape[1]
    return total


def _cells(points: Array, corner: Array) -> tuple[Array, Array]:
    """A grid over the further objectives, finest at their best: each cell's start, and its area."""
    edges = []
    for values, end in zip(points.T, corner, strict=True):
        shares = np.linspace(0, 1, _CELLS[len(corner)]) ** 2
        inner = np.unique(np.quantile(values, shares, method="lower"))
        edges.append(np.append(inner[inner < end], end))
    areas = np.array([math.prod(sides) for sides in product(*map(np.diff, edges))], dtype=float)
    starts = np.array(list(product(*(edge[:-1] for edge in edges))))
    return starts.reshape(len(areas), len(edges)), areas
