"""Writes an epoch's programs as StableHLO, with their arguments and TensorFlow's CPU results."""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

from benchmarks.gpu import CANDIDATES, NETWORK_COUNTS
from benchmarks.peers.workload import Workload
from searchrun.api.genes import Genes
from searchrun.api.tasks.base import DataShape
from searchrun.api.tasks.rul import Rul
from searchrun_trainer.data.windows import Windows
from searchrun_trainer.networks.network import initial_weights
from searchrun_trainer.runtime.device import use_device
from searchrun_trainer.training.amsgrad import OptimiserState
from searchrun_trainer.training.loop import TrainingLoop
from searchrun_trainer.training.losses import squared_error
from searchrun_trainer.training.training_set import TrainingSet

_UNITS, _LIFE, _CHANNELS, _FOLDS = 100, 200, 18, 5  # as FD001 has them
_TRAINING = {"window": 128, "batchSize": 128, "learningRate": 0.003}


def _made_up_fleet(networks: int, spacing: int) -> TrainingSet:
    """Signals that drift with wear. Each network holds out one of five folds."""
    rng = np.random.default_rng(0)
    unit, age = np.divmod(np.arange(_UNITS * _LIFE), _LIFE)
    drift = np.outer(np.square(age / _LIFE), rng.normal(size=_CHANNELS))
    series = np.round(16 * (drift + 0.3 * rng.normal(size=drift.shape))) / 16
    life_left = np.minimum(_LIFE - age, 125) / 125
    held_out = unit[:, None] % _FOLDS == np.arange(networks) % _FOLDS
    labels = np.where(held_out, np.nan, life_left[:, None])[:, :, None]
    windows = Windows(unit * _LIFE, unit * _LIFE + age, labels)
    return TrainingSet(
        series=series.astype(np.float32),
        training=windows,
        validation=tuple(windows[chosen] for chosen in held_out.T[:_FOLDS]),
        loss=squared_error,
        spacing=spacing,
        jitter=np.full(_CHANNELS, 0.2, np.float32),
    )


def _write_program(path: Path, function: Any, *arguments: Any) -> Any:
    path.write_text(function.experimental_get_compiler_ir(*arguments)(stage="stablehlo"))
    return function(*arguments)


def export(folder: Path, genes: Genes, networks: int) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    network = Rul().network(genes, DataShape(signals=_CHANNELS))
    data = _made_up_fleet(networks, spacing=int(genes["window"]) // network.window)
    rng = np.random.default_rng(0)
    loop = TrainingLoop(network, data, int(genes["batchSize"]), rng, on_gpu=True)
    start = OptimiserState.start(initial_weights(network, rng), networks)
    start = OptimiserState(*map(tf.constant, start))
    rotation, rate = tf.constant(7, tf.int64), tf.constant(genes["learningRate"], tf.float32)

    graphs = loop.graphs
    batches = _write_program(folder / "shuffle.mlir", graphs.shuffle, loop.windows, rotation)
    data_and_jitter = (loop.source, batches, loop.jitter)
    trained = _write_program(folder / "train.mlir", graphs.train, start, *data_and_jitter, rate)
    outputs = _write_program(
        folder / "predict.mlir", graphs.predict, trained.weights, loop.source, loop.validation
    )
    standing_still = graphs.train(start, *data_and_jitter, 0 * rate)
    groups = {
        "windows": [*loop.windows, rotation],
        "state": start,
        "source": loop.source,
        "validation": loop.validation,
        "settings": [loop.jitter, rate],
        # Networks five apart are the same.
        "expected": [standing_still.momentum[:_FOLDS], trained.weights[:_FOLDS], outputs],
    }
    for name, tensors in groups.items():
        np.savez_compressed(folder / name, *map(np.asarray, tensors))
    if networks == max(NETWORK_COUNTS):
        Workload.of(network, data, genes, networks).save(folder.parent / "workload.npz")


if __name__ == "__main__":
    use_device(gpus=0)  # as a trial does; it turns TensorFloat-32 off, which the programs record
    for name, genes in CANDIDATES.items():
        for count in NETWORK_COUNTS:
            export(Path(sys.argv[1], name, str(count)), genes | _TRAINING, count)
