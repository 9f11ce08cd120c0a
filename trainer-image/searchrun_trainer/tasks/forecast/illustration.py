"""What the report shows of a model's test."""

import numpy as np

from searchrun.api.results import Sample
from searchrun_trainer.pipeline import Illustration
from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.forecast.model import ForecastModel
from searchrun_trainer.portable.model import Networks
from searchrun_trainer.selection.testing import TestPredictions, six_digits
from searchrun_trainer.tasks.forecast.datasets import TestSeries
from searchrun_trainer.tasks.forecast.decomposition import COMPONENTS, decompose
from searchrun_trainer.tasks.forecast.description import times_of
from searchrun_trainer.tasks.forecast.predict import network_window

_SHOWN_STEPS, _MOST_STEPS = 150, 400
_WORST_LISTED, _WORST_SHOWN = 10, 3


def illustrate(
    model: ForecastModel, networks: Networks, test: TestSeries, predictions: TestPredictions
) -> Illustration:
    """Of many series, the one with the median error stands for all."""

    def sample(series: int) -> Sample:
        return _latest_forecasts(model, test, predictions, series)

    if not (errors := predictions.series_errors()):
        return Illustration(sample(0), _latest_components(model, test))
    ranked = sorted(errors, key=lambda series: -errors[series].error)
    worst = [
        errors[series].replace(sample=sample(series) if rank < _WORST_SHOWN else None)
        for rank, series in enumerate(ranked[:_WORST_LISTED])
    ]
    return Illustration(sample(ranked[len(ranked) // 2]), worst_series=tuple(worst))


def _latest_forecasts(
    model: ForecastModel, test: TestSeries, predictions: TestPredictions, series: int
) -> Sample:
    """One horizon after another."""
    scored = ~np.isnan(predictions.actual)
    own = np.flatnonzero((test.panel.series_of(test.origins) == series) & scored.any(axis=1))
    chosen = own[_apart(test.origins[own], test.horizon)]
    points, steps = np.nonzero(scored[chosen])
    shown = slice(-max(_SHOWN_STEPS, test.horizon), None, test.horizon // _MOST_STEPS + 1)
    points, steps = chosen[points][shown], steps[shown]
    times = times_of(model.inputs, test.panel.positions(test.origins[points]) + steps + 1)
    name = test.names[series][:80] if test.names else None
    return predictions.sample(points, steps, times).replace(series=name, horizon=test.horizon)


def _apart(origins: Array, horizon: int) -> list[int]:
    """The places of those that follow each other at a horizon or more."""
    places = [0]
    for place, origin in enumerate(origins):
        if origin >= origins[places[-1]] + horizon:
            places.append(place)
    return places


def _latest_components(model: ForecastModel, test: TestSeries) -> dict[str, tuple[float, ...]]:
    """In the series' own units, or in their logarithms."""
    window = network_window(model)
    if not (window and window.decomposition):
        return {}
    scaled = model.preprocessing.apply(test.panel.series(0).values)[-window.history :, 0]
    if len(scaled) <= window.decomposition.period:
        return {}
    *logarithm, standardisation = model.preprocessing.steps
    components = decompose(standardisation.invert(scaled), window.decomposition).T
    prefix = "log " if logarithm else ""
    return {
        prefix + name: six_digits(part) for name, part in zip(COMPONENTS, components, strict=True)
    }
