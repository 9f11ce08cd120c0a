"""Drives the engine until a run ends. Stopped at any point, it carries on when called again."""

import logging
import os
import time
from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from datetime import UTC, datetime
from importlib import import_module
from pathlib import Path

from searchrun.api.base import Record, UserError, digest
from searchrun.api.code import hash_code
from searchrun.api.data import hash_files
from searchrun.api.problems import ALL_TRIALS_FAILED, STORE_UNAVAILABLE
from searchrun.api.resource import SearchRun
from searchrun.api.spec import Spec
from searchrun.api.status import Recipe, Status
from searchrun.engine.conditions import with_conditions
from searchrun.engine.jobs import Job
from searchrun.engine.ledger import Ledger, RunKey
from searchrun.engine.needs.plan import Platform
from searchrun.engine.step import Engine, Facts
from searchrun.local.lock import holding_run
from searchrun.local.workers import Workers, require_trainer
from searchrun.report.page import publish_report
from searchrun.store.base import Store, StoreError
from searchrun.store.folder import FolderStore

_MOST_WARMED = 2
_LOG = logging.getLogger("searchrun")


class Latest(Record):
    """Which of the runs that have had a name was started last."""

    id: str


def run_locally(resource: SearchRun, folder: Path, store: FolderStore) -> Iterator[Status]:
    """The status after each step, down to the final one. Data paths are relative to `folder`."""
    name, spec = resource.metadata.name, resource.spec
    if not spec.task.program:
        require_trainer()
    if spec.suspend:
        raise UserError("spec.suspend is set; remove it to run here, and pause with Ctrl-C")
    with holding_run(store, name):
        yield from _run_to_its_report(name, spec, folder, store)


def _run_to_its_report(name: str, spec: Spec, folder: Path, store: FolderStore) -> Iterator[Status]:
    ledger = _find_run(name, spec, folder, store)
    _check_files(ledger, folder)
    status = ledger.state and ledger.state.status
    if status and (status.reason or "").startswith(ALL_TRIALS_FAILED):
        ledger.reopen_failed_trials(ledger.retries)  # the cause may have been mended since
    store.write(_latest_key(name), Latest(id=ledger.run.id))

    with closing(run_engine(ledger, spec, folder, store)) as statuses:
        for status in statuses:
            if status.phase == "Finishing":  # a core is free now, and the report is slow to import
                import_module("searchrun.report.figures")
            if status.phase == "Succeeded":
                yield publish_report(
                    ledger.snapshot(status), store, ledger.run.prefix, ledger.retries
                )
            else:
                yield status


def _find_run(name: str, spec: Spec, folder: Path, store: FolderStore) -> Ledger:
    """Each version of a custom trainer's code has a run of its own."""
    ledger = Ledger(store, RunKey(name, digest(name, spec.identity)))
    before = ledger.plan.prepared.code if ledger.plan else None
    if not spec.task.program or before is None:
        return ledger
    code = hash_code(spec.task.program.command, folder)
    if code == before:
        return ledger
    ledger = Ledger(store, RunKey(name, digest(name, spec.identity, code)))
    if not ledger.plan:
        changed = sorted({path for path, _ in code.items() ^ before.items()})
        _LOG.warning(
            "The trainer has changed since run %s began (%s), so this is a new search. The earlier "
            "results are kept apart, and are the run's again if the change is undone.",
            name,
            ", ".join(changed),
        )
    return ledger


def trainer_log(ledger: Ledger) -> Path:
    """Of a local run."""
    return Path(ledger.store.uri(f"{ledger.run.prefix}/trainer.log"))


def run_engine(
    ledger: Ledger, spec: Spec, folder: Path, store: FolderStore, refit: Recipe | None = None
) -> Generator[Status, None, None]:
    """The status after each step. Closing it stops the workers."""
    slots = 1 if spec.execution.gpus else max(1, _cores() // spec.execution.cpus)
    platform = Platform(slots, spec.execution.gpus or 0, start_up_seconds=0.1)  # workers stay warm
    engine = Engine(ledger, platform, refit)
    revision, started = time.time_ns(), time.monotonic()
    status: Status | None = None
    jobs: list[Job] = []
    with Workers(store.root, folder, spec.execution.cpus, trainer_log(ledger)) as workers:
        if slots > 1 and not ledger.plan and not spec.task.program:  # preparing leaves cores idle
            workers.warm_up(min(spec.execution.parallelism or slots, _MOST_WARMED))
        while True:
            decision = engine.step(Facts(spec, revision, time.monotonic() - started, jobs))
            for job in decision.stop:
                workers.stop(job)
            for assignment in decision.start:
                workers.start(assignment)
            status = with_conditions(decision.status, status, datetime.now(UTC))
            yield status
            if status.ended:
                return
            if (status.reason or "").startswith(STORE_UNAVAILABLE):  # a full disk will not pass
                raise StoreError(status.reason)
            jobs = workers.wait(timeout=1)


def open_local_run(name: str, store: FolderStore) -> Ledger:
    if not (latest := store.read(_latest_key(name), Latest)):
        names = ", ".join(local_runs(store)) or "none"
        raise UserError(f"{store.root} has no run {name}; it has {names}")
    return Ledger(store, RunKey(name, latest.id))


def is_superseded(run: RunKey, store: Store) -> bool:
    """Whether another local run has been started under its name since."""
    latest = store.read(_latest_key(run.name), Latest)
    return bool(latest and latest.id != run.id)


def local_runs(store: FolderStore) -> list[str]:
    return sorted(path.parent.name for path in store.root.glob(_latest_key("*")))


def _latest_key(name: str) -> str:
    return f"runs/{name}/latest.json"


def _check_files(ledger: Ledger, folder: Path) -> None:
    files = ledger.plan.prepared.files if ledger.plan else {}
    for name, recorded in files.items():
        path = folder / name
        if path.exists() and hash_files(path) != recorded:
            raise UserError(
                f"{name} has changed since run {ledger.run.name} began; restore it to carry on, "
                "or change metadata.name to search on the new data"
            )


def _cores() -> int:
    affinity: Callable[[int], set[int]] | None = getattr(os, "sched_getaffinity", None)
    return len(affinity(0)) if affinity else os.cpu_count() or 1
