"""Builds the spec of the Pod that carries an assignment."""

from dataclasses import dataclass

from searchrun.api.environment import ASSIGNMENT_VARIABLE, VOLUME_VARIABLE, thread_variables
from searchrun.api.pod_template import PodTemplate, Resources
from searchrun.api.requests import Assignment, PrepareRequest
from searchrun.api.spec import Spec
from searchrun.cluster.kube import Object
from searchrun.cluster.settings import Settings
from searchrun.cluster.storage import TOKEN_SECONDS
from searchrun.store.s3_settings import TOKEN_FILE_VARIABLE, S3Settings

_AS_IN_A_POD = {"node_selector", "tolerations", "priority_class_name", "runtime_class_name"}
_GPU_TAINT = {"key": "nvidia.com/gpu", "operator": "Exists", "effect": "NoSchedule"}
_DATA, _LAUNCHER, _TOKEN = "/data", "/searchrun", "/var/run/secrets/searchrun"
_USER = 10001
# A node offers a little less than its cores, so requests for whole ones would leave one idle.
_SPARE_MILLICORES = 200


@dataclass(frozen=True)
class PodBuilder:
    spec: Spec
    settings: Settings
    storage: S3Settings
    image: str
    gpus: int
    """Of the run's trials."""

    @property
    def _template(self) -> PodTemplate:
        return self.spec.execution.pod_template

    def build(self, assignment: Assignment) -> Object:
        template = self._template
        container: Object = {
            "name": "trainer",
            "image": self.image,
            "imagePullPolicy": self.settings.image_pull_policy,
            "env": self._environment(assignment),
            "resources": self._resources(assignment.gpus),
            "volumeMounts": [],
            "terminationMessagePolicy": "FallbackToLogsOnError",
            "securityContext": {
                "allowPrivilegeEscalation": False,
                "readOnlyRootFilesystem": True,
                "capabilities": {"drop": ["ALL"]},
            },
        }
        own_secrets = [secret.name for secret in template.image_pull_secrets or ()]
        pod: Object = template.model_dump(mode="json", include=_AS_IN_A_POD, exclude_none=True) | {
            "restartPolicy": "Never",
            "automountServiceAccountToken": False,
            "enableServiceLinks": False,
            "terminationGracePeriodSeconds": 1,
            "imagePullSecrets": [
                {"name": n} for n in (*self.settings.image_pull_secrets, *own_secrets)
            ],
            "securityContext": {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}},
            "containers": [container],
            "volumes": [],
        }
        # A selector that is meant for the trials may leave the other steps only nodes with GPUs.
        if assignment.gpus or (self.gpus and template.node_selector):
            pod["tolerations"] = [*pod.get("tolerations", ()), _GPU_TAINT]
        if account := self.storage.service_account or template.service_account_name:
            pod["serviceAccountName"] = account
        self._add_volumes(pod, assignment)
        if self.spec.task.program:
            self._add_launcher(pod, container)
        return pod

    def _add_volumes(self, pod: Object, assignment: Assignment) -> None:
        template, program = self._template, self.spec.task.program
        _mount(pod, "scratch", "/tmp", {"emptyDir": {}}, read_only=False)
        if program or template.shared_memory:  # a runtime's 64 MB are too few for data loaders
            size = {"sizeLimit": template.shared_memory} if template.shared_memory else {}
            _mount(
                pod, "shm", "/dev/shm", {"emptyDir": {"medium": "Memory"} | size}, read_only=False
            )

        paths = {claim: [f"/mnt/{claim}"] for claim in template.claims or ()}
        data = self.spec.data and self.spec.data.claim_name
        if data and (program or isinstance(assignment.requests[0], PrepareRequest)):
            paths.setdefault(data, []).append(_DATA)
            if not program:
                pod["containers"][0]["workingDir"] = _DATA
        for number, (claim, places) in enumerate(paths.items()):  # a kubelet mounts each only once
            volume = {"persistentVolumeClaim": {"claimName": claim, "readOnly": True}}
            for place in places:
                _mount(pod, f"claim-{number}", place, volume)

        if self.storage.sts_endpoint:
            token = {"path": "token", "audience": self.settings.token_audience}
            source = {"serviceAccountToken": token | {"expirationSeconds": TOKEN_SECONDS}}
            _mount(pod, "token", _TOKEN, {"projected": {"sources": [source]}})

    def _add_launcher(self, pod: Object, container: Object) -> None:
        """An init container copies a worker into a volume, from which the user's image runs it."""
        _mount(pod, "launcher", _LAUNCHER, {"emptyDir": {}})
        pod["terminationGracePeriodSeconds"] = int(self.spec.execution.grace_seconds)
        pod["securityContext"]["runAsUser"] = _USER  # the image's own may be root
        pod["initContainers"] = [
            {
                "name": "launcher",
                "image": self.settings.launcher_image,
                "imagePullPolicy": self.settings.image_pull_policy,
                "command": ["python", "-m", "searchrun_trainer.custom.launcher", _LAUNCHER],
                "resources": self._resources(gpus=0),
                "volumeMounts": [{"name": "launcher", "mountPath": _LAUNCHER}],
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

    def _resources(self, gpus: int) -> Object:
        execution = self.spec.execution
        wanted = execution.pod_template.resources or Resources()
        limits = {"cpu": execution.cpus, "memory": self.settings.memory, **(wanted.limits or {})}
        limits |= {execution.gpu_resource or self.settings.gpu_resource: gpus} if gpus else {}
        cpu = f"{1000 * execution.cpus - _SPARE_MILLICORES}m"
        return {"limits": limits, "requests": {**limits, "cpu": cpu, **(wanted.requests or {})}}

    def _environment(self, assignment: Assignment) -> list[Object]:
        """The run's own variables override only the defaults."""
        # The kubelet expands $(NAME) in a value; written as JSON's escape, a user's $ stays text.
        text = assignment.model_dump_json(exclude_none=True).replace("$", r"\u0024")
        fixed = {ASSIGNMENT_VARIABLE: text, **thread_variables(self.spec.execution.cpus)}
        if self.storage.sts_endpoint:
            fixed[TOKEN_FILE_VARIABLE] = f"{_TOKEN}/token"
        defaults = {}
        if self.spec.task.program:
            fixed[VOLUME_VARIABLE] = _DATA
            defaults = {"HOME": "/tmp", "USER": "searchrun"}  # its image has no name for our UID

        sources: dict[str, Object] = {name: {"value": v} for name, v in (fixed | defaults).items()}
        for variable in self._template.env or ():
            if variable.name not in fixed:
                escaped = variable.value and variable.value.replace("$", "$$")
                sources[variable.name] = variable.replace(value=escaped).to_dict()
        secret = self.spec.storage.secret_name or self.settings.secret_name
        for key, name in S3Settings.variables().items():
            reference = {"name": secret, "key": key, "optional": key not in ("endpoint", "bucket")}
            sources[name] = {"valueFrom": {"secretKeyRef": reference}}
        return [{"name": name} | source for name, source in sources.items()]


def _mount(pod: Object, name: str, path: str, volume: Object, read_only: bool = True) -> None:
    """Into the trainer's container."""
    if all(each["name"] != name for each in pod["volumes"]):
        pod["volumes"].append({"name": name} | volume)
    mount = {"name": name, "mountPath": path, "readOnly": read_only}
    pod["containers"][0]["volumeMounts"].append(mount)
