"""`Dense`, with or without ReLU."""

from collections.abc import Sequence

import keras
import numpy as np
import tensorflow as tf

from searchrun.api.layers import Dense
from searchrun_trainer.networks.activations import Activations, Features, Tensor, multiply
from searchrun_trainer.networks.base import LayerImplementation, glorot_uniform
from searchrun_trainer.networks.keras_graph import KerasGraph
from searchrun_trainer.networks.onnx_graph import OnnxGraph
from searchrun_trainer.portable.arrays import Array


class Implementation(LayerImplementation[Dense]):
    def initial_weights(self, rng: np.random.Generator) -> list[Array]:
        kernel, bias = self.layer.weight_shapes
        return [glorot_uniform(kernel, rng), np.zeros(bias)]

    def forward(self, x: Activations, weights: Sequence[Tensor]) -> Activations:
        kernel, bias = weights
        matrices = tf.transpose(kernel, (0, 2, 1))
        sums = multiply(matrices[:, None], x.features()[:, None])[:, 0] + bias[:, :, None]
        return Features(tf.nn.relu(sums) if self.layer.relu else sums)

    def to_keras(self, graph: KerasGraph, weights: Sequence[Array]) -> None:
        activation = "relu" if self.layer.relu else None
        graph.then(keras.layers.Dense(self.layer.outputs, activation), weights)

    def to_onnx(self, graph: OnnxGraph, weights: Sequence[Array]) -> None:
        graph.then("Gemm", *weights)
        if self.layer.relu:
            graph.then("Relu")
