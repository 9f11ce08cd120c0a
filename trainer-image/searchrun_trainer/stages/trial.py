"""One trial: score a candidate, and train it as far as the request says."""

import sys
import time
from contextlib import suppress

import numpy as np

from searchrun.api.requests import TrialRequest
from searchrun.api.results import Trained
from searchrun.store.base import BadRecordError, Store
from searchrun_trainer.data.dataset import TrainingData
from searchrun_trainer.heartbeat import Heartbeat
from searchrun_trainer.pipeline import pipeline_of
from searchrun_trainer.training.batches import on_device
from searchrun_trainer.training.checkpoint import Checkpoint
from searchrun_trainer.training.schedule import TrainingSchedule
from searchrun_trainer.training.score import SCORED_WINDOWS, score_network
from searchrun_trainer.training.sources import source_of

_CHECKPOINT_SECONDS = 5


def run_trial(request: TrialRequest, data: TrainingData, store: Store) -> Trained:
    setup = pipeline_of(data.task).set_up(data, request.genes)
    schedule = TrainingSchedule(request.training, request.genes, setup)
    score = score_candidate(schedule)
    if not request.epochs:
        return Trained(score=score)

    earlier = _load(store, request.checkpoint) or schedule.start()
    reached = _train(request, schedule, _load(store, request.progress) or earlier, store)
    key = f"{request.output}/{reached.name}"
    reached.save(store, key)
    if request.progress:
        store.delete(request.progress)
    curves = dict(reached.curves)
    return Trained(score=score, curves=curves, resumed_from=earlier.epochs, checkpoint=key)


def _train(
    request: TrialRequest, schedule: TrainingSchedule, start: Checkpoint, store: Store
) -> Checkpoint:
    """Every so often it stores its curve for the engine, and its progress for the next attempt."""
    print(f"training from epoch {start.epochs} to {request.epochs}", file=sys.stderr)
    loop = schedule.loop(schedule.setup.training_set)
    heartbeat, saved_at = Heartbeat(store, request.output), time.monotonic()
    reached = start
    for reached in schedule.carry_on(loop, start, request.epochs):
        now, error = time.monotonic(), reached.first_curve[-1]
        print(f"epoch {reached.epochs}: validation error {error:.4g}", file=sys.stderr)
        if request.progress and now - saved_at > _CHECKPOINT_SECONDS:
            reached.save(store, request.progress)
            saved_at = time.monotonic()
        heartbeat.beat(reached.first_curve)
    return reached


def score_candidate(schedule: TrainingSchedule) -> float:
    network, training_set = schedule.setup.network, schedule.setup.training_set
    validation = training_set.validation[0]
    order = np.random.default_rng(schedule.training.seed).permutation(len(validation))
    sample = validation[order[:SCORED_WINDOWS]]
    source = source_of(training_set, network.window)
    windows = source.gather(on_device(sample.first), on_device(sample.last))
    return score_network(network, schedule.first_weights(), np.asarray(windows).transpose(1, 0, 2))


def _load(store: Store, key: str | None) -> Checkpoint | None:
    """A checkpoint only saves time: without it, training gives the same again."""
    with suppress(BadRecordError):
        return Checkpoint.load(store, key) if key else None
    return None
