"""One reconcile loop for each unsettled run. Events only wake it; timers cover the lost ones."""

import logging
import threading
import time
from dataclasses import dataclass, field

from searchrun.api.resource import PLURAL
from searchrun.cluster import metrics
from searchrun.cluster.kube import Kube, KubeError, log_in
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

    def __init__(self, kube: Kube, settings: Settings) -> None:
        self.ready = False
        """Whether the last resync could list the runs."""
        self._kube = kube
        self._settings = settings
        self._loops: dict[RunKey, _Loop] = {}
        self._lock = threading.Lock()
        self._last_resync = time.monotonic()

    @property
    def alive(self) -> bool:
        """Whether resyncs and every run's passes still come round, succeeding or not."""
        times = [self._last_resync, *(loop.last_pass for loop in self._loops.copy().values())]
        return time.monotonic() - min(times) < _STUCK_SECONDS

    def wake(self, namespace: str, run: RunKey) -> None:
        with self._lock:
            if run not in self._loops:
                loop = self._loops[run] = _Loop()
                threading.Thread(target=self._run, args=(namespace, run, loop), daemon=True).start()
            self._loops[run].alarm.set()

    def resync(self) -> None:
        """Give every unsettled run a loop, whether or not an event told of it."""
        try:
            for namespace in self._settings.namespaces or [""]:
                for resource in self._kube.within(namespace).find(PLURAL):
                    metadata = resource["metadata"]
                    if not is_settled(resource):
                        self.wake(metadata["namespace"], RunKey(metadata["name"], metadata["uid"]))
            self.ready = True
        except KubeError as error:
            self.ready = False
            self._note("resync", error)
        self._last_resync = time.monotonic()

    def resync_forever(self) -> None:
        while True:
            self.resync()
            time.sleep(RESYNC_SECONDS if self.ready else 1)

    def _run(self, namespace: str, run: RunKey, loop: _Loop) -> None:
        reconciler = Reconciler(self._kube.within(namespace), run, self._settings)
        while True:
            loop.alarm.wait(PASS_SECONDS)
            loop.alarm.clear()
            loop.last_pass = time.monotonic()
            try:
                with metrics.RECONCILE_SECONDS.time():
                    if reconciler.reconcile():
                        continue
            except Exception as error:
                self._note(f"{namespace}/{run.name}", error)
                continue
            with self._lock:
                if not loop.alarm.is_set():
                    del self._loops[run]
                    return

    def _note(self, subject: str, error: Exception) -> None:
        metrics.RECONCILE_ERRORS.inc()
        if not isinstance(error, KubeError):
            logger.error("%s: %s", subject, error, exc_info=error)
            return
        logger.warning("%s: %s", subject, error)
        if error.code == 401:
            log_in(self._kube.api.configuration)
