"""`Conv1D` with "same" padding and ReLU, in one or several branches."""

from collections.abc import Sequence
from dataclasses import dataclass

import keras
import numpy as np
import tensorflow as tf

from searchrun.api.layers import Convolution
from searchrun_trainer.networks.activations import (
    Activations,
    ChannelMajor,
    Tensor,
    TimeMajor,
    multiply,
)
from searchrun_trainer.networks.base import LayerImplementation, glorot_uniform
from searchrun_trainer.networks.dft import DftConvolver
from searchrun_trainer.networks.keras_graph import KerasGraph
from searchrun_trainer.networks.onnx_graph import OnnxGraph
from searchrun_trainer.portable.arrays import Array


@dataclass(frozen=True)
class _Tiled(Activations):
    """As `DftConvolver` takes and gives them."""

    x: Tensor
    convolver: DftConvolver

    def time_major(self) -> Tensor:
        return self.convolver.untile(self.x)


class Implementation(LayerImplementation[Convolution]):
    def initial_weights(self, rng: np.random.Generator) -> list[Array]:
        kernel, bias = self.layer.weight_shapes
        return [glorot_uniform(kernel, rng, self.layer.branches), np.zeros(bias)]

    def forward(self, x: Activations, weights: Sequence[Tensor]) -> Activations:
        kernel, bias = weights
        if self.layer.by_toeplitz:
            return self._by_toeplitz(x, kernel, bias)
        if self.layer.by_dft:
            return self._by_dft(x, kernel, bias)
        return self._by_unfolding(x, kernel, bias)

    def to_keras(self, graph: KerasGraph, weights: Sequence[Array]) -> None:
        layer = self.layer
        stock = [
            keras.layers.Conv1D(layer.outputs, layer.kernel, padding="same", activation="relu")
            for _ in range(layer.branches)
        ]
        kernels, biases = (np.split(array, layer.branches, axis=-1) for array in weights)
        graph.then_in_branches(stock, list(zip(kernels, biases, strict=True)))

    def to_onnx(self, graph: OnnxGraph, weights: Sequence[Array]) -> None:
        kernel, bias = weights
        graph.then_channels_first(
            "Conv", kernel.T, bias, group=self.layer.branches, pads=self._padding
        )
        graph.then_channels_first("Relu")

    @property
    def _padding(self) -> tuple[int, int]:
        return (self.layer.kernel - 1) // 2, self.layer.kernel // 2

    def _by_toeplitz(self, x: Activations, kernel: Tensor, bias: Tensor) -> Activations:
        """As a dense layer on the whole sequence, whose matrix repeats the kernel in a band."""
        layer, networks, steps = self.layer, kernel.shape[0], np.arange(self.layer.length)
        taps = steps - steps[:, None] + self._padding[0]  # from each input step to each output step
        band = (taps.reshape(-1, 1) == np.arange(layer.kernel)).astype(np.float32)
        blocks = tf.matmul(band, tf.reshape(tf.transpose(kernel, (1, 0, 3, 2)), (layer.kernel, -1)))
        blocks = tf.reshape(blocks, (layer.length, layer.length, networks, layer.outputs, -1))
        matrices = tf.transpose(blocks, (2, 0, 3, 1, 4))
        matrices = tf.reshape(matrices, (networks, 1, layer.length * layer.outputs, -1))
        sums = multiply(matrices, x.features()[:, None])
        sums = tf.reshape(sums, (networks, layer.length, layer.outputs, -1))
        return TimeMajor(tf.nn.relu(sums + bias[:, None, :, None]))

    def _by_dft(self, x: Activations, kernel: Tensor, bias: Tensor) -> Activations:
        convolver = DftConvolver(self.layer.length, self.layer.kernel)
        if not (isinstance(x, _Tiled) and x.convolver == convolver):
            x = _Tiled(convolver.tile(x.time_major()), convolver)
        convolved = convolver(x.x, kernel) + bias[:, None, :, None]
        return _Tiled(tf.nn.relu(convolved), convolver)

    def _by_unfolding(self, activations: Activations, kernel: Tensor, bias: Tensor) -> Activations:
        """One product for all the branches, over shifted copies of the input."""
        layer, networks = self.layer, kernel.shape[0]
        x = activations.channel_major()
        batch = x.shape[3]
        columns = layer.length * batch
        x = tf.reshape(x, (-1, layer.branches, layer.inputs, columns))
        if layer.kernel > 1:
            x = tf.pad(x, ((0, 0), (0, 0), (0, 0), [batch * steps for steps in self._padding]))
            starts = range(0, layer.kernel * batch, batch)
            x = tf.concat([x[..., start : start + columns] for start in starts], axis=2)
        matrices = tf.reshape(kernel, (networks, -1, layer.branches, layer.outputs))
        sums = multiply(tf.transpose(matrices, (0, 2, 3, 1)), x)
        sums = tf.reshape(sums, (networks, -1, layer.length, batch)) + bias[:, :, None, None]
        return ChannelMajor(tf.nn.relu(sums))
