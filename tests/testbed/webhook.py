"""An admission webhook that changes trainers' Pods, as a service mesh's or a vault's does."""

import base64
import json
import ssl
from contextlib import contextmanager
from pathlib import Path

from tests.testbed.clouds import serving
from tests.testbed.images import PAUSE

_RESTRICTED = {"runAsUser": 1, "allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}
SIDECAR = {
    "op": "add",
    "path": "/spec/containers/0",
    "value": {"name": "proxy", "image": PAUSE, "securityContext": _RESTRICTED},
}


@contextmanager
def patching_pods(cluster, run, *patch):
    """This JSON patch, on each Pod of one run."""

    def admit(method, url, body):
        review = json.loads(body)
        response = {"uid": review.pop("request")["uid"], "allowed": True, "patchType": "JSONPatch"}
        response["patch"] = base64.b64encode(json.dumps(patch).encode()).decode()
        answer = json.dumps(review | {"response": response})
        return 200, answer.encode(), ("Content-Type", "application/json")

    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(cluster.certificate, cluster.key)
    with serving(admit, context, cluster.address) as url:
        authority = base64.b64encode(Path(cluster.ca).read_bytes()).decode()
        pods = {"apiGroups": [""], "apiVersions": ["v1"], "resources": ["pods"]}
        webhook = {
            "name": "mesh.example.com",
            "clientConfig": {"url": url, "caBundle": authority},
            "rules": [pods | {"operations": ["CREATE"]}],
            "objectSelector": {"matchLabels": {"searchrun.dev/run": run}},
            "sideEffects": "None",
            "admissionReviewVersions": ["v1"],
        }
        kind = "MutatingWebhookConfiguration"
        head = {"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind}
        cluster.apply(head | {"metadata": {"name": run}, "webhooks": [webhook]})
        try:
            yield
        finally:
            cluster.kubectl("delete", kind, run)
