"""A model's forecasts for the test stretch, and for a user's file."""

from dataclasses import replace

import numpy as np

from searchrun.api.spec import Spec
from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.forecast.members import ForecastNetwork
from searchrun_trainer.portable.forecast.model import ForecastModel
from searchrun_trainer.portable.forecast.series import RegularSeries
from searchrun_trainer.portable.forecast.windows import ForecastWindow
from searchrun_trainer.portable.model import Networks, PredictionRow
from searchrun_trainer.portable.omissions import Omissions
from searchrun_trainer.selection.testing import TestPredictions
from searchrun_trainer.tasks.forecast.datasets import TestSeries
from searchrun_trainer.tasks.forecast.decomposition import COMPONENTS, decompose, decompose_whole
from searchrun_trainer.tasks.forecast.description import times_of
from searchrun_trainer.tasks.forecast.origins import targets
from searchrun_trainer.tasks.forecast.series import open_series_table
from searchrun_trainer.training.losses import squared_error


def predict_test(model: ForecastModel, networks: Networks, test: TestSeries) -> TestPredictions:
    series = RegularSeries(test.values)
    if test.leaks and (window := _network_window(model)):
        components = decompose_whole(model.preprocessing.apply(test.values), window)
        series = replace(series, components=components)
    origins = np.arange(test.first_tested - 1, len(series) - 1)
    block = max(model.horizon, round(len(origins) ** (1 / 3)))
    return TestPredictions(
        actual=targets(test.values[:, 0], origins, model.horizon),
        predicted=model.predict(networks, series, origins),
        groups=origins // block,
        names=times_of(model.inputs, origins + 1),
        loss=squared_error,
    )


def latest_components(model: ForecastModel, test: TestSeries) -> dict[str, Array]:
    """In the series' own units, or in their logarithms."""
    window = _network_window(model)
    if not (window and window.decomposition):
        return {}
    scaled = model.preprocessing.apply(test.values)[-window.history :, 0]
    if len(scaled) <= window.decomposition.period:
        return {}
    *logarithm, standardisation = model.preprocessing.steps
    components = decompose(standardisation.invert(scaled), window.decomposition)
    prefix = "log " if logarithm else ""
    return {prefix + name: part for name, part in zip(COMPONENTS, components.T, strict=True)}


def predict_file(
    model: ForecastModel, networks: Networks, spec: Spec, every: bool, omissions: Omissions
) -> list[PredictionRow]:
    assert spec.data
    assert spec.forecast
    task = spec.forecast.replace(time=model.inputs.time_columns, value=model.inputs.signals[0])
    table = open_series_table(spec.data, task, omissions, model.inputs.spelling)
    return model.predict_table(networks, table, None, every)


def _network_window(model: ForecastModel) -> ForecastWindow | None:
    networks = (member for member in model.members if isinstance(member, ForecastNetwork))
    return next((network.window for network in networks), None)
