"""`Flatten`."""

from collections.abc import Sequence

import keras

from searchrun.api.layers import Flatten
from searchrun_trainer.networks.activations import Activations, Features, Tensor
from searchrun_trainer.networks.base import LayerImplementation
from searchrun_trainer.networks.keras_graph import KerasGraph
from searchrun_trainer.networks.onnx_graph import OnnxGraph
from searchrun_trainer.portable.arrays import Array


class Implementation(LayerImplementation[Flatten]):
    def forward(self, x: Activations, weights: Sequence[Tensor]) -> Activations:
        return Features(x.features())

    def to_keras(self, graph: KerasGraph, weights: Sequence[Array]) -> None:
        graph.then(keras.layers.Flatten())

    def to_onnx(self, graph: OnnxGraph, weights: Sequence[Array]) -> None:
        graph.then("Flatten")
