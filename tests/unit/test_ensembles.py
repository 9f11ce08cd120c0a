import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from searchrun_trainer.selection.ensembles import EnsembleChoice, weighted_mean
from searchrun_trainer.selection.intervals import intervals_by_level


def rmse(predictions):
    """The truth is 0."""
    return math.sqrt(np.mean(np.square(predictions)))


def choice(predictions, sizes=None, most_members=6):
    sizes = sizes or dict.fromkeys(predictions, 1)
    return EnsembleChoice(predictions, rmse, lambda names: sum(map(sizes.get, names)), most_members)


def test_errors_that_cancel_are_weighted_so_that_they_do():
    errors = np.random.default_rng(0).normal(size=500)
    predictions = {"high": errors, "low": -2 * errors, "twin": 1.01 * errors, "bad": errors + 9}
    best = choice(predictions).best(math.inf)
    assert best.weights == pytest.approx({"high": 2 / 3, "low": 1 / 3})
    assert best.error == pytest.approx(0)


def test_a_member_that_adds_next_to_nothing_is_left_out():
    rng = np.random.default_rng(0)
    shared, noise = rng.normal(size=(2, 500))
    predictions = {"one": shared + 0.01 * noise, "other": shared - 0.01 * noise}
    assert choice(predictions).front(math.inf) == []


@settings(max_examples=60)
@given(st.integers(0, 999), st.integers(1, 12), st.integers(1, 6), st.integers(1, 400))
def test_ensembles_keep_their_limits_and_beat_each_model_within_them(seed, count, most, largest):
    rng = np.random.default_rng(seed)
    shared = rng.normal(size=50)
    predictions = {f"m{n}": shared + rng.normal(0, rng.uniform(0.2, 2), 50) for n in range(count)}
    sizes = {name: int(rng.integers(1, 100)) for name in predictions}
    for ensemble in choice(predictions, sizes, most).front(largest):
        size = sum(map(sizes.get, ensemble.weights))
        assert 2 <= len(ensemble.weights) <= most
        assert size <= largest
        assert sum(ensemble.weights.values()) == pytest.approx(1)
        assert ensemble.error == pytest.approx(rmse(weighted_mean(predictions, ensemble.weights)))
        assert all(ensemble.error < rmse(p) for n, p in predictions.items() if sizes[n] <= largest)
        largest = size / 2


@pytest.mark.parametrize("lives", [12, 100])
def test_intervals_hold_on_new_lives_at_each_level(lives):
    """Each life errs to its own side, and by more when more of it is left."""
    rng = np.random.default_rng(0)

    def draw(count):
        predicted = np.tile(np.linspace(1, 100, 120), count)
        life = np.repeat(np.arange(count), 120)
        own = rng.normal(size=count)[life] + 0.3 * rng.normal(size=len(life))
        return predicted, predicted * (1 + 0.1 * own), life

    coverages = []
    for _ in range(60):
        predicted, actual, life = draw(lives)
        levels, ends = intervals_by_level(predicted, actual[:, None], life)
        predicted, actual, _ = draw(100)
        lower, upper = (predicted + np.interp(predicted, levels, end) for end in ends)
        inside = (lower <= actual) & (actual <= upper)
        coverages.append([inside[predicted // 33.4 == third].mean() for third in range(3)])
    assert all(0.89 < share < 0.95 for share in np.mean(coverages, axis=0))
