"""The linear forecasters: the baselines, and the linear model that a network corrects."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from searchrun_trainer.portable.forecast.members import Forecaster, Regression
from searchrun_trainer.portable.forecast.regressors import Regressors
from searchrun_trainer.tasks.forecast.fitting import Fitted, FittingSeries, best_fit
from searchrun_trainer.tasks.forecast.regression import PENALTIES, choose_regressors, fit_regression
from searchrun_trainer.tasks.forecast.smoothing import fit_smoothing


class LinearForecasters(NamedTuple):
    baselines: dict[str, Forecaster]
    linear_model: tuple[Forecaster, ...]
    """Smoothing, the autoregression and a wider regression, weighted by their errors."""


def fit_linear_forecasters(series: FittingSeries) -> LinearForecasters:
    regressors = choose_regressors(series)
    smoothing = fit_smoothing(series)
    autoregression = fit_regression(series, regressors)
    wider = fit_regression(series, _widened(regressors, series), PENALTIES)
    seasonal_naive = best_fit(_repeating(series, season) for season in series.seasons or [1])
    baselines = {
        "last-value": _repeating(series, 1).forecaster,
        "seasonal-naive": seasonal_naive.forecaster,
        "smoothing": smoothing.forecaster,
        "autoregression": autoregression.forecaster,
    }
    return LinearForecasters(baselines, _weighted([smoothing, autoregression, wider]))


def _widened(regressors: Regressors, series: FittingSeries) -> Regressors:
    """Few lags, but means over ever longer spans, and the seasons' latest profiles."""
    steps = len(series.values)
    return replace(
        regressors,
        lags=regressors.lags[:3],
        mean_spans=tuple(2**n for n in range(1, 11) if 2**n < steps / 8),
        profile_periods=tuple(season for season in series.seasons if 3 * season < steps),
    )


def _repeating(series: FittingSeries, season: int) -> Fitted:
    """Each step is forecast as the latest value at its phase of the season."""
    lag_of_step = season - 1 - np.arange(series.horizon) % season
    lags = np.unique(lag_of_step)
    coefficients = np.vstack([np.zeros(series.horizon), lags[:, None] == lag_of_step])
    naive = Regression(regressors=Regressors(lags=tuple(lags.tolist())), coefficients=coefficients)
    return Fitted(naive, series.in_sample_error(naive))


def _weighted(fits: Sequence[Fitted]) -> tuple[Forecaster, ...]:
    errors = np.maximum([fitted.error for fitted in fits], 1e-30)
    weights = (errors.min() / errors) ** 4
    pairs = zip(fits, (weights / weights.sum()).tolist(), strict=True)
    return tuple(replace(fitted.forecaster, weight=weight) for fitted, weight in pairs)
