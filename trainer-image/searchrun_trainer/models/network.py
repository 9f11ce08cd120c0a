"""The network of `searchrun.api.network`, as a fast function of its weights."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import TypeVar

import numpy as np
from keras import ops

from searchrun.api.network import BidirectionalLstm, Convolution, Layer, Network
from searchrun_trainer.data.dataset import Array
from searchrun_trainer.models.convolution import Convolver, Tensor
from searchrun_trainer.models.lstm import bidirectional_lstm

Weight = TypeVar("Weight")


def by_layer(network: Network, weights: Sequence[Weight]) -> list[tuple[Layer, list[Weight]]]:
    rest = iter(weights)
    return [(layer, list(islice(rest, len(layer.shapes)))) for layer in network.layers]


def initial_weights(network: Network, rng: np.random.Generator) -> list[Array]:
    """As in Keras: Glorot-uniform kernels and zero biases, and for an LSTM an orthogonal
    recurrent kernel and an open forget gate."""

    def glorot(shape: tuple[int, ...], branches: int = 1) -> Array:
        limit = math.sqrt(6 / (math.prod(shape[:-2]) * (shape[-2] + shape[-1] // branches)))
        return rng.uniform(-limit, limit, shape)

    def draw(layer: Layer) -> Iterator[Array]:
        if isinstance(layer, BidirectionalLstm):
            for _ in range(2):
                yield glorot(layer.shapes[0])
                yield np.linalg.qr(rng.normal(size=layer.shapes[1]).T)[0].T
                yield np.repeat([0, 1, 0, 0], layer.units)
        else:
            yield glorot(layer.shapes[0], layer.branches if isinstance(layer, Convolution) else 1)
            yield np.zeros(layer.shapes[1])

    return [array.astype(np.float32) for layer in network.layers for array in draw(layer)]


def activations(network: Network, weights: Sequence[Tensor], x: Tensor) -> list[Tensor]:
    """For `x` as (time, window, channel), what comes out of each ReLU and then the prediction,
    each as (unit, window)."""
    layers = [own for _, own in by_layer(network, weights)]
    body, head = layers[: -len(network.dense)], layers[-len(network.dense) :]
    outputs: list[Tensor] = []
    if network.lstm:
        x = ops.transpose(bidirectional_lstm(x, body[0]))
    elif network.is_plain:
        outputs = _by_spectra(network, body, x)
        x = outputs[-1]
    else:
        outputs, x = _by_unfolding(network, body, x)
    for number, (kernel, bias) in enumerate(head, start=1):
        x = ops.matmul(ops.transpose(kernel), x) + ops.expand_dims(bias, 1)
        outputs.append(x := ops.relu(x) if number < len(head) else x)
    return outputs


def _by_spectra(network: Network, layers: list[list[Tensor]], x: Tensor) -> list[Tensor]:
    convolve = Convolver(network.window, network.convolutions[0].kernel)
    batch, outputs = x.shape[1], []
    x = convolve.tile(x)
    for kernel, bias in layers:
        x = ops.relu(convolve(x, kernel) + ops.expand_dims(bias, 1))
        outputs.append(ops.reshape(convolve.untile(x), (-1, batch)))
    return outputs


def _by_unfolding(
    network: Network, layers: list[list[Tensor]], x: Tensor
) -> tuple[list[Tensor], Tensor]:
    """One product for all the branches of a layer, over shifted copies of its input. A
    forecaster's batches are too small, or its windows too short, to repay a DFT."""
    length, batch, _ = x.shape
    branches, outputs = network.convolutions[0].branches if layers else 1, []
    x = ops.transpose(ops.reshape(x, (length, batch, branches, -1)), (2, 0, 1, 3))
    for layer, (kernel, bias) in zip(network.convolutions, layers, strict=True):
        x = ops.pad(x, ((0, 0), ((layer.kernel - 1) // 2, layer.kernel // 2), (0, 0), (0, 0)))
        x = ops.concatenate([x[:, tap : tap + length] for tap in range(layer.kernel)], axis=3)
        kernel = ops.transpose(ops.reshape(kernel, (-1, branches, layer.outputs)), (1, 0, 2))
        x = ops.matmul(ops.reshape(x, (branches, length * batch, -1)), kernel)
        x = ops.relu(x + ops.reshape(bias, (branches, 1, -1)))
        x = ops.reshape(x, (branches, length, batch, -1))
        outputs.append(_flatten(x))
        if layer.pool > 1:
            x = ops.pad(x, ((0, 0), (0, 1), (0, 0), (0, 0))) if length % 2 else x
            length = -(-length // 2)
            x = ops.maximum(*ops.unstack(ops.reshape(x, (branches, length, 2, batch, -1)), axis=2))
    return outputs, _flatten(x)


def _flatten(x: Tensor) -> Tensor:
    """From (branch, time, window, channel) to (unit, window), in Keras's order."""
    return ops.reshape(ops.transpose(x, (1, 0, 3, 2)), (-1, x.shape[2]))
