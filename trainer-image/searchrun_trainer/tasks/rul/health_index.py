"""A quick estimate of the life left from the signals alone, for the hazard to depend on."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from searchrun_trainer.portable.arrays import Array

PARTS = 3
_MOST_WINDOWS = 4_000


@dataclass(frozen=True)
class HealthIndex:
    """Lives are dealt into parts, and a part's index comes from models of the others. So it is as
    good for the lives that were fitted as for new ones."""

    models: tuple[Any, ...]

    @classmethod
    def fit(cls, summaries: Array, labels: Array, parts: Array) -> Self:
        from sklearn.ensemble import HistGradientBoostingRegressor, VotingRegressor
        from sklearn.linear_model import Ridge

        boosting = HistGradientBoostingRegressor(
            learning_rate=0.2,
            max_iter=30,
            max_leaf_nodes=8,
            max_features=0.3,
            max_bins=31,
            early_stopping=False,
            random_state=0,
        )
        models = []
        for part in range(PARTS):
            others = np.flatnonzero(parts != part)
            others = others[:: len(others) // _MOST_WINDOWS + 1]
            mean = VotingRegressor([("ridge", Ridge()), ("boosting", boosting)], weights=[1, 2])
            models.append(mean.fit(summaries[others], labels[others]))
        return cls(tuple(models))

    def predict(self, summaries: Array, parts: Array) -> Array:
        return np.choose(parts, [model.predict(summaries) for model in self.models])
