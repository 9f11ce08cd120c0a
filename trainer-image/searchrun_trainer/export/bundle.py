"""The folder that `searchrun export` fetches: the model, its preprocessing, a script and a card."""

import json
import shutil
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import median

import numpy as np

from searchrun.api.card import Card
from searchrun.api.keys import CARD_FILE, MODEL_FILE
from searchrun.api.layers import Network
from searchrun_trainer.data.dataset import Array, How
from searchrun_trainer.export.keras_model import keras_model
from searchrun_trainer.export.litert_model import litert_model
from searchrun_trainer.export.onnx_model import onnx_model
from searchrun_trainer.portable import predict

_TIMED_CALLS = 50


def write_network(folder: Path, network: Network, weights: Sequence[Array]) -> None:
    model = keras_model(network, weights)
    model.save(folder / MODEL_FILE)
    unrolled = keras_model(network, weights, unroll=True) if network.recurrent else model
    (folder / "model.tflite").write_bytes(litert_model(unrolled))
    (folder / "model.onnx").write_bytes(onnx_model(network, weights))


def measure_latency(folder: Path, network: Network) -> dict[str, float]:
    """The median microseconds for one window, on one thread."""
    window, latency = np.zeros((1, network.window, network.channels), np.float32), {}
    for runtime in ("litert", "onnx"):
        run, seconds = predict.load_network(folder, runtime), []
        for _ in range(_TIMED_CALLS):
            started = time.perf_counter()
            run(window)
            seconds.append(time.perf_counter() - started)
        latency[runtime] = round(1e6 * median(seconds), 1)
    return latency


def write_rest(folder: Path, how: How, card: Card) -> None:
    sizes = {path.name: path.stat().st_size for path in sorted(folder.iterdir())}
    card = card.replace(file_bytes=sizes)
    (folder / "preprocessing.json").write_text(
        json.dumps(how | {"network": bool(sizes)}, allow_nan=False)
    )
    (folder / CARD_FILE).write_text(card.model_dump_json(indent=2, exclude_defaults=True))
    (folder / "README.md").write_text(card.as_markdown(), "utf-8")
    script = Path(predict.__file__)
    shutil.copyfile(script, folder / script.name)
    shutil.copyfile(script.with_stem(how["task"]), folder / "task.py")
