"""A real worker process with prepared data, driven request by request."""

import os
import uuid
from contextlib import contextmanager
from pathlib import Path

from searchrun.api.data import Data
from searchrun.api.rul import Rul
from searchrun.api.work import Assignment, PrepareRequest, Result, Training, TrialRequest
from searchrun.local.workers import Workers
from searchrun.store.folder import FolderStore


class Trainer:
    def __init__(self, store, workers, data, preset, task):
        self.store, self._workers = store, workers
        task = task.resolve(data)
        (prepared,) = self.run(
            PrepareRequest(output="prepare", data=data, task=task, preset=preset, seed=0)
        )
        self.training = Training(
            data=prepared.data, epochs=30, seed=0, threads=1, gpus=0, trainer=prepared.trainer
        )

    @property
    def pid(self):
        (worker,) = (*self._workers._idle, *self._workers._busy)
        return worker.pid

    @property
    def log(self):
        return (self.store.root / "trainer.log").read_text()

    def request(self, genes, until, checkpoint=None, **training):
        return TrialRequest(
            output=uuid.uuid4().hex,
            training=self.training.replace(**training),
            genes=genes,
            epochs=until,
            checkpoint=checkpoint,
        )

    def run(self, *requests, meanwhile=lambda: None):
        """The requests' outcomes, from one Job."""
        self._workers.start(Assignment(run="direct", requests=requests))
        meanwhile()
        assert self._workers.wait(timeout=900)[0].ended
        return [self.store.read(request.result_key, Result).outcome for request in requests]


@contextmanager
def running_trainer(folder, uri, preset="default", **task):
    with Workers(folder, folder, 1, folder / "trainer.log") as workers:
        yield Trainer(FolderStore(folder), workers, Data(uri=str(uri)), preset, Rul(**task))


def children(pid=None):
    pid = pid or os.getpid()
    return list(map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))
