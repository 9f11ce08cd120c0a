"""`Bidirectional(LSTM)`, with both directions in one loop."""

from collections.abc import Sequence

import keras
import numpy as np
import tensorflow as tf

from searchrun.api.layers import BidirectionalLstm
from searchrun_trainer.networks.activations import Activations, Features, Tensor
from searchrun_trainer.networks.base import LayerImplementation, glorot_uniform
from searchrun_trainer.networks.keras_graph import KerasGraph
from searchrun_trainer.networks.onnx_graph import OnnxGraph
from searchrun_trainer.portable.arrays import Array

# Keras has input, forget, cell, output; ONNX input, output, forget, cell.
_ONNX_GATES = [0, 3, 1, 2]


class Implementation(LayerImplementation[BidirectionalLstm]):
    def initial_weights(self, rng: np.random.Generator) -> list[Array]:
        """The recurrent kernel is orthogonal, and the forget gate is open."""
        kernel, recurrent, *_ = self.layer.weight_shapes
        weights = []
        for _direction in range(2):
            weights.append(glorot_uniform(kernel, rng))
            weights.append(np.linalg.qr(rng.normal(size=recurrent).T).Q.T)
            weights.append(np.repeat([0, 1, 0, 0], self.layer.units))
        return weights

    def forward(self, x: Activations, weights: Sequence[Tensor]) -> Activations:
        """Within it, the axes are (time, network, direction, batch, unit)."""
        kernel, recurrent, bias = (tf.stack(weights[part::3], axis=1) for part in range(3))
        sequence = tf.transpose(x.time_major(), (1, 0, 3, 2))
        inputs = tf.stack([sequence, sequence[::-1]], axis=2) @ kernel + bias[:, :, None]
        _, networks, _, batch, _ = inputs.shape

        def step(state: tuple[Tensor, Tensor], step_input: Tensor) -> tuple[Tensor, Tensor]:
            hidden, cell = state
            gates = step_input + hidden @ recurrent
            input_gate, forget_gate, update, output_gate = tf.split(gates, 4, axis=3)
            cell = tf.sigmoid(forget_gate) * cell + tf.sigmoid(input_gate) * tf.tanh(update)
            return tf.sigmoid(output_gate) * tf.tanh(cell), cell

        zeros = tf.zeros((networks, 2, batch, self.layer.units))
        outputs, _ = tf.scan(step, inputs, (zeros, zeros))
        last = tf.transpose(outputs[-1], (0, 1, 3, 2))
        return Features(tf.reshape(last, (networks, -1, batch)))

    def to_keras(self, graph: KerasGraph, weights: Sequence[Array]) -> None:
        lstm = keras.layers.LSTM(self.layer.units, unroll=graph.unroll)
        graph.then(keras.layers.Bidirectional(lstm), weights)

    def to_onnx(self, graph: OnnxGraph, weights: Sequence[Array]) -> None:
        units = self.layer.units
        gates = np.arange(4 * units).reshape(4, units)[_ONNX_GATES].ravel()
        reordered = [array.T[gates] for array in weights]
        kernel, recurrent, bias = (np.stack(reordered[part::3]) for part in range(3))
        biases = np.hstack([bias, np.zeros_like(bias)])
        graph.then("Transpose", perm=(1, 0, 2))
        graph.then(
            "LSTM",
            kernel,
            recurrent,
            biases,
            output=1,
            direction="bidirectional",
            hidden_size=units,
        )
        graph.then("Transpose", perm=(1, 0, 2))
        graph.then("Flatten")
