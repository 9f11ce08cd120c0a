"""Eight-bit weights: symmetric, with a scale for each output. Biases and sums stay floats.

C, LiteRT and ONNX get the same numbers, so an error that is measured in one holds for all.
"""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import onnx
from onnx import numpy_helper

from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.model import Model, Networks
from searchrun_trainer.portable.runtimes import onnx_function

_LARGEST = 127
_ONNX_INPUT_AXES = {"Conv": (1, 2), "Gemm": (0,), "LSTM": (2,)}


class Quantised(NamedTuple):
    integers: Array
    scales: Array
    """With an axis of length 1 for each of the inputs'."""


def quantise(weights: Array, input_axes: tuple[int, ...]) -> Quantised:
    largest = np.abs(weights).max(axis=input_axes, keepdims=True)
    scales = np.where(largest > 0, largest / _LARGEST, 1).astype(np.float32)
    return Quantised(np.round(weights / scales).astype(np.int8), scales)


def load_in_eight_bits(folder: Path, model: Model) -> Networks:
    """Its networks, with the values that eight bits leave their weights."""
    files = {name: folder / f"{Path(name).name}.onnx" for name in model.network_names}
    return {
        name: onnx_function(onnx_in_eight_bits(file.read_bytes())) for name, file in files.items()
    }


def onnx_in_eight_bits(content: bytes) -> bytes:
    stored = onnx.load_model_from_string(content)
    constants = {each.name: each for each in stored.graph.initializer}
    for node in stored.graph.node:
        if axes := _ONNX_INPUT_AXES.get(node.op_type):
            for name in node.input[1:-1]:  # between its input and its biases
                integers, scales = quantise(numpy_helper.to_array(constants[name]), axes)
                constants[name].CopyFrom(numpy_helper.from_array(integers * scales, name))
    return bytes(stored.SerializeToString())
