"""What needs no search: checking data, and using, evaluating, refitting or compiling a model."""

import math
import subprocess
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from searchrun.api.base import UserError
from searchrun.api.card import Card, read_card
from searchrun.api.commands import (
    Command,
    Compile,
    CompileAnswer,
    Evaluate,
    ModelOnData,
    Predict,
    SpecForRefit,
)
from searchrun.api.evaluated import EvaluateAnswer
from searchrun.api.execution import Budget, Execution
from searchrun.api.firmware.parts import WeightType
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
    _check_level(level)
    spec = _with_data(read_card(model).spec, data)
    spec = _with_task(spec, _builtin_task(spec).with_events(events))
    on_data = ModelOnData(folder=str(model), spec=spec)
    return subprocess.call(
        _command_line(Predict(model=on_data, every=every, level=level, within=within))
    )


def evaluate(
    models: Sequence[Path],
    data: str,
    events: str | None = None,
    labels: str | None = None,
    all_failed: bool = False,
) -> EvaluateAnswer:
    """One or two models. The data is labelled as for a refit, or by a file of `labels`."""
    if len({model.resolve() for model in models}) != len(models) or len(models) not in (1, 2):
        raise UserError("give one model's folder, or two different ones, and then the data")
    on_data = []
    for model in models:
        spec = _with_data(read_card(model).spec, data, labels)
        spec = _with_task(spec, _builtin_task(spec).for_refit(events, all_failed))
        on_data.append(ModelOnData(folder=str(model), spec=spec))
    return EvaluateAnswer.model_validate_json(_ask(Evaluate(models=tuple(on_data))))


def refit(model: Path, data: str, events: str | None, out: Path, all_failed: bool = False) -> Card:
    """A run on today's data whose candidates are the model's networks, and which keeps their
    weights in an ensemble. Cross-validation gives the intervals, and the exported model is trained
    on all the data."""
    check_unused(out)
    card = read_card(model)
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
    return read_card(out)


def compile_model(
    model: Path,
    out: Path,
    weights: WeightType | None = None,
    replay: str | None = None,
    events: str | None = None,
    level: float | None = None,
) -> CompileAnswer:
    """Write it as C. `replay` names readings for a self-test. `weights` default to the run's."""
    check_unused(out)
    _check_level(level)
    spec = read_card(model).spec
    if replay:
        spec = _with_task(_with_data(spec, replay), _builtin_task(spec).with_events(events))
    elif events:
        raise UserError("--events belongs to the readings of --replay; give both, or neither")
    command = Compile(
        model=ModelOnData(folder=str(model), spec=spec),
        out=str(out),
        weights=weights or spec.search.weight_type,
        level=level,
        replays=bool(replay),
    )
    return CompileAnswer.model_validate_json(_ask(command))


def _check_level(level: float | None) -> None:
    if level is not None and not math.isfinite(level):
        raise UserError("give --level as a percentage, such as 80")


def _refitted(records: RunRecords) -> str:
    """The id of the model that the run was for, even if another has beaten it."""
    assert records.finished
    assert records.plan.refit
    ensembles = records.finished.ensembles
    return ensembles[0].id if ensembles else records.plan.refit[0].id


def _without_search(spec: Spec) -> Spec:
    """For full trials on this machine."""
    return spec.replace(
        search=Search(generations=0, weights=spec.search.weights),
        evaluation=Evaluation(strategy="full", epochs=spec.evaluation.epochs),
        budget=Budget(),
        execution=Execution(),
        suspend=False,
    )


@contextmanager
def _scratch_store() -> Iterator[FolderStore]:
    with tempfile.TemporaryDirectory() as folder:
        yield FolderStore(Path(folder))


def _with_data(spec: Spec, uri: str, labels: str | None = None) -> Spec:
    """The spec for other files. Those of another kind tell their format by their ending."""
    assert spec.data
    same_kind = Path(uri).suffixes == Path(spec.data.uri).suffixes
    changes = {"uri": uri, "test_uri": labels and uri, "test_labels_uri": labels}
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
