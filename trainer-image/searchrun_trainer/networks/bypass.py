"""`Bypass`."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

import numpy as np
import tensorflow as tf

from searchrun.api.layers import Bypass
from searchrun_trainer.networks import dense
from searchrun_trainer.networks.activations import Activations, Features, Tensor
from searchrun_trainer.networks.base import LayerImplementation
from searchrun_trainer.networks.keras_graph import KerasGraph
from searchrun_trainer.networks.onnx_graph import OnnxGraph
from searchrun_trainer.portable.arrays import Array

Weight = TypeVar("Weight")


class Implementation(LayerImplementation[Bypass]):
    def initial_weights(self, rng: np.random.Generator) -> list[Array]:
        first, second = map(dense.Implementation, self.layer.hidden)
        return [*first.initial_weights(rng), *second.initial_weights(rng)]

    def forward(self, x: Activations, weights: Sequence[Tensor]) -> Activations:
        inputs = x.features()
        for layer, own in self._hidden(weights):
            x = layer.forward(x, own)
        outputs = x.features()
        for_each_network = tf.broadcast_to(inputs, (outputs.shape[0], *inputs.shape[1:]))
        return Features(tf.concat([for_each_network, outputs], axis=1))

    def to_keras(self, graph: KerasGraph, weights: Sequence[Array]) -> None:
        inputs = graph.output()
        for layer, own in self._hidden(weights):
            layer.to_keras(graph, own)
        graph.branches.insert(0, inputs)

    def to_onnx(self, graph: OnnxGraph, weights: Sequence[Array]) -> None:
        inputs = len(graph.nodes) - 1
        for layer, own in self._hidden(weights):
            layer.to_onnx(graph, own)
        graph.then_append_to(inputs)

    def _hidden(
        self, weights: Sequence[Weight]
    ) -> Iterator[tuple[dense.Implementation, Sequence[Weight]]]:
        layers = map(dense.Implementation, self.layer.hidden)
        return zip(layers, (weights[:2], weights[2:]), strict=True)
