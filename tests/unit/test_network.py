import math
from itertools import product

import keras
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import example, given, settings
from hypothesis import strategies as st

from searchrun.api.rul import Rul
from searchrun.api.work import WORST_SCORE
from searchrun_trainer.data.dataset import Dataset
from searchrun_trainer.data.windows import Windows
from searchrun_trainer.models.cnn import activations, initial_weights, plain_model
from searchrun_trainer.training.amsgrad import State, unflatten
from searchrun_trainer.training.loop import Loop
from searchrun_trainer.training.score import score_network

PAPER = Rul.genes("paper")


def network_of(layers, filters, kernel, dense, window=50, signals=20):
    genes = {"layers": layers, "filters": filters, "kernel": kernel, "dense": dense}
    return Rul.network(genes | {"window": window}, signals)


def assert_close(actual, expected, within=1e-4, floor=0):
    assert np.abs(np.asarray(actual) - expected).max() <= within * max(
        np.abs(expected).max(), floor
    )


def test_the_papers_space_has_its_three_known_sizes():
    genes = product(*(PAPER[name] for name in ("layers", "filters", "kernel", "dense")))
    sizes = [network_of(*candidate).parameters for candidate in genes]
    assert (len(sizes), min(sizes), max(sizes)) == (29_106, 13_366, 147_356)
    assert network_of(3, 10, 10, 50).parameters == 16_126


@given(
    st.fixed_dictionaries({name: st.sampled_from(values) for name, values in PAPER.items()}),
    st.integers(1, 200),
    st.integers(1, 24),
)
def test_parameters_are_counted_as_keras_counts_them(genes, window, signals):
    stock = keras.Sequential([keras.Input((window, signals))])
    for filters in [genes["filters"]] * (genes["layers"] - 1) + [5]:
        stock.add(keras.layers.Conv1D(filters, genes["kernel"], padding="same"), rebuild=False)
    for layer in (
        keras.layers.Flatten(),
        keras.layers.Dense(genes["dense"]),
        keras.layers.Dense(1),
    ):
        stock.add(layer, rebuild=False)
    stock.build((None, window, signals))
    assert Rul.network(genes | {"window": window}, signals).parameters == stock.count_params()


def test_initial_weights_are_glorot_uniform():
    kernel, bias, *_ = initial_weights(network_of(3, 25, 9, 50), np.random.default_rng(0))
    stock = keras.initializers.GlorotUniform(0)(kernel.shape).numpy()
    assert (kernel.max(), kernel.std()) == pytest.approx((stock.max(), stock.std()), rel=0.03)
    assert not bias.any()


@settings(max_examples=60)
@given(
    window=st.integers(1, 60) | st.integers(61, 330),
    kernel=st.integers(1, 26) | st.integers(27, 130),
    filters=st.integers(1, 9),
    batch=st.integers(1, 5),
)
@example(window=50, kernel=25, filters=8, batch=3)
@example(window=50, kernel=10, filters=8, batch=3)
@example(window=5, kernel=24, filters=8, batch=3)
@example(window=1000, kernel=14, filters=8, batch=2)
@example(window=211, kernel=1, filters=8, batch=2)
def test_outputs_and_gradients_equal_those_of_conv1d(window, kernel, filters, batch):
    network, rng = network_of(3, filters, kernel, 7, window, signals=3), np.random.default_rng(0)
    weights = [w + (w.ndim == 1) * np.float32(0.1) for w in initial_weights(network, rng)]
    stock, ours = plain_model(network, weights), list(map(tf.constant, weights))
    x = tf.constant(rng.normal(size=(batch, window, 3)), tf.float32)
    with tf.GradientTape(persistent=True) as tape:
        tape.watch([x, *ours])
        expected = stock(x)[:, 0]
        layers = activations(network, ours, tf.transpose(x, (1, 0, 2)))
    assert_close(tf.transpose(layers[0]), stock.layers[0](x).numpy().reshape(batch, -1))
    assert_close(layers[-1][0], expected)
    theirs = tape.gradient(expected, [x, *stock.weights])
    for actual, wanted in zip(tape.gradient(layers[-1], [x, *ours]), theirs, strict=True):
        assert_close(actual, wanted, floor=0.01)  # of a gradient whose terms cancel, or are dead


@pytest.mark.parametrize(("window", "batch_size"), [(20, 32), (120, 16), (20, 4096), (700, 101)])
def test_the_compiled_loop_takes_the_steps_that_keras_fit_takes(window, batch_size):
    network, rng = network_of(3, 6, 4, 12, window, signals=4), np.random.default_rng(0)
    series, last = rng.normal(size=(150, 4)).astype(np.float32), np.arange(150, dtype=np.int32)
    windows = Windows(last // 75 * 75, last, rng.uniform(0, 9, 150).astype(np.float32))
    windows, weights = windows[rng.permutation(150)], initial_weights(network, rng)
    loop, state = Loop(network, Dataset(series, windows, windows, None, 3.0)), State.start(weights)
    for _ in range(3):
        state = loop.train_epoch(state, windows, batch_size, 1e-3)

    stock, x = plain_model(network, weights), windows.gather(series, window)
    stock.compile(keras.optimizers.Adam(1e-3, amsgrad=True), "mse")
    stock.fit(x, windows.labels / 3, batch_size, epochs=3, shuffle=False, verbose=0)
    trained = unflatten(network, state.weights)
    for start, ours, theirs in zip(weights, trained, stock.get_weights(), strict=True):
        assert_close(ours - start, theirs - start, within=1e-2)
    assert_close(loop.predict(state.weights, windows), 3 * stock(x)[:, 0], within=1e-3)


@pytest.mark.parametrize(("window", "filters", "kernel"), [(30, 8, 6), (131, 8, 6), (50, 2, 2)])
def test_the_score_agrees_with_hamming_distances_in_plain_keras(window, filters, kernel):
    network, rng = network_of(3, filters, kernel, 50, window), np.random.default_rng(0)
    weights = initial_weights(network, rng)
    x = windows = rng.normal(size=(64, window, 20)).astype(np.float32)
    codes = []
    for layer in plain_model(network, weights).layers[:-1]:
        x = layer(x)
        if not isinstance(layer, keras.layers.Flatten):
            codes.append(x.numpy().reshape(64, -1) > 0)
    codes = np.hstack(codes)
    assert codes.shape[1] == window * (2 * filters + 5) + 50
    agreements = codes.shape[1] - (codes[:, None] != codes[None]).sum(axis=2)
    expected = 1e4 / math.fsum(np.log(np.linalg.eigvalsh(agreements.astype(float))))
    assert score_network(network, weights, windows) == pytest.approx(expected, rel=1e-5)


def test_a_singular_kernel_is_the_worst_score():
    rng = np.random.default_rng(0)
    windows = rng.normal(size=(64, 30, 20)).astype(np.float32)
    network, tiny = network_of(3, 8, 6, 50, 30), network_of(2, 2, 3, 4, window=4)
    assert score_network(tiny, initial_weights(tiny, rng), windows[:, :4]) == WORST_SCORE
    twins = np.concatenate([windows, windows[:1]])
    assert score_network(network, initial_weights(network, rng), twins) == WORST_SCORE
