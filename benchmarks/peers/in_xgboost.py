"""XGBoost's accelerated failure time model, on rolling summaries of C-MAPSS's engines."""

from itertools import product

import numpy as np
import pandas as pd
from scipy import stats

from searchrun_trainer.portable.arrays import Array

_LAWS = {"normal": stats.norm, "logistic": stats.logistic}
_SCALES, _DEPTHS = (0.05, 0.1, 0.2), (4, 6)
_SPANS = (5, 15, 40)
_CENSORED_AT = 125


def survival_risks(seen: pd.DataFrame, unseen: pd.DataFrame, within: int) -> Array:
    """For each unseen row. Its settings are those with the best Brier score on a fifth of the
    seen engines. Long lives are censored, so that it attends to the short ones."""
    import xgboost

    features = _features(pd.concat([seen, unseen]), len(seen))
    left = (seen.groupby("unit").cycle.transform("max") - seen.cycle).to_numpy()
    validates = (seen.unit % 5 == 0).to_numpy()

    def matrix(rows: Array | slice) -> xgboost.DMatrix:
        time = left[rows] + 1.0
        upper = np.where(time > _CENSORED_AT, np.inf, time)
        lower = np.minimum(time, _CENSORED_AT)
        return xgboost.DMatrix(
            features[: len(seen)][rows], label_lower_bound=lower, label_upper_bound=upper
        )

    def risks(model: xgboost.Booster, rows: Array, law: str, scale: float) -> Array:
        log_time = model.predict(xgboost.DMatrix(rows), output_margin=True)
        return np.asarray(_LAWS[law].cdf((np.log(within + 1.5) - log_time) / scale))

    tried = []
    for law, scale, depth in product(_LAWS, _SCALES, _DEPTHS):
        settings = {"objective": "survival:aft", "aft_loss_distribution": law, "max_depth": depth}
        settings |= {"aft_loss_distribution_scale": scale, "learning_rate": 0.08, "max_bin": 64}
        settings |= {
            "colsample_bynode": 0.3,
            "subsample": 0.7,
            "base_score": 100,
            "max_delta_step": 1,
        }
        model = xgboost.train(settings, matrix(~validates), 400)
        for trees, spread in product((100, 200, 400), (0.04, 0.06, 0.08, 0.11, 0.15)):
            risk = risks(model[:trees], features[: len(seen)][validates], law, spread)
            brier = np.mean(np.square(risk - (left[validates] <= within)))
            tried.append((brier, settings, trees, law, spread))
    _, settings, trees, law, spread = min(tried, key=lambda each: each[0])
    return risks(
        xgboost.train(settings, matrix(slice(None)), trees), features[len(seen) :], law, spread
    )


def _features(rows: pd.DataFrame, seen: int) -> Array:
    """The sensors are scaled within the six regimes, by the first rows that are `seen`."""
    sensors, regimes = rows.filter(like="sensor"), rows.setting1.round()
    by_regime = sensors[:seen].groupby(regimes[:seen])
    scaled = (sensors - by_regime.mean().loc[regimes].to_numpy()) / (
        by_regime.std().loc[regimes].to_numpy() + 1e-6
    )
    engines = scaled.groupby(rows.unit, sort=False)
    start = engines.transform(lambda x: x.where(np.arange(len(x)) < 20).expanding().mean())
    means = [engines.transform(lambda x, n=span: x.ewm(span=n).mean()) for span in _SPANS]
    columns = [rows.cycle, *means, means[1] - start, means[0] - means[2], means[1] - means[2]]
    return np.column_stack(columns).astype(np.float32)
