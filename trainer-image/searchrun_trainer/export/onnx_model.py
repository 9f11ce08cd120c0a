"""A network in ONNX's format."""

from collections.abc import Sequence
from typing import Any

from onnx import NodeProto, TensorProto, helper, numpy_helper

from searchrun.api.layers import Network
from searchrun_trainer.networks.network import with_weights
from searchrun_trainer.networks.onnx_graph import OnnxGraph
from searchrun_trainer.portable.arrays import Array

_OPSET, _IR_VERSION = 13, 7  # old ones, for the runtimes on gateways


def onnx_model(network: Network, weights: Sequence[Array]) -> bytes:
    graph = OnnxGraph()
    for layer, own in with_weights(network, weights):
        layer.to_onnx(graph, own)

    nodes: list[NodeProto] = []
    constants = []
    source = "window"
    for number, node in enumerate(graph.nodes):
        names = [f"constant{number}_{place}" for place in range(len(node.constants))]
        constants += list(map(numpy_helper.from_array, node.constants, names))
        target = "output" if node is graph.nodes[-1] else f"{node.operation}{number}"
        outputs = [""] * node.output + [target]  # ONNX leaves out an output that has no name
        attributes: dict[str, Any] = dict(node.attributes)
        inputs = [*(nodes[earlier].output[-1] for earlier in node.earlier), source, *names]
        nodes.append(helper.make_node(node.operation, inputs, outputs, **attributes))
        source = target

    window_shape = ("batch", network.window, network.channels)
    window = helper.make_tensor_value_info("window", TensorProto.FLOAT, window_shape)
    output = helper.make_tensor_value_info("output", TensorProto.FLOAT, ("batch", network.outputs))
    model = helper.make_model(
        helper.make_graph(nodes, "searchrun", [window], [output], constants),
        opset_imports=[helper.make_opsetid("", _OPSET)],
        ir_version=_IR_VERSION,
    )
    return bytes(model.SerializeToString())
