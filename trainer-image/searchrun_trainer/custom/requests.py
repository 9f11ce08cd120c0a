"""Preparing, a trial and finishing, where the trainer is the user's."""

import io
import json
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import ZipFile

from searchrun.api.base import UserError, digest
from searchrun.api.data import hash_files, is_path
from searchrun.api.environment import VOLUME_VARIABLE
from searchrun.api.requests import FinishRequest, PrepareRequest, Request, TrialRequest
from searchrun.api.results import Exported, Finished, Outcome, Prepared, Trained
from searchrun.api.spec import Spec
from searchrun.api.tasks.custom import Custom
from searchrun.store.base import Store, as_key
from searchrun_trainer.custom.program import REPORT_FILE, Reports, run_program, search_path
from searchrun_trainer.data.files import fetch

_REPORTS = "reports.json"


def carry_out(request: Request, spec: Spec, store: Store) -> Outcome:
    assert spec.custom
    if isinstance(request, FinishRequest):
        return _finish(request, store)
    with _data(spec) as data:
        if isinstance(request, PrepareRequest):
            return _prepare(spec, spec.custom, data)
        return _try(request, spec.custom, data, store)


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
    )


def _try(request: TrialRequest, custom: Custom, data: Path | None, store: Store) -> Trained:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        earlier: Reports = []
        if request.checkpoint and (archive := store.get(request.checkpoint)):
            _unpack(archive, folder)
            # A trainer that keeps no checkpoint starts again from its first epoch.
            if any((folder / "checkpoint").iterdir()):
                earlier = json.loads((folder / _REPORTS).read_bytes())
        reports = run_program(request, custom, folder, data, earlier, store)
        (folder / _REPORTS).write_text(json.dumps(reports))
        key = f"{request.output}/checkpoint-{digest(reports)[:8]}.zip"
        store.put(key, _pack(folder))
    curves = {}
    for place, objective in enumerate(custom.objectives):
        curves[objective.name] = tuple(objective.sign * report[place] for report in reports)
    return Trained(curves=curves, resumed_from=len(earlier), checkpoint=key)


def _finish(request: FinishRequest, store: Store) -> Finished:
    """The run gets its own copy of each member's artifacts."""
    models = {
        member.id: Exported(folder=f"{request.output}/{member.id}") for member in request.front
    }
    for member in request.front:
        archive = store.require(member.checkpoint)
        with tempfile.TemporaryDirectory() as name:
            _unpack(archive, Path(name))
            artifacts = Path(name, "artifacts")
            genes = artifacts / "genes.json"
            if not genes.exists():
                genes.write_text(json.dumps(member.genes))
            for path in filter(Path.is_file, artifacts.rglob("*")):
                key = as_key(path.relative_to(artifacts).as_posix())
                store.put(f"{models[member.id].folder}/{key}", path.read_bytes())
    return Finished(models=models)


def _pack(folder: Path) -> bytes:
    buffer = io.BytesIO()
    with ZipFile(buffer, "w", strict_timestamps=False) as archive:
        for path in sorted(folder.rglob("*")):
            if path.name != REPORT_FILE or path.parent != folder:
                archive.write(path, path.relative_to(folder))
    return buffer.getvalue()


def _unpack(content: bytes, folder: Path) -> None:
    with ZipFile(io.BytesIO(content)) as archive:
        archive.extractall(folder)
