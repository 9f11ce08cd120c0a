"""One reconcile loop for each unfinished run. Events only wake it; a timer covers lost ones."""

import logging
import threading
from collections.abc import Callable

from searchrun.cluster.kube import KubeError

RESYNC_SECONDS = 5

logger = logging.getLogger(__name__)


class Loops:
    """Each loop has its own thread, so a store that hangs holds up only its own runs."""

    def __init__(self) -> None:
        self._alarms: dict[str, threading.Event] = {}
        self._lock = threading.Lock()

    def wake(self, uid: str, reconcile: Callable[[], bool]) -> None:
        """`reconcile` is used if the run has no loop yet, until it returns False."""
        with self._lock:
            if uid not in self._alarms:
                self._alarms[uid] = threading.Event()
                threading.Thread(target=self._loop, args=(uid, reconcile), daemon=True).start()
            self._alarms[uid].set()

    def _loop(self, uid: str, reconcile: Callable[[], bool]) -> None:
        with self._lock:
            alarm = self._alarms[uid]
        while True:
            alarm.wait(RESYNC_SECONDS)
            alarm.clear()
            try:
                if reconcile():
                    continue
            except KubeError as error:
                logger.warning("run %s: %s", uid, error)
                continue
            except Exception:
                logger.exception("run %s", uid)
                continue
            with self._lock:
                if not alarm.is_set():
                    del self._alarms[uid]
                    return
