import math
from itertools import product

import keras
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import example, given, settings
from hypothesis import strategies as st

from searchrun.api.layers import BidirectionalLstm, Convolution, Dense, MaxPooling, Network
from searchrun.api.results import WORST_SCORE
from searchrun.api.tasks.backbones import BACKBONES
from searchrun.api.tasks.base import DataShape
from searchrun.api.tasks.forecast import ON_LAGS, Forecast
from searchrun.api.tasks.rul import Rul
from searchrun_trainer.export.bundle import write_network
from searchrun_trainer.export.keras_model import keras_model
from searchrun_trainer.networks.network import forward, initial_weights, relu_outputs
from searchrun_trainer.portable.runtimes import load_network
from searchrun_trainer.training.score import score_network

PAPER = Rul().resolve("paper").space(DataShape())


def network_of(layers, filters, kernel, dense, window=50, signals=20):
    genes = {"layers": layers, "filters": filters, "kernel": kernel, "dense": dense}
    return Rul().network(genes | {"window": window}, DataShape(signals=signals))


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
    assert (
        Rul().network(genes | {"window": window}, DataShape(signals=signals)).parameters
        == stock.count_params()
    )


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
@example(window=4, kernel=5, filters=5, batch=3)
@example(window=7, kernel=4, filters=2, batch=1)
@example(window=5, kernel=24, filters=8, batch=3)
@example(window=1000, kernel=14, filters=8, batch=2)
@example(window=211, kernel=1, filters=8, batch=2)
def test_outputs_and_gradients_equal_those_of_conv1d(window, kernel, filters, batch):
    network, rng = network_of(3, filters, kernel, 7, window, signals=3), np.random.default_rng(0)
    weights = [w + (w.ndim == 1) * np.float32(0.1) for w in initial_weights(network, rng)]
    stock, ours = keras_model(network, weights), list(map(tf.constant, weights))
    x = tf.constant(rng.normal(size=(batch, window, 3)), tf.float32)
    with tf.GradientTape(persistent=True) as tape:
        tape.watch([x, *ours])
        expected = stock(x)[:, 0]
        predicted = forward(network, [w[None] for w in ours], tf.transpose(x, (1, 0, 2)))
    (first,), *_ = relu_outputs(network, [w[None] for w in ours], tf.transpose(x, (1, 0, 2)))
    assert_close(tf.transpose(first), stock.layers[1](x).numpy().reshape(batch, -1))
    assert_close(predicted[0, 0], expected)
    theirs = tape.gradient(expected, [x, *stock.weights])
    for actual, wanted in zip(tape.gradient(predicted, [x, *ours]), theirs, strict=True):
        assert_close(actual, wanted, floor=0.01)  # of a gradient whose terms cancel, or are dead


def forecaster(model, window=21):
    task, shape = Forecast(model=model, horizon=3), DataShape(signals=2)
    genes = {name: values[-1] for name, values in task.resolve("default").space(shape).items()}
    genes |= {"window": window, "dense": 20, "units": 5, "kernel1": 4, "kernel2": 3, "kernel3": 7}
    genes |= {"filters1": 3, "filters2": 5, "filters3": 4}
    return task.network(genes, shape)


PRESETS = [(model, "default") for model in BACKBONES]
PRESETS += [(model, "paper") for model in BACKBONES if model not in ON_LAGS]


@pytest.mark.parametrize(("model", "preset"), PRESETS)
def test_each_of_a_backbones_genes_has_values_under_each_preset(model, preset):
    space = Forecast(model=model).resolve(preset).space(DataShape())
    assert set(BACKBONES[model].genes) <= space.keys()


NETWORKS = {model: forecaster(model) for model in BACKBONES}
MIXED = (
    Convolution(19, 4, 6, 8, stacked=True),
    Convolution(19, 3, 2, 2, branches=2),
    Convolution(19, 4, 3, 9, stacked=True),
    MaxPooling(),
    MaxPooling(),
    Convolution(5, 3, 3, 4),
    BidirectionalLstm(5, 3, 2),
    Dense(4, 2),
)
NETWORKS["any order"] = Network(19, 4, MIXED)
NETWORKS |= {"short": forecaster("stl-cnn", 3), "rul": network_of(3, 6, 4, 12, 20, 4)}


@pytest.mark.parametrize("network", NETWORKS.values(), ids=NETWORKS)
def test_every_kind_of_network_is_the_same_in_keras_litert_and_onnx(network, tmp_path):
    rng = np.random.default_rng(0)
    weights = [w + rng.normal(0, 0.1, w.shape).astype("f") for w in initial_weights(network, rng)]
    x = rng.normal(size=(5, network.window, network.channels)).astype(np.float32)
    side_by_side = [np.stack([-w, w]) for w in weights]
    ours = forward(network, side_by_side, tf.transpose(x, (1, 0, 2)))[1].numpy().T
    relus = relu_outputs(network, side_by_side, tf.transpose(x, (1, 0, 2)))
    assert sum(layer.shape[1] for layer in relus) == network.relus
    write_network(tmp_path, network, weights)
    assert keras.saving.load_model(tmp_path / "model.keras").count_params() == network.parameters
    for runtime in ("keras", "litert", "onnx"):
        assert_close(load_network(tmp_path, runtime)(x), ours)


@pytest.mark.parametrize(("window", "filters", "kernel"), [(30, 8, 6), (131, 8, 6), (50, 2, 2)])
def test_the_score_agrees_with_hamming_distances_in_plain_keras(window, filters, kernel):
    network, rng = network_of(3, filters, kernel, 50, window), np.random.default_rng(0)
    weights = initial_weights(network, rng)
    x = windows = rng.normal(size=(64, window, 20)).astype(np.float32)
    codes = []
    for layer in keras_model(network, weights).layers[1:-1]:
        x = layer(x)
        if not isinstance(layer, keras.layers.Flatten):
            codes.append(x.numpy().reshape(64, -1) > 0)
    codes = np.hstack(codes)
    assert codes.shape[1] == window * (2 * filters + min(filters, 5)) + 50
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
