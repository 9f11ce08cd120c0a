"""The contract with a user's program: variables in, one line of JSON an epoch out."""

import json
import os
import sys
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from searchrun.api.environment import ASSIGNMENT_VARIABLE
from searchrun.api.genes import Value
from searchrun.api.problems import BAD_REPORT, DIVERGED
from searchrun.api.requests import TrialRequest
from searchrun.api.spec import Spec
from searchrun.api.tasks.custom import Custom
from searchrun.store.base import Store
from searchrun.store.s3_settings import TOKEN_FILE_VARIABLE, S3Settings
from searchrun.store.tree import Listing, scan
from searchrun_trainer import termination
from searchrun_trainer.custom.checkpoints import ARTIFACTS, CHECKPOINT, Reports
from searchrun_trainer.custom.processes import ProcessTree
from searchrun_trainer.failure import AttemptError, explain_death
from searchrun_trainer.heartbeat import Heartbeat

_LOOK_SECONDS = 0.2
_LEFTOVER_SECONDS = 2
_TIME_TO_SAVE = 2 / 3  # of the grace period; the rest is for storing what it has saved
_LARGEST = 1e29


@dataclass(frozen=True)
class Workspace:
    root: Path
    data: Path | None

    @property
    def kept(self) -> Path:
        """The parent of the two folders that are stored."""
        return self.root / "trial"

    @property
    def checkpoint(self) -> Path:
        return self.kept / CHECKPOINT

    @property
    def temporary(self) -> Path:
        return self.root / "tmp"

    @property
    def report(self) -> Path:
        return self.root / "report.jsonl"


class TerminatedError(Exception):
    def __init__(self, saved: Reports | None) -> None:
        self.saved = saved
        """The epochs so far, if the program has saved its checkpoint on the way out."""


def search_path() -> str:
    """Locally, `python` is first of all the one that runs SearchRun."""
    own = [] if ASSIGNMENT_VARIABLE in os.environ else [str(Path(sys.executable).parent)]
    return os.pathsep.join([*own, os.environ.get("PATH", os.defpath)])


def run_program(
    request: TrialRequest, spec: Spec, workspace: Workspace, earlier: Reports, store: Store
) -> Reports:
    """All epochs so far. They are fewer than asked for if the program has stopped by itself."""
    assert spec.custom
    if len(earlier) >= request.epochs:
        return earlier
    reader = _ReportReader(workspace.report, spec.custom, earlier, request.epochs)
    heartbeat = Heartbeat(store, request.output)
    program = ProcessTree(spec.custom.command, _environment(request, workspace, len(earlier)))
    try:
        while (code := program.wait(_LOOK_SECONDS)) is None and not termination.is_requested():
            heartbeat.beat(report[0] for report in reader.read())
        if termination.is_requested():
            before = _look_at(workspace.checkpoint)
            exited = program.end(_TIME_TO_SAVE * spec.execution.grace_seconds)
            has_saved = exited and _look_at(workspace.checkpoint) != before
            raise TerminatedError(reader.read() if has_saved else None)
    finally:
        program.end(_LEFTOVER_SECONDS)
    reports = reader.read(to_the_end=code == 0)
    if code:
        problem = explain_death(code)
        raise AttemptError(problem.reason, problem.message)
    if not reports:
        raise _bad("it reported nothing")
    return reports


def _look_at(folder: Path) -> Listing | None:
    """None if the program has just removed or renamed something in it."""
    with suppress(FileNotFoundError):
        return scan(folder)
    return None


class _ReportReader:
    def __init__(self, file: Path, custom: Custom, earlier: Reports, most: int) -> None:
        file.touch()
        self._file, self._custom, self._earlier, self._most = file, custom, earlier, most

    def read(self, to_the_end: bool = False) -> Reports:
        """Unless `to_the_end`, a line without its end is still being written."""
        *lines, rest = self._file.read_text("utf-8", "replace").split("\n")
        lines += [rest] if to_the_end else []
        reports = self._earlier + [_read(line, self._custom) for line in lines if line.strip()]
        if len(reports) > self._most:
            raise _bad(f"it went on after epoch {self._most}, the SEARCHRUN_STOP_EPOCH")
        return reports


def _environment(request: TrialRequest, workspace: Workspace, done: int) -> dict[str, str]:
    ours = (ASSIGNMENT_VARIABLE, TOKEN_FILE_VARIABLE, *S3Settings.variables().values())
    inherited = {name: value for name, value in os.environ.items() if name not in ours}
    variables = {
        "GENES": json.dumps(request.genes),
        **{f"GENE_{name.upper()}": _as_text(value) for name, value in request.genes.items()},
        "SEED": request.training.seed,
        "EPOCH": done,
        "STOP_EPOCH": request.epochs,
        "FULL_EPOCHS": request.training.full_epochs(request.genes),
        "DATA_PATH": workspace.data or "",
        "REPORT": workspace.report,
        "CHECKPOINT": workspace.checkpoint,
        "ARTIFACTS": workspace.kept / ARTIFACTS,
    }
    helper = str(Path(__file__).with_name("helper"))
    paths = {
        "PATH": search_path(),
        "PYTHONPATH": os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), helper])),
        "TMPDIR": str(workspace.temporary),
    }
    own = {f"SEARCHRUN_{name}": str(value) for name, value in variables.items()}
    return {"PYTHONUNBUFFERED": "1"} | inherited | paths | own


def _as_text(value: Value) -> str:
    return value if isinstance(value, str) else json.dumps(value)


def _read(line: str, custom: Custom) -> list[float]:
    try:
        report = json.loads(line)
        values = [objective.sign * float(report[objective.name]) for objective in custom.objectives]
    except (ValueError, TypeError, KeyError, OverflowError):
        names = ", ".join(objective.name for objective in custom.objectives)
        raise _bad(f"{line[:200]} is not a JSON object with numbers for {names}") from None
    if not all(abs(value) <= _LARGEST for value in values):
        raise AttemptError(DIVERGED, f"the trainer reported {line[:200]}")
    return values


def _bad(what: str) -> AttemptError:
    return AttemptError(BAD_REPORT, f"the trainer broke its contract: {what}")
