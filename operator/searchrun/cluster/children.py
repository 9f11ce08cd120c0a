"""A run's Jobs on the API server: looking at them, starting, stopping and collecting them."""

from collections.abc import Collection

from searchrun.cluster.diagnosis import has_finished, observe_job
from searchrun.cluster.jobs import COLLECTED_LABEL, SETUP_ANNOTATION, UID_LABEL
from searchrun.cluster.kube import Kube, Object
from searchrun.engine.jobs import Job
from searchrun.engine.ledger import RunKey


class Children:
    """All but `observe` act on what `observe` last saw."""

    def __init__(self, kube: Kube, run: RunKey, keep_seconds: int) -> None:
        self._kube = kube
        self._selector = f"{UID_LABEL}={run.id},!{COLLECTED_LABEL}"
        self._keep_seconds = keep_seconds
        self._seen: list[tuple[Object, Job]] = []
        self._finished: set[str] = set()
        self._since: dict[str, str] = {}

    def observe(self) -> list[Job]:
        """Read from the API server's cache, if that is known to hold our own last write."""
        since, self._since = self._since, {}
        found = self._kube.find("jobs", labelSelector=self._selector, **since)
        self._since = since
        self._seen = [(job["metadata"], observe_job(self._kube, job)) for job in found]
        self._finished = {job["metadata"]["name"] for job in found if has_finished(job)}
        return [job for _, job in self._seen]

    def drop_outdated(self, setup: str) -> list[Job]:
        """Delete the Jobs that are stuck with an earlier image or Pod template; return the rest."""
        self.stop(
            [
                job
                for metadata, job in self._seen
                if job.problem
                and not job.ended
                and metadata["annotations"][SETUP_ANNOTATION] != setup
            ]
        )
        return [job for _, job in self._seen]

    def start(self, job: Object) -> None:
        self._since = {}
        if not self._wrote(self._kube.create("jobs", job)):
            # The name is held by a Job that ended while nobody needed its work.
            self._delete(job["metadata"])
            self._wrote(self._kube.create("jobs", job))

    def stop(self, jobs: Collection[Job]) -> None:
        for metadata, job in self._seen:
            if job in jobs:
                self._delete(metadata)
        self._seen = [(metadata, job) for metadata, job in self._seen if job not in jobs]

    def collect_ended(self) -> None:
        """A Job's time to live starts only now, so that none is deleted unseen. One that a sidecar
        holds would never finish, and is deleted."""
        labels, spec = {COLLECTED_LABEL: "true"}, {"ttlSecondsAfterFinished": self._keep_seconds}
        for metadata, job in self._seen:
            if job.ended and metadata["name"] not in self._finished:
                self._delete(metadata)
            elif job.ended:
                patch = {"metadata": {"labels": labels, "uid": metadata["uid"]}, "spec": spec}
                self._wrote(self._kube.patch(f"jobs/{metadata['name']}", patch))

    def _delete(self, metadata: Object) -> None:
        self._since = {}
        self._kube.delete(f"jobs/{metadata['name']}")

    def _wrote(self, job: Object | None) -> bool:
        if job:
            version = job["metadata"]["resourceVersion"]
            self._since = {"resourceVersion": version, "resourceVersionMatch": "NotOlderThan"}
        return bool(job)
