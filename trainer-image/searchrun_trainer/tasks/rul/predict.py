"""A model's predictions for the test units, and for a user's file."""

import numpy as np

from searchrun.api.spec import Spec
from searchrun_trainer.portable.model import Networks, PredictionRow
from searchrun_trainer.portable.omissions import Omissions
from searchrun_trainer.portable.rul.model import DAY, RulModel, RulPrediction
from searchrun_trainer.selection.testing import TestPredictions
from searchrun_trainer.tasks.rul.datasets import TestFleet
from searchrun_trainer.tasks.rul.metrics import nasa_score
from searchrun_trainer.tasks.rul.sources import read_units
from searchrun_trainer.training.losses import squared_error


def predict_test(model: RulModel, networks: Networks, test: TestFleet) -> TestPredictions:
    by_life = []
    for number, rows in enumerate(test.life_rows):
        last = test.last[test.lives == number] - rows.start
        if len(last):
            by_life.append(model.predict(networks, test.readings[rows], test.age[rows], last))
    predicted = np.concatenate(by_life)
    units = np.array(test.units)[test.lives]
    groups = np.unique(units, return_inverse=True)[1]
    return TestPredictions(
        actual=test.labels[:, None],
        predicted=predicted[:, None],
        groups=groups,
        names=units.tolist(),
        loss=squared_error,
        power=0.5,
        nasa_score=None if model.inputs.dated else nasa_score(predicted[:, 0], test.labels, groups),
    )


def predict_file(
    model: RulModel, networks: Networks, spec: Spec, every: bool, omissions: Omissions
) -> list[PredictionRow]:
    """For each unit's last reading, or for `every` reading of every life."""
    assert spec.data
    assert spec.rul
    uri, inputs = spec.data.uri, model.inputs
    fleet = read_units(uri, spec.data, spec.rul.replace(target=None), omissions, inputs).training
    readings = fleet.select(inputs.signals, uri)
    latest_lives = {life.unit: life for life in fleet.lives}.values()
    predictions: list[PredictionRow] = []
    for life in fleet.lives if every else latest_lives:
        time = fleet.time[life.rows] * (DAY if inputs.dated else 1)
        rows = np.arange(0 if every else len(time) - 1, len(time))
        predicted = model.predict(networks, readings[life.rows], fleet.age(life), rows)
        for when, values in zip(time[rows], predicted, strict=True):
            predictions.append(RulPrediction(life.unit, when, *values))
    return predictions
