"""A single series' linear forecasters, and their weighted mean, which a network corrects."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from searchrun_trainer.portable.forecast.members import Forecaster
from searchrun_trainer.portable.forecast.regressors import Regressors
from searchrun_trainer.tasks.forecast.fitting import Fitted, FittingSeries
from searchrun_trainer.tasks.forecast.regression import PENALTIES, choose_regressors, fit_regression
from searchrun_trainer.tasks.forecast.smoothing import fit_smoothing

_LONGEST_PROFILE = 48  # steps; each is a regressor for every step


class LinearForecasters(NamedTuple):
    smoothing: Forecaster
    autoregression: Forecaster
    linear_model: tuple[Forecaster, ...]
    """Those two and a wider regression, weighted by their errors."""


def fit_linear_forecasters(series: FittingSeries) -> LinearForecasters:
    regressors = choose_regressors(series)
    smoothing = fit_smoothing(series)
    autoregression = fit_regression(series, regressors)
    wider = fit_regression(series, _widened(regressors, series), PENALTIES)
    linear_model = _weighted([smoothing, autoregression, wider])
    return LinearForecasters(smoothing.forecaster, autoregression.forecaster, linear_model)


def _widened(regressors: Regressors, series: FittingSeries) -> Regressors:
    """Few lags, but means over ever longer spans, and the seasons' latest profiles."""
    steps = len(series.values)
    seasons = series.seasons if series.horizon <= _LONGEST_PROFILE else []
    return replace(
        regressors,
        lags=regressors.lags[:3],
        mean_spans=tuple(2**n for n in range(1, 11) if 2**n < steps / 8),
        profile_periods=tuple(season for season in seasons if 3 * season < steps),
    )


def _weighted(fits: Sequence[Fitted]) -> tuple[Forecaster, ...]:
    errors = np.maximum([fitted.error for fitted in fits], 1e-30)
    weights = (errors.min() / errors) ** 4
    pairs = zip(fits, (weights / weights.sum()).tolist(), strict=True)
    return tuple(replace(fitted.forecaster, weight=weight) for fitted, weight in pairs)
