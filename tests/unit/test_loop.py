from dataclasses import replace

import keras
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st

from searchrun.api.requests import TrialSettings
from searchrun_trainer.data.windows import Windows
from searchrun_trainer.export.keras_model import keras_model
from searchrun_trainer.failure import AttemptError
from searchrun_trainer.networks.network import initial_weights, unflatten
from searchrun_trainer.tasks.rul.setup import RulSetup
from searchrun_trainer.training.amsgrad import OptimiserState
from searchrun_trainer.training.batches import DeviceWindows
from searchrun_trainer.training.graphs import Compilation
from searchrun_trainer.training.loop import TrainingLoop
from searchrun_trainer.training.losses import squared_error
from searchrun_trainer.training.schedule import TrainingSchedule, rate_share
from searchrun_trainer.training.training_set import TrainingSet
from tests.preparing import prepared
from tests.support import make_spec
from tests.unit.test_network import NETWORKS, assert_close, network_of

WINDOWS = 150


def three_folds(network, **changes):
    """And a fourth network, which holds nothing out."""
    rng, last = np.random.default_rng(0), np.arange(WINDOWS)
    windows = Windows(last // 75 * 75, last, rng.uniform(0, 9, (WINDOWS, network.outputs)))
    held_out = last[:, None] % 7 // 3 == np.arange(4)
    labels = np.where(held_out[:, :, None], np.nan, windows.labels[:, None])
    return TrainingSet(
        series=rng.normal(size=(WINDOWS, network.channels)).astype(np.float32),
        training=replace(windows, labels=labels),
        validation=tuple(windows[chosen] for chosen in held_out.T[:3]),
        loss=squared_error,
        label_scale=3.0,
        **changes,
    )


def loop_of(network, training_set, batch_size=32, compiled=False):
    xla = Compilation(compiled, compiled, compiled)
    return TrainingLoop(network, training_set, batch_size, np.random.default_rng(1), xla)


def start_of(network, networks=4):
    return OptimiserState.start(initial_weights(network, np.random.default_rng(2)), networks)


def weights_of(network, state, number):
    return [np.asarray(array)[number] for array in unflatten(network, state.weights)]


@pytest.mark.parametrize(
    ("network", "batch_size", "compiled", "decay"),
    [
        (NETWORKS["rul"], 32, True, "step"),
        (network_of(2, 4, 3, 12, 8, 4), 4096, False, "cosine"),
        (network_of(3, 6, 4, 12, 700, 4), 101, True, "step"),
        (NETWORKS["stl-cnn"], 16, False, "none"),
        (NETWORKS["bilstm"], 16, True, "none"),
    ],
)
def test_a_folds_network_takes_the_steps_that_keras_takes_alone(
    network, batch_size, compiled, decay
):
    training_set = three_folds(network, decay=decay)
    loop, state = loop_of(network, training_set, batch_size, compiled), start_of(network)
    first_weights = weights_of(network, state, 1)
    stock = keras_model(network, first_weights)
    stock.compile(keras.optimizers.Adam(1e-3, amsgrad=decay != "none"), "mse", run_eagerly=True)
    for rotation in (0, 77):
        state = loop.train_epoch(state, 1e-3, rotation)
        batches = loop.windows.shuffled(rotation)
        for last, shares in zip(batches.last.numpy(), batches.shares.numpy(), strict=True):
            batch = training_set.training[last[shares[:, 1, 0] > 0]]
            x = batch.gather(training_set.series, network.window)
            stock.train_on_batch(x, batch.labels[:, 1] / 3)

    ends = (first_weights, weights_of(network, state, 1))
    in_keras = (keras_model(network, weights).get_weights() for weights in ends)
    for start, ours, theirs in zip(*in_keras, stock.get_weights(), strict=True):
        assert_close(ours - start, theirs - start, within=1e-2)
    before, validation, _ = training_set.validation
    outputs = loop.validate(state.weights)[len(before) :][: len(validation)]
    assert_close(outputs, 3 * stock(validation.gather(training_set.series, network.window)), 1e-3)


@pytest.mark.parametrize("name", ["rul", "mlp", "any order"])
def test_gradients_and_the_first_epoch_are_those_of_training_alone(name):
    network = NETWORKS[name]
    together = three_folds(network, jitter=np.full(network.channels, 0.1))
    third = replace(together.training, labels=together.training.labels[:, 2:3])
    alone = replace(together, training=third, validation=together.validation[2:])
    for rate in (0, 1e-3):  # at a rate of 0, the momentum is a sum of the first weights' gradients
        among = loop_of(network, together).train_epoch(start_of(network), rate, 5)
        single = loop_of(network, alone).train_epoch(start_of(network, 1), rate, 5)
        assert_close(among.momentum[2], single.momentum[0].numpy())
        assert_close(among.weights[2], single.weights[0].numpy())


@pytest.mark.parametrize("compiled", [False, True])
def test_a_diverged_network_leaves_the_others_as_they_would_be(compiled):
    network = network_of(2, 4, 3, 12, 8, 4)
    loop, start = loop_of(network, three_folds(network), compiled=compiled), start_of(network)
    broken = start._replace(weights=start.weights * np.float32([[1], [np.nan], [1], [1]]))
    healthy, beside = (loop.train_epoch(s, 1e-2, 0).weights.numpy() for s in (start, broken))
    assert np.isnan(beside[1]).all()
    np.testing.assert_array_equal(beside[[0, 2, 3]], healthy[[0, 2, 3]])


def test_a_trial_fails_if_only_the_network_to_export_diverges():
    fleet = prepared("builtin:fleet", rul={"stride": 20}).training
    genes = {name: values[0] for name, values in make_spec().space(fleet.shape).items()}
    settings = TrialSettings(data="", epochs=1, seed=0, threads=1, gpus=0, trainer="")
    schedule = TrainingSchedule(settings, genes, RulSetup(fleet, genes))
    loop, start = schedule.loop(schedule.setup.training_set), schedule.start()
    assert len(list(schedule.carry_on(loop, start, 1))) == 1
    start.state.weights[-1] = 100
    with pytest.raises(AttemptError, match="its outputs averaged"):
        list(schedule.carry_on(loop, start, 1))


def test_held_out_labels_do_not_reach_a_folds_network():
    network = NETWORKS["mlp"]
    training_set = three_folds(network)
    labels = training_set.training.labels.copy()
    labels[training_set.validation[0].last] += 5
    changed = replace(training_set, training=replace(training_set.training, labels=labels))
    before, after = (
        loop_of(network, data).train_epoch(start_of(network), 1e-2, 0).weights.numpy()
        for data in (training_set, changed)
    )
    assert (before == after).all(axis=1).tolist() == [True, False, False, False]


@settings(max_examples=30)
@given(st.integers(1, 300), st.integers(1, 64), st.integers(1, 3), st.integers(0, 299))
def test_an_epoch_has_each_window_once(count, batch_size, slices, rotation):
    rows = np.arange(count)
    windows = Windows(0 * rows, rows, rows.astype(float)[:, None, None])
    device = DeviceWindows.of(windows, count, batch_size, slices, np.random.default_rng(0))
    batches = device.shuffled(rotation)
    used = batches.shares.numpy()[:, :, 0, 0] > 0
    assert sorted(batches.last.numpy()[used]) == rows.tolist()
    assert (batches.labels.numpy()[:, :, 0, 0] == batches.last.numpy())[used].all()
    assert tf.reduce_sum(batches.shares, axis=(1, 2, 3, 4)).numpy() == pytest.approx(1, abs=1e-5)


def test_windows_of_one_batch_seldom_meet_again():
    rows = np.arange(4096)
    windows = Windows(0 * rows, rows, np.zeros((4096, 1, 1)))
    device = DeviceWindows.of(windows, 4096, 64, 1, np.random.default_rng(0))
    first, second = (device.shuffled(rotation).last.numpy()[:, 0] for rotation in (7, 8))
    assert max(len(np.intersect1d(first[0], batch)) for batch in second) < 8


def test_the_rate_falls_as_its_decay_says():
    assert [rate_share("step", epoch, 30) for epoch in (1, 20, 21, 30)] == [1, 1, 0.1, 0.1]
    assert rate_share("none", 30, 30) == 1
    cosine = [rate_share("cosine", epoch, 3) for epoch in (1, 2, 3)]
    assert cosine == pytest.approx([0.933, 0.5, 0.067], abs=1e-3)
