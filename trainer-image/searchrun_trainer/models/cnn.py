"""The network of `searchrun.api.network`, as a fast function of its weights and as plain Keras."""

import math
from collections.abc import Sequence

import keras
import numpy as np
from keras import ops

from searchrun.api.network import Network
from searchrun_trainer.data.fleet import Array
from searchrun_trainer.models.convolution import Convolver, Tensor


def initial_weights(network: Network, rng: np.random.Generator) -> list[Array]:
    """Glorot-uniform kernels and zero biases, as in Keras."""

    def glorot(shape: tuple[int, ...]) -> Array:
        limit = math.sqrt(6 / (math.prod(shape[:-2]) * (shape[-2] + shape[-1])))
        return rng.uniform(-limit, limit, shape)

    return [
        (glorot(shape) if len(shape) > 1 else np.zeros(shape)).astype(np.float32)
        for shape in network.weight_shapes
    ]


def activations(network: Network, weights: Sequence[Tensor], x: Tensor) -> list[Tensor]:
    """Each layer's output as (unit, window), for `x` as (time, window, signal).

    The last is the prediction; all others come out of a ReLU.
    """
    layers = list(zip(weights[::2], weights[1::2], strict=True))
    depth = len(network.convolutions)
    convolve = Convolver(network.window, network.convolutions[0].kernel)
    batch, outputs = x.shape[1], []

    x = convolve.tile(x)
    for kernel, bias in layers[:depth]:
        x = ops.relu(convolve(x, kernel) + ops.expand_dims(bias, 1))
        outputs.append(ops.reshape(convolve.untile(x), (-1, batch)))
    for number, (kernel, bias) in enumerate(layers[depth:], start=1):
        x = ops.matmul(ops.transpose(kernel), outputs[-1]) + ops.expand_dims(bias, 1)
        outputs.append(ops.relu(x) if number < len(network.dense) else x)
    return outputs


def plain_model(network: Network, weights: Sequence[Array]) -> keras.Model:
    """The same network in stock layers, which loads without this package."""
    *hidden, last = network.dense
    model = keras.Sequential(
        [
            keras.Input((network.window, network.convolutions[0].inputs)),
            *(
                keras.layers.Conv1D(layer.outputs, layer.kernel, padding="same", activation="relu")
                for layer in network.convolutions
            ),
            keras.layers.Flatten(),
            *(keras.layers.Dense(layer.outputs, activation="relu") for layer in hidden),
            keras.layers.Dense(last.outputs),
        ]
    )
    model.set_weights(weights)
    return model
