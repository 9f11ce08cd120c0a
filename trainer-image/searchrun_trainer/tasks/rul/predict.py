"""A model's predictions for the test units, and for a user's file."""

from dataclasses import replace

import numpy as np

from searchrun.api.base import rounded
from searchrun.api.data import FLEET
from searchrun.api.spec import Spec
from searchrun.api.status import Tested
from searchrun_trainer.data.files import fetch_files
from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.model import Networks, PredictionRow
from searchrun_trainer.portable.omissions import Omissions
from searchrun_trainer.portable.rul.fleet import Fleet
from searchrun_trainer.portable.rul.model import RulModel
from searchrun_trainer.portable.spelling import Spelling
from searchrun_trainer.selection.testing import TestPredictions
from searchrun_trainer.tasks.rul.cmapss import read_cmapss_table
from searchrun_trainer.tasks.rul.datasets import TestFleet
from searchrun_trainer.tasks.rul.fleet import FleetSource, with_signals
from searchrun_trainer.tasks.rul.lives import event_words, open_events_table, open_fleet_table
from searchrun_trainer.tasks.rul.metrics import nasa_score
from searchrun_trainer.tasks.rul.ncmapss import read_ncmapss
from searchrun_trainer.tasks.rul.simulated import simulate_fleet
from searchrun_trainer.tasks.rul.sources import format_of, only_file
from searchrun_trainer.training.losses import squared_error


def predict_test(model: RulModel, networks: Networks, test: TestFleet) -> TestPredictions:
    by_life = []
    for number, rows in enumerate(test.life_rows):
        last = test.last[test.lives == number] - rows.start
        if len(last):
            by_life.append(
                model.predict(networks, test.readings_for(model, number), test.age[rows], last)
            )
    return scored(model, test, np.concatenate(by_life))


def scored(model: RulModel, test: TestFleet, predicted: Array) -> TestPredictions:
    """With a prediction and its interval for each of the test's windows."""
    groups = np.unique(np.array(test.units)[test.lives], return_inverse=True)[1]
    scores = Tested()
    if test.estimated.any():
        scores = Tested(estimated=round(float(test.estimated.mean()), 4))
    elif not model.inputs.dated:
        scores = Tested(nasa_score=rounded(nasa_score(predicted[:, 0], test.labels, groups), 6))
    losses = squared_error(predicted[:, 0], test.labels) + test.label_variances
    return TestPredictions(
        actual=test.labels[:, None],
        predicted=predicted[:, None],
        groups=groups,
        losses=(test.weights * losses)[:, None],
        power=0.5,
        scores=scores,
        draws=test.label_draws()[:, None],
    )


def predict_file(
    model: RulModel, networks: Networks, spec: Spec, every: bool, omissions: Omissions
) -> list[PredictionRow]:
    return model.predict_fleet(networks, *read_fleet(model, spec, omissions), every)


def read_fleet(model: RulModel, spec: Spec, omissions: Omissions) -> tuple[Fleet, Spelling]:
    """In the model's signals, and with how its times were written."""
    assert spec.data
    assert spec.rul
    uri, data, task = spec.data.uri, spec.data, spec.rul
    spelling = replace(model.inputs.spelling, events=event_words(task.events))
    inputs = replace(model.inputs, spelling=spelling)
    if uri == FLEET:
        return _in_signals_of(model, simulate_fleet())
    with fetch_files(uri, omissions) as files:
        match format_of(files, data, task):
            case "ncmapss":
                return _in_signals_of(model, read_ncmapss(only_file(files, uri)))
            case "cmapss":
                table = read_cmapss_table(only_file(files, uri), data, omissions)
            case _:
                task = task.replace(time=inputs.time_columns, unit=inputs.unit_column)
                table = open_fleet_table(uri, files, data, task, omissions, spelling)
    return inputs.read_fleet(table, open_events_table(data, task, omissions, spelling))


def _in_signals_of(model: RulModel, source: FleetSource) -> tuple[Fleet, Spelling]:
    fleet = with_signals(source.training, model.inputs.signals, source.title)
    return fleet, source.conventions.spelling
