"""A run as its user holds it."""

import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Self

from searchrun.api.base import UserError
from searchrun.api.records import RunRecords
from searchrun.api.resource import SearchRun
from searchrun.api.spec import Spec
from searchrun.api.status import Progress, Status
from searchrun.client.export import Export, export_model
from searchrun.client.trials import list_trials
from searchrun.engine.ledger import Ledger
from searchrun.engine.summary import summarise
from searchrun.local.runner import local_runs, open_local_run, run_locally
from searchrun.report.page import render_report
from searchrun.store.folder import FolderStore

if TYPE_CHECKING:
    import pandas

Folder = str | Path


@dataclass
class Run:
    """A snapshot of a run's records, which `refresh` and `wait` renew."""

    ledger: Ledger
    _live_status: Callable[[], Status] | None = field(default=None, repr=False)

    @property
    def status(self) -> Status:
        """On a cluster, the resource's as it is now."""
        return self._live_status() if self._live_status else self._recorded_status()

    @property
    def records(self) -> RunRecords:
        if not self.ledger.plan:
            raise UserError(f"run {self.ledger.run.name} has not read its data yet")
        return self.ledger.snapshot(self._recorded_status())

    def refresh(self) -> Self:
        self.ledger = Ledger(self.ledger.store, self.ledger.run)
        return self

    def wait(self, timeout: float | None = None) -> Status:
        """Until the run has succeeded or failed. Raises TimeoutError after `timeout` seconds."""
        started = time.monotonic()
        while not (status := self._latest_status()).ended:
            if timeout is not None and time.monotonic() - started > timeout:
                raise TimeoutError(f"run {self.ledger.run.name}: {status.reason or status.phase}")
            time.sleep(1)
        self.refresh()
        return status

    def trials(self) -> "pandas.DataFrame":
        """A row for each trial, with a column for each gene and each objective. Needs pandas."""
        import pandas

        rows = [row.model_dump() for row in list_trials(self.ledger)]
        return pandas.DataFrame([row.pop("genes") | row.pop("objectives") | row for row in rows])

    def report(self) -> str:
        """One HTML page."""
        return render_report(self.records)

    def export(self, out: Folder, pick: str = "best") -> Export:
        """Fetch a model into a new folder: `best`, `knee`, `smallest`, an id or a baseline."""
        return export_model(self.records, self.ledger.store, Path(out), pick)

    def _latest_status(self) -> Status:
        return self._live_status() if self._live_status else self.refresh().status

    def _recorded_status(self) -> Status:
        state, plan = self.ledger.state, self.ledger.plan
        if state and state.status:
            return state.status
        if not plan:
            return Status(phase="Preparing")
        generation = self.ledger.generation
        progress = Progress(
            generation=generation, generations=max(generation, plan.spec.search.generations)
        )
        return summarise(
            Status(phase="Searching", metric=plan.spec.task.metric), self.ledger, progress
        )


def run(name: str, spec: Spec, store: Folder = ".searchrun") -> Run:
    """Run a search on this machine to its end, or carry on with it."""
    deque(run_locally(SearchRun.of(name, spec), Path.cwd(), FolderStore(Path(store))), maxlen=0)
    return open_run(name, store)


def submit(name: str, spec: Spec, namespace: str | None = None) -> Run:
    """Create a SearchRun on the current kubeconfig's cluster."""
    from searchrun.client.cluster import create_run

    create_run(SearchRun.of(name, spec), namespace)
    return open_run(name, namespace=namespace)


def open_run(name: str, store: Folder | None = None, namespace: str | None = None) -> Run:
    """From a local run's `store`, or without one from the current kubeconfig's cluster."""
    if store:
        return Run(open_local_run(name, FolderStore(Path(store))))
    from searchrun.client.cluster import open_cluster_run  # Kubernetes is slow to import

    return Run(*open_cluster_run(name, namespace))


def run_names(store: Folder | None, namespace: str | None) -> list[str]:
    if store:
        return local_runs(FolderStore(Path(store)))
    from searchrun.client.cluster import cluster_runs

    return cluster_runs(namespace)
