"""A whole network as a function of its weights: each layer in its turn."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, TypeVar

import numpy as np
import tensorflow as tf

from searchrun.api.layers import Network
from searchrun_trainer.networks.activations import Activations, SharedWindows, Tensor
from searchrun_trainer.networks.base import LayerImplementation, implementation_of
from searchrun_trainer.portable.arrays import Array

Weight = TypeVar("Weight")


def with_weights(
    network: Network, weights: Sequence[Weight]
) -> Iterator[tuple[LayerImplementation[Any], list[Weight]]]:
    """Each layer, with its own weights."""
    rest = iter(weights)
    for layer in network.layers:
        yield implementation_of(layer), list(islice(rest, len(layer.weight_shapes)))


def initial_weights(network: Network, rng: np.random.Generator) -> list[Array]:
    weights = []
    for layer in network.layers:
        weights += implementation_of(layer).initial_weights(rng)
    return [array.astype(np.float32) for array in weights]


def unflatten(network: Network, flat: Tensor) -> list[Tensor]:
    """From each network's weights as one row."""
    shapes = network.weight_shapes
    sizes = [math.prod(shape) for shape in shapes]
    pieces = tf.split(flat, sizes, axis=1)
    return [tf.reshape(piece, (-1, *shape)) for piece, shape in zip(pieces, shapes, strict=True)]


def forward(network: Network, weights: Sequence[Tensor], windows: Tensor) -> Tensor:
    """From (time, batch, channel) to the predictions, as (network, output, batch)."""
    return _layer_outputs(network, weights, windows)[-1].features()


def relu_outputs(network: Network, weights: Sequence[Tensor], windows: Tensor) -> list[Tensor]:
    """What comes out of each layer that ends in a ReLU, as (network, unit, batch)."""
    outputs = zip(network.layers, _layer_outputs(network, weights, windows), strict=True)
    return [output.features()[:, -layer.relus :] for layer, output in outputs if layer.relus]


def _layer_outputs(
    network: Network, weights: Sequence[Tensor], windows: Tensor
) -> list[Activations]:
    x: Activations = SharedWindows(windows)
    outputs = []
    for layer, own in with_weights(network, weights):
        x = layer.forward(x, own)
        outputs.append(x)
    return outputs
