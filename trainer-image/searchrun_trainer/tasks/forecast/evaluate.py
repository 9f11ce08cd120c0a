"""Exported models on new values of a series, or of many."""

from collections.abc import Sequence

import numpy as np

from searchrun.api.base import UserError
from searchrun_trainer.data.profile import History
from searchrun_trainer.pipeline import LoadedModel, Scored
from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.forecast.model import ForecastModel
from searchrun_trainer.portable.forecast.panel import Panel
from searchrun_trainer.portable.forecast.readings import read_series
from searchrun_trainer.portable.omissions import Omissions
from searchrun_trainer.selection.scorable import scorable
from searchrun_trainer.tasks.forecast.datasets import TestSeries, TrainingSeries
from searchrun_trainer.tasks.forecast.held_out import within_limit
from searchrun_trainer.tasks.forecast.origins import Metric, seasonal_changes
from searchrun_trainer.tasks.forecast.predict import open_table, predict_test
from searchrun_trainer.tasks.forecast.seasons import find_periods


def training_histories(model: ForecastModel, series: TrainingSeries) -> list[History]:
    return _histories(series.panel)


def _histories(panel: Panel) -> list[History]:
    series = map(panel.series, range(len(panel.lengths)))
    return [History(x.values, x.start + np.arange(len(x.values))) for x in series]


class _Reader:
    """Today's series, as one model reads them."""

    def __init__(self, loaded: LoadedModel[ForecastModel], omissions: Omissions) -> None:
        model = loaded.model
        table = open_table(model, loaded.spec, omissions)
        readings = read_series(table, model.inputs)
        self.loaded, self.title = loaded, table.name
        self.names = tuple(each.name for each in readings) if model.inputs.series_column else ()
        self.panel, self.origins, self.statuses = model.lay_out(readings, table, every=True)
        self.histories = _histories(self.panel)
        self.learned = np.array(list(map(loaded.learned_rows, self.histories)))

    def score(self, origins: Array, metric: Metric, learned: Array) -> Scored:
        panel = self.panel
        test = TestSeries(
            values=panel.values,
            lengths=panel.lengths,
            starts=panel.starts,
            horizon=panel.horizon,
            error_name=metric.name,
            changes=metric.changes,
            origins=origins,
            names=self.names,
            leaks=False,
        )
        predictions = predict_test(self.loaded.model, self.loaded.networks, test)
        return Scored(predictions, list(map(History.after, self.histories, learned)))


def evaluate(models: Sequence[LoadedModel[ForecastModel]], omissions: Omissions) -> list[Scored]:
    # 1. Read the series, which must be the same ones for both.
    readers = [_Reader(models[0], omissions), *(_Reader(each, Omissions()) for each in models[1:])]
    first, panel = readers[0], readers[0].panel
    if models[0].spec.data and models[0].spec.data.test_labels_uri:
        raise UserError("a series is its own labels; leave out --labels")
    values = [each.panel.values[:, 0] for each in readers]
    if not np.array_equal(values[0], values[-1], equal_nan=True):
        raise UserError("the models differ in their series, step or horizon; evaluate each alone")

    # 2. Keep the origins whose targets are new to all, and which are fit for all.
    learned = np.max([each.learned for each in readers], axis=0)
    metric, origins = _metric(first, learned), first.origins
    for reader in readers:
        reader.statuses.flag(~_has_target(panel, origins), "no value follows them")
        reader.statuses.flag(
            metric.weights(panel, origins) == 0, "a MASE needs a series that changes"
        )
    is_learned = panel.history(origins) < learned[panel.series_of(origins)]
    kept = origins[scorable(first.title, is_learned, [x.statuses for x in readers], omissions)]
    sample = within_limit(panel, kept)
    omissions.add(first.title, "prediction", "a sample is enough", len(kept) - len(sample))
    return [reader.score(sample, metric, learned) for reader in readers]


def _has_target(panel: Panel, origins: Array) -> Array:
    values_so_far = np.cumsum(~np.isnan(panel.values[:, 0]))
    return np.asarray(values_so_far[origins + panel.horizon] > values_so_far[origins])


def _metric(reader: _Reader, learned: Array) -> Metric:
    """A MASE is scaled by what was learned from, where the file has enough of that."""
    task, panel = reader.loaded.spec.forecast, reader.panel
    assert task
    periods = (
        [task.period]
        if task.period
        else find_periods(reader.title, reader.loaded.model.inputs, panel, None)
    )
    season = round((periods or [1])[0])
    ends = np.where(learned > 2 * season, learned, panel.lengths)
    return Metric(task.metric, seasonal_changes(panel, season, ends))
