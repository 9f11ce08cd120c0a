"""Regression trees."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .arrays import Array


@dataclass(frozen=True)
class Tree:
    """An entry in each array for each node. The root is first, and a leaf leads to itself."""

    feature: Array
    threshold: Array
    left: Array
    right: Array
    value: Array

    @property
    def parameters(self) -> int:
        """A feature and a threshold for each split, and a value for each leaf."""
        splits = len(self.value) // 2
        return 2 * splits + splits + 1

    def add_predictions(self, columns: Array, total: Array) -> None:
        """`columns` are (feature, row). Each node parts its rows between its two children."""
        reached = [(0, np.arange(len(total)))]
        while reached:
            node, rows = reached.pop()
            if self.left[node] == node:
                total[rows] += self.value[node]
            elif len(rows):
                goes_left = columns[self.feature[node]][rows] <= self.threshold[node]
                reached.append((self.left[node], rows.compress(goes_left)))
                reached.append((self.right[node], rows.compress(~goes_left)))


def sum_of_trees(trees: Sequence[Tree], features: Array) -> Array:
    columns, total = np.ascontiguousarray(features.T), np.zeros(len(features))
    for tree in trees:
        tree.add_predictions(columns, total)
    return total
