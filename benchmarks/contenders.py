"""The timed training code: ours and the peers'. Each runs in a process of its own.

A case is a set of genes. A step contender answers with its seconds for one training step: the best
of up to three epochs after a warm-up, gathering and shuffling included.
"""

import json
import sys
import time
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.common import timed
from benchmarks.peers.workload import Workload
from searchrun.api.genes import Genes
from searchrun.api.layers import Network
from searchrun.api.tasks.base import DataShape
from searchrun.api.tasks.rul import Rul
from searchrun.store.folder import FolderStore
from searchrun_trainer.data.windows import Windows
from searchrun_trainer.training.losses import squared_error
from searchrun_trainer.training.training_set import TrainingSet

RNG = np.random.default_rng(0)
SERIES = RNG.uniform(-1, 1, (20_000, 20)).astype(np.float32)
SLOW_STEP = 0.5  # seconds; a peer this slow is timed on a single step
HOPELESS_STEP = 10  # and one this slow, on its first


def _case(genes: Genes) -> tuple[Network, Windows, int]:
    """An epoch holds as many readings as one of FD001: 32 steps of 512 windows of 50."""
    batch = int(genes["batchSize"])
    steps = int(np.clip(32 * 512 * 50 // (batch * genes["window"]), 4, 512))
    last = RNG.integers(len(SERIES), size=steps * batch, dtype=np.int32)
    windows = Windows(0 * last, last, RNG.random((len(last), 1), dtype=np.float32))
    return Rul().network(genes, DataShape(signals=SERIES.shape[1])), windows, batch


def _best(epoch: Callable[[], float]) -> float:
    times = [epoch()]
    while len(times) < 3 and sum(times) < 2:
        times.append(epoch())
    return min(times)


def ours(genes: Genes) -> float:
    import tensorflow as tf

    from searchrun_trainer.networks.network import initial_weights
    from searchrun_trainer.training.amsgrad import OptimiserState
    from searchrun_trainer.training.loop import TrainingLoop

    tf.config.experimental.enable_tensor_float_32_execution(False)  # as in a trial
    network, windows, batch = _case(genes)
    training = replace(windows, labels=windows.labels[:, None])
    data = TrainingSet(series=SERIES, training=training, validation=(windows,), loss=squared_error)
    loop = TrainingLoop(network, data, batch, RNG)
    state = OptimiserState.start(initial_weights(network, RNG), networks=1)

    def epoch() -> None:
        loop.train_epoch(state, 1e-4, rotation=1).steps.numpy()

    epoch()
    return _best(lambda: timed(epoch)[0]) * batch / len(windows)


def _compiled_keras_model(network: Network, amsgrad: bool = True, **options: Any) -> Any:
    import keras

    from searchrun_trainer.export.keras_model import keras_model
    from searchrun_trainer.networks.network import initial_weights

    model = keras_model(network, initial_weights(network, RNG))
    model.compile(keras.optimizers.Adam(1e-4, amsgrad=amsgrad), "mse", **options)
    return model


def _epoch_clock() -> tuple[Any, list[float]]:
    """A callback, and the times that it notes. `fit` can idle long after its last epoch."""
    import keras

    marks: list[float] = []

    def mark(*_: object, **__: object) -> None:
        marks.append(time.perf_counter())

    return keras.callbacks.LambdaCallback(on_epoch_begin=mark, on_epoch_end=mark), marks


def keras_fit(genes: Genes, tuned: bool = False) -> float:
    network, windows, batch = _case(genes)
    steps = len(windows) // batch
    options = {"jit_compile": tuned, "steps_per_execution": min(steps, 32) if tuned else 1}
    model, x = _compiled_keras_model(network, **options), windows.gather(SERIES, network.window)

    def epoch(count: int) -> float:
        clock, marks = _epoch_clock()
        model.fit(x[:count], windows.labels[:count], batch, verbose=0, callbacks=[clock])
        return marks[1] - marks[0]

    step = epoch(len(x) if tuned else batch)
    if not tuned and (step > HOPELESS_STEP or (step := epoch(batch)) > SLOW_STEP):
        return step
    return _best(lambda: epoch(len(x))) / steps


def pytorch(genes: Genes) -> float:
    import torch
    from torch import nn

    network, windows, batch = _case(genes)
    layers: list[nn.Module] = []
    *convolutions, _, first_dense, last_dense = network.layers
    for layer in convolutions:
        layers += [nn.Conv1d(layer.inputs, layer.outputs, layer.kernel, padding="same"), nn.ReLU()]
    hidden, last = (nn.Linear(layer.inputs, layer.outputs) for layer in (first_dense, last_dense))
    device = "cuda" if torch.cuda.is_available() else "cpu"
    model = nn.Sequential(*layers, nn.Flatten(), hidden, nn.ReLU(), last).to(device)
    optimiser = torch.optim.Adam(model.parameters(), 1e-4, amsgrad=True, fused=True)
    x = torch.tensor(windows.gather(SERIES, network.window)).mT.contiguous().to(device)
    y = torch.tensor(windows.labels).to(device)

    def epoch(count: int) -> None:
        for rows in torch.randperm(count, device=device).split(batch):
            optimiser.zero_grad()
            (loss := nn.functional.mse_loss(model(x[rows]), y[rows])).backward()
            optimiser.step()
        loss.item()

    epoch(2 * batch)
    return _best(lambda: timed(epoch, len(x))[0]) * batch / len(x)


def _set_up(case: dict[str, Any]) -> Any:
    """A candidate on a prepared dataset."""
    from searchrun_trainer.pipeline import pipeline_of

    dataset = _load(case["store"], case["data"])
    return pipeline_of(dataset.task).set_up(dataset, case["genes"])


@cache
def _load(store: str, fingerprint: str) -> Any:
    from searchrun_trainer.pipeline import load_training_data

    return load_training_data(FolderStore(Path(store)), fingerprint)


def keras_trial(case: dict[str, Any]) -> tuple[float, float]:
    """Seconds and final validation error of a trial's first fold."""
    import keras

    from searchrun_trainer.training.schedule import rate_share

    setup, genes = _set_up(case), case["genes"]
    network, data, epochs = setup.network, setup.training_set, genes.get("epochs", 30)
    training = replace(data.training, labels=data.training.labels[:, 0]).labelled()
    x, unseen = (
        windows.gather(data.series, network.window, data.spacing)
        for windows in (training, data.validation[0])
    )
    schedule = keras.callbacks.LearningRateScheduler(
        lambda epoch: genes["learningRate"] * rate_share(data.decay, epoch + 1, epochs)
    )
    clock, marks = _epoch_clock()
    started = time.perf_counter()
    model = _compiled_keras_model(network, not data.plain_adam, jit_compile=False)
    model.fit(
        x,
        training.labels / data.label_scale,
        batch_size=genes["batchSize"],
        epochs=epochs,
        validation_data=(unseen, np.zeros((len(unseen), network.outputs))),
        callbacks=[schedule, clock],
        verbose=0,
    )
    outputs = np.asarray(model(unseen)) * data.label_scale
    return marks[-1] - started, next(iter(setup.metrics(outputs).values()))


def _workload(case: dict[str, Any]) -> Workload:
    setup = _set_up(case)
    folds = len(setup.training_set.validation)
    return Workload.of(setup.network, setup.training_set, case["genes"], folds)


def keras_folds(case: dict[str, Any]) -> float:
    """Seconds for 30 epochs of every fold, with one validation at the end."""
    from benchmarks.peers.in_keras import KerasFolds

    workload, started = _workload(case), time.perf_counter()
    peer = KerasFolds(workload, 30)
    for fold in range(workload.labels.shape[1]):
        peer.restart()
        peer.train(fold, 30)
        peer.predict()
    return time.perf_counter() - started


def pytorch_folds(case: dict[str, Any]) -> float:
    """As `keras_folds`."""
    from benchmarks.peers.in_torch import TorchFolds

    workload, started = _workload(case), time.perf_counter()
    peer = TorchFolds(workload)
    for epoch in range(30):
        peer.train_epoch((1 + np.cos(np.pi * epoch / 30)) / 2)
    peer.predict()
    return time.perf_counter() - started


CONTENDERS: dict[str, Callable[[Any], Any]] = {
    "ours": ours,
    "keras.fit": keras_fit,
    "keras tuned": partial(keras_fit, tuned=True),
    "pytorch": pytorch,
    "keras trial": keras_trial,
    "keras folds": keras_folds,
    "pytorch folds": pytorch_folds,
}

if __name__ == "__main__":
    print(json.dumps([CONTENDERS[sys.argv[1]](case) for case in json.loads(sys.argv[2])]))
