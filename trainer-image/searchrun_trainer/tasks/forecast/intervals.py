"""Fitting a forecast's intervals to its out-of-fold errors."""

from dataclasses import replace

import numpy as np

from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.forecast.intervals import (
    TAILS,
    Conditions,
    Curve,
    ErrorScale,
    Recent,
    ScaledIntervals,
)
from searchrun_trainer.tasks.forecast.origins import Targets

_ROUNDS = 3
_MOST_STEPS, _MOST_HEIGHTS, _MOST_PHASES, _ZERO_BINS = 8, 6, 24, 6
_ERRORS_A_BIN = 30
_PRIOR = 1.5  # errors of the usual size that each bin begins with
_FLAT = Curve(np.zeros(1), np.ones(1))


def fit_intervals(values: Array, targets: Targets, recent: Recent) -> ScaledIntervals:
    """Its number of parameters does not depend on the forecast `values`."""
    known = ~np.isnan(targets.actual)
    all_conditions = recent.conditions(values, targets.panel, targets.origins)
    conditions = Conditions(*(each[known] for each in all_conditions))
    values, actual = values[known], targets.actual[known]
    errors = actual - values
    independent = _independent_errors(targets, len(errors))

    many = len(targets.panel.lengths) > 1
    fits = [
        _fit_scale(np.abs(errors), conditions, exponent, recent.period, independent)
        for exponent in ((1.0,) if many else (0.5, 1.0))
    ]
    scale = min(fits, key=lambda fit: _laplace_loss(np.abs(errors), fit(conditions)))
    expected = scale(conditions)
    # A few errors, on which the model was also chosen, are smaller than later ones will be.
    widening = min(1 + 4 / independent, 1.5)
    lower, upper = widening * np.quantile(errors / expected, [TAILS, 1 - TAILS], method="weibull")
    zeros = None
    if (actual == 0).any():
        zeros = _binned_means(values / expected, actual == 0, _ZERO_BINS)
    return ScaledIntervals(recent=recent, scale=scale, lower=lower, upper=upper, zeros=zeros)


def _independent_errors(targets: Targets, count: int) -> float:
    """Roughly. Errors that lie close together in time go together."""
    stretch = max(1, round(targets.panel.horizon**0.5))
    rows = targets.origins[:, None] + targets.panel.steps_ahead
    return min(count, len(np.unique(rows[~np.isnan(targets.actual)] // stretch)))


def _fit_scale(
    sizes: Array, conditions: Conditions, exponent: float, period: int, independent: float
) -> ErrorScale:
    """Each factor in turn takes up what the others leave."""
    moving = conditions.volatility > 0
    at_rest = sizes[~moving].mean() if not moving.all() else conditions.volatility.min()
    scale = ErrorScale(
        exponent=exponent,
        at_rest=max(float(at_rest), 1e-6 * float(sizes.mean()), 1e-30),
        by_step=_FLAT,
        by_height=_FLAT,
        by_phase=_FLAT,
    )
    bins = int(independent // _ERRORS_A_BIN)
    steps = np.unique(np.geomspace(1, conditions.step.max(), np.clip(bins, 2, _MOST_STEPS)).round())
    heights = np.quantile(conditions.height, _midpoints(np.clip(bins // 2, 1, _MOST_HEIGHTS)))
    phases = period * _midpoints(np.clip(bins, 1, min(period, _MOST_PHASES))) - 0.5

    def factor(without: ErrorScale, x: Array, knots: Array) -> Curve:
        ratios = sizes / without(conditions)
        ratios = np.minimum(ratios, np.quantile(ratios, 0.995))
        return _shrunk_means(x, ratios, knots, _PRIOR * len(sizes) / independent)

    for _ in range(_ROUNDS):
        by_step = factor(replace(scale, by_step=_FLAT), conditions.step, steps)
        scale = replace(scale, by_step=by_step)
        by_phase = factor(replace(scale, by_phase=_FLAT), conditions.phase, phases)
        scale = replace(scale, by_phase=by_phase)
        by_height = factor(replace(scale, by_height=_FLAT), conditions.height, heights)
        scale = replace(scale, by_height=by_height)
    return scale


def _shrunk_means(x: Array, y: Array, knots: Array, prior: float) -> Curve:
    """Of the points that are nearest to each knot, and of `prior` points at the overall mean."""
    nearest = np.searchsorted((knots[1:] + knots[:-1]) / 2, x)
    sums = np.bincount(nearest, y, len(knots)) + prior * max(y.mean(), 1e-12)
    return Curve(knots, sums / (np.bincount(nearest, minlength=len(knots)) + prior))


def _binned_means(x: Array, y: Array, bins: int) -> Curve:
    return _shrunk_means(x, y, np.quantile(x, _midpoints(bins)), prior=1e-9)


def _midpoints(count: int) -> Array:
    """Of this many equal parts of the range from 0 to 1."""
    return (np.arange(count) + 0.5) / count


def _laplace_loss(sizes: Array, expected: Array) -> float:
    return float(np.mean(np.log(expected) + sizes / expected))
