"""What is done on this machine without a search: checking data, predicting and refitting."""

import math
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import ValidationError

from searchrun.api.base import UserError, explain
from searchrun.api.card import Card
from searchrun.api.commands import Command, ModelOnData, Predict, SpecForRefit
from searchrun.api.execution import Budget, Execution
from searchrun.api.keys import CARD_FILE
from searchrun.api.records import RunRecords
from searchrun.api.requests import (
    Assignment,
    PrepareRequest,
)
from searchrun.api.results import Prepared, Result
from searchrun.api.spec import Evaluation, Search, Spec
from searchrun.api.tasks.builtin import BuiltinTask
from searchrun.client.export import check_unused, export_model
from searchrun.engine.ledger import Ledger, RunKey
from searchrun.local.runner import run_engine
from searchrun.local.workers import Workers, require_trainer
from searchrun.store.folder import FolderStore


def validate(spec: Spec, folder: Path) -> Prepared:
    """Read the data as a run would. Paths are relative to `folder`."""
    if not spec.task.program:
        require_trainer()
    request = PrepareRequest(output="prepare", spec=spec)
    with _scratch_store() as store, Workers(store.root, folder, 1, store.root / "log") as workers:
        workers.start(Assignment.of("validate", [request], spec))
        (job,) = workers.wait(timeout=None)
        result = store.read(request.result_key, Result)
    if result and isinstance(result.outcome, Prepared):
        return result.outcome
    raise UserError(str(result.outcome if result else job.problem))


def predict(
    model: Path,
    data: str,
    events: str | None,
    every: bool,
    level: float | None = None,
    within: str | None = None,
) -> int:
    """Write CSV to this process's stdout, and return the exit code."""
    if level is not None and not math.isfinite(level):
        raise UserError("give --level as a percentage, such as 80")
    spec = _with_data(_read_card(model).spec, data)
    spec = _with_task(spec, _builtin_task(spec).with_events(events))
    on_data = ModelOnData(folder=str(model), spec=spec)
    return subprocess.call(
        _command_line(Predict(model=on_data, every=every, level=level, within=within))
    )


def refit(model: Path, data: str, events: str | None, out: Path, all_failed: bool = False) -> Card:
    """A run on today's data whose candidates are the model's networks, and which keeps their
    weights in an ensemble. Cross-validation gives the intervals, and the exported model is trained
    on all the data."""
    check_unused(out)
    card = _read_card(model)
    spec = _without_search(_with_data(card.spec, data))
    spec = _with_task(spec, _builtin_task(spec).for_refit(events, all_failed))
    spec = Spec.model_validate_json(
        _ask(SpecForRefit(model=ModelOnData(folder=str(model), spec=spec)))
    )
    with _scratch_store() as store:
        ledger = Ledger(store, RunKey("refit", "refit"))
        *_, status = run_engine(ledger, spec, Path.cwd(), store, refit=card.recipe)
        if status.phase != "Succeeded":
            raise UserError(status.reason)
        records = ledger.snapshot(status)
        export_model(records, store, out, _refitted(records))
    return _read_card(out)


def _refitted(records: RunRecords) -> str:
    """The id of the model that the run was for, even if another has beaten it."""
    assert records.finished
    assert records.plan.refit
    ensembles = records.finished.ensembles
    return ensembles[0].id if ensembles else records.plan.refit[0].id


def _without_search(spec: Spec) -> Spec:
    """For full trials on this machine."""
    return spec.replace(
        search=Search(generations=0),
        evaluation=Evaluation(strategy="full", epochs=spec.evaluation.epochs),
        budget=Budget(),
        execution=Execution(),
        suspend=False,
    )


@contextmanager
def _scratch_store() -> Iterator[FolderStore]:
    with tempfile.TemporaryDirectory() as folder:
        yield FolderStore(Path(folder))


def _read_card(model: Path) -> Card:
    try:
        return Card.model_validate_json((model / CARD_FILE).read_bytes())
    except OSError:
        raise UserError(
            f"{model} has no {CARD_FILE}; give the folder of an exported model"
        ) from None
    except ValidationError as error:
        raise UserError(f"{model / CARD_FILE}: {explain(error)}") from None


def _with_data(spec: Spec, uri: str) -> Spec:
    """The spec for other files. Those of another kind tell their format by their ending."""
    assert spec.data
    same_kind = Path(uri).suffixes == Path(spec.data.uri).suffixes
    changes = {"uri": uri, "test_uri": None, "test_labels_uri": None}
    return spec.replace(
        data=spec.data.replace(**changes, format=spec.data.format if same_kind else None)
    )


def _with_task(spec: Spec, task: BuiltinTask) -> Spec:
    return spec.replace(**{task.name: task})


def _command_line(command: Command) -> list[str]:
    require_trainer()
    return [sys.executable, "-P", "-m", "searchrun_trainer.commands", command.model_dump_json()]


def _ask(command: Command) -> str:
    """What the trainer writes in answer."""
    done = subprocess.run(_command_line(command), capture_output=True, text=True)
    if done.returncode:
        raise UserError(done.stderr.strip().removeprefix("error: "))
    return done.stdout


def _builtin_task(spec: Spec) -> BuiltinTask:
    """Only those have cards."""
    assert isinstance(spec.task, BuiltinTask)
    return spec.task
