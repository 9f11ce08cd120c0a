"""A run's last Job, and the only one that is given the test data."""

import json
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from searchrun.api.base import rounded
from searchrun.api.card import Card
from searchrun.api.keys import curve_key
from searchrun.api.requests import Finalist, FinishRequest
from searchrun.api.results import Curve, Exported, Finished
from searchrun.store.base import Store
from searchrun_trainer.data.dataset import Dataset, FittedBaseline, TrainingData
from searchrun_trainer.export.bundle import measure_latency, write_model, write_network
from searchrun_trainer.pipeline import load_test_data, pipeline_of
from searchrun_trainer.portable.model import Model
from searchrun_trainer.portable.runtimes import load_networks
from searchrun_trainer.portable.serialisation import from_json
from searchrun_trainer.portable.spelling import Spelling
from searchrun_trainer.selection.testing import TestPredictions, six_digits
from searchrun_trainer.training.checkpoint import Checkpoint
from searchrun_trainer.training.schedule import TrainingSchedule


class _TestedModel(NamedTuple):
    model: Model
    predictions: TestPredictions | None
    exported: Exported


def finish(request: FinishRequest, data: TrainingData, store: Store) -> Finished:
    test = load_test_data(store, request.test_data) if request.test_data else None
    exporter = _Exporter(request, data, test, store)

    # 1. Test and export the baselines.
    baselines = {name: exporter.baseline(name, fitted) for name, fitted in data.baselines.items()}
    tested = [baseline.predictions for baseline in baselines.values() if baseline.predictions]
    rival = min(tested, key=lambda predictions: predictions.error, default=None)

    # 2. Give each of the front's networks its final weights, then test and export it.
    models = {finalist.id: exporter.network(finalist, rival) for finalist in request.front}
    finished = Finished(
        models={name: model.exported for name, model in models.items()},
        baselines={name: baseline.exported for name, baseline in baselines.items()},
    )

    # 3. Keep some of the best model's predictions for the report.
    best = models[request.front[0].id]
    if not best.predictions:
        return finished
    components = pipeline_of(data.task).components(best.model, test)
    return finished.replace(
        test_points=best.predictions.count,
        sample=best.predictions.sample(spread=not request.spec.task.predicts_ahead),
        components={name: six_digits(part) for name, part in components.items()},
    )


class _Exporter:
    def __init__(
        self, request: FinishRequest, data: TrainingData, test: Dataset | None, store: Store
    ) -> None:
        self._request, self._data, self._test, self._store = request, data, test, store
        self._pipeline = pipeline_of(data.task)
        self._spelling = from_json(Spelling, json.loads(str(request.spelling)))
        self._count = 0

    def baseline(self, name: str, baseline: FittedBaseline) -> _TestedModel:
        with tempfile.TemporaryDirectory() as folder:
            card = self._card(name, baseline.validation_error)
            return self._test_and_store(Path(folder), baseline.model, card, rival=None)

    def network(self, finalist: Finalist, rival: TestPredictions | None) -> _TestedModel:
        trial = Checkpoint.load(self._store, finalist.checkpoint)
        setup = self._pipeline.set_up(self._data, finalist.genes)
        schedule = TrainingSchedule(self._request.training, finalist.genes, setup)
        weights = schedule.final_weights(trial, self._request.on_everything)
        correction = setup.correction(trial.outputs)
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            write_network(folder, setup.network, weights)
            card = self._card(finalist.id, finalist.validation_error).replace(
                genes=finalist.genes,
                parameters=setup.network.parameters,
                correction=correction and rounded(correction, 3),
                microseconds=measure_latency(folder, setup.network),
            )
            return self._test_and_store(folder, setup.model(trial.outputs), card, rival)

    def _card(self, name: str, validation_error: float) -> Card:
        return Card(
            name=name,
            spec=self._request.spec,
            data=self._request.training.data,
            description=self._request.description,
            left_out=self._request.left_out or (),
            validation_error=validation_error,
        )

    def _test_and_store(
        self, folder: Path, model: Model, card: Card, rival: TestPredictions | None
    ) -> _TestedModel:
        """The test runs the very files that are exported."""
        prefix = f"{self._request.output}/{card.name}"
        model = replace(model, inputs=replace(model.inputs, spelling=self._spelling))
        predictions, exported = None, Exported(folder=prefix)
        if self._test:
            predictions = self._pipeline.test(
                model, load_networks(folder, "onnx", model), self._test
            )
            exported = predictions.report(prefix, rival)
        write_model(folder, model, card.replace(tested=exported.tested))
        for path in filter(Path.is_file, folder.rglob("*")):
            self._store.put(f"{prefix}/{path.relative_to(folder).as_posix()}", path.read_bytes())
        # A growing curve tells the engine that a long front is no hang.
        self._count += 1
        self._store.write(curve_key(self._request.output), Curve(errors=(0,) * self._count))
        return _TestedModel(model, predictions, exported.replace(correction=card.correction))
