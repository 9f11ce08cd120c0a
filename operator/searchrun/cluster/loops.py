"""One reconcile loop for each unsettled run. Events only wake it; timers cover the lost ones."""

import logging
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from searchrun.api.resource import PLURAL
from searchrun.cluster import metrics
from searchrun.cluster.kube import Kube, KubeError
from searchrun.cluster.reconciler import Reconciler, is_settled
from searchrun.cluster.settings import Settings
from searchrun.engine.ledger import RunKey

PASS_SECONDS = 5
RESYNC_SECONDS = 15
_STUCK_SECONDS = 900

logger = logging.getLogger(__name__)


@dataclass
class _Loop:
    alarm: threading.Event = field(default_factory=threading.Event)
    last_pass: float = field(default_factory=time.monotonic)


class Loops:
    """Each loop has its own thread, so a store that hangs holds up only its own runs."""

    def __init__(self, kube: Kube, settings: Settings, term: Callable[[], int | None]) -> None:
        """Loops run only within a `term` as the leader, and what they hold ends with it."""
        self.ready = False
        """Whether the last resync could list the runs."""
        self._kube = kube
        self._settings = settings
        self._term = term
        self._synced_term: int | None = None
        self._resync_alarm = threading.Event()
        self._loops: dict[RunKey, _Loop] = {}
        self._lock = threading.Lock()
        self._last_resync = time.monotonic()

    @property
    def alive(self) -> bool:
        """Whether resyncs and every run's passes still come round, succeeding or not."""
        times = [self._last_resync, *(loop.last_pass for loop in self._loops.copy().values())]
        return time.monotonic() - min(times) < _STUCK_SECONDS

    def wake(self, namespace: str, run: RunKey) -> None:
        if self._term() is None:
            return
        with self._lock:
            if run not in self._loops:
                loop = self._loops[run] = _Loop()
                threading.Thread(target=self._run, args=(namespace, run, loop), daemon=True).start()
            self._loops[run].alarm.set()

    def resync(self) -> None:
        """Give every unsettled run a loop, whether or not an event told of it. A new leader looks
        at the settled ones too, for their metrics and their last Jobs."""
        term = self._term()
        try:
            for namespace in self._settings.namespaces or [""]:
                for resource in self._kube.within(namespace).find(PLURAL):
                    metadata = resource["metadata"]
                    if term != self._synced_term or not is_settled(resource):
                        self.wake(metadata["namespace"], RunKey(metadata["name"], metadata["uid"]))
            self.ready, self._synced_term = True, term
        except KubeError as error:
            self.ready = False
            self._note("resync", error)
        self._last_resync = time.monotonic()

    def resync_forever(self) -> None:
        while True:
            self.resync()
            self._resync_alarm.wait(RESYNC_SECONDS if self.ready else 1)
            self._resync_alarm.clear()

    def resync_soon(self) -> None:
        self._resync_alarm.set()

    def _run(self, namespace: str, run: RunKey, loop: _Loop) -> None:
        while True:
            if (term := self._term()) is not None:
                self._reconcile_to_rest(namespace, run, loop, term)
            with self._lock:
                if self._term() is None:
                    metrics.forget(run)
                if self._term() is None or (self._term() == term and not loop.alarm.is_set()):
                    del self._loops[run]
                    return

    def _reconcile_to_rest(self, namespace: str, run: RunKey, loop: _Loop, term: int) -> None:
        """Or to the end of the term."""

        def leads() -> bool:
            return self._term() == term

        reconciler = Reconciler(Kube(self._kube.api, namespace, leads), run, self._settings)
        while leads():
            loop.alarm.clear()
            loop.last_pass = time.monotonic()
            try:
                with metrics.RECONCILE_SECONDS.time():
                    if not reconciler.reconcile():
                        return
            except Exception as error:
                self._note(f"{namespace}/{run.name}", error)
            loop.alarm.wait(PASS_SECONDS)

    def _note(self, subject: str, error: Exception) -> None:
        metrics.RECONCILE_ERRORS.inc()
        if not isinstance(error, KubeError):
            logger.error("%s: %s", subject, error, exc_info=error)
            return
        logger.warning("%s: %s", subject, error)
        self._kube.log_in_after(error)
