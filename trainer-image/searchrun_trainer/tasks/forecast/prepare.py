"""From a spec to a series that is ready for training, and one for the test."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

from searchrun.api.base import digest
from searchrun.api.spec import Spec
from searchrun.api.tasks.base import DataShape
from searchrun_trainer.data.dataset import FittedBaseline
from searchrun_trainer.pipeline import PreparedData
from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.omissions import Omissions
from searchrun_trainer.portable.preprocessing import fill_gaps
from searchrun_trainer.portable.spelling import Spelling
from searchrun_trainer.tasks.forecast.baselines import LinearForecasters, fit_linear_forecasters
from searchrun_trainer.tasks.forecast.contract import fit_series_limits, needed_history
from searchrun_trainer.tasks.forecast.datasets import TestSeries, TrainingSeries
from searchrun_trainer.tasks.forecast.description import describe_series, describe_stretches
from searchrun_trainer.tasks.forecast.fitting import FittingSeries, has_trend
from searchrun_trainer.tasks.forecast.scaling import choose_logarithm, fit_scaling
from searchrun_trainer.tasks.forecast.seasons import find_periods
from searchrun_trainer.tasks.forecast.series import read_source
from searchrun_trainer.tasks.forecast.setup import MOST_TRAINING_WINDOWS
from searchrun_trainer.tasks.forecast.stretches import find_stretches
from searchrun_trainer.tasks.forecast.validation import SeriesValidation

_LONGEST_DECOMPOSED, _SHORT_SEASON = 170, 60


def prepare_series(spec: Spec) -> PreparedData[TrainingSeries, TestSeries]:
    assert spec.data
    assert spec.forecast
    task, preset = spec.forecast, spec.forecast.resolve(spec.preset)

    # 1. Read the series, and cut it into stretches.
    omissions = Omissions()
    source = read_source(spec.data, task, omissions)
    title, values = spec.data.uri, source.values
    stretches = find_stretches(title, source.inputs.signals, values, task, preset.leaks)
    training, known = values[: stretches.training_end], values[: stretches.validation_end]

    # 2. Find its seasons, and fit its preprocessing.
    periods = find_periods(title, source.inputs, fill_gaps(training)[:, 0], task.period)
    logarithm = choose_logarithm(training, periods) if preset.adapts_inputs else None
    preprocessing = fit_scaling(training, logarithm)
    scaled = preprocessing.scale(known)
    trends = has_trend(fill_gaps(scaled[: len(training)])[:, 0])
    limits = fit_series_limits(known, trends)
    inputs = replace(source.inputs, spelling=Spelling(), limits=limits)
    phase_periods = tuple(periods[-1:]) if preset.adapts_inputs else ()

    # 3. Fit the linear forecasters, for each fold and then for export.
    def fit_until(end: int) -> LinearForecasters:
        return fit_linear_forecasters(FittingSeries(scaled[:end], periods, task.horizon))

    fold_starts = stretches.fold_starts(preset.folds)
    by_fold = list(map(fit_until, fold_starts))
    final = by_fold[0] if preset.leaks else fit_until(len(known))

    series = TrainingSeries(
        values=known,
        fold_starts=fold_starts,
        horizon=task.horizon,
        backbone=task.model,
        inputs=inputs,
        preprocessing=preprocessing,
        centres_windows=preset.adapts_inputs and trends,
        phase_periods=phase_periods,
        leaks=preset.leaks,
        learns_residuals=preset.learns_residuals,
        decay=preset.decay,
        exports_from_trial=preset.exports_from_trial,
        linear_models=tuple(f.linear_model if preset.learns_residuals else () for f in by_fold),
        final_linear_model=final.linear_model if preset.learns_residuals else (),
        shape=DataShape(
            signals=len(inputs.signals) + 2 * len(phase_periods),
            windows=sum(min(start, MOST_TRAINING_WINDOWS) for start in fold_starts),
            folds=len(fold_starts),
            periods=_decomposable(periods),
        ),
    )
    validation = SeriesValidation(series)
    history = needed_history(validation, series.linear_models[0], periods)
    series = series.with_baselines(_validate_baselines(series, validation, by_fold, final, periods))
    series = replace(series, inputs=replace(inputs, history=history))
    if preset.ensembles:
        others = _parameters_besides_network(series, validation)
        series = replace(series, shape=series.shape.replace(other_parameters=others))

    first_tested = len(training) if preset.leaks else len(known)
    test = TestSeries(values=values, first_tested=first_tested, leaks=preset.leaks)
    return PreparedData(
        series,
        test if first_tested < len(values) else None,
        describe_stretches(title, source.inputs, series, len(values)),
        describe_series(source.inputs, values, periods, bool(logarithm)),
        digest(hashlib.sha256(values[:, 0].tobytes()).hexdigest(), first_tested, task.horizon),
        omissions,
        source.inputs.spelling,
    )


def _decomposable(periods: Sequence[float]) -> tuple[int, ...]:
    """The shortest season, unless it is very long, and any other short ones."""
    seasons = [round(period) for period in periods if period <= _LONGEST_DECOMPOSED]
    short = [season for season in seasons if season <= _SHORT_SEASON]
    return tuple(dict.fromkeys(seasons[:1] + short))


def _validate_baselines(
    series: TrainingSeries,
    validation: SeriesValidation,
    by_fold: Sequence[LinearForecasters],
    final: LinearForecasters,
    periods: Sequence[float],
) -> dict[str, tuple[FittedBaseline, Array]]:
    baselines = {}
    for name, forecaster in by_fold[0].baselines.items():
        forecasts = validation.out_of_fold([[fits.baselines[name]] for fits in by_fold])
        history = needed_history(validation, [forecaster], periods)
        model = series.model([final.baselines[name]], validation.calibration(forecasts), history)
        baselines[name] = FittedBaseline(model, validation.error(forecasts)), forecasts
    return baselines


def _parameters_besides_network(series: TrainingSeries, validation: SeriesValidation) -> int:
    """Those of the linear model, the weight of the network's correction, and its window's scale."""
    calibration = validation.calibration(series.baseline_predictions[0])
    linear = series.model(series.final_linear_model, calibration, history=1)
    return linear.parameters + 1 + series.centres_windows
