"""A run's last Job, and the only one that is given the test data."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from searchrun.api.base import rounded
from searchrun.api.card import Card
from searchrun.api.keys import curve_key
from searchrun.api.problems import DIVERGED
from searchrun.api.requests import Finalist, FinishRequest
from searchrun.api.results import Curve, Exported, Finished
from searchrun.store.base import Store
from searchrun_trainer.data.dataset import Array, Dataset, How
from searchrun_trainer.export.bundle import measure_latency, write_network, write_rest
from searchrun_trainer.failure import AttemptError
from searchrun_trainer.networks.network import unflatten
from searchrun_trainer.portable.predict import load_network
from searchrun_trainer.selection.testing import TestPredictions
from searchrun_trainer.tasks.base import task_named
from searchrun_trainer.training.checkpoint import Checkpoint
from searchrun_trainer.training.schedule import TrainingSchedule


def finish(request: FinishRequest, dataset: Dataset, store: Store) -> Finished:
    return _Finisher(request, dataset, store).finish()


def final_weights(
    schedule: TrainingSchedule, checkpoint: Checkpoint, on_everything: bool
) -> list[Array]:
    """With the labels' scale folded into the last layer."""
    exercise, state = schedule.exercise, checkpoint.states[0]
    if training_set := exercise.final_training_set(on_everything):
        state = schedule.train_afresh(schedule.loop(training_set))
        if not np.isfinite(state.weights).all():
            raise AttemptError(DIVERGED, "a model diverged on all the data; lower learningRate")
    *hidden, kernel, bias = map(np.asarray, unflatten(exercise.network, state.weights))
    scale = np.float32((training_set or exercise.training_set).label_scale)
    return [*hidden, kernel * scale, bias * scale]


class _Finisher:
    def __init__(self, request: FinishRequest, dataset: Dataset, store: Store) -> None:
        self._request, self._dataset, self._store = request, dataset, store
        self._task = task_named(dataset.about["task"])
        self._test = Dataset.load(store, request.test_data) if request.test_data else None
        self._exported: dict[str, Exported] = {}
        self._best_baseline: TestPredictions | None = None

    def finish(self) -> Finished:
        baselines = self._dataset.fits["baselines"]
        scores = [self._export_baseline(name, **baseline) for name, baseline in baselines.items()]
        self._best_baseline = min(filter(None, scores), key=lambda s: s.error, default=None)
        (how, scored), *_ = [self._export_network(member) for member in self._request.front]
        finished = Finished(
            models={member.id: self._exported[member.id] for member in self._request.front},
            baselines={name: self._exported[name] for name in baselines},
        )
        if not (scored and self._test):
            return finished
        parts = self._task.components(how, self._test)
        return finished.replace(
            test_points=int(np.count_nonzero(~np.isnan(scored.actual))),
            sample=scored.sample(spread=how["task"] == "rul"),
            components={name: tuple(rounded(v, 6) for v in part) for name, part in parts.items()},
        )

    def _export_baseline(self, name: str, how: How, error: float) -> TestPredictions | None:
        with self._folder(name) as folder:
            scored = self._task.score(how, None, self._test) if self._test else None
            write_rest(folder, how, self._card(name, error, scored))
        return scored

    def _export_network(self, member: Finalist) -> tuple[How, TestPredictions | None]:
        request, checkpoint = self._request, Checkpoint.load(self._store, member.checkpoint)
        exercise = self._task.exercise(self._dataset, member.genes)
        schedule = TrainingSchedule(request.training, member.genes, exercise)
        weights = final_weights(schedule, checkpoint, request.on_everything)
        how = exercise.preprocessing(checkpoint.outputs)
        with self._folder(member.id) as folder:
            write_network(folder, exercise.network, weights)
            scored = (
                self._task.score(how, load_network(folder, "onnx"), self._test)
                if self._test
                else None
            )
            card = self._card(member.id, member.validation_error, scored).replace(
                genes=member.genes,
                parameters=exercise.network.parameters,
                correction=how.get("gain") and rounded(how["gain"], 3),
                microseconds=measure_latency(folder, exercise.network),
            )
            write_rest(folder, how, card)
        self._exported[member.id] = self._exported[member.id].replace(correction=card.correction)
        return how, scored

    def _card(self, name: str, error: float, scored: TestPredictions | None) -> Card:
        prefix = f"{self._request.output}/{name}"
        exported = scored.report(prefix, self._best_baseline) if scored else Exported(folder=prefix)
        self._exported[name] = exported
        return Card(
            name=name,
            spec=self._request.spec,
            data=self._request.training.data,
            description=self._request.description,
            validation_error=error,
            tested=exported.tested,
        )

    @contextmanager
    def _folder(self, name: str) -> Iterator[Path]:
        """What is written into it is stored under this name."""
        with tempfile.TemporaryDirectory() as folder:
            yield Path(folder)
            for path in Path(folder).iterdir():
                self._store.put(f"{self._request.output}/{name}/{path.name}", path.read_bytes())
        # A growing curve tells the engine that a long front is no hang.
        self._store.write(curve_key(self._request.output), Curve(errors=(0,) * len(self._exported)))
