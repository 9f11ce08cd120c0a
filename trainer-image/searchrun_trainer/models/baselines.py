"""Simple models on summaries of each window, which a network has to beat to be worth having."""

import numpy as np
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from searchrun_trainer.data.dataset import Dataset
from searchrun_trainer.data.fleet import Array
from searchrun_trainer.data.windows import Windows

_WINDOW = 30
_MOST_WINDOWS = 50_000
_BLOCK = 8192


def score_baselines(training: Dataset, judged: Dataset) -> dict[str, float]:
    """Fit each on the training windows, and give its RMSE on the held-out windows of `judged`."""
    windows = training.training[:: -(-len(training.training) // _MOST_WINDOWS)]
    known = _summarise(training.series, windows)
    unknown = _summarise(judged.series, judged.held_out)
    baselines = {
        "mean": DummyRegressor(),
        "ridge": make_pipeline(StandardScaler(), Ridge()),
        "boosting": HistGradientBoostingRegressor(early_stopping=False, random_state=0),
    }
    return {
        name: judged.held_out.rmse(baseline.fit(known, windows.labels).predict(unknown))
        for name, baseline in baselines.items()
    }


def _summarise(series: Array, windows: Windows) -> Array:
    """Each signal's mean, slope and latest level."""
    time = np.linspace(-1, 1, _WINDOW)
    latest = np.arange(_WINDOW) >= _WINDOW - 3
    weights = np.array([np.full(_WINDOW, 1 / _WINDOW), time / (time @ time), latest / 3])
    blocks = (windows[start : start + _BLOCK] for start in range(0, len(windows), _BLOCK))
    summaries = np.concatenate([weights @ block.gather(series, _WINDOW) for block in blocks])
    return summaries.reshape(len(windows), -1)
