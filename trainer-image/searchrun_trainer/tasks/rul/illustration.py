"""What the report shows of the best model on the test units."""

from collections.abc import Iterator

import numpy as np

from searchrun.api.results import LevelError, LifeSample
from searchrun_trainer.pipeline import Illustration
from searchrun_trainer.portable.arrays import Array, divided
from searchrun_trainer.portable.model import Networks
from searchrun_trainer.portable.rul.model import RulModel
from searchrun_trainer.selection.testing import TestPredictions, six_digits
from searchrun_trainer.tasks.rul.datasets import TestFleet

_SAMPLE, _ROWS_OF_A_LIFE = 400, 120
_RANKS = (0.25, 0.5, 0.75, 1)  # of the lives that are shown, by their errors
_LEVELS, _FEWEST_AT_A_LEVEL = 6, 5


def illustrate(
    model: RulModel, networks: Networks, test: TestFleet, predictions: TestPredictions
) -> Illustration:
    points = _spread(np.flatnonzero(~test.estimated), _SAMPLE)
    units = [test.units[life] for life in test.lives[points]]
    return Illustration(
        predictions.sample(points, np.zeros_like(points), units),
        lives=tuple(_over_life(model, networks, test, life) for life in _shown(test, predictions)),
        by_life_left=tuple(_by_life_left(test.label_draws(), predictions.predicted[:, 0])),
    )


def _spread(places: Array, most: int) -> Array:
    """Evenly, and with the last."""
    return places[:: -(len(places) // (most + 1) + 1)][::-1]


def _shown(test: TestFleet, predictions: TestPredictions) -> list[int]:
    """Some of those whose end is known, from a good one to the worst."""
    lives = np.setdiff1d(test.lives, test.lives[test.estimated])
    errors = divided(np.bincount(test.lives, predictions.losses[:, 0]), np.bincount(test.lives))
    ranked = lives[errors[lives].argsort(kind="stable")].tolist()
    places = {round(rank * (len(ranked) - 1)) for rank in _RANKS} if ranked else set()
    return [ranked[place] for place in sorted(places)]


def _over_life(model: RulModel, networks: Networks, test: TestFleet, life: int) -> LifeSample:
    age = test.age[test.life_rows[life]]
    windows = _spread(np.flatnonzero(test.lives == life), _ROWS_OF_A_LIFE)
    rows, actual = test.last[windows] - test.life_starts[life], test.labels[windows]
    if len(windows) == 1:  # as where only the last row has a label
        end = age[rows[0]] + actual[0]
        rows = _spread(np.arange(rows[0] + 1), _ROWS_OF_A_LIFE)
        actual = test.bounds.clip(end - age[rows])
    predicted = model.predict(networks, test.readings_for(model, life), age, rows)
    values, lower, upper = map(six_digits, predicted.T)
    return LifeSample(
        unit=test.units[life][:80],
        ages=six_digits(age[rows]),
        actual=six_digits(actual),
        predicted=values,
        lower=lower,
        upper=upper,
    )


def _by_life_left(draws: Array, predicted: Array) -> Iterator[LevelError]:
    """The labels at the cap are a level of their own."""
    errors = predicted[:, :1] - draws
    inside = (predicted[:, 1:2] <= draws) & (draws <= predicted[:, 2:])
    levels = np.floor(_LEVELS * divided(draws, draws.max()))
    for level in np.unique(levels):
        chosen = levels == level
        if chosen.sum() >= _FEWEST_AT_A_LEVEL * draws.shape[1]:
            means = [each[chosen].mean() for each in (draws, np.square(errors), errors, inside)]
            life_left, squared_error, bias, coverage = six_digits(np.array(means))
            yield LevelError(
                level=life_left, error=squared_error**0.5, bias=bias, coverage=coverage
            )
