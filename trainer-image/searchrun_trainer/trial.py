"""One trial: score a candidate, and train it as far as the request says."""

import math
import sys
import time
from collections.abc import Iterator
from contextlib import suppress

import numpy as np

from searchrun.api.base import digest
from searchrun.api.network import Network
from searchrun.api.rul import Rul
from searchrun.api.work import DIVERGED, Curve, Trained, TrialRequest, curve_key
from searchrun.store.base import BadRecordError, Store
from searchrun_trainer.data.dataset import Dataset
from searchrun_trainer.failure import AttemptError
from searchrun_trainer.models.cnn import initial_weights
from searchrun_trainer.training.amsgrad import State
from searchrun_trainer.training.checkpoint import Checkpoint
from searchrun_trainer.training.device import use_device
from searchrun_trainer.training.loop import Loop
from searchrun_trainer.training.score import SCORED_WINDOWS, score_network

_CHECKPOINT_SECONDS = 5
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

    earlier = _load(store, request.checkpoint) or Checkpoint(State.start(weights))
    reached = _load(store, request.progress) or earlier
    print(f"training from epoch {len(reached.curve)} to {request.epochs}", file=sys.stderr)
    saved_at = time.monotonic()
    for checkpoint in _train(request, network, dataset, reached):
        reached = checkpoint
        if request.progress and time.monotonic() - saved_at > _CHECKPOINT_SECONDS:
            reached.save(store, request.progress)
            saved_at = time.monotonic()
        store.write(curve_key(request.output), Curve(errors=reached.curve))
    reached.save(store, key := f"{request.output}/{reached.name}")
    if request.progress:
        store.delete(request.progress)
    return Trained(
        score=score, curve=reached.curve, resumed_from=len(earlier.curve), checkpoint=key
    )


def _load(store: Store, key: str | None) -> Checkpoint | None:
    """A checkpoint only saves time: without it, training gives the same again."""
    with suppress(BadRecordError):
        return Checkpoint.load(store, key) if key else None
    return None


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
        print(f"epoch {epoch}: validation error {error:.4g}", file=sys.stderr)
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
