"""Carries out assignments, each request in a forked process of its own.

The worker imports TensorFlow and loads the data once, and never starts TensorFlow's runtime, so
a fork is safe and takes milliseconds. Whatever a request compiles, leaks or breaks ends with it.
"""

import gc
import multiprocessing
import signal
import sys
import time
import traceback
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess

from searchrun.api.base import UserError
from searchrun.api.work import (
    BAD_DATA,
    CRASHED,
    TRAINER_CHANGED,
    Assignment,
    Outcome,
    PrepareRequest,
    Problem,
    Request,
    Result,
    TrialRequest,
)
from searchrun.store.base import Store
from searchrun_trainer.data.dataset import Dataset
from searchrun_trainer.failure import AttemptError
from searchrun_trainer.version import trainer_version

Handler = Callable[[Store], Outcome]

TRIALS_ON_A_GPU = 4  # these networks are far too small to fill a GPU one at a time


class Worker:
    def __init__(self, open_store: Callable[[], Store], lifeline: Sequence[int] = ()) -> None:
        """When a file descriptor in `lifeline` becomes readable, the work is abandoned."""
        self._open_store = open_store  # called anew in each process: connections cannot be shared
        self._lifeline = lifeline
        self._load = lru_cache(maxsize=1)(lambda data: Dataset.load(open_store(), data))
        trainer_version()  # of the code that is loaded, whatever happens to its files later

    def run(self, assignment: Assignment) -> bool:
        """Leave a result for every request, and say whether all succeeded."""
        waiting = list(reversed(assignment.requests))
        running: dict[int, tuple[BaseProcess, Request]] = {}
        succeeded = True
        while waiting or running:
            while waiting and len(running) < (TRIALS_ON_A_GPU if assignment.gpus else 1):
                process = self._fork(assignment.run, request := waiting.pop())
                running[process.sentinel] = process, request
            ready = wait([*running, *self._lifeline])
            if not running.keys() >= set(ready):
                for process, _ in running.values():
                    process.kill()
                return False
            for sentinel in running.keys() & ready:
                succeeded &= self._reap(assignment.run, *running.pop(sentinel))
        return succeeded

    def _fork(self, run: str, request: Request) -> BaseProcess:
        handler = self._find_handler(request)
        gc.freeze()  # or each child's collector would visit, and so copy, all of TensorFlow
        process = multiprocessing.get_context("fork").Process(
            target=lambda: sys.exit(_attempt(run, request, handler, self._open_store()))
        )
        process.start()
        return process

    def _find_handler(self, request: Request) -> Handler:
        """Import and load what the request needs, and no more: preparing needs no TensorFlow."""
        if isinstance(request, PrepareRequest):
            from searchrun_trainer.prepare import prepare

            return partial(prepare, request)
        if request.training.trainer != trainer_version():
            return lambda _: Problem(
                reason=TRAINER_CHANGED,
                message="the trainer's code or libraries have changed since the run began; "
                "restore them, or start a run under another name",
            )
        if isinstance(request, TrialRequest):
            from searchrun_trainer.trial import run_trial

            return partial(run_trial, request, self._load(request.training.data))
        from searchrun_trainer.finish import finish

        return partial(finish, request, self._load(request.training.data))

    def _reap(self, run: str, process: BaseProcess, request: Request) -> bool:
        """Write the result for a process that died without one."""
        process.join()
        code = process.exitcode or 0
        if code and (store := self._open_store()).get(request.result_key, limit=1) is None:
            how = signal.Signals(-code).name if code < 0 else f"exit code {code}"
            hint = ", most likely for lack of memory" if code == -signal.SIGKILL else ""
            problem = Problem(reason=CRASHED, message=f"the trainer ended with {how}{hint}")
            store.write(request.result_key, Result(run=run, seconds=0, outcome=problem))
        return not code


def _attempt(run: str, request: Request, handler: Handler, store: Store) -> int:
    gc.enable()
    started = time.perf_counter()
    try:
        outcome = handler(store)
    except AttemptError as error:
        outcome = error.problem
    except UserError as error:
        outcome = Problem(reason=BAD_DATA, message=str(error))
    except Exception as error:
        traceback.print_exc()
        outcome = Problem(reason=CRASHED, message=f"{type(error).__name__}: {error}")
    seconds = round(time.perf_counter() - started, 3)
    store.write(request.result_key, Result(run=run, seconds=seconds, outcome=outcome))
    failed = isinstance(outcome, Problem)
    print(f"{request.output}: {outcome if failed else 'done'} ({seconds} s)", file=sys.stderr)
    return failed
