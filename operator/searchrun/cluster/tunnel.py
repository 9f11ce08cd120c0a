"""Reaches a store inside the cluster from outside it, by the API server's port forwarding."""

import re
import socket
from urllib.parse import urlsplit

import urllib3
from urllib3.connection import HTTPConnection

from searchrun.cluster.kube import Kube, KubeError
from searchrun.store.s3 import S3Store
from searchrun.store.s3_credentials import TokenSource
from searchrun.store.s3_settings import S3Settings

_SERVICE = re.compile(r"([^.]+)\.([^.]+)\.svc(\.cluster\.local)?")


def reach_store(kube: Kube, settings: S3Settings, token: TokenSource) -> S3Store:
    """Through a tunnel if the endpoint is `http://SERVICE.NAMESPACE.svc`, otherwise directly."""
    endpoint = urlsplit(settings.endpoint)
    service = _SERVICE.fullmatch(endpoint.hostname or "")
    if not service or endpoint.scheme != "http":
        return S3Store(settings, token)
    kube = kube.within(service[2])
    pod, port = _find_pod(kube, service[1], endpoint.port or 80)

    class Connection(HTTPConnection):
        def _new_conn(self) -> socket.socket:
            return _forward(kube, pod, port)

    class Pool(urllib3.HTTPConnectionPool):
        ConnectionCls = Connection

    pools = urllib3.PoolManager()
    pools.pool_classes_by_scheme = {"http": Pool}
    return S3Store(settings, token, pool=pools)


def _find_pod(kube: Kube, name: str, port: int) -> tuple[str, int]:
    spec = (kube.get(f"services/{name}") or {}).get("spec", {})
    selector = ",".join(f"{key}={value}" for key, value in spec.get("selector", {}).items())
    pods = kube.find("pods", labelSelector=selector, fieldSelector="status.phase=Running")
    target = next((p["targetPort"] for p in spec.get("ports", ()) if p["port"] == port), None)
    if not (selector and pods and target):
        raise KubeError(f"no running Pod serves {name}:{port} in namespace {kube.namespace}")
    containers = pods[0]["spec"]["containers"]
    named = {p.get("name"): p["containerPort"] for c in containers for p in c.get("ports", ())}
    return pods[0]["metadata"]["name"], named.get(target, target)


def _forward(kube: Kube, pod: str, port: int) -> socket.socket:
    from kubernetes import client, stream  # the typed API takes a second to import

    method = client.CoreV1Api(kube.api).connect_get_namespaced_pod_portforward
    try:
        forwarded: socket.socket = stream.portforward(
            method, pod, kube.namespace, ports=str(port)
        ).socket(port)
    except client.ApiException as error:
        raise KubeError(f"cannot forward a port of Pod {pod}: {error.reason}") from None
    return forwarded
