"""Autoregressions: choosing their regressors, and fitting them."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.forecast.panel import FourierSeason
from searchrun_trainer.portable.forecast.regressors import Regressors
from searchrun_trainer.portable.forecast.single import Regression
from searchrun_trainer.tasks.forecast.fitting import Fitted, FittingSeries, best_fit
from searchrun_trainer.tasks.forecast.origins import thinned

PENALTIES = (1e-6, 1e-4, 1e-3, 0.01, 0.03, 0.1, 0.3, 1)

_ORIGINS_TO_CHOOSE_BY = 5_000
_MOST_HARMONICS = 10
_KNOWN_PENALTY = 1.0


def choose_regressors(series: FittingSeries) -> Regressors:
    """Lags and Fourier pairs by the Hannan-Quinn criterion, one choice at a time."""
    origins = thinned(series.origins, _ORIGINS_TO_CHOOSE_BY)
    penalty = 2 * np.log(np.log(len(origins)))

    def regressors_of(orders: tuple[int, ...]) -> Regressors:
        longest_lag, *harmonics = orders
        return Regressors(
            anchored=series.trends,
            lags=tuple(range(1 if series.trends else 0, longest_lag + 1)),
            fourier_seasons=tuple(map(FourierSeason, series.periods, harmonics)),
            input_lags=tuple(range(min(3, series.longest_lag))),
        )

    @cache  # the second sweep repeats much of the first
    def criterion(orders: tuple[int, ...]) -> float:
        x, y, _ = _design(series, regressors_of(orders), origins, horizon=1)
        coefficients = np.linalg.lstsq(x.T @ x, x.T @ y)[0]
        error = np.mean(np.square(x @ coefficients - y))
        return float(len(x) * np.log(error + 1e-20) + penalty * x.shape[1])

    options = [range(max(series.longest_lag, 1) + 1)]
    for period in series.periods:
        most_harmonics = min(_MOST_HARMONICS, int(period / 2), len(origins) // 10)
        options.append(range(1, max(most_harmonics, 1) + 1))
    orders = (1,) * len(options)
    for _sweep in range(2):
        for place in reversed(range(len(options))):
            varied = [(*orders[:place], order, *orders[place + 1 :]) for order in options[place]]
            orders = min(varied, key=criterion)
    return regressors_of(orders)


def fit_regression(
    series: FittingSeries, regressors: Regressors, penalties: Sequence[float] = PENALTIES[:1]
) -> Fitted:
    """One ridge regression for each step, at the penalty with the least leave-one-out error."""
    x, y, origins = _design(series, regressors, series.origins, series.horizon)
    center, deviation = x.mean(axis=0), x.std(axis=0)
    deviation[deviation < 1e-9] = np.inf
    u, singular, vt = np.linalg.svd((x - center) / deviation, full_matrices=False)
    known_effects = _take_off_known(series, origins, u[:, singular > 1e-6], y)
    centred_y = y - y.mean(axis=0)
    squared_u = np.square(u)
    fits = []
    for penalty in penalties:
        shrinkage = singular / (singular**2 + penalty * len(x))
        coefficients = vt.T @ (shrinkage[:, None] * (u.T @ centred_y)) / deviation[:, None]
        residuals = centred_y - (x - center) @ coefficients
        one_less_leverage = np.maximum(1 - squared_u @ (shrinkage * singular) - 1 / len(x), 1e-6)
        error = np.mean(np.square(residuals / one_less_leverage[:, None]))
        coefficients[0] = y.mean(axis=0) - center @ coefficients
        regression = Regression(
            regressors=regressors, coefficients=coefficients, known_effects=known_effects
        )
        fits.append(Fitted(regression, float(error)))
    return best_fit(fits)


def _take_off_known(series: FittingSeries, origins: Array, basis: Array, y: Array) -> Array:
    """Takes the known inputs' effects off the targets, and returns them as (input, step). They are
    fitted to what the regressors, which `basis` spans, leave unexplained (Frisch and Waugh)."""
    if not series.known:
        return np.empty(0)
    effects = np.zeros((series.known, series.horizon))
    for step in range(series.horizon):
        known = series.filled.values[origins + 1 + step, -series.known :]
        unexplained = known - known.mean(axis=0) - basis @ (basis.T @ known)
        gram = unexplained.T @ unexplained + _KNOWN_PENALTY * np.eye(series.known)
        effects[:, step] = np.linalg.solve(gram, unexplained.T @ y[:, step])
        y[:, step] -= known @ effects[:, step]
    return effects


def _design(
    series: FittingSeries, regressors: Regressors, origins: Array, horizon: int
) -> tuple[Array, Array, Array]:
    """The regressors, the targets and the origins whose steps are all known. Where gaps leave few
    of those, the targets are filled values."""
    origins = origins[origins + horizon < len(series.values)]
    steps = np.arange(1, horizon + 1)[None]
    y = series.with_gaps.at(origins, steps)
    whole = ~np.isnan(y).any(axis=1)
    if 2 * np.count_nonzero(whole) < len(y):
        y = series.filled.at(origins, steps)
    else:
        y, origins = y[whole], origins[whole]
    x = regressors.matrix(series.filled, origins, horizon)
    return x, y - regressors.anchor(series.filled, origins), origins
