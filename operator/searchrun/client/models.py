"""What is done on this machine without a search: checking data, predicting and refitting."""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from searchrun.api.base import UserError, explain
from searchrun.api.card import Card
from searchrun.api.keys import CARD_FILE
from searchrun.api.requests import (
    Assignment,
    Finalist,
    FinishRequest,
    PrepareRequest,
    Request,
    TrialRequest,
    TrialSettings,
)
from searchrun.api.results import Finished, Prepared, Result, Trained
from searchrun.api.spec import Spec
from searchrun.api.tasks.builtin import BuiltinTask
from searchrun.client.export import check_unused, fetch_folder
from searchrun.local.workers import Workers, require_trainer
from searchrun.store.folder import FolderStore

Answer = TypeVar("Answer", Prepared, Trained, Finished)


def validate(spec: Spec, folder: Path) -> Prepared:
    """Read the data as a run would. Paths are relative to `folder`."""
    with _trainer(spec, folder) as trainer:
        return trainer.ask(PrepareRequest(output="prepare", spec=spec), Prepared)


def predict(model: Path, data: str, events: str | None, every: bool) -> int:
    """Write CSV to this process's stdout, and return the exit code."""
    require_trainer()
    spec = _with_data(_read_card(model).spec, data, events)
    command = [sys.executable, "-P", "-m", "searchrun_trainer.predict", str(model)]
    return subprocess.call([*command, spec.model_dump_json(), *["every"] * every])


def refit(model: Path, data: str, events: str | None, out: Path) -> Card:
    """Validate the model's genes on today's data, for its intervals, then train on all of it."""
    check_unused(out)
    card = _read_card(model)
    if not card.genes:
        raise UserError(f"{model} holds the baseline {card.name}, which has no genes to train")
    spec = _with_data(card.spec, data, events)
    spec = spec.replace(**{spec.task.name: _builtin_task(spec).without_test()})
    with _trainer(spec, Path.cwd()) as trainer:
        prepared = trainer.ask(PrepareRequest(output="prepare", spec=spec), Prepared)
        training = TrialSettings(
            data=prepared.data,
            epochs=spec.epochs,
            seed=spec.seed,
            threads=1,
            gpus=0,
            trainer=prepared.trainer,
        )
        epochs, name = training.full_epochs(card.genes), training.candidate_id(card.genes)
        trained = trainer.ask(
            TrialRequest(output="trial", training=training, genes=card.genes, epochs=epochs),
            Trained,
        )
        finalist = Finalist(
            id=name,
            genes=card.genes,
            checkpoint=str(trained.checkpoint),
            validation_error=trained.curves[spec.task.metric][-1],
        )
        request = FinishRequest(
            output="finish",
            training=training,
            front=(finalist,),
            spec=spec,
            description=prepared.description,
            on_everything=True,
        )
        fetch_folder(trainer.store, trainer.ask(request, Finished).models[name].folder, out)
    return _read_card(out)


def _read_card(model: Path) -> Card:
    try:
        return Card.model_validate_json((model / CARD_FILE).read_bytes())
    except OSError:
        raise UserError(
            f"{model} has no {CARD_FILE}; give the folder of an exported network or baseline"
        ) from None
    except ValidationError as error:
        raise UserError(f"{model / CARD_FILE}: {explain(error)}") from None


def _with_data(spec: Spec, uri: str, events: str | None) -> Spec:
    """The spec for other files. Those of another kind tell their format by their ending."""
    assert spec.data
    same_kind = Path(uri).suffixes == Path(spec.data.uri).suffixes
    changes = {"uri": uri, "test_uri": None, "test_labels_uri": None}
    spec = spec.replace(
        data=spec.data.replace(**changes, format=spec.data.format if same_kind else None)
    )
    return spec.replace(**{spec.task.name: _builtin_task(spec).with_events(events)})


def _builtin_task(spec: Spec) -> BuiltinTask:
    """Only those have cards."""
    assert isinstance(spec.task, BuiltinTask)
    return spec.task


class _Trainer:
    def __init__(self, spec: Spec, store: FolderStore, workers: Workers) -> None:
        self.store, self._spec, self._workers = store, spec, workers

    def ask(self, request: Request, kind: type[Answer]) -> Answer:
        self._workers.start(Assignment.of("direct", [request], self._spec))
        (job,) = self._workers.wait(timeout=None)
        result = self.store.read(request.result_key, Result)
        if result and isinstance(result.outcome, kind):
            return result.outcome
        raise UserError(str(result.outcome if result else job.problem))


@contextmanager
def _trainer(spec: Spec, folder: Path) -> Iterator[_Trainer]:
    if not spec.task.program:
        require_trainer()
    with tempfile.TemporaryDirectory() as name:
        store = FolderStore(Path(name))
        with Workers(store.root, folder, 1, store.root / "trainer.log") as workers:
            yield _Trainer(spec, store, workers)
