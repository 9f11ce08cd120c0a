"""Boosted trees, from scikit-learn to the portable model."""

from typing import Any

import numpy as np

from searchrun_trainer.portable.trees import Tree


def trees_of(boosting: Any) -> tuple[Tree, ...]:
    """scikit-learn has no public way to them. So pyproject.toml bounds its version, and a test
    holds these trees to its own predictions."""
    trees = []
    for (predictor,) in boosting._predictors:
        nodes = predictor.nodes
        itself = np.arange(len(nodes))
        left = np.where(nodes["is_leaf"], itself, nodes["left"])
        right = np.where(nodes["is_leaf"], itself, nodes["right"])
        trees.append(
            Tree(nodes["feature_idx"], nodes["num_threshold"], left, right, nodes["value"])
        )
    return tuple(trees)


def intercept_of(boosting: Any) -> float:
    return float(boosting._baseline_prediction.item())
