"""The timed training code: ours and the peers'. Each runs in a process of its own.

A case is a set of genes. A step contender answers with its seconds for one training step: the best
of up to three epochs after a warm-up, gathering and shuffling included.
"""

import json
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.common import timed
from searchrun.api.genes import Genes
from searchrun.api.layers import Network
from searchrun.api.tasks.base import DataShape
from searchrun.api.tasks.rul import Rul
from searchrun.store.folder import FolderStore
from searchrun_trainer.data.windows import Fold, Windows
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
    loop = TrainingLoop(network, TrainingSet(SERIES, (Fold(windows, windows),), squared_error))
    state = OptimiserState.start(initial_weights(network, RNG))

    def epoch() -> None:
        shuffled = windows[RNG.permutation(len(windows))]
        loop.train_epoch(state, shuffled, batch, 1e-4, RNG).steps.numpy()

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


def keras_trial(case: dict[str, Any]) -> tuple[float, float]:
    """Seconds and final validation error of a whole trial, on a prepared dataset."""
    import keras

    from searchrun_trainer.pipeline import load_training_data, pipeline_of

    dataset, genes = (
        load_training_data(FolderStore(Path(case["store"])), case["data"]),
        case["genes"],
    )
    setup = pipeline_of(dataset.task).set_up(dataset, genes)
    network, training_set = setup.network, setup.training_set
    training, validation = (
        (
            w.gather(training_set.series, network.window, training_set.spacing),
            w.labels / training_set.label_scale,
        )
        for w in (training_set.folds[0].training, training_set.folds[0].validation)
    )
    schedule = keras.callbacks.LearningRateScheduler(
        lambda epoch: (
            genes["learningRate"] / (10 if epoch >= 20 and not training_set.plain_adam else 1)
        )
    )
    clock, marks = _epoch_clock()
    started = time.perf_counter()
    model = _compiled_keras_model(network, not training_set.plain_adam, jit_compile=False)
    model.fit(
        *training,
        batch_size=genes["batchSize"],
        epochs=genes.get("epochs", 30),
        validation_data=validation,
        callbacks=[schedule, clock],
        verbose=0,
    )
    outputs = np.asarray(model(validation[0])) * training_set.label_scale
    return marks[-1] - started, next(iter(setup.metrics(outputs).values()))


CONTENDERS: dict[str, Callable[[Any], Any]] = {
    "ours": ours,
    "keras.fit": keras_fit,
    "keras tuned": partial(keras_fit, tuned=True),
    "pytorch": pytorch,
    "keras trial": keras_trial,
}

if __name__ == "__main__":
    print(json.dumps([CONTENDERS[sys.argv[1]](case) for case in json.loads(sys.argv[2])]))
