"""`MaxPooling1D` over pairs of steps, with "same" padding."""

from collections.abc import Sequence

import keras
import tensorflow as tf

from searchrun.api.layers import MaxPooling
from searchrun_trainer.networks.activations import Activations, ChannelMajor, Tensor
from searchrun_trainer.networks.base import LayerImplementation
from searchrun_trainer.networks.keras_graph import KerasGraph
from searchrun_trainer.networks.onnx_graph import OnnxGraph
from searchrun_trainer.portable.arrays import Array


class Implementation(LayerImplementation[MaxPooling]):
    def forward(self, x: Activations, weights: Sequence[Tensor]) -> Activations:
        values = x.channel_major()
        networks, channels, length, batch = values.shape
        if length % 2:  # after a ReLU, a zero is never the greater
            values = tf.pad(values, ((0, 0), (0, 0), (0, 1), (0, 0)))
        pairs = tf.reshape(values, (networks * channels, -1, 2, batch))
        greater = tf.maximum(*tf.unstack(pairs, axis=2))
        return ChannelMajor(tf.reshape(greater, (networks, channels, -1, batch)))

    def to_keras(self, graph: KerasGraph, weights: Sequence[Array]) -> None:
        stock = [keras.layers.MaxPooling1D(2, padding="same") for _ in graph.branches]
        graph.then_in_branches(stock, [()] * len(stock))

    def to_onnx(self, graph: OnnxGraph, weights: Sequence[Array]) -> None:
        graph.then_channels_first("MaxPool", kernel_shape=[2], strides=[2], ceil_mode=1)
