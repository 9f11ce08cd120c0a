"""One pass over one run: fetch, let the engine decide, carry it out, write the status once."""

from pydantic import ValidationError

from searchrun.api.base import explain
from searchrun.api.resource import PLURAL
from searchrun.api.spec import Spec
from searchrun.api.status import Status
from searchrun.api.work import BAD_DATA
from searchrun.cluster.diagnosis import observe_job
from searchrun.cluster.jobs import COLLECTED_LABEL, STEP_LABEL, UID_LABEL, JobBuilder
from searchrun.cluster.kube import Kube, KubeError, Object
from searchrun.cluster.settings import Settings
from searchrun.cluster.status import write_status
from searchrun.cluster.storage import read_storage
from searchrun.engine.ledger import Ledger, RunKey
from searchrun.engine.needs import Platform
from searchrun.engine.step import Engine
from searchrun.store.base import StoreError
from searchrun.store.s3 import S3Settings, S3Store

# An ended Job stays this long for its logs. The clock starts once the engine has seen it end.
_COLLECTED = {
    "metadata": {"labels": {COLLECTED_LABEL: "true"}},
    "spec": {"ttlSecondsAfterFinished": 3600},
}


class Reconciler:
    def __init__(self, kube: Kube, run: RunKey, settings: Settings) -> None:
        self._kube = kube
        self._run = run
        self._settings = settings
        self._opened: tuple[S3Settings, Engine] | None = None

    def reconcile(self) -> bool:
        """Whether the run needs further passes."""
        resource = self._kube.get(f"{PLURAL}/{self._run.name}")
        metadata = resource["metadata"] if resource else {}
        if not resource or metadata["uid"] != self._run.id or "deletionTimestamp" in metadata:
            return False
        selector = f"{UID_LABEL}={self._run.id},!{COLLECTED_LABEL}"
        jobs = self._kube.find("jobs", labelSelector=selector)
        previous = Status.model_validate(resource.get("status", {}))

        if previous.ended and previous.observed_generation == metadata["generation"]:
            self._wind_up(jobs, failed=previous.phase == "Failed")
            return bool(jobs)

        try:
            status = self._step(Spec.model_validate(resource["spec"]), metadata["generation"], jobs)
        except ValidationError as error:
            status = Status(phase="Failed", reason=f"BadSpec: {explain(error)}")
        except StoreError as error:
            self._opened = None  # a write that timed out may have landed, so read everything again
            phase = "Pending" if previous.ended else previous.phase
            status = previous.replace(phase=phase, reason=f"StoreUnavailable: {error}")
        write_status(self._kube, resource, previous, status)
        return True

    def _wind_up(self, jobs: list[Object], failed: bool) -> None:
        """Collect the last Jobs to exit, and stop the trials that a failure has made pointless."""
        for job in jobs:
            if observe_job(self._kube, job).ended:
                self._kube.patch(f"jobs/{job['metadata']['name']}", _COLLECTED)
            elif failed and job["metadata"]["labels"][STEP_LABEL] == "trial":
                self._kube.delete(f"jobs/{job['metadata']['name']}")

    def _step(self, spec: Spec, revision: int, jobs: list[Object]) -> Status:
        if spec.data.paths and not spec.data.claim_name:
            way_out = "set data.claimName, or use the URI that `searchrun upload` prints"
            reason = f"{BAD_DATA}: {spec.data.paths[0]} is a path, and Pods have no disk; {way_out}"
            return Status(phase="Failed", reason=reason)
        engine = self._open_engine(spec)
        observed = [observe_job(self._kube, job) for job in jobs]
        decision = engine.step(spec, revision, observed)

        status = decision.status
        builder = JobBuilder(self._run, spec, self._settings, str(engine.image))
        try:
            for assignment in decision.start:
                self._kube.create("jobs", builder.build(assignment))
        except KubeError as error:
            if error.code not in (400, 403, 422):
                raise
            status = status.replace(reason=f"JobRefused: {error}")
        for job, state in zip(jobs, observed, strict=True):
            if state.ended:
                self._kube.patch(f"jobs/{job['metadata']['name']}", _COLLECTED)
        return status

    def _platform(self, spec: Spec) -> Platform:
        """A run uses one image throughout, so that all its steps are the same trainer."""
        settings = self._settings
        gpus = settings.gpus if spec.execution.gpus is None else spec.execution.gpus
        return Platform(settings.parallelism, gpus, settings.gpu_image if gpus else settings.image)

    def _open_engine(self, spec: Spec) -> Engine:
        storage = read_storage(self._kube, spec.storage.secret_name or self._settings.secret_name)
        if storage.endpoint.rstrip("/") not in (e.rstrip("/") for e in self._settings.endpoints):
            raise StoreError(
                f"{storage.endpoint} is not among the chart's storage.allowedEndpoints; "
                "ask the operator's administrator to list it"
            )
        if not self._opened or self._opened[0] != storage:
            ledger = Ledger(S3Store(storage), self._run)
            self._opened = storage, Engine(ledger, self._platform(spec))
        return self._opened[1]
