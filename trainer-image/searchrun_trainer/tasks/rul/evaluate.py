"""Exported models on a fleet's new lives."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from searchrun.api.alarm import AlarmPolicy
from searchrun.api.base import UserError
from searchrun_trainer.data.profile import History
from searchrun_trainer.pipeline import LoadedModel, Scored
from searchrun_trainer.portable.arrays import Array, runs_of
from searchrun_trainer.portable.limits import Statuses
from searchrun_trainer.portable.omissions import Omissions
from searchrun_trainer.portable.rul.fleet import Fleet
from searchrun_trainer.portable.rul.model import RulModel
from searchrun_trainer.selection.scorable import scorable
from searchrun_trainer.tasks.rul import censoring
from searchrun_trainer.tasks.rul.alarm import PredictedLives, costs_of
from searchrun_trainer.tasks.rul.datasets import TestFleet, TrainingFleet
from searchrun_trainer.tasks.rul.fleet import with_signals
from searchrun_trainer.tasks.rul.hazard import fit_hazard
from searchrun_trainer.tasks.rul.predict import scored
from searchrun_trainer.tasks.rul.refit import assumes_failures, check_failures
from searchrun_trainer.tasks.rul.sources import read_labelled
from searchrun_trainer.tasks.rul.split import LabelledRows, label_windows

_MOST_WINDOWS = 200_000
_FEWEST_FAILURES = 3


def training_histories(model: RulModel, fleet: TrainingFleet) -> list[History]:
    signals = len(model.inputs.signals)
    return [History(fleet.series[rows, :signals], fleet.age[rows]) for rows in fleet.life_rows]


class _Reader:
    """Today's fleet, as one model reads it."""

    def __init__(self, loaded: LoadedModel[RulModel], omissions: Omissions) -> None:
        data, task, model = loaded.spec.data, loaded.spec.rul, loaded.model
        assert data
        assert task
        self.loaded, self.title, self.last_rows_only = loaded, data.uri, bool(data.test_labels_uri)
        fleet = read_labelled(data.uri, data, task, omissions, model.inputs)
        self.fleet = fleet = with_signals(fleet, model.inputs.signals, data.uri)
        if assumes_failures(task) and not self.last_rows_only:
            check_failures(model, loaded.networks, fleet, data.uri)
        self.histories = [
            History(model.preprocess(fleet.signals[life.rows]).values, fleet.age(life))
            for life in fleet.lives
        ]
        self.learned = np.array(list(map(loaded.learned_rows, self.histories)))

    def predict(self, rows: Array) -> tuple[Array, Statuses]:
        fleet, lives = self.fleet, censoring.lives_at(self.fleet, rows)
        by_life = []
        for own in runs_of(lives):
            life = fleet.lives[lives[own.start]]
            readings, last = fleet.signals[life.rows], rows[own] - life.rows.start
            by_life.append(
                self.loaded.model.predict_life(
                    self.loaded.networks, readings, fleet.age(life), last
                )
            )
        predicted, statuses = zip(*by_life, strict=True)
        return np.concatenate(predicted), Statuses.joined(statuses)

    def alarm(self, test: TestFleet, predicted: Array) -> AlarmPolicy | None:
        """What its threshold, and the best age of its training data, would have done."""
        planned, task = self.loaded.card.alarm, self.loaded.card.spec.rul
        if self.last_rows_only or not (planned and task and task.alarm):
            return None
        costs = costs_of(task.alarm, self.loaded.model.inputs.spelling)
        watched = PredictedLives.of(test, np.arange(len(predicted)), predicted, costs)
        return watched.policy(planned.threshold, planned.fixed_age)


def evaluate(models: Sequence[LoadedModel[RulModel]], omissions: Omissions) -> list[Scored]:
    # 1. Read the lives, which must be the same ones for both.
    readers = [_Reader(models[0], omissions), *(_Reader(each, Omissions()) for each in models[1:])]
    fleet, title, bounds = readers[0].fleet, readers[0].title, models[0].model.calibration.bounds
    _check_alike(readers)
    stride = None if readers[0].last_rows_only else len(fleet.time) // _MOST_WINDOWS + 1
    windows = label_windows(fleet, stride, bounds.cap)
    if not len(windows.last):
        raise UserError(f"{title}: no reading has a label")

    # 2. Predict, and keep what is new to all and fit for all.
    predicted, statuses = zip(*(each.predict(windows.last) for each in readers), strict=True)
    learned = np.max([each.learned for each in readers], axis=0)
    is_learned = windows.last < (fleet.life_starts() + learned)[windows.lives]
    kept = scorable(title, is_learned, statuses, omissions)
    windows, predicted = windows[kept], tuple(each[kept] for each in predicted)

    # 3. Complete the running lives, and score.
    tails = _tails(readers, windows, np.mean(predicted, axis=0)[:, 0])
    test = TestFleet.of(fleet, windows, tails, bounds)
    return [
        Scored(
            scored(reader.loaded.model, test, own),
            list(map(History.after, reader.histories, learned)),
            reader.alarm(test, own[:, 0]),
        )
        for reader, own in zip(readers, predicted, strict=True)
    ]


def _check_alike(readers: Sequence[_Reader]) -> None:
    caps = [each.loaded.model.calibration.bounds.cap for each in readers]
    if len(set(caps)) > 1:
        raise UserError(f"the models' caps differ, {caps[0]} and {caps[1]}; evaluate each alone")
    labels = [
        np.concatenate([x.fleet.labels(life, caps[0]) for life in x.fleet.lives]) for x in readers
    ]
    if not np.array_equal(labels[0], labels[-1], equal_nan=True):
        raise UserError(
            f"the models read different lives in {readers[0].title}; evaluate each alone"
        )


def _tails(readers: Sequence[_Reader], windows: LabelledRows, predicted: Array) -> Array:
    """By today's failures, with the models' mean prediction for a health index."""
    fleet: Fleet = readers[0].fleet
    model = readers[0].loaded.model
    landmarks = replace(censoring.landmarks_at(fleet, windows.last), index=predicted)
    if landmarks.failed.all():
        return censoring.no_tails(fleet)
    if (failures := len(np.unique(landmarks.lives[landmarks.failed]))) < _FEWEST_FAILURES:
        raise UserError(
            f"{readers[0].title}: it takes {_FEWEST_FAILURES} new failures to tell errors on units "
            f"that are still running, and it has {failures}; evaluate later, or with more units"
        )
    assert model.calibration.bounds.cap
    sample = landmarks[:: len(predicted) // censoring.MOST_LANDMARKS + 1]
    hazard = fit_hazard(sample, model.calibration.bounds.cap, model.inputs.timing.step)
    last = censoring.last_rows(fleet)
    at_ends = np.mean([each.predict(last)[0][:, 0] for each in readers], axis=0)
    return hazard.tails(replace(censoring.landmarks_at(fleet, last), index=at_ends))
