"""Fitting the baselines on lags: a ridge regression, and boosted trees."""

from dataclasses import replace

import numpy as np

from searchrun_trainer.data.boosting import DECIMALS, intercept_of, trees_of
from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.forecast.lag_inputs import Examples, LagInputs
from searchrun_trainer.portable.forecast.lag_members import LagRegression, LagTrees
from searchrun_trainer.tasks.forecast.datasets import TrainingSeries
from searchrun_trainer.tasks.forecast.examples import lag_inputs_of, training_examples
from searchrun_trainer.tasks.forecast.origins import thinned

_RIDGE_EXAMPLES, _BOOSTING_EXAMPLES = 20_000, 60_000
_PENALTIES = (1e-4, 1e-3, 0.01, 0.1, 1, 10)
_REWEIGHTINGS = 2
_TREES, _LAGS_OF_TREES = 120, 6


def fit_ridge(series: TrainingSeries, ends: Array) -> LagRegression:
    """At the penalty that does best on the last quarter of the examples. For an absolute error,
    they are then reweighted by their residuals."""
    inputs = lag_inputs_of(series, by_step=False, differences=False)
    x, y, weights = _design(series, inputs, inputs, ends, _RIDGE_EXAMPLES)
    x = np.column_stack([np.ones(len(x)), x])
    early, late = np.split(np.arange(len(x)), [max(1, 3 * len(x) // 4)])
    fits = _ridges(x[early], y[early], weights[early], _PENALTIES)
    losses = [
        weights[late] @ series.metric.loss(x[late] @ fit, y[late]).sum(axis=1) for fit in fits
    ]
    penalty = _PENALTIES[np.argmin(losses)]
    (fit,) = _ridges(x, y, weights, (penalty,))
    for _ in range(_REWEIGHTINGS if series.metric.power == 1 else 0):
        residuals = np.abs(x @ fit - y).mean(axis=1)
        (fit,) = _ridges(
            x, y, weights / (residuals + 0.1 * np.median(residuals) + 1e-9), (penalty,)
        )
    return LagRegression(inputs=inputs, intercepts=fit[0], coefficients=fit[1:])


def fit_boosting(series: TrainingSeries, ends: Array) -> LagTrees:
    from sklearn.ensemble import HistGradientBoostingRegressor

    of_networks = lag_inputs_of(series, by_step=True, differences=False)
    inputs = replace(of_networks, lags=min(_LAGS_OF_TREES, of_networks.span))
    x, y, weights = _design(series, of_networks, inputs, ends, _BOOSTING_EXAMPLES)
    boosting = HistGradientBoostingRegressor(
        loss="squared_error" if series.metric.power == 2 else "absolute_error",
        max_iter=min(_TREES, 10 + len(x) // (10 * series.horizon)),
        max_leaf_nodes=int(np.clip(len(x) // 1000, 4, 31)),
        max_bins=63,
        max_features=0.5,
        early_stopping=False,
        random_state=0,
    )
    drawn = _in_proportion(weights)  # scikit-learn takes twice as long with weights
    boosting.fit(x[drawn].astype(float).round(DECIMALS), y[drawn, 0])
    return LagTrees(inputs=inputs, intercept=intercept_of(boosting), trees=trees_of(boosting))


def _design(
    series: TrainingSeries, gathered_by: LagInputs, inputs: LagInputs, ends: Array, most: int
) -> tuple[Array, Array, Array]:
    """The inputs, labels and weights of examples that end within the stretch. A gap is its base."""
    labelled = training_examples(series, gathered_by)
    within = labelled.reach[:, -1] <= ends[labelled.series]
    chosen = thinned(np.flatnonzero(within & ~np.isnan(labelled.labels).all(axis=1)), most)
    if not len(chosen):  # then it forecasts its base
        chosen = np.zeros(1, int)
    examples = Examples(*(array[chosen] for array in labelled.examples))
    x = inputs.matrix(series.scaled.filled, examples)
    return x, np.nan_to_num(labelled.labels_before(ends)[chosen]), labelled.weights[chosen] + 1e-9


def _in_proportion(weights: Array) -> Array:
    """As many places as there are weights, each about as often as its weight says."""
    shares = np.cumsum(weights) / weights.sum()
    return np.searchsorted(shares, (np.arange(len(weights)) + 0.5) / len(weights))


def _ridges(x: Array, y: Array, weights: Array, penalties: tuple[float, ...]) -> list[Array]:
    weighted = x * (weights / weights.sum())[:, None]
    gram, moments = weighted.T @ x, weighted.T @ y
    return [np.linalg.solve(gram + penalty * np.eye(len(gram)), moments) for penalty in penalties]
