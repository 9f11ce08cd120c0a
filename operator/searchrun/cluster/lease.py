"""Leader election by a Lease, so that two operators never work on one run."""

import logging
import math
import socket
import time
import uuid
from collections.abc import Callable
from datetime import UTC, datetime

from searchrun.cluster.kube import Kube, KubeError, Object

LEASE_NAME = "searchrun-operator"

_PATH = f"leases/{LEASE_NAME}"
_RENEWALS, _TRUSTED_SHARE = 5, 2 / 3

logger = logging.getLogger(__name__)


class Lease:
    """No two clocks are compared. A holder stops well before it has been silent for `seconds`, and
    another takes over once it has itself seen no renewal for that long."""

    def __init__(self, kube: Kube, seconds: int) -> None:
        self._kube, self._seconds = kube, seconds
        self._identity = f"{socket.gethostname()}_{uuid.uuid4().hex[:8]}"
        self._terms, self._trusted_until = 0, -math.inf
        self._seen: tuple[str, float] | None = None
        self._released = False

    def term(self) -> int | None:
        """A number for each unbroken time as the leader, and None outside those."""
        is_trusted = not self._released and time.monotonic() < self._trusted_until
        return self._terms if is_trusted else None

    def hold_forever(self, on_new_term: Callable[[], None]) -> None:
        while not self._released:
            try:
                if self._renew():
                    logger.info("%s leads", self._identity)
                    on_new_term()
            except KubeError as error:
                logger.warning("the Lease: %s", error)
                self._kube.log_in_after(error)
            time.sleep(self._seconds / _RENEWALS if self.term() else 0.5)

    def release(self) -> None:
        """So that the next operator need not wait."""
        self._released = True
        try:
            lease = self._kube.get(_PATH)
            if lease and lease["spec"].get("holderIdentity") == self._identity:
                self._kube.replace(_PATH, lease | {"spec": {}})
        except KubeError as error:
            logger.warning("the Lease: %s", error)

    def _renew(self) -> bool:
        """Whether a term begins. Of two writers at once, the API server refuses one."""
        began, lease = time.monotonic(), self._kube.get(_PATH)
        if self._released or (lease and not self._may_take(lease)):
            self._trusted_until = -math.inf
            return False
        spec = {
            "holderIdentity": self._identity,
            "leaseDurationSeconds": self._seconds,
            "renewTime": f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S.%fZ}",
        }
        if lease:
            self._kube.replace(_PATH, lease | {"spec": spec})
        elif not self._kube.create("leases", {"metadata": {"name": LEASE_NAME}, "spec": spec}):
            return False
        is_new = self.term() is None
        self._terms += is_new
        self._trusted_until = began + _TRUSTED_SHARE * self._seconds
        return is_new

    def _may_take(self, lease: Object) -> bool:
        spec, version = lease["spec"], lease["metadata"]["resourceVersion"]
        if spec.get("holderIdentity") in (None, "", self._identity):
            return True
        if not self._seen or self._seen[0] != version:
            self._seen = version, time.monotonic()
        return bool(
            time.monotonic() - self._seen[1] > spec.get("leaseDurationSeconds", self._seconds)
        )
