"""The operator: kopf watches runs, Jobs and Pods, and each change wakes its run's loop.

Only `on.event` is used. kopf's other handlers add finalizers, which would hang deletion once the
operator is gone, or write annotations on what they watch.
"""

import logging
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any

import kopf

from searchrun.api.resource import GROUP, PLURAL
from searchrun.cluster.jobs import COLLECTED_LABEL, NAME_LABEL, UID_LABEL
from searchrun.cluster.kube import Kube, connect
from searchrun.cluster.loops import Loops
from searchrun.cluster.reconciler import Reconciler
from searchrun.cluster.settings import Settings
from searchrun.engine.ledger import RunKey

_LOGIN_LIFETIME = timedelta(minutes=5)


def main(settings: Settings) -> None:
    api, loops = connect(), Loops()

    def wake(namespace: str | None, run: RunKey) -> None:
        loops.wake(run.id, Reconciler(Kube(api, str(namespace)), run, settings).reconcile)

    @kopf.on.event(GROUP, PLURAL)
    async def run_changed(
        namespace: str | None, name: str | None, uid: str | None, **_: Any
    ) -> None:
        wake(namespace, RunKey(str(name), str(uid)))

    @kopf.on.event("batch", "jobs")
    @kopf.on.event("v1", "pods")
    async def child_changed(namespace: str | None, labels: kopf.Labels, **_: Any) -> None:
        wake(namespace, RunKey(labels[NAME_LABEL], labels[UID_LABEL]))

    kopf.on.login()(_login)
    endpoint = f"http://0.0.0.0:{settings.health_port}/healthz" if settings.health_port else None
    kopf.run(
        settings=_kopf_settings(),
        namespaces=settings.namespaces,
        standalone=True,
        liveness_endpoint=endpoint,
    )


def _login(**context: Any) -> kopf.ConnectionInfo | None:
    """Tokens rotate, and one 401 ends kopf if logging in gives it nothing new; so log in often."""
    connection = kopf.login_via_client(**context)
    return connection and replace(connection, expiration=datetime.now(UTC) + _LOGIN_LIFETIME)


def _kopf_settings() -> kopf.OperatorSettings:
    settings = kopf.OperatorSettings()
    settings.posting.enabled = False
    settings.scanning.disabled = True  # so the operator needs no cluster-wide rights
    settings.networking.connect_timeout = settings.watching.connect_timeout = 10
    settings.watching.server_timeout = 300
    settings.watching.client_timeout = 330
    children = f"{NAME_LABEL},{UID_LABEL},!{COLLECTED_LABEL}"
    settings.watching.label_selectors["batch", "jobs"] = children
    settings.watching.label_selectors["v1", "pods"] = children
    return settings


if __name__ == "__main__":
    logging.basicConfig(
        level=logging.INFO, format="%(asctime)s %(levelname)s %(name)s: %(message)s"
    )
    for chatty in ("kopf.objects", "aiohttp.access"):
        logging.getLogger(chatty).setLevel(logging.WARNING)
    main(Settings.from_environment())
