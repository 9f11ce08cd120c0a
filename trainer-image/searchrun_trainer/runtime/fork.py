"""A forked process that attempts requests, one at a time, each with its own log."""

import gc
import multiprocessing
import os
import sys
import tempfile
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from pathlib import Path
from typing import Any

from searchrun.api.base import UserError
from searchrun.api.environment import EXIT_STORE_UNAVAILABLE
from searchrun.api.problems import BAD_DATA, CRASHED, LOST, MAX_LOG, STORE_UNAVAILABLE, Problem
from searchrun.api.requests import Assignment, Request
from searchrun.api.results import Outcome, Result
from searchrun.store.base import BadRecordError, LostError, Store, StoreError
from searchrun_trainer.failure import AttemptError, explain_death

Handler = Callable[[Any, Store], Outcome]

_MOST_GROWTH = 384 * 2**20
_ECHO_BYTES = 2**18
_NOT_STORED = Problem(reason=STORE_UNAVAILABLE, message="the trainer could not store its result")


class Fork:
    """It ends after a failure, or once it has grown: TensorFlow never frees what it has traced."""

    request: Request
    """The latest."""
    _run: str
    _started: float
    _log_start: int

    def __init__(self, handler: Handler, open_store: Callable[[], Store]) -> None:
        self._open_store = open_store
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - closed by `end`
        self._echoed = 0
        self.pipe, far_end = multiprocessing.Pipe()
        """Readable once the request has a result, or the process has ended."""
        gc.freeze()  # or the child's collector would visit, and so copy, all of TensorFlow
        self.process = multiprocessing.get_context("fork").Process(
            target=self._serve, args=[handler, far_end], daemon=True
        )
        with far_end:
            self.process.start()

    def attempt(self, run: str, request: Request) -> None:
        self._begin(run, request)
        with suppress(ConnectionError):  # `collect` reports a dead process
            self.pipe.send(Assignment(run=run, requests=(request,)).model_dump_json())

    def echo(self) -> None:
        """Pass the lines that it has logged since the last call on to this process's log."""
        end = os.fstat(self._log.fileno()).st_size
        while self._echoed < end:
            new = os.pread(self._log.fileno(), _ECHO_BYTES, self._echoed)
            whole = new[: max(new.rfind(b"\n"), new.rfind(b"\r")) + 1]
            if not whole and len(new) < _ECHO_BYTES:
                return
            self._echoed += len(whole or new)
            lines = (whole or new).decode(errors="replace").splitlines()
            sys.stderr.write("".join(f"{self.request.output}: {line}\n" for line in lines))
            sys.stderr.flush()

    def collect(self) -> bool:
        """Whether the request succeeded. If the process died without a result, one is written."""
        try:
            self.pipe.recv()
        except (EOFError, ConnectionError):
            self.process.join()
        self._end_line()
        self.echo()
        code = self.process.exitcode
        if code and not self._open_store().has(self.request.result_key):
            self._report(_NOT_STORED if code == EXIT_STORE_UNAVAILABLE else explain_death(code))
        return not code

    def interrupt(self, grace: float) -> None:
        """End it without a result. A custom trainer gets this many seconds to save its work."""
        self.process.terminate()
        wait([self.pipe], grace)
        self.process.kill()
        self.process.join()
        self._end_line()
        self.echo()
        self.end()

    def end(self) -> None:
        self.process.kill()
        self.process.join()
        self.pipe.close()
        self._log.close()

    def _begin(self, run: str, request: Request) -> None:
        self._run, self.request = run, request
        self._started = time.perf_counter()
        self._log_start = os.fstat(self._log.fileno()).st_size

    def _serve(self, handler: Handler, pipe: Connection) -> None:
        self.pipe.close()
        gc.enable()
        os.dup2(self._log.fileno(), sys.stderr.fileno())
        limit = 0
        with suppress(EOFError, ConnectionError):  # the worker has gone
            while True:
                assignment = Assignment.model_validate_json(pipe.recv())
                self._begin(assignment.run, assignment.requests[0])
                code = self._carry_out(handler)
                # Its first request has started TensorFlow, and on a GPU CUDA, which is no growth.
                limit = limit or _own_memory() + _MOST_GROWTH
                if code or _own_memory() > limit:
                    sys.exit(code)
                pipe.send("ready")

    def _carry_out(self, handler: Handler) -> int:
        try:
            outcome = handler(self.request, self._open_store())
        except Exception as error:
            outcome = _explain_error(error)
            if isinstance(error, AttemptError) and outcome.reason == CRASHED:
                outcome = self._with_last_words(outcome)
        self._end_line()
        print(outcome if isinstance(outcome, Problem) else "done", file=sys.stderr)
        try:
            self._report(outcome)
        except StoreError:
            return EXIT_STORE_UNAVAILABLE
        return isinstance(outcome, Problem)

    def _report(self, outcome: Outcome) -> None:
        if isinstance(outcome, Problem):
            outcome = outcome.replace(log=self._read_log())
        seconds = round(time.perf_counter() - self._started, 3)
        result = Result(run=self._run, seconds=seconds, outcome=outcome)
        self._open_store().write(self.request.result_key, result)

    def _with_last_words(self, problem: Problem) -> Problem:
        """Those of a traceback name the exception."""
        last_line = self._read_log().strip().splitlines()[-1:]
        return Problem(reason=problem.reason, message=": ".join([problem.message, *last_line]))

    def _end_line(self) -> None:
        if self._read_log()[-1:] not in ("", "\n"):
            os.write(self._log.fileno(), b"\n")

    def _read_log(self) -> str:
        start = max(self._log_start, os.fstat(self._log.fileno()).st_size - MAX_LOG)
        return os.pread(self._log.fileno(), MAX_LOG, start).decode(errors="replace")


def _own_memory() -> int:
    """Resident bytes, without the libraries' files."""
    _, resident, of_files, *_ = map(int, Path("/proc/self/statm").read_text().split())
    return (resident - of_files) * os.sysconf("SC_PAGE_SIZE")


def _explain_error(error: Exception) -> Problem:
    if isinstance(error, AttemptError):
        return error.problem
    if isinstance(error, UserError):
        return Problem(reason=BAD_DATA, message=str(error))
    if isinstance(error, LostError):
        return Problem(reason=LOST, message=str(error))
    if isinstance(error, StoreError) and not isinstance(error, BadRecordError):
        return Problem(reason=STORE_UNAVAILABLE, message=str(error))
    traceback.print_exception(error)
    return Problem(reason=CRASHED, message=f"{type(error).__name__}: {error}")
