"""One trial: score a candidate, and train it as far as the request says."""

import sys
import time
from contextlib import suppress

import numpy as np

from searchrun.api.keys import curve_key
from searchrun.api.requests import TrialRequest
from searchrun.api.results import Curve, Trained
from searchrun.store.base import BadRecordError, Store
from searchrun_trainer.data.dataset import Dataset
from searchrun_trainer.tasks.base import task_named
from searchrun_trainer.training.checkpoint import Checkpoint
from searchrun_trainer.training.schedule import TrainingSchedule
from searchrun_trainer.training.score import SCORED_WINDOWS, score_network

_CURVE_SECONDS, _CHECKPOINT_SECONDS = 0.5, 5


def run_trial(request: TrialRequest, dataset: Dataset, store: Store) -> Trained:
    exercise = task_named(dataset.about["task"]).exercise(dataset, request.genes)
    schedule = TrainingSchedule(request.training, request.genes, exercise)
    score = score_candidate(schedule)
    if not request.epochs:
        return Trained(score=score)

    earlier = _load(store, request.checkpoint) or schedule.start()
    reached = _load(store, request.progress) or earlier
    print(f"training from epoch {len(reached.curve)} to {request.epochs}", file=sys.stderr)
    shown_at = saved_at = time.monotonic()
    for checkpoint in schedule.carry_on(
        schedule.loop(exercise.training_set), reached, request.epochs
    ):
        reached, now = checkpoint, time.monotonic()
        print(
            f"epoch {len(reached.curve)}: validation error {reached.curve[-1]:.4g}", file=sys.stderr
        )
        if request.progress and now - saved_at > _CHECKPOINT_SECONDS:
            reached.save(store, request.progress)
            saved_at = time.monotonic()
        if now - shown_at > _CURVE_SECONDS or len(reached.curve) == request.epochs:
            store.write(curve_key(request.output), Curve(errors=reached.curve))
            shown_at = time.monotonic()
    reached.save(store, key := f"{request.output}/{reached.name}")
    if request.progress:
        store.delete(request.progress)
    return Trained(
        score=score,
        curves={"rmse" if dataset.about["task"] == "rul" else "mse": reached.curve},
        resumed_from=len(earlier.curve),
        checkpoint=key,
    )


def score_candidate(schedule: TrainingSchedule) -> float:
    network, training_set = schedule.exercise.network, schedule.exercise.training_set
    validation = training_set.folds[0].validation
    sample = np.random.default_rng(schedule.training.seed).permutation(len(validation))
    windows = validation[sample[:SCORED_WINDOWS]].gather(
        training_set.series, network.window, training_set.spacing
    )
    return score_network(network, schedule.first_weights(), windows)


def _load(store: Store, key: str | None) -> Checkpoint | None:
    """A checkpoint only saves time: without it, training gives the same again."""
    with suppress(BadRecordError):
        return Checkpoint.load(store, key) if key else None
    return None
