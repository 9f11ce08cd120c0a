"""Fitting a series' preprocessing."""

from collections.abc import Sequence

import numpy as np

from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.preprocessing import Logarithm, Preprocessing, Standardisation
from searchrun_trainer.tasks.forecast.fitting import FittingSeries
from searchrun_trainer.tasks.forecast.regression import choose_regressors, fit_regression

_CLEARLY_BETTER = 0.95


def fit_scaling(training: Array, logarithm: Logarithm | None) -> Preprocessing:
    values = logarithm.apply(training) if logarithm else training
    deviation = np.nanstd(values, axis=0)
    scaling = Standardisation(np.nanmean(values, axis=0), np.where(deviation > 0, deviation, 1))
    return Preprocessing((logarithm, scaling) if logarithm else (scaling,))


def fit_panel_scaling(training: Array) -> Preprocessing:
    """The value stays as it is, since each window scales its own."""
    (scaling,) = fit_scaling(training, None).steps
    assert isinstance(scaling, Standardisation)
    return Preprocessing(
        (Standardisation(np.r_[0, scaling.center[1:]], np.r_[1, scaling.scale[1:]]),)
    )


def choose_logarithm(values: Array, periods: Sequence[float]) -> Logarithm | None:
    """Where logarithms make an autoregression clearly better, as growing seasons do."""
    floor = float(np.nanmin(values[:, 0])) / 10
    if floor <= 0:
        return None
    logarithm = Logarithm(floor)
    with_it = _one_step_error(values, periods, logarithm)
    without = _one_step_error(values, periods, None)
    return logarithm if with_it < _CLEARLY_BETTER * without else None


def _one_step_error(values: Array, periods: Sequence[float], logarithm: Logarithm | None) -> float:
    preprocessing = fit_scaling(values, logarithm)
    series = FittingSeries(preprocessing.scale(values), periods, horizon=1)
    regression = fit_regression(series, choose_regressors(series)).forecaster
    forecasts = regression.forecast(series.filled, series.origins, {})
    errors = preprocessing.unscale(forecasts) - values[series.origins + 1, :1]
    return float(np.mean(np.square(errors)))
