"""Runs and data on the cluster of the current kubeconfig."""

from pathlib import Path

from searchrun.api.base import UserError
from searchrun.api.resource import PLURAL
from searchrun.cluster.kube import Kube, KubeError
from searchrun.cluster.settings import DEFAULT_SECRET
from searchrun.cluster.storage import read_storage
from searchrun.cluster.tunnel import reach_store
from searchrun.engine.ledger import Ledger, RunKey
from searchrun.store.s3 import S3Store


def open_cluster_run(name: str, namespace: str | None) -> Ledger:
    try:
        kube = Kube.from_kubeconfig(namespace)
        if not (resource := kube.get(f"{PLURAL}/{name}")):
            raise KubeError(f"namespace {kube.namespace} has no SearchRun {name}")
    except KubeError as error:
        raise UserError(f"{error}; for a local run, add --store .searchrun") from None
    store = _open_bucket(kube, resource["spec"]["storage"].get("secretName"))
    return Ledger(store, RunKey(name, resource["metadata"]["uid"]))


def upload_file(path: Path, namespace: str | None, secret: str | None) -> str:
    """Put a file under `datasets/` in the cluster's bucket, and return its URI."""
    store, key = _open_bucket(Kube.from_kubeconfig(namespace), secret), f"datasets/{path.name}"
    store.upload(path, key)
    return store.uri(key)


def open_cluster_store(namespace: str | None, secret: str | None, forget: str | None) -> S3Store:
    """For pruning. A run that still exists cannot be forgotten: its status names its models."""
    kube = Kube.from_kubeconfig(namespace)
    if forget and kube.get(f"{PLURAL}/{forget}"):
        raise UserError(f"SearchRun {forget} still exists; delete it first")
    return _open_bucket(kube, secret)


def _open_bucket(kube: Kube, secret: str | None) -> S3Store:
    """The chart publishes the name of its default Secret in a ConfigMap."""
    secret = secret or (kube.get("configmaps/searchrun") or {}).get("data", {}).get("secretName")
    return reach_store(kube, read_storage(kube, secret or DEFAULT_SECRET))
