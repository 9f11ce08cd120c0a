"""Runs the exported programs on JAX's default device, checks them, and times them beside Keras and
PyTorch."""

import os
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib.metadata import version
from pathlib import Path
from statistics import median
from typing import Any

os.environ.update(
    KERAS_BACKEND="jax",
    XLA_PYTHON_CLIENT_PREALLOCATE="false",  # PyTorch needs some of the GPU too
    NVIDIA_TF32_OVERRIDE="0",  # as in a trial
)

import jax
import jax.extend
import numpy as np

from benchmarks.gpu import CANDIDATES, NETWORK_COUNTS
from benchmarks.peers.in_keras import KerasFolds
from benchmarks.peers.in_torch import TorchFolds
from benchmarks.peers.workload import Workload

_REPEATS, _KERAS_EPOCHS = 5, 10
_TOLERATED = 1e-4


class ExportedLoop:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        started = time.perf_counter()
        self._shuffle, self._train, self._predict = map(_compile, self._programs())
        self.compiling_seconds = time.perf_counter() - started
        self._windows, self._state = self._load("windows"), self._load("state")
        self._source, self._validation = self._load("source"), self._load("validation")
        self._jitter, self._rate = self._load("settings")

    def epoch(self) -> np.ndarray:
        """As in a trial: shuffle, train, and bring the validation outputs to the host."""
        weights, *_ = self._trained(self._rate)
        (outputs,) = self._predict([weights, *self._source, *self._validation])
        return np.asarray(outputs)

    def differences(self) -> list[float]:
        """From TensorFlow's CPU, over the largest value: of the gradients at the first weights,
        which are in the momentum at a rate of 0, and of an epoch's weights and outputs."""
        gradients = self._trained(jax.device_put(np.float32(0)))[1]
        found = [np.asarray(gradients), np.asarray(self._trained(self._rate)[0]), self.epoch()]
        expected = np.load(self._folder / "expected.npz").values()
        differences = []
        for ours, theirs in zip(found, expected, strict=True):
            repeated = np.resize(theirs, ours.shape)
            differences.append(float(np.abs(ours - repeated).max() / np.abs(theirs).max()))
        return differences

    def _trained(self, rate: jax.Array) -> list[jax.Array]:
        batches = self._shuffle(self._windows)
        return self._train([*self._state, *self._source, *batches, self._jitter, rate])

    def _programs(self) -> list[Path]:
        return [self._folder / f"{name}.mlir" for name in ("shuffle", "train", "predict")]

    def _load(self, group: str) -> list[jax.Array]:
        with jax.enable_x64():
            return list(map(jax.device_put, np.load(self._folder / f"{group}.npz").values()))


def _compile(path: Path) -> Callable[[list[jax.Array]], list[jax.Array]]:
    client = jax.extend.backend.get_backend()
    return client.compile_and_load(path.read_text(), client.devices()[:1]).execute


def _milliseconds(action: Callable[[], Any]) -> float:
    """The median, after a warm-up."""
    action()
    seconds = []
    for _ in range(_REPEATS):
        started = time.perf_counter()
        action()
        seconds.append(time.perf_counter() - started)
    return 1e3 * median(seconds)


def _rows(folder: Path) -> list[list[str]]:
    workload = Workload.load(folder / "workload.npz")
    keras_folds = KerasFolds(workload, _KERAS_EPOCHS)
    in_keras = _milliseconds(lambda: keras_folds.train(0, _KERAS_EPOCHS)) / _KERAS_EPOCHS
    rows = []
    for count in NETWORK_COUNTS:
        loop = ExportedLoop(folder / str(count))
        differences = loop.differences()
        if not differences[0] <= _TOLERATED:
            sys.exit(f"{folder / str(count)}: the gradients are {differences[0]:.1e} off the CPU's")
        ours = _milliseconds(loop.epoch)
        torch_folds = TorchFolds(replace(workload, labels=workload.labels[:, :count]))
        in_torch = _milliseconds(partial(torch_folds.train_epoch, 1))
        times = [f"{ms:,.1f}" for ms in (ours, in_torch, count * in_keras)]
        lead = min(in_torch, count * in_keras) / ours
        checks = [f"{difference:.0e}" for difference in differences]
        compiling = f"{loop.compiling_seconds:.1f}"
        rows.append([folder.name, str(count), *times, f"{lead:.1f}", compiling, *checks])
    return rows


if __name__ == "__main__":
    header = ["Network", "At once", "SearchRun, ms", "PyTorch, ms", "Keras, ms", "Times faster"]
    header += ["Compiling, s", "Gradients off by", "Weights", "Outputs"]
    print(f"| {' | '.join(header)} |\n|{' --- |' * len(header)}")
    for name in CANDIDATES:
        for row in _rows(Path(sys.argv[1], name)):
            print(f"| {' | '.join(row)} |", flush=True)
    libraries = f"JAX {version('jax')}, PyTorch {version('torch')}, Keras {version('keras')}"
    print(f"\nMeasured on {jax.devices()[0].device_kind}; {libraries}.")
