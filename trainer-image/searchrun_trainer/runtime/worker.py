"""Carries out assignments, in forked processes.

The worker imports TensorFlow and loads the data once, and never starts TensorFlow's runtime, so
a fork is safe and takes milliseconds. Whatever a fork compiles, leaks or breaks ends with it.
Small networks take longer to trace than to train, so a fork stays for a run's next trial.
There is one fork at a time, and so one process on a GPU.
"""

import os
from collections.abc import Callable, Sequence
from functools import lru_cache, partial
from importlib import import_module
from multiprocessing.connection import wait
from typing import Any

from searchrun.api.problems import LOST, TRAINER_CHANGED, Problem
from searchrun.api.requests import Assignment, PrepareRequest, Request, TrialRequest
from searchrun.api.results import Outcome
from searchrun.api.spec import Spec
from searchrun.store.base import LostError, Store
from searchrun_trainer import termination
from searchrun_trainer.runtime.fork import Fork, Handler
from searchrun_trainer.version import trainer_version


class Worker:
    def __init__(self, open_store: Callable[[], Store], lifeline: Sequence[int] = ()) -> None:
        """When a file descriptor in `lifeline` becomes readable, the work is abandoned."""
        self._open_store = open_store  # called anew in each process: connections cannot be shared
        self._lifeline = lifeline
        self._load = lru_cache(maxsize=1)(partial(_load, open_store))
        self._fork: Fork | None = None
        trainer_version()  # of the code that is loaded, whatever happens to its files later

    def run(self, assignment: Assignment) -> bool:
        """Leave a result for every request that has none, and say whether those succeeded."""
        store, grace = self._open_store(), 0.0
        if assignment.custom:
            termination.listen()
            grace = assignment.custom.execution.grace_seconds
        succeeded = True
        for request in assignment.requests:
            if store.has(request.result_key):
                continue
            fork = self._find_fork(request, assignment.custom)
            fork.attempt(assignment.run, request)
            if not self._await(fork):
                fork.interrupt(grace)
                self._fork = None
                return False
            succeeded &= fork.collect()
        return succeeded

    def _await(self, fork: Fork) -> bool:
        """False if the work is to be abandoned."""
        while True:
            ready = wait([fork.pipe, *self._lifeline], timeout=0.25)
            if termination.is_requested() or any(line in ready for line in self._lifeline):
                return False
            if ready:
                return True
            fork.echo()

    def _find_fork(self, request: Request, custom: Spec | None) -> Fork:
        if fork := self._fork:
            if fork.process.is_alive() and _are_siblings(fork.request, request):
                return fork
            fork.end()
            self._fork = None
        self._fork = Fork(self._find_handler(request, custom), self._open_store)
        return self._fork

    def _find_handler(self, request: Request, custom: Spec | None) -> Handler:
        """Import and load what the request needs, and no more: preparing needs no TensorFlow."""
        if custom:
            from searchrun_trainer.custom.requests import carry_out

            return lambda request, store: carry_out(request, custom, store)
        _configure_tensorflow()
        if isinstance(request, PrepareRequest):
            from searchrun_trainer.stages.prepare import prepare

            return prepare
        if request.training.trainer != trainer_version():
            return lambda *_: Problem(
                reason=TRAINER_CHANGED,
                message="the trainer's code or libraries have changed since the run began; "
                "restore them, or start a run under another name, whose search.warmStart can name "
                "this one",
            )
        try:
            dataset = self._load(request.training.data)
        except LostError as error:
            lost = Problem(reason=LOST, message=str(error))
            return lambda *_: lost
        if isinstance(request, TrialRequest):
            from searchrun_trainer.stages.trial import run_trial

            return _on_device(run_trial, dataset, request.training.gpus)
        from searchrun_trainer.stages.finish import finish

        return _on_device(finish, dataset, gpus=0)


def import_tensorflow() -> None:
    """Ahead of the first trial, while the data is being prepared."""
    _configure_tensorflow()
    import_module("searchrun_trainer.stages.trial")


def _configure_tensorflow() -> None:
    # Set, not defaulted: with oneDNN the score's last digits differ.
    os.environ.update(KERAS_BACKEND="tensorflow", TF_ENABLE_ONEDNN_OPTS="0")
    os.environ.setdefault("XLA_FLAGS", "--xla_cpu_prefer_vector_width=512")  # where a CPU has it
    os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "2")


def _on_device(stage: Callable[[Any, Any, Store], Outcome], data: object, gpus: int) -> Handler:
    from searchrun_trainer.runtime.device import use_device

    def handle(request: Request, store: Store) -> Outcome:
        use_device(gpus)
        return stage(request, data, store)

    return handle


def _are_siblings(first: Request, second: Request) -> bool:
    """Trials with the same handler, data and device."""
    return (
        isinstance(first, TrialRequest)
        and isinstance(second, TrialRequest)
        and first.training == second.training
    )


def _load(open_store: Callable[[], Store], fingerprint: str) -> object:
    """It also imports the data's task, once and not in each fork."""
    from searchrun_trainer.pipeline import load_training_data

    return load_training_data(open_store(), fingerprint)
