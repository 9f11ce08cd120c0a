"""Trees as tables of splits and leaves."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from searchrun.api.firmware.parts import Parts
from searchrun_trainer.export.c.program import Program
from searchrun_trainer.portable.trees import Tree

_OF_A_SPLIT = 2.5  # operations


class Forest(NamedTuple):
    pointer: str
    parts: Parts
    """Without its tables, which the program has counted."""


def add_trees(program: Program, trees: Sequence[Tree]) -> Forest:
    sizes = [len(tree.value) for tree in trees]
    roots = np.cumsum(sizes) - sizes
    offsets = np.repeat(roots, sizes)
    left = np.concatenate([tree.left for tree in trees]) + offsets
    right = np.concatenate([tree.right for tree in trees]) + offsets
    is_leaf = left == np.arange(len(left))
    numbers = np.where(is_leaf, -np.cumsum(is_leaf), np.cumsum(~is_leaf) - 1)
    features = np.concatenate([tree.feature for tree in trees])[~is_leaf]
    thresholds = np.concatenate([tree.threshold for tree in trees])[~is_leaf]
    leaves = np.concatenate([tree.value for tree in trees])[is_leaf]
    children = numbers[np.column_stack([left, right])[~is_leaf]]
    pointer = program.struct(
        "forest",
        "trees",
        count=len(trees),
        roots=program.array("roots", numbers[roots], "int16_t"),
        children=program.array("children", children, "int16_t"),
        features=program.array("features", features, "int16_t"),
        thresholds=program.array("thresholds", thresholds),
        leaves=program.array("leaves", leaves),
    )
    depths = np.log2(np.add(sizes, 1))  # of a usual leaf, and one for the tree itself
    return Forest(pointer, Parts(kernels=("trees",), operations=int(_OF_A_SPLIT * depths.sum())))
