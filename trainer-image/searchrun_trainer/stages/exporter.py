"""Testing a model, and storing its files."""

import shutil
import tempfile
from pathlib import Path
from typing import NamedTuple

from searchrun.api.base import rounded
from searchrun.api.card import Card
from searchrun.api.requests import FinishRequest
from searchrun.api.results import Exported
from searchrun.store.base import LostError, Store
from searchrun_trainer.data.dataset import Dataset, TrainingData
from searchrun_trainer.data.profile import Profile
from searchrun_trainer.export.bundle import (
    measure_latency,
    write_model,
    write_network,
    write_series_errors,
)
from searchrun_trainer.export.quantisation import load_in_eight_bits
from searchrun_trainer.heartbeat import Heartbeat
from searchrun_trainer.pipeline import pipeline_of
from searchrun_trainer.portable.model import Model, Networks
from searchrun_trainer.portable.runtimes import load_networks
from searchrun_trainer.selection.testing import TestPredictions
from searchrun_trainer.stages.models import TrainedNetwork, ValidatedModel, spelling_of


class TestedModel(NamedTuple):
    model: Model
    networks: Networks
    predictions: TestPredictions | None
    exported: Exported


class _NetworkFiles(NamedTuple):
    folder: Path
    microseconds: dict[str, float]


class Exporter:
    def __init__(
        self,
        request: FinishRequest,
        data: TrainingData,
        test: Dataset | None,
        store: Store,
        scratch: Path,
    ) -> None:
        self._request, self._test, self._store, self._scratch = request, test, store, scratch
        self._data, self._pipeline = data, pipeline_of(data.task)
        self._validation = self._pipeline.validation(data)
        self._spelling = spelling_of(request)
        self._converted: dict[TrainedNetwork, _NetworkFiles] = {}
        self._profiles: dict[tuple[str, ...], Profile] = {}
        self._stored: set[str] = set()
        self._heartbeat, self._count = Heartbeat(store, request.output), 0

    def export(self, validated: ValidatedModel, rival: TestPredictions | None) -> TestedModel:
        """The test runs the very files that are exported."""
        folder = Path(tempfile.mkdtemp(dir=self._scratch))
        card = self._card(validated, self._write_networks(folder, validated))
        prefix = f"{self._request.output}/{card.name}"
        model = validated.model.with_spelling(self._spelling)
        model, alarm = self._pipeline.plan_alarm(
            model, self._data, validated.predictions, card.spec
        )
        card = card.replace(alarm=alarm and alarm.replace(trade_off=()))
        predictions, exported = None, Exported(folder=prefix)
        networks = load_networks(folder, "onnx", model)
        if self._test:
            predictions = self._pipeline.test(model, networks, self._test)
            exported = predictions.report(prefix, rival)
        if self._test and networks:
            error = self._pipeline.test(model, load_in_eight_bits(folder, model), self._test).error
            exported = exported.replace(
                tested=exported.tested.replace(int8_test_error=rounded(error, 6))
            )
        write_model(folder, model, card.replace(tested=exported.tested))
        self._profile(model).write(folder)
        if predictions and predictions.series_names:
            write_series_errors(folder, card, predictions.series_errors().values())
        for path in filter(Path.is_file, folder.rglob("*")):
            key = f"{prefix}/{path.relative_to(folder).as_posix()}"
            self._store.put(key, path.read_bytes())
            self._stored.add(key)
        shutil.rmtree(folder)
        self._count += 1
        self._heartbeat.beat([0] * self._count)
        exported = exported.replace(
            correction=card.correction, alarm=alarm, importance=card.importance
        )
        return TestedModel(model, networks, predictions, exported)

    def check_stored(self) -> None:
        if gone := self._stored - set(self._store.keys(self._request.output)):
            raise LostError(f"{self._store.uri(min(gone))} has been removed from the store")

    def _profile(self, model: Model) -> Profile:
        signals = model.inputs.signals
        if signals not in self._profiles:
            histories = self._pipeline.histories(model, self._data)
            self._profiles[signals] = Profile.of(signals, histories)
        return self._profiles[signals]

    def _write_networks(self, folder: Path, validated: ValidatedModel) -> dict[str, float]:
        """Returns the microseconds that they take together, in each runtime."""
        microseconds: dict[str, float] = {}
        for name, trained in validated.networks.items():
            files = self._convert(trained)
            for path in files.folder.iterdir():
                shutil.copyfile(path, folder / f"{name}{path.suffix}")
            for runtime, time in files.microseconds.items():
                microseconds[runtime] = round(microseconds.get(runtime, 0) + time, 1)
        return microseconds

    def _convert(self, trained: TrainedNetwork) -> _NetworkFiles:
        """Once, however many ensembles have it."""
        if trained not in self._converted:
            folder = Path(tempfile.mkdtemp(dir=self._scratch))
            write_network(folder, trained.network, trained.weights)
            self._converted[trained] = _NetworkFiles(
                folder, measure_latency(folder, trained.network)
            )
        return self._converted[trained]

    def _card(self, validated: ValidatedModel, microseconds: dict[str, float]) -> Card:
        return Card(
            name=validated.id,
            spec=self._request.spec,
            data=self._request.training.data,
            description=self._request.description,
            left_out=self._request.left_out or (),
            genes=validated.genes,
            members=validated.members,
            parameters=validated.parameters,
            footprint=validated.footprint,
            validation_error=validated.validation_error,
            correction=validated.correction and rounded(validated.correction, 3),
            importance=self._validation.importance(validated.model, validated.permuted()),
            microseconds=microseconds,
        )
