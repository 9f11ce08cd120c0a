"""The contract with a user's program: variables in, one line of JSON an epoch out."""

import json
import os
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from searchrun.api.environment import ASSIGNMENT_VARIABLE
from searchrun.api.problems import BAD_REPORT, DIVERGED
from searchrun.api.requests import TrialRequest
from searchrun.api.tasks.custom import Custom
from searchrun.store.base import Store
from searchrun.store.s3_settings import TOKEN_FILE_VARIABLE, S3Settings
from searchrun_trainer.failure import AttemptError, explain_death
from searchrun_trainer.heartbeat import Heartbeat

Reports = list[list[float]]
"""Each epoch's objectives, signed so that less is better."""

REPORT_FILE = "report.jsonl"

_LOOK_SECONDS = 0.5
_LARGEST = 1e29


def search_path() -> str:
    """Locally, `python` is first of all the one that runs SearchRun."""
    own = [] if ASSIGNMENT_VARIABLE in os.environ else [str(Path(sys.executable).parent)]
    return os.pathsep.join([*own, os.environ.get("PATH", os.defpath)])


def run_program(
    request: TrialRequest,
    custom: Custom,
    folder: Path,
    data: Path | None,
    earlier: Reports,
    store: Store,
) -> Reports:
    if len(earlier) >= request.epochs:
        return earlier
    file = folder / REPORT_FILE
    file.touch()
    environment = _environment(request, folder, data, len(earlier)) | {
        "SEARCHRUN_REPORT": str(file)
    }
    reports, heartbeat = earlier, Heartbeat(store, request.output)
    with subprocess.Popen(
        custom.command, env=environment, stdin=subprocess.DEVNULL, stdout=2
    ) as program:
        try:
            while program.returncode is None:
                with suppress(subprocess.TimeoutExpired):
                    program.wait(_LOOK_SECONDS)
                *lines, rest = file.read_text("utf-8", "replace").split("\n")
                lines += [rest] if program.returncode == 0 else []
                latest = earlier + [_read(line, custom) for line in lines if line.strip()]
                if len(latest) > request.epochs:
                    raise _bad(f"it went on after epoch {request.epochs}; see custom.epochs")
                reports = latest
                heartbeat.beat(report[0] for report in reports)
        finally:
            program.send_signal(signal.SIGKILL)
    if program.returncode:
        problem = explain_death(program.returncode)
        raise AttemptError(problem.reason, problem.message)
    if len(reports) < request.epochs:
        done = f"epoch {len(reports)} of {request.epochs} last" if reports != earlier else "nothing"
        raise _bad(f"it reported {done}")
    return reports


def _environment(
    request: TrialRequest, folder: Path, data: Path | None, done: int
) -> dict[str, str]:
    ours = (ASSIGNMENT_VARIABLE, TOKEN_FILE_VARIABLE, *S3Settings.variables().values())
    inherited = {name: value for name, value in os.environ.items() if name not in ours}
    variables = {
        "GENES": json.dumps(request.genes),
        **{f"GENE_{name.upper()}": value for name, value in request.genes.items()},
        "SEED": request.training.seed,
        "EPOCH": done,
        "STOP_EPOCH": request.epochs,
        "FULL_EPOCHS": request.training.full_epochs(request.genes),
        "DATA_PATH": data or "",
    }
    for name in ("checkpoint", "artifacts"):
        (folder / name).mkdir(exist_ok=True)
        variables[name.upper()] = folder / name
    helper = str(Path(__file__).with_name("helper"))
    paths = {
        "PATH": search_path(),
        "PYTHONPATH": os.pathsep.join(filter(None, [os.environ.get("PYTHONPATH"), helper])),
    }
    return (
        inherited | paths | {f"SEARCHRUN_{name}": str(value) for name, value in variables.items()}
    )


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
