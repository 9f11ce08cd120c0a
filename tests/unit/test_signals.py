"""Which signals matter, and models that do without the others."""

import numpy as np
import pytest

from searchrun.api.objectives import PARAMETERS
from searchrun.api.tasks.rul import Rul
from searchrun_trainer.tasks.rul.setup import RulSetup
from searchrun_trainer.tasks.rul.validation import FleetValidation
from tests.fleets import columns, dated, gearboxes
from tests.laws import prepare

NOISE = ["a_hum", "m_hum", "z_hum"]
GENES = {"layers": 1, "filters": 2, "kernel": 1, "dense": 8, "steps": 4, "window": 20, "age": 1}


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    """Two signals wear, and move with the speed. The others are noise."""
    table, rng = dated(columns(gearboxes(30))), np.random.default_rng(0)
    table["speed"] = rng.choice([1, 2], len(table))
    table[["noise_db", "oil_bar"]] += 5 * table[["speed"]].to_numpy()
    table[NOISE] = rng.normal(size=(len(table), 3))
    task = {"events": None, "cap": "50d", "conditions": ["speed"]}
    return prepare(tmp_path_factory.mktemp("signals"), table, **task).training


def test_conditions_come_first_and_noise_last(fleet):
    first, *useful = fleet.inputs.signals[:3]
    assert (first, set(useful)) == ("speed", {"noise_db", "oil_bar"})
    assert fleet.shape.signal_counts[-1] == 3


def test_a_signal_that_no_regression_can_use_is_still_tried(tmp_path):
    """Wear moves it up in some units, and down in the others."""
    table, rng = gearboxes(30), np.random.default_rng(0)
    sides = np.where(table.unit.str[1:].astype(int) % 2, 1, -1)
    table["swing"] = sides * 10 * np.exp(-table.left / 25) + rng.normal(0, 0.1, len(table))
    table[["noise_db", "oil_bar"]] += rng.normal(0, 10, (len(table), 2))
    fleet = prepare(tmp_path, columns(table), events=None, cap=50).training
    assert fleet.inputs.signals.index("swing") < fleet.shape.signal_counts[-1]


def test_shuffling_noise_costs_nothing(fleet):
    number = list(fleet.baselines).index("boosting")
    model, permuted = fleet.baselines["boosting"].model, fleet.baseline_permutations[number]
    importance = FleetValidation(fleet).importance(model, permuted)
    assert set(importance) == {"noise_db", "oil_bar", "(age)", *NOISE}
    assert max(importance[name] for name in NOISE) < 0.3
    assert min(importance["noise_db"], importance["oil_bar"]) > 1


@pytest.mark.parametrize("regimes", [0, 1])
@pytest.mark.parametrize("signals", [1, 3, 6, 99])
def test_a_model_needs_and_counts_only_the_signals_that_it_reads(fleet, signals, regimes):
    genes = GENES | {"signals": signals, "regimes": regimes}
    setup, read = RulSetup(fleet, genes), min(signals, 6)
    model = setup.model(fleet.labels[fleet.validation_windows, None])
    network, weights = setup.exported_network(list(map(np.ones, setup.network.weight_shapes)))
    assert model.inputs.signals == fleet.inputs.signals[:read]
    assert len(model.inputs.wear_check.weights) == read
    assert [array.shape for array in weights] == network.weight_shapes
    assert Rul().count(genes, fleet.shape)[PARAMETERS] == model.parameters + network.parameters

    rows = fleet.life_rows[0]
    channels = model.members[0].window.channels(fleet.series[rows, :read], fleet.age[rows])
    trained_on = setup.training_set.series[rows]
    assert np.delete(trained_on, range(read, 6), axis=1) == pytest.approx(channels, abs=1e-6)
    assert not trained_on[:, read:6].any()
