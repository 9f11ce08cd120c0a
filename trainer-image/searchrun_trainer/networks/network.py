"""A whole network as a function of its weights: each layer in its turn."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, TypeVar

import numpy as np
from keras import ops

from searchrun.api.layers import Network
from searchrun_trainer.networks.activations import Activations, Tensor, TimeMajor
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
    """From all the weights as one vector."""
    shapes = network.weight_shapes
    ends = np.cumsum([math.prod(shape) for shape in shapes])
    pieces = ops.split(flat, ends[:-1].tolist())
    return [ops.reshape(piece, shape) for piece, shape in zip(pieces, shapes, strict=True)]


def forward(network: Network, weights: Sequence[Tensor], windows: Tensor) -> Tensor:
    """From (time, batch, channel) to the predictions, as (batch, output)."""
    return ops.transpose(_layer_outputs(network, weights, windows)[-1].as_features())


def relu_outputs(network: Network, weights: Sequence[Tensor], windows: Tensor) -> list[Tensor]:
    """What comes out of each layer that ends in a ReLU, as (unit, batch)."""
    outputs = zip(network.layers, _layer_outputs(network, weights, windows), strict=True)
    return [output.as_features() for layer, output in outputs if layer.relus]


def _layer_outputs(
    network: Network, weights: Sequence[Tensor], windows: Tensor
) -> list[Activations]:
    x: Activations = TimeMajor(windows)
    outputs = []
    for layer, own in with_weights(network, weights):
        x = layer.forward(x, own)
        outputs.append(x)
    return outputs
