"""The operator as a process, with the settings and the RBAC that the chart gave it."""

import json
import os
import sys
import uuid
from urllib.request import urlopen

from searchrun.cluster.settings import Settings
from tests.testbed.processes import eventually, free_port


def install_without_pods(cluster, minio, *arguments):
    """The chart on an existing store. Returns the operator's settings."""
    cluster.apply(minio.secret("ours"))
    cluster.install_chart("--set=storage.existingSecret=ours", "--set=trainer.gpus=0", *arguments)
    cluster.kubectl("scale", "deployment/searchrun-operator", "--replicas=0")
    eventually(lambda: not cluster.get("pods")["items"])
    pod = cluster.get("deployment/searchrun-operator")["spec"]["template"]["spec"]
    settings = Settings.model_validate_json(pod["containers"][0]["env"][0]["value"])
    return settings.replace(address="127.0.0.1", port=free_port(), lease_seconds=6)


class Operator:
    def __init__(self, cluster, settings, name="operator", alone=True):
        """Unless it is `alone`, it waits for any other's Lease."""
        self._cluster, self._port, self._anchor, self._name = cluster, settings.port, None, name
        if alone:
            cluster.kube.delete("leases/searchrun-operator")
        environment = os.environ | {
            "KUBECONFIG": str(self.rotate_token()),
            "SEARCHRUN_SETTINGS": settings.model_dump_json(),
        }
        command = (sys.executable, "-m", "searchrun.cluster")
        self.server = cluster.processes.start(name, *command, env=environment)
        eventually(lambda: self.get("/readyz") == "", tolerate=OSError)

    def rotate_token(self):
        """Give it a new token, and revoke the one before by deleting what that is bound to."""
        kubectl, earlier = self._cluster.kubectl, self._anchor
        self._anchor = uuid.uuid4().hex
        kubectl("create", "secret", "generic", self._anchor)
        binding = ("--bound-object-kind=Secret", f"--bound-object-name={self._anchor}")
        token = kubectl("create", "token", "searchrun-operator", *binding).strip()
        kubeconfig = self._cluster.write_kubeconfig(self._name, token)
        if earlier:
            kubectl("delete", "secret", earlier)
        return kubeconfig

    @property
    def leads(self):
        return "searchrun_leader 1.0" in self.get("/metrics")

    def get(self, path):
        with urlopen(f"http://127.0.0.1:{self._port}{path}", timeout=5) as response:
            return response.read().decode()

    @property
    def log(self):
        lines = (self._cluster.folder / f"{self._name}.log").read_text().splitlines()
        return list(map(json.loads, lines))
