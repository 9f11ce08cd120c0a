"""One attempt at a request, in a forked process, with its own log."""

import gc
import multiprocessing
import os
import sys
import tempfile
import time
import traceback
from collections.abc import Callable

from searchrun.api.base import UserError
from searchrun.api.work import (
    BAD_DATA,
    CRASHED,
    EXIT_STORE_UNAVAILABLE,
    MAX_LOG,
    STORE_UNAVAILABLE,
    Outcome,
    Problem,
    Request,
    Result,
)
from searchrun.store.base import BadRecordError, Store, StoreError
from searchrun_trainer.failure import AttemptError, explain_death

Handler = Callable[[Store], Outcome]

_NOT_STORED = Problem(reason=STORE_UNAVAILABLE, message="the trainer could not store its result")


class Attempt:
    def __init__(
        self, run: str, request: Request, handler: Handler, open_store: Callable[[], Store]
    ) -> None:
        self._run, self._request, self._open_store = run, request, open_store
        self._log = tempfile.TemporaryFile()  # noqa: SIM115 - closed by `reap`
        self._echoed = 0
        self._started = time.perf_counter()
        gc.freeze()  # or the child's collector would visit, and so copy, all of TensorFlow
        self.process = multiprocessing.get_context("fork").Process(
            target=self._main, args=[handler]
        )
        self.process.start()

    def echo(self) -> None:
        """Pass what it has logged since the last call on to this process's log."""
        new = os.pread(self._log.fileno(), 2**20, self._echoed)
        self._echoed += len(new)
        for line in new.decode(errors="replace").splitlines():
            print(f"{self._request.output}: {line}", file=sys.stderr)

    def reap(self) -> bool:
        """Whether it succeeded. If it died without a result, one is written for it."""
        self.process.join()
        code = self.process.exitcode or 0
        with self._log:
            self.echo()
            if code and not self._open_store().has(self._request.result_key):
                self._report(_NOT_STORED if code == EXIT_STORE_UNAVAILABLE else explain_death(code))
        return not code

    def _main(self, handler: Handler) -> None:
        gc.enable()
        os.dup2(self._log.fileno(), sys.stderr.fileno())
        try:
            outcome = handler(self._open_store())
        except Exception as error:
            outcome = _explain_error(error)
        print(outcome if isinstance(outcome, Problem) else "done", file=sys.stderr)
        try:
            self._report(outcome)
        except StoreError:
            sys.exit(EXIT_STORE_UNAVAILABLE)
        sys.exit(isinstance(outcome, Problem))

    def _report(self, outcome: Outcome) -> None:
        if isinstance(outcome, Problem):
            outcome = outcome.replace(log=self._read_log())
        seconds = round(time.perf_counter() - self._started, 3)
        result = Result(run=self._run, seconds=seconds, outcome=outcome)
        self._open_store().write(self._request.result_key, result)

    def _read_log(self) -> str:
        start = max(0, os.fstat(self._log.fileno()).st_size - MAX_LOG)
        return os.pread(self._log.fileno(), MAX_LOG, start).decode(errors="replace")


def _explain_error(error: Exception) -> Problem:
    if isinstance(error, AttemptError):
        return error.problem
    if isinstance(error, UserError):
        return Problem(reason=BAD_DATA, message=str(error))
    if isinstance(error, StoreError) and not isinstance(error, BadRecordError):
        return Problem(reason=STORE_UNAVAILABLE, message=str(error))
    traceback.print_exception(error)
    return Problem(reason=CRASHED, message=f"{type(error).__name__}: {error}")
