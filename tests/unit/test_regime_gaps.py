"""Where signals move with the operating regime, a gap must not take another regime's value."""

import numpy as np
import pytest

from tests.fleets import columns, gearboxes
from tests.predicting import Exported, saved


def under_load(fleet, seed=0):
    load = np.random.default_rng(seed).choice([0, 400, 1000], len(fleet))
    return fleet.assign(load=load, noise_db=fleet.noise_db + load, oil_bar=fleet.oil_bar + load / 5)


def with_gaps(fleet, names):
    rng = np.random.default_rng(2)
    return fleet.assign(**{name: fleet[name].mask(rng.random(len(fleet)) < 0.03) for name in names})


def ridge_of(folder, fleet):
    return Exported(saved(folder, columns(fleet)), "ridge", rul={"conditions": ["load"]})


@pytest.fixture(scope="module")
def ridge(tmp_path_factory):
    return ridge_of(tmp_path_factory.mktemp("regimes"), under_load(gearboxes()))


FRESH = under_load(gearboxes(6, seed=1), seed=1)


@pytest.mark.parametrize(
    "names", [["noise_db"], ["load"], ["noise_db", "oil_bar", "load"]], ids=str
)
def test_a_few_gaps_hardly_change_the_predictions(ridge, tmp_path, names):
    whole = ridge.predict(saved(tmp_path, columns(FRESH)), every=True)
    gapped = ridge.predict(saved(tmp_path, columns(with_gaps(FRESH, names))), every=True)
    assert set(gapped.status) == {"ok"}
    assert (gapped.rul - whole.rul).abs().mean() < 0.5


def test_a_reading_of_another_regime_is_refused_and_spoils_no_later_prediction(ridge, tmp_path):
    whole = ridge.predict(saved(tmp_path, columns(FRESH)), every=True)
    wrong = (FRESH.cycle == 40).to_numpy()
    stray = FRESH.assign(noise_db=FRESH.noise_db.mask(wrong, 700))
    predicted = ridge.predict(saved(tmp_path, columns(stray)), every=True)
    assert set(predicted.status[wrong]) == {"noise_db is far out of range for the operating regime"}
    assert set(predicted.status[~wrong]) == {"ok"}
    assert (predicted.rul - whole.rul).abs().max() < 2


def test_gaps_in_training_cost_little(ridge, tmp_path):
    gapped = ridge_of(tmp_path, with_gaps(under_load(gearboxes()), ["noise_db", "oil_bar", "load"]))
    errors = [
        each.prepared.training.baselines["ridge"].validation_error for each in (gapped, ridge)
    ]
    assert errors[0] < 1.05 * errors[1]
