"""A network as an ONNX graph, built from the description of its layers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from searchrun.api.network import BidirectionalLstm, Convolution, Network
from searchrun_trainer.data.dataset import Array
from searchrun_trainer.models.network import by_layer

_OPSET, _IR_VERSION = 13, 7  # old ones, for the runtimes on gateways


class _Chain:
    """Nodes that each take the output of the one before."""

    def __init__(self) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []

    def then(self, operation: str, *arrays: Array, output: int = 0, **attributes: Any) -> None:
        source = self.nodes[-1].output[-1] if self.nodes else "window"
        names = [f"constant{len(self.constants) + number}" for number in range(len(arrays))]
        self.constants += map(numpy_helper.from_array, arrays, names)
        outputs = [*[""] * output, f"{operation}{len(self.nodes)}"]
        self.nodes.append(helper.make_node(operation, [source, *names], outputs, **attributes))


def onnx_model(network: Network, weights: Sequence[Array]) -> bytes:
    chain, layers = _Chain(), by_layer(network, weights)
    if network.convolutions:
        chain.then("Transpose", perm=(0, 2, 1))
    for layer, own in layers[: -len(network.dense)]:
        if isinstance(layer, Convolution):
            pads = (layer.kernel - 1) // 2, layer.kernel // 2
            chain.then("Conv", own[0].T, own[1], group=layer.branches, pads=pads)
            chain.then("Relu")
            if layer.pool > 1:
                chain.then("MaxPool", kernel_shape=[layer.pool], strides=[layer.pool], ceil_mode=1)
        elif isinstance(layer, BidirectionalLstm):
            _add_lstm(chain, layer, own)
    if network.convolutions:
        chain.then("Transpose", perm=(0, 2, 1))
    chain.then("Flatten")
    for number, (_, own) in enumerate(layers[-len(network.dense) :]):
        if number:
            chain.then("Relu")
        chain.then("Gemm", *own)

    chain.nodes[-1].output[0] = "output"
    shapes = {"window": (network.window, network.channels), "output": (network.dense[-1].outputs,)}
    source, target = (
        helper.make_tensor_value_info(name, TensorProto.FLOAT, ("batch", *shape))
        for name, shape in shapes.items()
    )
    graph = helper.make_graph(chain.nodes, "searchrun", [source], [target], chain.constants)
    opsets = [helper.make_opsetid("", _OPSET)]
    return bytes(
        helper.make_model(graph, opset_imports=opsets, ir_version=_IR_VERSION).SerializeToString()
    )


def _add_lstm(chain: _Chain, layer: BidirectionalLstm, weights: Sequence[Array]) -> None:
    """Keras orders the gates input, forget, cell, output; ONNX input, output, forget, cell."""
    gates = np.arange(4 * layer.units).reshape(4, -1)[[0, 3, 1, 2]].ravel()
    kernel, recurrent, bias = (np.stack([w.T[gates] for w in weights[i::3]]) for i in range(3))
    chain.then("Transpose", perm=(1, 0, 2))
    biases = np.hstack([bias, np.zeros_like(bias)])
    chain.then(
        "LSTM",
        kernel,
        recurrent,
        biases,
        output=1,
        direction="bidirectional",
        hidden_size=layer.units,
    )
    chain.then("Transpose", perm=(1, 0, 2))
