"""A real worker process with prepared data, driven request by request."""

import os
import uuid
from contextlib import contextmanager
from pathlib import Path

from searchrun.api.requests import Assignment, PrepareRequest, TrialRequest, TrialSettings
from searchrun.api.results import Result
from searchrun.local.workers import Workers
from searchrun.store.folder import FolderStore
from tests.support import make_spec


class Trainer:
    def __init__(self, store, workers, spec):
        self.store, self._workers = store, workers
        (self.prepared,) = self.run(PrepareRequest(output="prepare", spec=spec))
        data, version = self.prepared.data, self.prepared.trainer
        self.training = TrialSettings(
            data=data, epochs=30, seed=0, threads=1, gpus=0, trainer=version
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
    """Without a task, for remaining useful life with no test units held out."""
    spec = make_spec(data={"uri": str(uri)}, preset=preset, **task or {"rul": {"testFraction": 0}})
    with Workers(folder, folder, 1, folder / "trainer.log") as workers:
        yield Trainer(FolderStore(folder), workers, spec)


def children(pid=None):
    pid = pid or os.getpid()
    return list(map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))
