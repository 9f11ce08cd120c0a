"""LightGBM as a forecaster of hours, on lags, the calendar and inputs that are known ahead."""

from itertools import product

import numpy as np

from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.forecast.panel import Panel

_DAYS_BACK = np.array([1, 2, 3, 4, 5, 6, 7, 14, 21, 28])
_LEVEL_SPANS = (0, 168, 672)


def by_lightgbm(panel: Panel, origins: Array) -> Array:
    """Trees cannot follow growth, so it may forecast the ratio to the last weeks' mean.
    That, its size and its number of trees are chosen on the last fifth before the first origin."""
    import lightgbm

    filled = panel.filled()
    earlier = np.arange(24, origins[0] - panel.horizon + 1)
    targets = panel.targets(earlier).ravel()
    known = np.flatnonzero(~np.isnan(targets))
    split = 4 * len(known) // 5
    tried = []
    for span, leaves in product(_LEVEL_SPANS, (31, 127)):
        x, level = _features(filled, earlier, span)

        def dataset(rows: Array, x: Array = x, level: Array = level) -> lightgbm.Dataset:
            return lightgbm.Dataset(x[rows], (targets / level)[rows], weight=level[rows] ** 2)

        settings = {
            "learning_rate": 0.05,
            "num_leaves": leaves,
            "feature_fraction": 0.5,
            "verbose": -1,
        }
        stopping = [lightgbm.early_stopping(50, verbose=False)]
        model = lightgbm.train(
            settings, dataset(known[:split]), 2000, [dataset(known[split:])], callbacks=stopping
        )
        errors = (model.predict(x) * level - targets)[known[split:]]
        tried.append(
            (np.mean(np.square(errors)), span, settings, model.best_iteration, dataset(known))
        )
    _, span, settings, trees, training = min(tried, key=lambda each: each[0])
    x, level = _features(filled, origins, span)
    return np.asarray(lightgbm.train(settings, training, trees).predict(x) * level).reshape(
        len(origins), -1
    )


def _features(panel: Panel, origins: Array, span: int) -> tuple[Array, Array]:
    """With the level that values are divided by: the mean of the last `span` hours, or 1."""
    steps, week = panel.steps_ahead, panel.past(origins, 168)
    level = np.ones((len(origins), 1))
    if span:
        level += np.nanmean(panel.past(origins, span), axis=1, keepdims=True)
    values = [panel.at(origins, steps - 24 * days) for days in _DAYS_BACK]
    values += [week[:, -back, None] for back in (1, 2, 3)]
    values += [np.nanmean(week[:, -hours:], axis=1, keepdims=True) for hours in (24, 168)]
    positions = panel.positions(origins)[:, None] + steps
    columns = [steps, positions % 24, positions // 24 % 7, *(each / level for each in values)]
    for signal in range(1, panel.values.shape[1]):
        columns += [panel.at(origins, steps - back, signal) for back in (0, 1, 2, 24, 168)]
    features = np.stack(np.broadcast_arrays(*columns), axis=2).reshape(-1, len(columns))
    return features, level.repeat(panel.horizon)
