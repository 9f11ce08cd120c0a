"""`Conv1D` with "same" padding and ReLU, in one or several branches."""

from collections.abc import Sequence
from dataclasses import dataclass

import keras
import numpy as np
from keras import ops

from searchrun.api.layers import Convolution
from searchrun_trainer.networks.activations import Activations, Branched, Tensor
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

    def as_sequence(self) -> Tensor:
        return ops.transpose(self.convolver.untile(self.x), (0, 2, 1))

    def as_features(self) -> Tensor:
        x = self.convolver.untile(self.x)
        return ops.reshape(x, (-1, x.shape[2]))


class Implementation(LayerImplementation[Convolution]):
    def initial_weights(self, rng: np.random.Generator) -> list[Array]:
        kernel, bias = self.layer.weight_shapes
        return [glorot_uniform(kernel, rng, self.layer.branches), np.zeros(bias)]

    def forward(self, x: Activations, weights: Sequence[Tensor]) -> Activations:
        kernel, bias = weights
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

    def _by_dft(self, x: Activations, kernel: Tensor, bias: Tensor) -> Activations:
        convolver = DftConvolver(self.layer.length, self.layer.kernel)
        if not (isinstance(x, _Tiled) and x.convolver == convolver):
            x = _Tiled(convolver.tile(x.as_sequence()), convolver)
        convolved = x.convolver(x.x, kernel) + ops.expand_dims(bias, 1)
        return _Tiled(ops.relu(convolved), x.convolver)

    def _by_unfolding(self, activations: Activations, kernel: Tensor, bias: Tensor) -> Activations:
        """One product for all the branches, over shifted copies of the input. A forecaster's
        batches are too small, or its windows too short, to repay a DFT."""
        x = Branched.of(activations, self.layer.branches).x
        branches, length, batch, _ = x.shape
        x = ops.pad(x, ((0, 0), self._padding, (0, 0), (0, 0)))
        x = ops.concatenate([x[:, tap : tap + length] for tap in range(self.layer.kernel)], axis=3)
        kernel = ops.transpose(ops.reshape(kernel, (-1, branches, self.layer.outputs)), (1, 0, 2))
        x = ops.matmul(ops.reshape(x, (branches, length * batch, -1)), kernel)
        x = ops.relu(x + ops.reshape(bias, (branches, 1, -1)))
        return Branched(ops.reshape(x, (branches, length, batch, -1)))
