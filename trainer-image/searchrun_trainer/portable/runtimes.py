"""Loading an exported network into LiteRT, ONNX Runtime or Keras."""

from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np

from .arrays import Array
from .model import NETWORK_NAME, Model, NetworkFunction, Networks


def load_network(folder: Path, runtime: str, name: str = NETWORK_NAME) -> NetworkFunction:
    loaders = {"litert": _load_litert, "onnx": _load_onnx, "keras": _load_keras}
    if runtime not in loaders:
        raise ValueError(f"the runtimes are {', '.join(loaders)}, and not {runtime}")
    return loaders[runtime](folder / Path(name).name)


def load_networks(folder: Path, runtime: str, model: Model) -> Networks:
    return {name: load_network(folder, runtime, name) for name in model.network_names}


def _load_keras(stem: Path) -> NetworkFunction:
    network = import_module("keras").saving.load_model(stem.with_suffix(".keras"))
    return lambda windows: np.asarray(network(windows))


def onnx_function(content: bytes) -> NetworkFunction:
    onnxruntime = import_module("onnxruntime")
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    session = onnxruntime.InferenceSession(content, options)
    return lambda windows: session.run(None, {"window": windows})[0]


def _load_onnx(stem: Path) -> NetworkFunction:
    return onnx_function(stem.with_suffix(".onnx").read_bytes())


def _load_litert(stem: Path) -> NetworkFunction:
    litert = import_module("ai_edge_litert.interpreter")
    interpreter = litert.Interpreter(str(stem.with_suffix(".tflite")))
    interpreter.allocate_tensors()
    source = interpreter.get_input_details()[0]["index"]
    target = interpreter.get_output_details()[0]["index"]

    def run(window: Array) -> Any:
        interpreter.set_tensor(source, window[None])
        interpreter.invoke()
        return interpreter.get_tensor(target)[0]

    return lambda windows: np.array([run(window) for window in windows])
