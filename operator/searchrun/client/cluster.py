"""Runs and data on the cluster of the current kubeconfig."""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from searchrun.api.base import UserError
from searchrun.api.data import files_in, name_within
from searchrun.api.resource import PLURAL, SearchRun
from searchrun.api.status import Status
from searchrun.cluster.kube import Kube, KubeError, Object
from searchrun.cluster.settings import DEFAULT_AUDIENCE, DEFAULT_SECRET
from searchrun.cluster.storage import read_storage, tokens_for
from searchrun.cluster.tunnel import reach_store
from searchrun.engine.ledger import Ledger, RunKey
from searchrun.store.base import as_key
from searchrun.store.s3 import S3Store


def open_cluster_run(name: str, namespace: str | None) -> tuple[Ledger, Callable[[], Status]]:
    """The run's records, and a way to its status."""
    with _suggesting_a_store():
        kube = Kube.from_kubeconfig(namespace)
        resource = _get(kube, name)

    def status() -> Status:
        latest = _get(kube, name)
        found = Status.model_validate(latest.get("status", {}))
        outdated = found.ended and found.observed_generation != latest["metadata"]["generation"]
        return found.replace(phase="Pending") if outdated else found

    store = _open_bucket(kube, resource["spec"]["storage"].get("secretName"))
    return Ledger(store, RunKey(name, resource["metadata"]["uid"])), status


def cluster_runs(namespace: str | None) -> list[str]:
    with _suggesting_a_store():
        return [run["metadata"]["name"] for run in Kube.from_kubeconfig(namespace).find(PLURAL)]


def create_run(resource: SearchRun, namespace: str | None) -> None:
    kube = Kube.from_kubeconfig(namespace)
    if not kube.create(PLURAL, resource.to_dict()):
        raise UserError(
            f"namespace {kube.namespace} already has a SearchRun {resource.metadata.name}"
        )


def upload(path: Path, namespace: str | None, secret: str | None) -> str:
    """Put a file, or a folder's files, under `datasets/` in the bucket, and return the URI."""
    store = _open_bucket(Kube.from_kubeconfig(namespace), secret)
    name = path.resolve().name
    key = f"datasets/{as_key(name) if path.is_dir() else name}"
    files = files_in(path)
    targets = {f"{key}/{name_within(path, file)}" if path.is_dir() else key: file for file in files}
    if not targets:
        raise UserError(f"{path} holds no files")
    if path.is_dir() and (others := sorted(set(store.keys(key)) - set(targets))):
        raise UserError(f"{store.uri(others[0])} would be read with these files; rename {path}")
    for target, file in targets.items():
        store.upload(file, target)
    return store.uri(key)


def open_cluster_store(
    namespace: str | None, secret: str | None, forget: Collection[str]
) -> S3Store:
    """For pruning. A run that still exists cannot be forgotten: its status names its models."""
    kube = Kube.from_kubeconfig(namespace)
    for name in forget:
        if kube.get(f"{PLURAL}/{name}"):
            raise UserError(f"SearchRun {name} still exists; delete it first")
    return _open_bucket(kube, secret)


def _get(kube: Kube, name: str) -> Object:
    if not (resource := kube.get(f"{PLURAL}/{name}")):
        raise KubeError(f"namespace {kube.namespace} has no SearchRun {name}")
    return resource


@contextmanager
def _suggesting_a_store() -> Iterator[None]:
    try:
        yield
    except KubeError as error:
        raise UserError(f"{error}; for a local run, add --store .searchrun") from None


def _open_bucket(kube: Kube, secret: str | None) -> S3Store:
    """The chart publishes its default Secret's name, and the tokens' audience, in a ConfigMap."""
    try:
        published = (kube.get("configmaps/searchrun") or {}).get("data", {})
    except KubeError:
        if not secret:
            raise
        published = {}  # one who names the Secret need not be allowed to read that
    storage = read_storage(kube, secret or published.get("secretName", DEFAULT_SECRET))
    token = tokens_for(kube, storage, published.get("tokenAudience", DEFAULT_AUDIENCE))
    return reach_store(kube, storage, token)
