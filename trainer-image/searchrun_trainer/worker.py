"""Carries out assignments, each request in a forked process of its own.

The worker imports TensorFlow and loads the data once, and never starts TensorFlow's runtime, so
a fork is safe and takes milliseconds. Whatever a request compiles, leaks or breaks ends with it.
"""

import os
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from multiprocessing.connection import wait
from typing import Any

from searchrun.api.spec import Spec
from searchrun.api.work import (
    TRAINER_CHANGED,
    Assignment,
    PrepareRequest,
    Problem,
    Request,
    TrialRequest,
)
from searchrun.store.base import Store
from searchrun_trainer.attempt import Attempt, Handler
from searchrun_trainer.version import trainer_version

TRIALS_ON_A_GPU = 4  # these networks are far too small to fill a GPU one at a time


class Worker:
    def __init__(self, open_store: Callable[[], Store], lifeline: Sequence[int] = ()) -> None:
        """When a file descriptor in `lifeline` becomes readable, the work is abandoned."""
        self._open_store = open_store  # called anew in each process: connections cannot be shared
        self._lifeline = lifeline
        self._load = lru_cache(maxsize=1)(partial(_load, open_store))
        trainer_version()  # of the code that is loaded, whatever happens to its files later

    def run(self, assignment: Assignment) -> bool:
        """Leave a result for every request that has none, and say whether those succeeded."""
        store = self._open_store()
        waiting = [r for r in reversed(assignment.requests) if not store.has(r.result_key)]
        running: dict[int, Attempt] = {}
        at_once = TRIALS_ON_A_GPU if assignment.gpus and not assignment.custom else 1
        succeeded = True
        while waiting or running:
            while waiting and len(running) < at_once:
                handler = self._find_handler(request := waiting.pop(), assignment.custom)
                attempt = Attempt(assignment.run, request, handler, self._open_store)
                running[attempt.process.sentinel] = attempt
            ready = wait([*running, *self._lifeline], timeout=1)
            for attempt in running.values():
                attempt.echo()
            if not running.keys() >= set(ready):
                for attempt in running.values():
                    attempt.process.kill()
                return False
            for sentinel in running.keys() & ready:
                succeeded &= running.pop(sentinel).reap()
        return succeeded

    def _find_handler(self, request: Request, custom: Spec | None) -> Handler:
        """Import and load what the request needs, and no more: preparing needs no TensorFlow."""
        if custom:
            from searchrun_trainer.custom.requests import carry_out

            return partial(carry_out, request, custom)
        # Set, not defaulted: with oneDNN the score's last digits differ.
        os.environ.update(KERAS_BACKEND="tensorflow", TF_ENABLE_ONEDNN_OPTS="0")
        os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")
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


def _load(open_store: Callable[[], Store], fingerprint: str) -> Any:
    from searchrun_trainer.data.dataset import Dataset
    from searchrun_trainer.tasks.base import task_named

    dataset = Dataset.load(open_store(), fingerprint)
    task_named(dataset.about["task"])  # imported once, not in each fork
    return dataset
