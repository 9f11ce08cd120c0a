"""Fitting and validating a run's baselines."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from searchrun.api.tasks.forecast import ForecastPreset
from searchrun_trainer.data.dataset import FittedBaseline
from searchrun_trainer.portable.forecast.members import Forecaster, Naive
from searchrun_trainer.portable.forecast.theta import Theta
from searchrun_trainer.tasks.forecast.choices import Choices
from searchrun_trainer.tasks.forecast.contract import needed_history
from searchrun_trainer.tasks.forecast.datasets import TrainingSeries
from searchrun_trainer.tasks.forecast.fitting import FittingSeries
from searchrun_trainer.tasks.forecast.lag_baselines import fit_boosting, fit_ridge
from searchrun_trainer.tasks.forecast.linear_model import fit_linear_forecasters
from searchrun_trainer.tasks.forecast.validation import SeriesValidation


class _Fits(NamedTuple):
    members: Sequence[Sequence[Forecaster]]
    """For each fold, and then for export."""
    history: int


def with_baselines(
    series: TrainingSeries, choices: Choices, preset: ForecastPreset
) -> TrainingSeries:
    """Also with the linear model, which is one of them, and with the steps that models need."""
    validation = SeriesValidation(series)
    seasonal_naive = choices.seasonal_naive()
    fits = {
        "last-value": _unfitted(series, Naive(period=1), 1),
        "seasonal-naive": _unfitted(series, seasonal_naive, seasonal_naive.period),
    }
    if not series.inputs.series_column:
        fits |= _fit_linear(series, validation, choices)
    if preset.ensembles:
        fits |= _fit_on_lags(series, validation, choices)
    else:
        del fits["linear"]

    baselines = {}
    for name, (members, history) in fits.items():
        forecasts = validation.out_of_fold(members[:-1])
        history = series.inputs.history if series.inputs.series_column else history
        model = series.model(members[-1], validation.calibration(forecasts), history)
        baselines[name] = FittedBaseline(model, validation.error(forecasts)), forecasts
    return _with_what_networks_need(series, fits).with_baselines(baselines)


def _unfitted(series: TrainingSeries, forecaster: Naive | Theta, history: int) -> _Fits:
    return _Fits([[forecaster]] * len(series.stretch_ends), history)


def _fit_linear(
    series: TrainingSeries, validation: SeriesValidation, choices: Choices
) -> dict[str, _Fits]:
    scaled = series.scaled
    ends = series.stretch_ends
    if series.leaks:  # the validation stretch is the test
        ends[-1] = ends[0]
    stretches = [scaled.with_gaps.values[: end[0]] for end in ends]
    fits = [
        fit_linear_forecasters(
            FittingSeries(stretch, choices.periods, series.horizon, scaled.known)
        )
        for stretch in stretches
    ]
    members: dict[str, list[Sequence[Forecaster]]] = {
        "smoothing": [[fit.smoothing] for fit in fits],
        "autoregression": [[fit.autoregression] for fit in fits],
        "linear": [fit.linear_model for fit in fits],
    }
    return {
        name: _Fits(
            each, needed_history(validation, each[0], choices.seasons, series.inputs.history)
        )
        for name, each in members.items()
    }


def _fit_on_lags(
    series: TrainingSeries, validation: SeriesValidation, choices: Choices
) -> dict[str, _Fits]:
    ridges = [[fit_ridge(series, ends)] for ends in series.stretch_ends]
    history = series.inputs.history
    if not series.inputs.series_column:
        history = needed_history(validation, ridges[0], choices.seasons, series.inputs.history)
    return {
        "theta": _unfitted(series, choices.theta, max(2 * choices.theta.period, history)),
        "ridge": _Fits(ridges, history),
        "boosting": _Fits([[fit_boosting(series, ends)] for ends in series.stretch_ends], history),
    }


def _with_what_networks_need(series: TrainingSeries, fits: Mapping[str, _Fits]) -> TrainingSeries:
    if "ridge" in fits:
        series = replace(series, lag_history=fits["ridge"].history)
    if "linear" not in fits:
        return series
    *by_fold, final = map(tuple, fits["linear"].members)
    inputs = replace(series.inputs, history=fits["linear"].history)
    return replace(series, inputs=inputs, linear_models=tuple(by_fold), final_linear_model=final)
