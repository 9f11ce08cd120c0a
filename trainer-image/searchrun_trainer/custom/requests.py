"""Preparing, a trial and finishing, where the trainer is the user's."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from searchrun.api.base import UserError, digest
from searchrun.api.code import hash_code
from searchrun.api.data import hash_files, is_path
from searchrun.api.environment import VOLUME_VARIABLE
from searchrun.api.problems import TRAINER_CHANGED
from searchrun.api.requests import FinishRequest, PrepareRequest, Request, TrialRequest
from searchrun.api.results import Exported, Finished, Outcome, Prepared, Trained
from searchrun.api.spec import Spec
from searchrun.api.tasks.custom import Custom
from searchrun.store.base import Store
from searchrun_trainer import termination
from searchrun_trainer.custom import checkpoints
from searchrun_trainer.custom.artifacts import publish
from searchrun_trainer.custom.checkpoints import ARTIFACTS, CHECKPOINT, Reports
from searchrun_trainer.custom.program import TerminatedError, Workspace, run_program, search_path
from searchrun_trainer.data.files import fetch
from searchrun_trainer.failure import AttemptError


def carry_out(request: Request, spec: Spec, store: Store) -> Outcome:
    assert spec.custom
    if isinstance(request, FinishRequest):
        return _finish(request, store)
    with _data(spec) as data:
        if isinstance(request, PrepareRequest):
            return _prepare(spec, spec.custom, data)
        with _workspace(request, data) as workspace:
            return _try(request, spec, workspace, store)


@contextmanager
def _data(spec: Spec) -> Iterator[Path | None]:
    if not spec.data:
        yield None
        return
    uri, volume = spec.data.uri, os.environ.get(VOLUME_VARIABLE, "")
    if uri.startswith("builtin:"):
        raise UserError(f"{uri} is for the built-in tasks; give a file, or no data")
    with fetch(str(Path(volume, uri)) if is_path(uri) else uri) as path:
        yield path.absolute()


def _prepare(spec: Spec, custom: Custom, data: Path | None) -> Prepared:
    if not shutil.which(custom.command[0], path=search_path()):
        raise UserError(f"custom.command: there is no program {custom.command[0]} to run")
    content = data and hash_files(data)
    objectives = [(objective.name, objective.goal) for objective in custom.objectives]
    return Prepared(
        data=digest(custom.command, objectives, content),
        files={path: content for path in spec.paths[:1] if content},
        description=spec.data.uri if spec.data else "the trainer's own data",
        trainer="custom",
        code=hash_code(custom.command, Path.cwd()),
    )


@contextmanager
def _workspace(request: TrialRequest, data: Path | None) -> Iterator[Workspace]:
    """A candidate's trials get the same path, since checkpoints often name themselves by it. The
    folder for temporary files is the Pod's own, or the local run's."""
    root = Path(tempfile.gettempdir(), request.training.candidate_id(request.genes))
    shutil.rmtree(root, ignore_errors=True)
    root.mkdir(0o700)
    try:
        workspace = Workspace(root, data)
        workspace.kept.mkdir()
        workspace.temporary.mkdir()
        yield workspace
    finally:
        shutil.rmtree(root, ignore_errors=True)


def _try(request: TrialRequest, spec: Spec, workspace: Workspace, store: Store) -> Trained:
    assert spec.custom
    _check_code(request, spec.custom)
    earlier = _resume(request, workspace, store)
    try:
        reports = run_program(request, spec, workspace, earlier, store)
    except TerminatedError as terminated:
        if terminated.saved and request.progress:
            checkpoints.save(workspace.kept, terminated.saved, store, request.progress)
        raise SystemExit(termination.EXIT_CODE) from None
    key = f"{request.output}/checkpoint-{digest(reports)[:8]}.zip"
    checkpoints.save(workspace.kept, reports, store, key)

    curves = {}
    for place, objective in enumerate(spec.custom.objectives):
        curves[objective.name] = tuple(objective.sign * report[place] for report in reports)
    return Trained(
        curves=curves,
        resumed_from=len(earlier),
        checkpoint=key,
        stopped_early=len(reports) < request.epochs or None,
    )


def _check_code(request: TrialRequest, custom: Custom) -> None:
    code = hash_code(custom.command, Path.cwd())
    if request.code and digest(code) != request.code:
        raise AttemptError(
            TRAINER_CHANGED,
            "the trainer's code has changed since the run began; restore it to carry on, or start "
            f"another run. Its files are {', '.join(code)}",
        )


def _resume(request: TrialRequest, workspace: Workspace, store: Store) -> Reports:
    """From an interrupted attempt, or else from the shorter trial. A trainer that keeps no
    checkpoint starts again from its first epoch."""
    loaded = None
    for key in filter(None, (request.progress, request.checkpoint)):
        loaded = loaded or checkpoints.load(store, key, workspace.kept)
    for name in (CHECKPOINT, ARTIFACTS):
        (workspace.kept / name).mkdir(exist_ok=True)
    return loaded.reports if loaded and any(workspace.checkpoint.iterdir()) else []


def _finish(request: FinishRequest, store: Store) -> Finished:
    models = {}
    for member in request.front:
        models[member.id] = Exported(folder=f"{request.output}/{member.id}")
        publish(member, store, models[member.id].folder)
    return Finished(models=models)
