"""A LiteRT file with eight-bit weights.

TensorFlow's converter leaves small tensors as floats and rounds activations too, and would have to
be imported. So each weight tensor is replaced here, by integers and an operation that scales them.
"""

from typing import Any

import numpy as np
from ai_edge_litert import schema_py_generated as schema
from ai_edge_litert.tools import flatbuffer_utils

from searchrun_trainer.export.quantisation import quantise

_OUTPUT_AXES = {
    schema.BuiltinOperator.FULLY_CONNECTED: 0,
    schema.BuiltinOperator.CONV_2D: 0,
    schema.BuiltinOperator.DEPTHWISE_CONV_2D: 3,
}
_WITH_A_SCALE_FOR_EACH_OUTPUT = 5  # a version of DEQUANTIZE


def litert_in_eight_bits(content: bytes) -> bytes:
    model = flatbuffer_utils.convert_bytearray_to_object(content)
    (graph,) = model.subgraphs
    output_axes = {}
    for operator in graph.operators:
        code = model.operatorCodes[operator.opcodeIndex].builtinCode
        if code in _OUTPUT_AXES:
            output_axes[int(operator.inputs[1])] = _OUTPUT_AXES[code]

    dequantize = schema.OperatorCodeT()
    dequantize.builtinCode = dequantize.deprecatedBuiltinCode = schema.BuiltinOperator.DEQUANTIZE
    dequantize.version = _WITH_A_SCALE_FOR_EACH_OUTPUT
    model.operatorCodes.append(dequantize)
    for number, axis in output_axes.items():
        graph.tensors.append(_take_weights(model, graph.tensors[number], axis))
        operator = schema.OperatorT()
        operator.opcodeIndex = len(model.operatorCodes) - 1
        operator.inputs, operator.outputs = [len(graph.tensors) - 1], [number]
        graph.operators.insert(0, operator)
    return bytes(flatbuffer_utils.convert_object_to_bytearray(model))


def _take_weights(model: Any, floats: Any, output_axis: int) -> Any:
    """A tensor of integers, which takes over the buffer of the floats."""
    buffer = model.buffers[floats.buffer]
    weights = np.frombuffer(buffer.data, np.float32).reshape(floats.shape)
    input_axes = tuple(axis for axis in range(weights.ndim) if axis != output_axis)
    integers, scales = quantise(weights, input_axes)
    buffer.data = np.frombuffer(integers.tobytes(), np.uint8)

    tensor = schema.TensorT()
    tensor.type, tensor.shape, tensor.buffer = schema.TensorType.INT8, floats.shape, floats.buffer
    tensor.quantization = schema.QuantizationParametersT()
    tensor.quantization.scale = scales.ravel()
    tensor.quantization.zeroPoint = np.zeros(scales.size, np.int64)
    tensor.quantization.quantizedDimension = output_axis
    floats.buffer = 0
    return tensor
