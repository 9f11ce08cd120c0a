"""The trainer's two ways in.

`python -m searchrun_trainer` is a Pod's command: it carries out the assignment in its environment.

`python -m searchrun_trainer FOLDER [warm]` is a local worker: it carries out one assignment for
each line of its input, answers each with an empty line, and ends as soon as its input does. A warm
one imports TensorFlow before it is asked for anything.
"""

import gc
import os
import signal
import sys
from contextlib import suppress
from functools import partial
from pathlib import Path

from searchrun.api.environment import ASSIGNMENT_VARIABLE, EXIT_STORE_UNAVAILABLE, SCRATCH_VARIABLE
from searchrun.api.requests import Assignment
from searchrun.store.base import BadRecordError, StoreError
from searchrun.store.folder import FolderStore
from searchrun.store.s3 import S3Store
from searchrun.store.s3_settings import S3Settings
from searchrun_trainer import termination
from searchrun_trainer.runtime.worker import Worker, import_tensorflow


def run_pod() -> int:
    worker = Worker(partial(S3Store, S3Settings.from_environment(), retries=10))
    try:
        return not worker.run(Assignment.model_validate_json(os.environ[ASSIGNMENT_VARIABLE]))
    except StoreError as error:
        print(error, file=sys.stderr)
        return 1 if isinstance(error, BadRecordError) else EXIT_STORE_UNAVAILABLE


def serve(folder: Path, warm: bool) -> int:
    runner = os.getppid()
    answers = os.dup(sys.stdout.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # no library's print is taken for an answer
    requests = os.fdopen(os.dup(sys.stdin.fileno()))
    worker = Worker(partial(FolderStore, folder), lifeline=[requests.fileno()])
    if warm:
        import_tensorflow()
    for line in requests:
        worker.run(Assignment.model_validate_json(line))
        if termination.is_requested():
            break
        with suppress(BrokenPipeError):
            os.write(answers, b"\n")
    if os.getppid() != runner:  # it was killed, so the last worker removes its folder
        with suppress(OSError, KeyError):
            Path(os.environ[SCRATCH_VARIABLE]).rmdir()
    if os.getpgrp() == os.getpid():
        os.killpg(0, signal.SIGKILL)  # with its fork
    return 0


if __name__ == "__main__":
    gc.disable()  # it would only slow the imports down; each request's process turns it on again
    code = serve(Path(sys.argv[1]), "warm" in sys.argv[2:]) if sys.argv[1:] else run_pod()
    os._exit(code)  # unloading TensorFlow takes most of a second
