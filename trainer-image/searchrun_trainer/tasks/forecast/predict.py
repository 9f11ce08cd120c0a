"""A model's forecasts for the test stretch, and for a user's file."""

from dataclasses import replace

import numpy as np

from searchrun.api.base import rounded
from searchrun.api.spec import Spec
from searchrun.api.status import Tested
from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.forecast.model import ForecastModel
from searchrun_trainer.portable.forecast.single import WindowNetwork
from searchrun_trainer.portable.forecast.windows import ForecastWindow
from searchrun_trainer.portable.model import Networks, PredictionRow
from searchrun_trainer.portable.omissions import Omissions
from searchrun_trainer.portable.table import Table
from searchrun_trainer.selection.testing import TestPredictions
from searchrun_trainer.tasks.forecast.datasets import TestSeries
from searchrun_trainer.tasks.forecast.decomposition import decompose_whole
from searchrun_trainer.tasks.forecast.origins import Metric
from searchrun_trainer.tasks.forecast.series import open_series_table

_MISS_PENALTY = 2 / 0.1  # of a 90% interval (Gneiting and Raftery, 2007)


def predict_test(model: ForecastModel, networks: Networks, test: TestSeries) -> TestPredictions:
    panel, origins = test.panel, test.origins
    if test.leaks and (window := network_window(model)):
        filled = model.inputs.scaled(panel, model.preprocessing).filled()
        panel = replace(panel, components=decompose_whole(filled, window))
    actual, predicted = panel.targets(origins), model.predict(networks, panel, origins)
    losses = test.metric.loss(predicted[..., 0], actual)
    block = max(model.horizon, round(len(origins) ** (1 / 3)))
    return TestPredictions(
        actual=actual,
        predicted=predicted,
        groups=panel.series_of(origins) if test.names else origins // block,
        losses=losses * test.metric.weights(panel, origins)[:, None],
        scores=_scores(actual, predicted, Metric("mase", test.changes).weights(panel, origins)),
        series_names=test.names,
    )


def _scores(actual: Array, predicted: Array, mase_weights: Array) -> Tested:
    def mean(values: Array) -> float | None:
        known = values[~np.isnan(values)]
        return rounded(known.mean(), 6) if len(known) else None

    forecasts, lower, upper = np.moveaxis(predicted, 2, 0)
    errors = np.abs(forecasts - actual)
    misses = np.maximum(lower - actual, 0) + np.maximum(actual - upper, 0)
    return Tested(
        mse=mean(np.square(errors)),
        mae=mean(errors),
        mase=mean((errors * mase_weights[:, None])[mase_weights > 0]),
        interval_score=mean(upper - lower + _MISS_PENALTY * misses),
    )


def predict_file(
    model: ForecastModel, networks: Networks, spec: Spec, every: bool, omissions: Omissions
) -> list[PredictionRow]:
    return model.predict_table(networks, open_table(model, spec, omissions), None, every)


def open_table(model: ForecastModel, spec: Spec, omissions: Omissions) -> Table:
    assert spec.data
    assert spec.forecast
    task = spec.forecast.replace(time=model.inputs.time_columns, value=model.inputs.signals[0])
    return open_series_table(spec.data, task, omissions, model.inputs.spelling)


def network_window(model: ForecastModel) -> ForecastWindow | None:
    networks = (member for member in model.members if isinstance(member, WindowNetwork))
    return next((network.window for network in networks), None)
