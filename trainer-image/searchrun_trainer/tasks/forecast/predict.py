"""A model's forecasts for the test stretch, and for a user's file."""

from dataclasses import replace

import numpy as np

from searchrun.api.base import UserError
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
from searchrun_trainer.tasks.forecast.description import time_of
from searchrun_trainer.tasks.forecast.origins import targets
from searchrun_trainer.tasks.forecast.series import read_readings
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
        names=[time_of(model.inputs, origin + 1) for origin in origins.tolist()],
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
    """From the last value, or from `every` step."""
    assert spec.data
    assert spec.forecast
    value, *inputs = model.inputs.signals
    task = spec.forecast.replace(time=model.inputs.time_columns, value=value, inputs=tuple(inputs))
    readings = read_readings(spec.data.uri, spec.data, task, omissions)
    try:
        return model.predict_rows(networks, readings.time, readings.values, every)
    except ValueError as error:
        raise UserError(f"{spec.data.uri}: {error}") from None


def _network_window(model: ForecastModel) -> ForecastWindow | None:
    networks = (member for member in model.members if isinstance(member, ForecastNetwork))
    return next((network.window for network in networks), None)
