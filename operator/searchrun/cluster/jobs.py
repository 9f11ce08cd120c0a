"""Builds the Job that carries an assignment."""

from dataclasses import dataclass

from searchrun.api.base import digest
from searchrun.api.environment import ASSIGNMENT_VARIABLE, VOLUME_VARIABLE, thread_variables
from searchrun.api.execution import Resources
from searchrun.api.requests import Assignment, PrepareRequest
from searchrun.api.resource import GROUP, VERSION
from searchrun.api.spec import Spec
from searchrun.cluster.kube import Object
from searchrun.cluster.settings import Settings
from searchrun.engine.ledger import RunKey
from searchrun.store.s3_settings import S3Settings

NAME_LABEL = f"{GROUP}/run"
UID_LABEL = f"{GROUP}/run-uid"
STEP_LABEL = f"{GROUP}/step"
COLLECTED_LABEL = f"{GROUP}/collected"
OUTPUTS_ANNOTATION = f"{GROUP}/outputs"
SETUP_ANNOTATION = f"{GROUP}/setup"

_QUEUE_LABEL = "kueue.x-k8s.io/queue-name"
_GPU_TAINT = {"key": "nvidia.com/gpu", "operator": "Exists", "effect": "NoSchedule"}
_DATA, _LAUNCHER = "/data", "/searchrun"
_USER = 10001
# A node offers a little less than its cores, so requests for whole ones would leave one idle.
_SPARE_MILLICORES = 200


@dataclass(frozen=True)
class JobBuilder:
    run: RunKey
    spec: Spec
    settings: Settings
    image: str

    @property
    def setup(self) -> str:
        """Changes when a Job built now might start where one built earlier cannot."""
        placement = self.spec.execution.model_dump(
            include={"pod_template", "queue_name", "gpu_resource"}
        )
        return digest(placement, self.settings.to_dict(), self.image)

    def build(self, assignment: Assignment) -> Object:
        step, queue = assignment.requests[0].kind, self.spec.execution.queue_name
        labels = {NAME_LABEL: self.run.name, UID_LABEL: self.run.id, STEP_LABEL: step}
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
                "template": {"metadata": {"labels": labels}, "spec": self._pod(assignment)},
            },
        }

    def _pod(self, assignment: Assignment) -> Object:
        container: Object = {
            "name": "trainer",
            "image": self.image,
            "imagePullPolicy": self.settings.image_pull_policy,
            "env": self._environment(assignment),
            "resources": self._resources(assignment.gpus),
            "volumeMounts": [{"name": "scratch", "mountPath": "/tmp"}],
            "terminationMessagePolicy": "FallbackToLogsOnError",
            "securityContext": {
                "allowPrivilegeEscalation": False,
                "readOnlyRootFilesystem": True,
                "capabilities": {"drop": ["ALL"]},
            },
        }
        template = self.spec.execution.pod_template.replace(resources=None).to_dict()
        pull_secrets = [{"name": name} for name in self.settings.image_pull_secrets]
        pod: Object = template | {
            "restartPolicy": "Never",
            "automountServiceAccountToken": False,
            "enableServiceLinks": False,
            "terminationGracePeriodSeconds": 1,
            "imagePullSecrets": pull_secrets + template.get("imagePullSecrets", []),
            "securityContext": {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}},
            "containers": [container],
            "volumes": [{"name": "scratch", "emptyDir": {}}],
        }
        if assignment.gpus:
            pod["tolerations"] = [*template.get("tolerations", ()), _GPU_TAINT]
        claim = self.spec.data and self.spec.data.claim_name
        program = self.spec.task.program
        if claim and (program or isinstance(assignment.requests[0], PrepareRequest)):
            volume = {"claimName": claim, "readOnly": True}
            pod["volumes"].append({"name": "data", "persistentVolumeClaim": volume})
            container["volumeMounts"].append({"name": "data", "mountPath": _DATA, "readOnly": True})
            if not program:
                container["workingDir"] = _DATA
        if program:
            self._add_launcher(pod, container)
        return pod

    def _add_launcher(self, pod: Object, container: Object) -> None:
        """An init container copies a worker into a volume, from which the user's image runs it."""
        mount = {"name": "launcher", "mountPath": _LAUNCHER}
        pod["volumes"].append({"name": "launcher", "emptyDir": {}})
        pod["securityContext"]["runAsUser"] = _USER  # the image's own may be root
        pod["initContainers"] = [
            {
                "name": "launcher",
                "image": self.settings.launcher_image,
                "imagePullPolicy": self.settings.image_pull_policy,
                "command": ["python", "-m", "searchrun_trainer.custom.launcher", _LAUNCHER],
                "resources": self._resources(gpus=0),
                "volumeMounts": [mount],
                "terminationMessagePolicy": container["terminationMessagePolicy"],
                "securityContext": container["securityContext"],
            }
        ]
        loader = [f"{_LAUNCHER}/loader", "--library-path", f"{_LAUNCHER}/lib"]
        container["command"] = [
            *loader,
            f"{_LAUNCHER}/bin/python",
            "-IS",
            "-m",
            "searchrun_trainer",
        ]
        container["volumeMounts"].append(mount | {"readOnly": True})
        container["env"] += [
            {"name": "HOME", "value": "/tmp"},
            {"name": VOLUME_VARIABLE, "value": _DATA},
        ]

    def _resources(self, gpus: int) -> Object:
        execution = self.spec.execution
        wanted = execution.pod_template.resources or Resources()
        limits = {"cpu": execution.cpus, "memory": self.settings.memory, **(wanted.limits or {})}
        limits |= {execution.gpu_resource or self.settings.gpu_resource: gpus} if gpus else {}
        cpu = f"{1000 * execution.cpus - _SPARE_MILLICORES}m"
        return {"limits": limits, "requests": {**limits, "cpu": cpu, **(wanted.requests or {})}}

    def _environment(self, assignment: Assignment) -> list[Object]:
        # The kubelet expands $(NAME) in a value; written as JSON's escape, a user's $ stays text.
        text = assignment.model_dump_json(exclude_none=True).replace("$", r"\u0024")
        plain = {ASSIGNMENT_VARIABLE: text, **thread_variables(self.spec.execution.cpus)}
        secret = self.spec.storage.secret_name or self.settings.secret_name
        return [{"name": name, "value": value} for name, value in plain.items()] + [
            {
                "name": name,
                "valueFrom": {
                    "secretKeyRef": {
                        "name": secret,
                        "key": key,
                        "optional": key in ("region", "ca"),
                    }
                },
            }
            for key, name in S3Settings.variables().items()
        ]
