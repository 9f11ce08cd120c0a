"""The operator: kopf watches runs, Jobs and Pods, and each change wakes its run's loop.

Only `on.event` is used. kopf's other handlers add finalizers, which would hang deletion once the
operator is gone, or write annotations on what they watch.
"""

import itertools
import logging
import threading
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any

import kopf

from searchrun.api.resource import GROUP, PLURAL
from searchrun.cluster import metrics
from searchrun.cluster.jobs import COLLECTED_LABEL, NAME_LABEL, UID_LABEL
from searchrun.cluster.kube import Kube, connect
from searchrun.cluster.lease import Lease
from searchrun.cluster.loops import Loops
from searchrun.cluster.probes import serve_probes
from searchrun.cluster.settings import Settings
from searchrun.engine.ledger import RunKey

_LOGIN_LIFETIME = timedelta(minutes=5)


def main(settings: Settings) -> None:
    kube = Kube(connect(), "")
    lease = Lease(kube.within(settings.own_namespace), settings.lease_seconds)
    loops = Loops(kube, settings, lease.term)
    metrics.LEADER.set_function(lambda: lease.term() is not None)
    threading.Thread(target=lease.hold_forever, args=[loops.resync_soon], daemon=True).start()
    threading.Thread(target=loops.resync_forever, daemon=True).start()
    serve_probes(loops, settings.address, settings.port)

    @kopf.on.event(GROUP, PLURAL)
    async def run_changed(type: str | None, meta: kopf.Meta, status: kopf.Status, **_: Any) -> None:
        own_write = type == "MODIFIED" and status.get("observedGeneration") == meta["generation"]
        if not own_write:
            loops.wake(meta["namespace"], RunKey(meta["name"], meta["uid"]))

    @kopf.on.event("batch", "jobs")
    @kopf.on.event("v1", "pods")
    async def child_changed(
        type: str | None, meta: kopf.Meta, status: kopf.Status, **_: Any
    ) -> None:
        # A collected Job leaves the watch as if it had been deleted.
        own_write = type == "ADDED" or (type == "DELETED" and status.get("succeeded"))
        if not own_write:
            loops.wake(meta["namespace"], RunKey(meta.labels[NAME_LABEL], meta.labels[UID_LABEL]))

    kopf.on.login()(_login)
    kopf.run(
        settings=_kopf_settings(),
        namespaces=settings.namespaces,
        clusterwide=not settings.namespaces,
        standalone=True,
    )
    lease.release()


def _login(**context: Any) -> kopf.ConnectionInfo | None:
    """Tokens rotate, and one 401 ends kopf if logging in gives it nothing new; so log in often."""
    connection = kopf.login_via_client(**context)
    return connection and replace(connection, expiration=datetime.now(UTC) + _LOGIN_LIFETIME)


def _kopf_settings() -> kopf.OperatorSettings:
    settings = kopf.OperatorSettings()
    settings.posting.enabled = False
    settings.scanning.disabled = True  # so the operator needs no cluster-wide rights
    settings.networking.connect_timeout = settings.watching.connect_timeout = 10
    settings.networking.error_backoffs = itertools.repeat(3)  # outlast an API server's outage
    settings.watching.server_timeout = 300
    settings.watching.client_timeout = 330
    children = f"{NAME_LABEL},{UID_LABEL},!{COLLECTED_LABEL}"
    settings.watching.label_selectors["batch", "jobs"] = children
    settings.watching.label_selectors["v1", "pods"] = children
    return settings


if __name__ == "__main__":
    kopf.configure(log_format=kopf.LogFormat.JSON)
    logging.getLogger("kopf.objects").setLevel(logging.WARNING)  # else a line for each event
    main(Settings.from_environment())
