"""Builds the Job that carries an assignment."""

from dataclasses import dataclass

from searchrun.api.base import digest
from searchrun.api.requests import Assignment
from searchrun.api.resource import GROUP, VERSION
from searchrun.cluster.kube import Object
from searchrun.cluster.pods import PodBuilder
from searchrun.engine.ledger import RunKey

NAME_LABEL = f"{GROUP}/run"
UID_LABEL = f"{GROUP}/run-uid"
STEP_LABEL = f"{GROUP}/step"
COLLECTED_LABEL = f"{GROUP}/collected"
OUTPUTS_ANNOTATION = f"{GROUP}/outputs"
SETUP_ANNOTATION = f"{GROUP}/setup"

_QUEUE_LABEL = "kueue.x-k8s.io/queue-name"


@dataclass(frozen=True)
class JobBuilder:
    run: RunKey
    pods: PodBuilder

    @property
    def setup(self) -> str:
        """Changes when a Job built now might start where one built earlier cannot."""
        pods = self.pods
        placement = pods.spec.execution.model_dump(
            include={"pod_template", "queue_name", "gpu_resource"}
        )
        return digest(placement, pods.settings.to_dict(), pods.image, pods.storage.service_account)

    def build(self, assignment: Assignment) -> Object:
        step, execution = assignment.requests[0].kind, self.pods.spec.execution
        queue, template = execution.queue_name, execution.pod_template
        ours = {NAME_LABEL: self.run.name, UID_LABEL: self.run.id, STEP_LABEL: step}
        labels = (template.labels or {}) | ours
        pod_metadata = {"labels": labels, "annotations": template.annotations or {}}
        owner = {
            "apiVersion": f"{GROUP}/{VERSION}",
            "kind": "SearchRun",
            "name": self.run.name,
            "uid": self.run.id,
            "controller": True,
        }
        # An attempt's output holds the run's UID and the attempt's number.
        name = f"{self.run.name[:38].rstrip('.-')}-{step}-{digest(assignment.outputs)[:10]}"
        return {
            "apiVersion": "batch/v1",
            "kind": "Job",
            "metadata": {
                "name": name.replace(".", "-"),
                "labels": labels | ({_QUEUE_LABEL: queue} if queue else {}),
                "annotations": {
                    OUTPUTS_ANNOTATION: " ".join(assignment.outputs),
                    SETUP_ANNOTATION: self.setup,
                },
                "ownerReferences": [owner],
            },
            "spec": {
                "backoffLimit": 0,  # retries are the engine's to decide; an eviction is not one
                "podFailurePolicy": {
                    "rules": [
                        {"action": "Ignore", "onPodConditions": [{"type": "DisruptionTarget"}]}
                    ]
                },
                "template": {"metadata": pod_metadata, "spec": self.pods.build(assignment)},
            },
        }
