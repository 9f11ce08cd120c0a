"""`MaxPooling1D` over pairs of steps, with "same" padding."""

from collections.abc import Sequence

import keras
from keras import ops

from searchrun.api.layers import MaxPooling
from searchrun_trainer.networks.activations import Activations, Branched, Tensor
from searchrun_trainer.networks.base import LayerImplementation
from searchrun_trainer.networks.keras_graph import KerasGraph
from searchrun_trainer.networks.onnx_graph import OnnxGraph
from searchrun_trainer.portable.arrays import Array


class Implementation(LayerImplementation[MaxPooling]):
    def forward(self, x: Activations, weights: Sequence[Tensor]) -> Activations:
        values = x.x if isinstance(x, Branched) else Branched.of(x, 1).x
        branches, length, batch, channels = values.shape
        if length % 2:  # after a ReLU, a zero is never the greater
            values = ops.pad(values, ((0, 0), (0, 1), (0, 0), (0, 0)))
        pairs = ops.reshape(values, (branches, -1, 2, batch, channels))
        return Branched(ops.maximum(*ops.unstack(pairs, axis=2)))

    def to_keras(self, graph: KerasGraph, weights: Sequence[Array]) -> None:
        stock = [keras.layers.MaxPooling1D(2, padding="same") for _ in graph.branches]
        graph.then_in_branches(stock, [()] * len(stock))

    def to_onnx(self, graph: OnnxGraph, weights: Sequence[Array]) -> None:
        graph.then_channels_first("MaxPool", kernel_shape=[2], strides=[2], ceil_mode=1)
