"""One trial: score a candidate, and train it as far as the request says."""

import math
from collections.abc import Iterator

import numpy as np

from searchrun.api.base import digest
from searchrun.api.network import Network
from searchrun.api.rul import Rul
from searchrun.api.work import DIVERGED, Curve, Trained, TrialRequest
from searchrun.store.base import Store
from searchrun_trainer.data.dataset import Dataset
from searchrun_trainer.failure import AttemptError
from searchrun_trainer.models.cnn import initial_weights
from searchrun_trainer.training.amsgrad import State
from searchrun_trainer.training.checkpoint import Checkpoint
from searchrun_trainer.training.device import use_device
from searchrun_trainer.training.loop import Loop
from searchrun_trainer.training.score import SCORED_WINDOWS, score_network

_DIVERGENCE = 10  # an error this many times the largest label is no longer a prediction


def run_trial(request: TrialRequest, dataset: Dataset, store: Store) -> Trained:
    use_device(request.training.gpus)
    network = Rul.network(request.genes, dataset.series.shape[1])
    weights = initial_weights(network, _randomness(request, epoch=0))
    sample = np.random.default_rng(request.training.seed).permutation(len(dataset.held_out))
    windows = dataset.held_out[sample[:SCORED_WINDOWS]].gather(dataset.series, network.window)
    score = score_network(network, weights, windows)
    if not request.epochs:
        return Trained(score=score)

    start = Checkpoint(State.start(weights))
    if request.checkpoint:
        start = Checkpoint.load(store, request.checkpoint)
    reached = start
    for reached in _train(request, network, dataset, start):
        store.write(f"{request.output}/curve.json", Curve(errors=reached.curve))
    return Trained(
        score=score,
        curve=reached.curve,
        resumed_from=len(start.curve),
        checkpoint=reached.save(store, request.output),
    )


def _train(
    request: TrialRequest, network: Network, dataset: Dataset, start: Checkpoint
) -> Iterator[Checkpoint]:
    """The trial after each further epoch."""
    loop, state, curve = Loop(network, dataset), start.state, start.curve
    limit = _DIVERGENCE * max(float(np.abs(dataset.training.labels).max()), 1.0)
    for epoch in range(len(curve) + 1, request.epochs + 1):
        late = epoch > math.ceil(2 * request.training.epochs / 3)
        rate = request.genes["learningRate"] / (10 if late else 1)
        order = _randomness(request, epoch).permutation(len(dataset.training))
        state = loop.train_epoch(
            state, dataset.training[order], int(request.genes["batchSize"]), rate
        )
        error = dataset.held_out.rmse(loop.predict(state.weights, dataset.held_out))
        if not error < limit:
            raise AttemptError(
                DIVERGED,
                f"the validation error was {error:.3g} after epoch {epoch}; lower learningRate",
            )
        curve = (*curve, error)
        yield Checkpoint(state, curve)


def _randomness(request: TrialRequest, epoch: int) -> np.random.Generator:
    """From the seed, the genes and the epoch alone, so a short trial is the start of a full one."""
    return np.random.default_rng([request.training.seed, int(digest(request.genes), 16), epoch])
