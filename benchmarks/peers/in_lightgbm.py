"""LightGBM as a forecaster of hours, on lags, the calendar and inputs that are known ahead."""

import numpy as np

from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.forecast.panel import Panel

_DAYS_BACK = np.array([1, 2, 3, 4, 5, 6, 7, 14, 21, 28])


def by_lightgbm(panel: Panel, origins: Array) -> Array:
    """Its number of trees is chosen on the last fifth before the first origin."""
    import lightgbm

    filled = panel.filled()
    earlier = np.arange(24, origins[0] - panel.horizon + 1)
    x, y = _features(filled, earlier), panel.targets(earlier).ravel()
    x, y = x[~np.isnan(y)], y[~np.isnan(y)]
    split = 4 * len(y) // 5
    settings = {"learning_rate": 0.05, "num_leaves": 63, "feature_fraction": 0.6, "verbose": -1}
    tried = lightgbm.train(
        settings,
        lightgbm.Dataset(x[:split], y[:split]),
        2000,
        [lightgbm.Dataset(x[split:], y[split:])],
        callbacks=[lightgbm.early_stopping(50, verbose=False)],
    )
    model = lightgbm.train(settings, lightgbm.Dataset(x, y), tried.best_iteration)
    return np.asarray(model.predict(_features(filled, origins))).reshape(len(origins), -1)


def _features(panel: Panel, origins: Array) -> Array:
    steps, week = panel.steps_ahead, panel.past(origins, 168)
    positions = panel.positions(origins)[:, None] + steps
    columns = [steps, positions % 24, positions // 24 % 7]
    columns += [panel.at(origins, steps - 24 * days) for days in _DAYS_BACK]
    columns += [week[:, -back, None] for back in (1, 2, 3)]
    columns += [np.nanmean(week[:, -span:], axis=1, keepdims=True) for span in (24, 168)]
    for signal in range(1, panel.values.shape[1]):
        columns += [panel.at(origins, steps - back, signal) for back in (0, 24, 168)]
    return np.stack(np.broadcast_arrays(*columns), axis=2).reshape(-1, len(columns))
