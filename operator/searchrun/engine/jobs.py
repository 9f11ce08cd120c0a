"""Jobs as the engine knows them, and noticing one that hangs."""

from collections.abc import Sequence
from dataclasses import dataclass

from searchrun.api.keys import curve_key, result_key
from searchrun.api.problems import Problem
from searchrun.store.base import MAX_RECORD_BYTES, Store


@dataclass(frozen=True)
class Job:
    """A Job as its runner saw it *before* the step, so an ended one has written all it will."""

    outputs: tuple[str, ...]
    ended: bool = False
    problem: Problem | None = None
    """Why it failed, or what it waits for."""
    working: bool = False
    """Its trainer is running: time spent waiting for a node is no hang."""


class Watchdog:
    """Looks at a working Job's curves and results once in each timeout, and at no other time."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._looks: dict[Job, tuple[float, object]] = {}

    def find_hung(self, jobs: Sequence[Job], now: float, timeout: float) -> list[Job]:
        self._looks = {job: self._looks.get(job, (now, None)) for job in jobs if job.working}
        hung = []
        for job, (since, before) in self._looks.items():
            if now - since >= timeout:
                if (progress := self._progress(job)) == before:
                    hung.append(job)
                self._looks[job] = now, progress
        return hung

    def _progress(self, job: Job) -> object:
        keys = [key(output) for output in job.outputs for key in (curve_key, result_key)]
        sizes = [len(self._store.get(key, MAX_RECORD_BYTES) or b"") for key in keys]
        return sum(sizes) or None
