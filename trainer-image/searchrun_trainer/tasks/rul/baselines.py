"""Simple models on summaries of each window, which a network has to beat to be worth having.

Each is turned into plain numbers, which `portable.rul.run_baseline` evaluates.
"""

from typing import Any

import numpy as np

from searchrun_trainer.data.dataset import Array, How


def fit_baselines(summaries: Array, labels: Array) -> dict[str, How]:
    from sklearn.ensemble import HistGradientBoostingRegressor
    from sklearn.linear_model import Ridge

    labels = labels.astype(np.float64)
    constant = {"intercept": labels.mean(), "weights": [0] * summaries.shape[1], "trees": []}
    deviation = np.maximum(summaries.std(axis=0), 1e-6)
    ridge = Ridge().fit(summaries / deviation, labels)
    boosting = HistGradientBoostingRegressor(early_stopping=False, random_state=0)
    trees = [_as_lists(tree.nodes) for (tree,) in boosting.fit(summaries, labels)._predictors]
    return {
        "mean": constant,
        "ridge": constant
        | {"intercept": ridge.intercept_, "weights": (ridge.coef_ / deviation).tolist()},
        "boosting": constant | {"trees": trees},
    }


def _as_lists(nodes: Array) -> list[Any]:
    left, right = (
        np.where(nodes["is_leaf"], np.arange(len(nodes)), nodes[side]) for side in ("left", "right")
    )
    columns = nodes["feature_idx"], nodes["num_threshold"], left, right, nodes["value"]
    return [column.tolist() for column in columns]
