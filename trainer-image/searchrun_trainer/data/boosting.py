"""Boosted trees, from scikit-learn to the portable model."""

from typing import Any

import numpy as np

from searchrun_trainer.portable.trees import Tree

DECIMALS = 4
"""Trees are fitted to rounded features, and split halfway between two roundings. Otherwise a value
that recurs would lie on a threshold, and its rounding errors would choose the branch."""


def trees_of(boosting: Any) -> tuple[Tree, ...]:
    """scikit-learn has no public way to them. So pyproject.toml bounds its version, and a test
    holds these trees to its own predictions."""
    trees = []
    for (predictor,) in boosting._predictors:
        nodes = predictor.nodes
        itself = np.arange(len(nodes))
        left = np.where(nodes["is_leaf"], itself, nodes["left"])
        right = np.where(nodes["is_leaf"], itself, nodes["right"])
        below = np.floor(nodes["num_threshold"] * 10**DECIMALS + 0.25)
        thresholds = (below + 0.5) / 10**DECIMALS
        trees.append(Tree(nodes["feature_idx"], thresholds, left, right, nodes["value"]))
    return tuple(trees)


def intercept_of(boosting: Any) -> float:
    return float(boosting._baseline_prediction.item())
