"""From a spec to series that are ready for training, and for the test."""

import hashlib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from searchrun.api.base import digest
from searchrun.api.spec import Spec
from searchrun.api.tasks.forecast import Forecast, ForecastPreset
from searchrun_trainer.pipeline import PreparedData
from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.forecast.intervals import Recent
from searchrun_trainer.portable.forecast.panel import Panel
from searchrun_trainer.portable.omissions import Omissions
from searchrun_trainer.portable.preprocessing import Preprocessing
from searchrun_trainer.portable.spelling import Spelling
from searchrun_trainer.tasks.forecast.baselines import with_baselines
from searchrun_trainer.tasks.forecast.choices import Choices
from searchrun_trainer.tasks.forecast.contract import fit_series_limits
from searchrun_trainer.tasks.forecast.datasets import TestSeries, TrainingSeries
from searchrun_trainer.tasks.forecast.description import describe_series, describe_stretches
from searchrun_trainer.tasks.forecast.fitting import has_trend
from searchrun_trainer.tasks.forecast.held_out import series_to_test
from searchrun_trainer.tasks.forecast.origins import Metric, seasonal_changes
from searchrun_trainer.tasks.forecast.scaled import ScaledPanel
from searchrun_trainer.tasks.forecast.scaling import (
    choose_logarithm,
    fit_panel_scaling,
    fit_scaling,
)
from searchrun_trainer.tasks.forecast.seasons import find_periods
from searchrun_trainer.tasks.forecast.series import SeriesSource, read_source
from searchrun_trainer.tasks.forecast.shape import count_other_parameters, shape_of
from searchrun_trainer.tasks.forecast.stretches import Stretches, find_stretches

_MOST_ROWS = 2_000_000
_FEWEST_STEPS = 3
_RECENT_STEPS, _LONGEST_RECENT_SEASON = 24, 300


def prepare_series(spec: Spec) -> PreparedData[TrainingSeries, TestSeries]:
    assert spec.data
    assert spec.forecast
    task, preset = spec.forecast, spec.forecast.resolve(spec.preset)

    # 1. Read the series, and cut them into stretches.
    title, omissions = spec.data.uri, Omissions()
    source = read_source(spec.data, task, omissions)
    stretches = find_stretches(title, source.inputs, source.panel, task, preset.leaks)
    learned = _series_to_learn_from(title, stretches, omissions)
    learned_stretches = Stretches(*(np.where(learned, ends, 0) for ends in stretches))

    # 2. Find their seasons, and the scale of their errors.
    training = source.panel.cut(learned_stretches.training_ends)
    periods = find_periods(title, source.inputs, training, task.period)
    test_starts = stretches.training_ends if preset.leaks else stretches.validation_ends
    season = round(task.period or (periods or [1])[0])
    metric = Metric(task.metric, seasonal_changes(source.panel, season, test_starts))
    if metric.name == "mase":
        flat = [source.names[number] for number in np.flatnonzero(metric.changes == 0)]
        reason = "not scored, as a MASE needs a change before the test"
        omissions.add(title, "series", reason, len(flat), flat)

    # 3. Choose what all forecasters share, and fit the baselines.
    series = _training_series(source, learned_stretches, metric, periods, task, preset)
    if preset.ensembles:
        series = replace(series, shape=count_other_parameters(series))

    values = source.panel.values[source.panel.rows(0, source.panel.lengths), 0]
    first_tested = test_starts.tolist() if task.series else int(test_starts[0])
    return PreparedData(
        series,
        series_to_test(source, test_starts, metric, series.inputs.history, task, preset.leaks),
        describe_stretches(title, source, stretches, series),
        describe_series(source, periods, series.preprocessing),
        digest(hashlib.sha256(values.tobytes()).hexdigest(), first_tested, task.horizon),
        omissions,
        source.inputs.spelling,
    )


def _series_to_learn_from(title: str, stretches: Stretches, omissions: Omissions) -> Array:
    """For each, whether it is. More rows would not be read: examples are drawn from them."""
    order = np.random.default_rng(0).permutation(len(stretches.validation_ends))
    lengths = stretches.validation_ends[order]
    learned = np.empty(len(order), bool)
    learned[order] = np.cumsum(lengths) - lengths < _MOST_ROWS
    reason = f"tested but not learned from, as {_MOST_ROWS:,} rows of others are enough"
    omissions.add(title, "series", reason, int((~learned).sum()))
    return learned


def _training_series(
    source: SeriesSource,
    stretches: Stretches,
    metric: Metric,
    periods: Sequence[float],
    task: Forecast,
    preset: ForecastPreset,
) -> TrainingSeries:
    many = bool(task.series)
    raw = source.panel.cut(stretches.training_ends)
    training = ScaledPanel(raw, source.inputs, _fit_preprocessing(raw, periods, many, preset))
    choices = Choices(training, metric.of_some(stretches.training_ends > 0), periods)
    trends = not many and has_trend(training.filled.series(0).values[:, 0])
    lag_inputs = choices.lag_inputs()

    kept = stretches.validation_ends > 0
    panel = source.panel.cut(stretches.validation_ends)
    fold_starts = stretches.fold_starts(preset.folds)[:, kept]
    one_season = min([*choices.seasons[:1], lag_inputs.base.period])  # 1 if it hardly matters
    phase_periods = tuple(periods[-1:]) if preset.adapts_inputs else ()
    series = TrainingSeries(
        values=panel.values,
        lengths=panel.lengths,
        starts=panel.starts,
        horizon=task.horizon,
        error_name=metric.name,
        changes=metric.changes[kept],
        fold_starts=fold_starts,
        backbone=task.model,
        inputs=replace(
            source.inputs,
            spelling=Spelling(),
            limits=fit_series_limits(source.inputs, panel, trends, preset.follows_level),
            history=max(one_season, _FEWEST_STEPS if many else 1),
        ),
        preprocessing=training.preprocessing,
        centres_windows=preset.adapts_inputs and trends,
        phase_periods=phase_periods,
        leaks=preset.leaks,
        learns_residuals=preset.learns_residuals and not many,
        decay=preset.decay,
        exports_from_trial=preset.exports_from_trial,
        lag_inputs=lag_inputs,
        keeps_sign=many or (preset.follows_level and not (panel.values[:, 0] < 0).any()),
        recent=_recent(choices.seasons) if preset.follows_level else None,
        guard=choices.guard(trends) if preset.follows_level else None,
        linear_models=((),) * len(fold_starts),
        final_linear_model=(),
        shape=shape_of(training, lag_inputs, fold_starts, periods, phase_periods),
    )
    return with_baselines(series, choices, preset)


def _fit_preprocessing(
    training: Panel, periods: Sequence[float], many: bool, preset: ForecastPreset
) -> Preprocessing:
    values = training.values[training.rows(0, training.lengths)]
    if many:
        return fit_panel_scaling(values)
    return fit_scaling(values, choose_logarithm(values, periods) if preset.adapts_inputs else None)


def _recent(seasons: Sequence[int]) -> Recent:
    period = next((season for season in seasons if season <= _LONGEST_RECENT_SEASON), 1)
    return Recent(period, max(_RECENT_STEPS, 2 * period))
