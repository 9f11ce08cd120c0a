"""Fitting exponential smoothing, with statsmodels."""

import warnings
from typing import Any

import numpy as np

from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.forecast.single import HoltWinters
from searchrun_trainer.tasks.forecast.fitting import Fitted, FittingSeries

_MOST_STEPS = 5_000
_LONGEST_SEASON = 200


def fit_smoothing(series: FittingSeries) -> Fitted:
    """Additive Holt-Winters, with the season that has the least AIC, or none."""
    values = series.filled.series(0).values[-_MOST_STEPS:, 0]
    seasons = [s for s in series.seasons if s <= _LONGEST_SEASON and 2 * s + 10 < len(values)]
    fits = [_fit(values, series.trends, season) for season in (None, *seasons)]
    found = min(fits, key=lambda fit: fit.aic).params

    def number(name: str) -> float:
        """That of a part which the model lacks is None or NaN."""
        return float(np.nan_to_num(found[name] or 0))

    season = np.nan_to_num(found["initial_seasons"])
    season = season if len(season) else np.zeros(1)
    smoothing = HoltWinters(
        alpha=number("smoothing_level"),
        beta=number("smoothing_trend"),
        gamma=number("smoothing_seasonal"),
        initial_trend=number("initial_trend"),
        initial_season=np.roll(season, len(series.values) - len(values)),
        begins_with_mean=True,
    )
    count = len(season) + 3
    error = series.in_sample_error(smoothing) * (len(values) + count) / (len(values) - count)
    return Fitted(smoothing, error)


def _fit(values: Array, trends: bool, season: int | None) -> Any:
    from statsmodels.tsa.holtwinters import ExponentialSmoothing

    with warnings.catch_warnings(action="ignore"):
        model = ExponentialSmoothing(
            values,
            trend="add" if trends else None,
            seasonal="add" if season else None,
            seasonal_periods=season,
            initialization_method="heuristic",
        )
        return model.fit(use_brute=len(values) < 500)
