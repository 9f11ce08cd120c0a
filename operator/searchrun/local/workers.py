"""Warm trainer processes, which stand in for Jobs."""

import logging
import os
import select
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterable, Mapping
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path
from typing import IO, Self, cast

from searchrun.api.base import UserError
from searchrun.api.environment import SCRATCH_VARIABLE, thread_variables
from searchrun.api.problems import CRASHED, Problem
from searchrun.api.requests import Assignment, PrepareRequest
from searchrun.engine.jobs import Job

_UNREMARKED_SECONDS = 2
_LOG = logging.getLogger("searchrun")


def require_trainer() -> None:
    if not all(map(find_spec, ("tensorflow", "pandas", "onnxruntime"))):
        raise UserError(
            "this needs TensorFlow and more; install the extra: pip install 'searchrun[trainer]', "
            "or pip install '.[trainer]' in a checkout"
        )


class Workers:
    """Started on demand. A worker ends when its input closes, so none outlives a killed runner."""

    def __init__(self, store: Path, folder: Path, threads: int, log: Path) -> None:
        self._scratch = tempfile.TemporaryDirectory(prefix="searchrun-", ignore_cleanup_errors=True)
        self._command = [sys.executable, "-P", "-m", "searchrun_trainer", str(store)]
        scratch = dict.fromkeys(("TMPDIR", SCRATCH_VARIABLE), self._scratch.name)
        self._environment = os.environ | thread_variables(threads) | scratch
        self._folder = folder
        self._log = log
        self._idle: list[subprocess.Popen[bytes]] = []
        self._warming: list[subprocess.Popen[bytes]] = []
        self._busy: dict[subprocess.Popen[bytes], Assignment] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        try:
            _let_save(self._busy)
        finally:  # at a second Ctrl-C too
            for worker in (*self._idle, *self._warming, *self._busy):
                _stop(worker)
            self._scratch.cleanup()

    def warm_up(self, count: int) -> None:
        """Workers that import TensorFlow now, and are kept for the first trials."""
        self._warming += [self._spawn("warm") for _ in range(count)]

    def start(self, assignment: Assignment) -> None:
        if self._warming and not isinstance(assignment.requests[0], PrepareRequest):
            for cold in self._idle:
                _stop(cold)
            self._idle, self._warming = self._warming, []
        worker = self._idle.pop() if self._idle else self._spawn()
        self._busy[worker] = assignment
        with suppress(BrokenPipeError):  # `wait` reports a dead worker
            cast(IO[bytes], worker.stdin).write(assignment.model_dump_json().encode() + b"\n")

    def stop(self, job: Job) -> None:
        worker = next(worker for worker, work in self._busy.items() if work.outputs == job.outputs)
        _let_save({worker: self._busy[worker]})
        del self._busy[worker]
        _stop(worker)

    def wait(self, timeout: float | None) -> list[Job]:
        """Every Job, once one has ended or the time is up. An ended Job is reported once."""
        answers = {cast(IO[bytes], worker.stdout): worker for worker in self._busy}
        ready = select.select(list(answers), [], [], timeout)[0]
        return [
            self._collect(worker, alive=bool(answer.read(1)))
            if answer in ready
            else Job(self._busy[worker].outputs, working=True)
            for answer, worker in answers.items()
        ]

    def _collect(self, worker: subprocess.Popen[bytes], alive: bool) -> Job:
        outputs = self._busy.pop(worker).outputs
        if alive:
            self._idle.append(worker)
            return Job(outputs, ended=True)
        _stop(worker)
        problem = Problem(reason=CRASHED, message=f"a worker died; see {self._log}")
        return Job(outputs, ended=True, problem=problem)

    def _spawn(self, *options: str) -> subprocess.Popen[bytes]:
        self._log.parent.mkdir(parents=True, exist_ok=True)
        with self._log.open("ab") as log:
            return subprocess.Popen(
                [*self._command, *options],
                bufsize=0,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=log,
                cwd=self._folder,
                env=self._environment,
                start_new_session=True,  # Ctrl-C is the runner's to handle
            )


def _let_save(busy: Mapping[subprocess.Popen[bytes], Assignment]) -> None:
    """Custom trainers get SIGTERM and their grace period, as in a Pod."""
    specs = {worker: work.custom for worker, work in busy.items() if work.custom}
    for worker in specs:
        cast(IO[bytes], worker.stdin).close()
    grace = max((spec.execution.grace_seconds for spec in specs.values()), default=0)
    if not _end_within(specs, _UNREMARKED_SECONDS):
        _LOG.warning("Waiting for the trainers to save their work. Ctrl-C stops them at once.")
        _end_within(specs, grace)


def _end_within(workers: Iterable[subprocess.Popen[bytes]], most: float) -> bool:
    deadline = time.monotonic() + most
    try:
        for worker in workers:
            worker.wait(max(0, deadline - time.monotonic()))
    except subprocess.TimeoutExpired:
        return False
    return True


def _stop(worker: subprocess.Popen[bytes]) -> None:
    """End a worker together with the trial that it has forked."""
    with worker, suppress(ProcessLookupError, PermissionError):
        os.killpg(worker.pid, signal.SIGKILL)
