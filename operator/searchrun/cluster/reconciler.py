"""One pass over one run: fetch, let the engine decide, carry it out, write the status once."""

import logging
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import PurePosixPath

from pydantic import ValidationError

from searchrun.api.base import explain
from searchrun.api.problems import BAD_DATA, STORE_UNAVAILABLE
from searchrun.api.requests import Assignment
from searchrun.api.resource import PLURAL
from searchrun.api.spec import Spec
from searchrun.api.status import Status
from searchrun.cluster import metrics
from searchrun.cluster.children import Children
from searchrun.cluster.jobs import JobBuilder
from searchrun.cluster.kube import Kube, KubeError, Object
from searchrun.cluster.pods import PodBuilder
from searchrun.cluster.policy import check_storage, objections
from searchrun.cluster.settings import Settings
from searchrun.cluster.status import write_status
from searchrun.cluster.storage import read_storage, tokens_for
from searchrun.engine.ledger import Ledger, RunKey
from searchrun.engine.needs.plan import Platform
from searchrun.engine.step import Engine, Facts
from searchrun.report.page import publish_report
from searchrun.store.base import Store, StoreError
from searchrun.store.s3 import S3Store
from searchrun.store.s3_credentials import TokenSource
from searchrun.store.s3_settings import S3Settings

logger = logging.getLogger(__name__)


def is_settled(resource: Object) -> bool:
    """Whether the run, as it is now specified, has come to rest."""
    status = resource.get("status", {})
    current = status.get("observedGeneration") == resource["metadata"]["generation"]
    return bool(current and status["phase"] in ("Succeeded", "Failed", "Suspended"))


class Reconciler:
    def __init__(
        self,
        kube: Kube,
        run: RunKey,
        settings: Settings,
        open_store: Callable[[S3Settings, TokenSource], Store] = S3Store,
    ) -> None:
        self._kube = kube
        self._run = run
        self._settings = settings
        self._open_store = open_store
        self._children = Children(kube, run, settings.keep_jobs_seconds)
        self._opened: tuple[S3Settings, Engine] | None = None

    def reconcile(self) -> bool:
        """Whether the run needs further passes."""
        resource = self._kube.get(f"{PLURAL}/{self._run.name}")
        metadata = resource["metadata"] if resource else {}
        if not resource or metadata["uid"] != self._run.id or "deletionTimestamp" in metadata:
            metrics.forget(self._run)
            return False
        jobs = self._children.observe()
        status = previous = Status.model_validate(resource.get("status", {}))

        if is_settled(resource):
            self._children.collect_ended()
        else:
            status = self._decide(resource, previous)
            write_status(self._kube, resource, previous, status)
        metrics.report(self._kube.namespace, self._run, status)
        return bool(jobs) or not is_settled(resource)

    def _decide(self, resource: Object, previous: Status) -> Status:
        try:
            spec = Spec.model_validate(resource["spec"])
        except ValidationError as error:
            return Status(phase="Failed", reason=f"BadSpec: {explain(error)}")
        if spec.task.program and not spec.task.program.image:
            return Status(phase="Failed", reason="BadSpec: custom.image is needed on a cluster")
        if fault := _check_paths(spec):
            return Status(phase="Failed", reason=f"{BAD_DATA}: {fault}")
        try:
            return self._step(spec, resource["metadata"])
        except KubeError:
            raise
        except StoreError as error:
            reason = f"{STORE_UNAVAILABLE}: {error}"
        except Exception as error:
            metrics.RECONCILE_ERRORS.inc()
            logger.exception("%s/%s: %s", self._kube.namespace, self._run.name, error)
            reason = f"InternalError: {type(error).__name__}; the operator's log has more"
        self._opened = None  # a write that failed may have landed, so read everything again
        phase = "Pending" if previous.ended or previous.phase == "Suspended" else previous.phase
        return previous.replace(phase=phase, reason=reason)

    def _step(self, spec: Spec, metadata: Object) -> Status:
        storage = read_storage(self._kube, spec.storage.secret_name or self._settings.secret_name)
        engine = self._open_engine(spec, storage)
        age = datetime.now(UTC) - datetime.fromisoformat(metadata["creationTimestamp"])
        pods = PodBuilder(spec, self._settings, storage, str(engine.image), engine.gpus)
        builder = JobBuilder(self._run, pods)
        jobs = self._children.drop_outdated(builder.setup)
        decision = engine.step(Facts(spec, metadata["generation"], age.total_seconds(), jobs))

        status, ledger = decision.status, engine.ledger
        if status.phase == "Succeeded":
            status = publish_report(
                ledger.snapshot(status), ledger.store, self._run.prefix, ledger.retries
            )
        self._children.stop(decision.stop)
        if refusal := self._start(decision.start, builder):
            status = status.replace(reason=refusal)
        self._children.collect_ended()
        return status

    def _start(self, assignments: list[Assignment], builder: JobBuilder) -> str | None:
        """Why they are refused, if they are."""
        template, storage = builder.pods.spec.execution.pod_template, builder.pods.storage
        if assignments and (
            why := next(objections(self._kube, template, storage, self._settings), None)
        ):
            return f"NotAllowed: {why}"
        try:
            for assignment in assignments:
                self._children.start(builder.build(assignment))
        except KubeError as error:
            if error.code not in (400, 403, 422):
                raise
            return f"JobRefused: {error}"
        return None

    def _open_engine(self, spec: Spec, storage: S3Settings) -> Engine:
        settings = self._settings
        check_storage(storage, settings)
        if not self._opened or self._opened[0] != storage:
            # A run uses one image throughout, so that all its steps are the same trainer.
            gpus = settings.gpus if spec.execution.gpus is None else spec.execution.gpus
            own_image = settings.gpu_image if gpus else settings.image
            image = spec.task.program.image if spec.task.program else own_image
            token = tokens_for(self._kube, storage, settings.token_audience)
            ledger = Ledger(self._open_store(storage, token), self._run)
            self._opened = storage, Engine(ledger, Platform(settings.parallelism, gpus, image))
        return self._opened[1]


def _check_paths(spec: Spec) -> str | None:
    for path in map(PurePosixPath, spec.paths):
        if not (spec.data and spec.data.claim_name):
            return f"{path} is a path; set data.claimName, or use the URI from `searchrun upload`"
        if path.is_absolute() or ".." in path.parts:
            return f"{path} leads out of the volume; give a path relative to its root"
    return None
