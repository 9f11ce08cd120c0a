"""The folder that `searchrun export` fetches: the model, its preprocessing, a script and a card."""

import csv
import shutil
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import median

import numpy as np

from searchrun.api.card import Card
from searchrun.api.keys import CARD_FILE, MODEL_FILE
from searchrun.api.layers import Network
from searchrun.api.results import SeriesError
from searchrun_trainer import portable
from searchrun_trainer.export.keras_model import keras_model, save_keras_model
from searchrun_trainer.export.litert_model import litert_model
from searchrun_trainer.export.onnx_model import onnx_model
from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.model import DESCRIPTION_FILE, Model, describe_model
from searchrun_trainer.portable.output import as_cell
from searchrun_trainer.portable.runtimes import load_network

_TIMED_CALLS = 50
_PACKAGE = "searchrun_model"
_SCRIPT = '''\
"""Predicts with the model in this folder: python predict.py READINGS.csv"""

import sys
from pathlib import Path

from searchrun_model.gateway import main

if __name__ == "__main__":
    sys.exit(main(Path(__file__).parent, sys.argv[1:]))
'''


def write_network(folder: Path, network: Network, weights: Sequence[Array]) -> None:
    model = keras_model(network, weights)
    save_keras_model(model, folder / MODEL_FILE)
    unrolled = keras_model(network, weights, unroll=True) if network.recurrent else model
    (folder / "model.tflite").write_bytes(litert_model(unrolled))
    (folder / "model.onnx").write_bytes(onnx_model(network, weights))


def measure_latency(folder: Path, network: Network) -> dict[str, float]:
    """The median microseconds for one window, on one thread."""
    window = np.zeros((1, network.window, network.channels), np.float32)
    latency = {}
    for runtime in ("litert", "onnx"):
        run = load_network(folder, runtime)
        seconds = []
        for _ in range(_TIMED_CALLS):
            started = time.perf_counter()
            run(window)
            seconds.append(time.perf_counter() - started)
        latency[runtime] = round(1e6 * median(seconds), 1)
    return latency


def write_model(folder: Path, model: Model, card: Card) -> None:
    """All but its networks' files, which are there already."""
    sizes = {path.name: path.stat().st_size for path in sorted(folder.iterdir())}
    card = card.replace(file_bytes=sizes, needs=tuple(model.needs()))
    (folder / DESCRIPTION_FILE).write_text(describe_model(model))
    (folder / CARD_FILE).write_text(card.model_dump_json(indent=2, exclude_defaults=True))
    (folder / "README.md").write_text(card.as_markdown(), "utf-8")
    (folder / "predict.py").write_text(_SCRIPT)
    package = Path(portable.__file__).parent
    for source in package.rglob("*.py"):
        copy = folder / _PACKAGE / source.relative_to(package)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source, copy)


def write_series_errors(folder: Path, card: Card, errors: Iterable[SeriesError]) -> None:
    with (folder / "errors.csv").open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["series", card.spec.task.metric, "coverage"])
        writer.writerows([as_cell(each.name), each.error, each.coverage] for each in errors)
