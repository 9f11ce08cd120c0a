"""Labelled examples for the forecasters on lags."""

from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from searchrun_trainer.portable.arrays import Array, divided
from searchrun_trainer.portable.forecast.lag_inputs import Examples, LagInputs
from searchrun_trainer.portable.forecast.members import origin_blocks
from searchrun_trainer.portable.forecast.panel import Panel
from searchrun_trainer.tasks.forecast.datasets import TrainingSeries
from searchrun_trainer.tasks.forecast.origins import origins_for, thinned

_MOST_ORIGINS, _MOST_LABELS = 60_000, 3_000_000
_MOST_STEP_EXAMPLES = 240_000
_HEAVIEST = 0.995  # the quantile at which weights are cut off


@dataclass(frozen=True)
class LabelledExamples:
    examples: Examples
    series: Array
    """Each example's."""
    labels: Array
    """As (example, output), with NaN where there is none."""
    reach: Array
    """For each label, its series' steps up to and with its own."""
    weights: Array
    """They turn a loss in spreads into one in the metric's units."""

    def labels_before(self, ends: Array) -> Array:
        return np.where(self.reach <= ends[self.series, None], self.labels, np.nan)


def lag_inputs_of(series: TrainingSeries, by_step: bool, differences: bool) -> LagInputs:
    inputs = series.lag_inputs
    return replace(inputs, by_step=by_step, difference=inputs.base.period if differences else 0)


@lru_cache(maxsize=4)
def training_examples(series: TrainingSeries, inputs: LagInputs) -> LabelledExamples:
    """From origins at random. For a model of one step, each has some steps at random."""
    panel, horizon = series.scaled.filled, series.horizon
    youngest = (
        series.inputs.history
        if series.inputs.series_column
        else min(inputs.span, series.fold_starts[0, 0] // 4)
    )
    origins = panel.rows(youngest - 1, panel.lengths - 1)
    origins = thinned(
        origins,
        _MOST_ORIGINS if inputs.by_step else origins_for(_MOST_LABELS, horizon, _MOST_ORIGINS),
    )
    steps = np.broadcast_to(panel.steps_ahead, (len(origins), horizon))
    if inputs.by_step and (count := _MOST_STEP_EXAMPLES // len(origins)) < horizon:
        steps = np.random.default_rng(0).integers(1, horizon + 1, (len(origins), count))

    examples = gather_examples(inputs, panel, origins, steps)
    targets = series.scaled.with_gaps.at(origins, steps).reshape(examples.base.shape)
    spread = examples.spread[:, None]
    labels = np.where(
        np.isnan(targets) | (spread == 0), np.nan, divided(targets - examples.base, spread)
    )
    reach = (panel.history(origins)[:, None] + steps).reshape(labels.shape)
    return LabelledExamples(
        examples=examples,
        series=panel.series_of(examples.origins),
        labels=labels.astype(np.float32),
        reach=reach.astype(np.int32),
        weights=_weights(series, examples),
    )


def gather_examples(inputs: LagInputs, panel: Panel, origins: Array, steps: Array) -> Examples:
    """`steps` are (origin or 1, step)."""
    steps = np.broadcast_to(steps, (len(origins), steps.shape[1]))
    blocks = origin_blocks(panel, np.arange(len(origins)))
    parts = [inputs.examples(panel, origins[block], steps[block]) for block in blocks]
    return Examples(*map(np.concatenate, zip(*parts, strict=True)))


def _weights(series: TrainingSeries, examples: Examples) -> Array:
    unscale, metric = series.preprocessing.unscale, series.metric
    centre = examples.base.mean(axis=1)
    spread = unscale(centre + examples.spread / 2) - unscale(centre - examples.spread / 2)
    weights = spread**metric.power * metric.weights(series.panel, examples.origins)
    weights = np.minimum(weights, np.quantile(weights, _HEAVIEST))
    return divided(weights, weights.mean())
