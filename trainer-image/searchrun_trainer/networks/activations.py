"""What passes from layer to layer.

Networks of one shape run side by side, so the first axis is the network. It has length 1 while
they all share the values, as they do the windows. The batch is the last axis, so that every
product is wide, however narrow the layer.

Each layer gives its output in the order of axes in which it computes fastest, and the next asks
for the order that it needs. So between like layers nothing is transposed.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import tensorflow as tf

Tensor = Any


class Activations(ABC):
    @abstractmethod
    def time_major(self) -> Tensor:
        """As (network, time, channel, batch)."""

    def channel_major(self) -> Tensor:
        """As (network, channel, time, batch)."""
        return tf.transpose(self.time_major(), (0, 2, 1, 3))

    def features(self) -> Tensor:
        """As (network, feature, batch), flattened in Keras's order."""
        x = self.time_major()
        return tf.reshape(x, (x.shape[0], -1, x.shape[3]))


@dataclass(frozen=True)
class SharedWindows(Activations):
    """As (time, batch, channel)."""

    x: Tensor

    def time_major(self) -> Tensor:
        return tf.transpose(self.x, (0, 2, 1))[None]

    def channel_major(self) -> Tensor:
        return tf.transpose(self.x, (2, 0, 1))[None]


@dataclass(frozen=True)
class TimeMajor(Activations):
    x: Tensor

    def time_major(self) -> Tensor:
        return self.x


@dataclass(frozen=True)
class ChannelMajor(Activations):
    x: Tensor

    def time_major(self) -> Tensor:
        return tf.transpose(self.x, (0, 2, 1, 3))

    def channel_major(self) -> Tensor:
        return self.x


@dataclass(frozen=True)
class Features(Activations):
    x: Tensor

    def time_major(self) -> Tensor:
        raise TypeError("a layer that needs a sequence follows one that gives features")

    def features(self) -> Tensor:
        return self.x


def multiply(matrices: Tensor, x: Tensor) -> Tensor:
    """Each network's matrices, as (network, group, output, input), times `x`, as (network, group,
    input, column). Where the networks share `x`, their matrices are stacked into one product."""
    networks, groups, outputs, inputs = matrices.shape
    if x.shape[0] == networks:
        return matrices @ x
    stacked = tf.reshape(tf.transpose(matrices, (1, 0, 2, 3)), (groups, -1, inputs))
    product = tf.reshape(stacked @ x[0], (groups, networks, outputs, -1))
    return tf.transpose(product, (1, 0, 2, 3))
