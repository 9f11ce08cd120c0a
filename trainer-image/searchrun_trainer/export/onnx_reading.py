"""An exported network's layers and weights, read back from its ONNX file without TensorFlow."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
from onnx import helper, numpy_helper

from searchrun.api.layers import (
    BidirectionalLstm,
    Bypass,
    Convolution,
    Dense,
    Flatten,
    Layer,
    MaxPooling,
    Network,
)
from searchrun_trainer.portable.arrays import Array

_KERAS_GATES = [0, 2, 3, 1]  # ONNX has input, output, forget, cell


class StoredNetwork(NamedTuple):
    network: Network
    weights: list[Array]


def read_network(path: Path) -> StoredNetwork:
    """Raises a ValueError for an operation that no export writes."""
    graph = onnx.load_model_from_string(path.read_bytes()).graph
    constants = {each.name: numpy_helper.to_array(each) for each in graph.initializer}
    _, window, inputs = (size.dim_value for size in graph.input[0].type.tensor_type.shape.dim)
    layers: list[Layer] = []
    weights: list[Array] = []
    for node in graph.node:
        own = [constants[name] for name in node.input if name in constants]
        length, channels = window, inputs
        for layer in layers:
            length, channels = layer.output_shape(length, channels)
        match node.op_type, layers[-2:]:
            case "Conv", _:
                branches = helper.get_node_attr_value(node, "group")
                outputs, width, taps = own[0].shape
                layers.append(Convolution(length, width, outputs // branches, taps, branches))
                weights += [own[0].T, own[1]]
            case "MaxPool", _:
                layers.append(MaxPooling())
            case "LSTM", _:
                layers.append(BidirectionalLstm(length, channels, own[1].shape[2]))
                weights += _lstm_weights(own)
            case "Flatten", _:
                layers.append(Flatten())
            case "Gemm", _:
                layers.append(Dense(own[0].shape[0], own[0].shape[1]))
                weights += own
            case "Relu", [*_, Dense() as dense]:
                layers[-1] = replace(dense, relu=True)
            case "Concat", [Dense() as first, Dense()]:
                layers[-2:] = [Bypass(first.inputs, first.outputs)]
            case ("Transpose", _) | ("Relu", [*_, Convolution()]):
                pass
            case _:
                raise ValueError(f"it has the operation {node.op_type}")
    return StoredNetwork(Network(window, inputs, tuple(layers)), weights)


def _lstm_weights(stored: Sequence[Array]) -> list[Array]:
    kernels, recurrents, biases = stored
    units = recurrents.shape[2]
    gates = np.arange(4 * units).reshape(4, units)[_KERAS_GATES].ravel()
    parts = (kernels, recurrents, biases)
    return [part[direction][gates].T for direction in range(2) for part in parts]
