"""etcd, an API server with RBAC, and the controller manager. It needs neither root nor a node."""

import json
import os
import secrets
import subprocess
from contextlib import contextmanager
from subprocess import PIPE

import trustme
from kubernetes import config

from searchrun.cluster.kube import Kube
from tests.testbed.processes import eventually, free_port
from tests.testbed.programs import CONTROL_PLANE, ROOT, CommandError, fetch, run

CHART = ROOT / "charts/searchrun"
SERVICE_RANGE, API_SERVICE_IP = "10.96.0.0/24", "10.96.0.1"


class ControlPlane:
    def __init__(self, processes, address="127.0.0.1", controllers="*"):
        self.processes, self.folder, self.address = processes, processes.folder, address
        self.port = free_port()
        self.ca, self.certificate, self.key = self._issue_certificate()
        token = secrets.token_hex(16)
        (self.folder / "tokens.csv").write_text(f"{token},admin,1,system:masters\n")
        self.kubeconfig = self.write_kubeconfig("admin", token)
        self.environment = os.environ | {
            "KUBECONFIG": str(self.kubeconfig),
            "KUBECACHEDIR": str(self.folder / "kubectl"),
        }
        self._start(controllers)
        self.kube = Kube(config.new_client_from_config(str(self.kubeconfig)), "default")

    def kubectl(self, *arguments, manifest=None):
        text = None if manifest is None else json.dumps(manifest)
        return run(fetch() / "kubectl", *arguments, input=text, env=self.environment)

    def apply(self, manifest, *arguments):
        return self.kubectl("apply", "-f", "-", *arguments, manifest=manifest)

    def get(self, *arguments):
        return json.loads(self.kubectl("get", "-o", "json", *arguments))

    @contextmanager
    def watch(self, resource, template):
        """The JSONPath `template`, for each change that `kubectl get --watch` shows."""
        command = [fetch() / "kubectl", "get", resource, "-w", f'-o=jsonpath={template}{{"\\n"}}']
        with subprocess.Popen(command, stdout=PIPE, text=True, env=self.environment) as process:
            try:
                yield map(str.strip, process.stdout)
            finally:
                process.kill()

    def status(self, name):
        return self.kube.get(f"searchruns/{name}").get("status", {})

    def await_reason(self, name, reason):
        eventually(lambda: reason in self.kubectl("get", "searchrun", name), pause=0.5)

    def await_end(self, name, timeout=240):
        """The run's status, once it has succeeded or failed as it is now specified."""

        def ended():
            run = self.kube.get(f"searchruns/{name}")
            status = run.get("status", {})
            current = status.get("observedGeneration") == run["metadata"]["generation"]
            return current and status["phase"] in ("Succeeded", "Failed") and status

        return eventually(ended, timeout)

    def jobs(self, name):
        return self.get("jobs", "--selector", f"searchrun.dev/run={name}")["items"]

    def helm(self, *arguments, packages=CONTROL_PLANE):
        return run(fetch(packages) / "helm", *arguments, env=self.environment)

    def install_chart(self, *arguments, chart=CHART, **options):
        self.helm("upgrade", "--install", "searchrun", chart, *arguments, **options)
        self.kubectl("wait", "--for=condition=Established", "crd/searchruns.searchrun.dev")

    def write_kubeconfig(self, name, token):
        server = {"server": f"https://{self.address}:{self.port}", "certificate-authority": self.ca}
        content = {
            "apiVersion": "v1",
            "kind": "Config",
            "current-context": name,
            "contexts": [{"name": name, "context": {"cluster": name, "user": name}}],
            "clusters": [{"name": name, "cluster": server}],
            "users": [{"name": name, "user": {"token": token}}],
        }
        path = self.folder / f"{name}.kubeconfig"
        path.touch(mode=0o600)
        path.write_text(json.dumps(content))
        return path

    def _issue_certificate(self):
        """One for the API server and the kubelet, as servers and as each other's clients."""
        authority = trustme.CA()
        leaf = authority.issue_cert(self.address, API_SERVICE_IP, common_name="testbed")
        paths = [str(self.folder / name) for name in ("ca.crt", "testbed.crt", "testbed.key")]
        blobs = (authority.cert_pem, leaf.cert_chain_pems[0], leaf.private_key_pem)
        for blob, path in zip(blobs, paths, strict=True):
            blob.write_to_path(path)
        return paths

    def _start(self, controllers):
        clients, peers = (f"http://127.0.0.1:{free_port()}" for _ in range(2))
        self.processes.start(
            "etcd",
            fetch() / "etcd",
            listen_client_urls=clients,
            advertise_client_urls=clients,
            listen_peer_urls=peers,
            initial_advertise_peer_urls=peers,
            initial_cluster=f"default={peers}",
        )
        self.api_server = self.processes.start(
            "api-server",
            fetch() / "kube-apiserver",
            etcd_servers=clients,
            bind_address=self.address,
            advertise_address=self.address,
            endpoint_reconciler_type="none" if self.address == "127.0.0.1" else "lease",
            secure_port=self.port,
            service_cluster_ip_range=SERVICE_RANGE,
            tls_cert_file=self.certificate,
            tls_private_key_file=self.key,
            token_auth_file="tokens.csv",
            authorization_mode="RBAC",
            enable_admission_plugins="OwnerReferencesPermissionEnforcement",
            service_account_issuer="https://kubernetes.default.svc",
            service_account_key_file=self.key,
            service_account_signing_key_file=self.key,
            kubelet_client_certificate=self.certificate,
            kubelet_client_key=self.key,
            kubelet_certificate_authority=self.ca,
            kubelet_preferred_address_types="InternalIP",
        )
        eventually(lambda: self.kubectl("get", "--raw", "/readyz"), tolerate=CommandError)
        self.processes.start(
            "controller-manager",
            fetch() / "kube-controller-manager",
            kubeconfig=self.kubeconfig,
            controllers=controllers,
            kube_api_qps=200,
            leader_elect="false",
            secure_port=0,
            service_account_private_key_file=self.key,
            root_ca_file=self.ca,
            flex_volume_plugin_dir=self.folder / "plugins",
        )
        eventually(lambda: self.get("serviceaccount", "default"), tolerate=CommandError)
