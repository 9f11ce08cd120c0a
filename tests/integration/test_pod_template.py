"""What a run may put into its Pods, and that none of it leaves the trust model."""

import itertools
import json

import pytest
from kubernetes import config

from searchrun.client.cluster import open_cluster_store
from searchrun.cluster.kube import Kube, KubeError
from searchrun.cluster.reconciler import Reconciler
from searchrun.engine.ledger import RunKey
from searchrun.store.s3 import S3Store
from tests.support import example, manifest, searchrun
from tests.testbed.clouds import SecurityTokenService, serving
from tests.testbed.control_plane import ControlPlane
from tests.testbed.instant_jobs import CONTROLLERS, InstantJobs
from tests.testbed.operator import Operator, install_without_pods
from tests.testbed.programs import CommandError

NUMBERS = itertools.count()
STS = "sts.amazonaws.com"


def secret(name, kind="Opaque", **metadata):
    head = {"apiVersion": "v1", "kind": "Secret", "metadata": {"name": name, **metadata}}
    return head | {"type": kind, "stringData": {"token": "hush"}}


def from_secret(name):
    return {"name": "TOKEN", "valueFrom": {"secretKeyRef": {"name": name, "key": "token"}}}


@pytest.fixture(scope="module")
def cluster(processes):
    cluster = ControlPlane(processes, controllers=CONTROLLERS)
    cluster.kubectl("label", "namespace/default", "pod-security.kubernetes.io/enforce=restricted")
    cluster.kubectl("create", "serviceaccount", "reader")
    cluster.apply(secret("hub"))
    owner = {"kubernetes.io/service-account.name": "default"}
    cluster.apply(secret("api", "kubernetes.io/service-account-token", annotations=owner))
    return cluster


def reviewed(cluster, token, *audiences):
    """Whom the API server takes a token for, if anyone."""
    review = {"apiVersion": "authentication.k8s.io/v1", "kind": "TokenReview"}
    review["spec"] = {"token": token, "audiences": audiences}
    answer = cluster.kubectl("create", "-f", "-", "-o", "json", manifest=review)
    return json.loads(answer)["status"]["user"].get("username")


@pytest.fixture(scope="module")
def sts(cluster, minio):
    def trusts(token):
        return reviewed(cluster, token, STS) == "system:serviceaccount:default:reader"

    with serving(service := SecurityTokenService(minio.temporary_keys(), trusts)) as service.url:
        yield service


@pytest.fixture(scope="module")
def settings(cluster, minio, sts):
    values = (
        "--set=trainer.serviceAccounts={reader}",
        f"--set=storage.allowedEndpoints={{{sts.url}}}",
    )
    return install_without_pods(cluster, minio, *values)


def first_pass(cluster, settings, base=None, storage=(), **execution):
    """The run's reason, and the Pod template of its first Job."""
    name = f"run-{next(NUMBERS)}"
    resource = manifest(name, base, execution=execution, storage=dict(storage))
    uid = cluster.kube.create("searchruns", resource)["metadata"]["uid"]
    Reconciler(cluster.kube, RunKey(name, uid), settings).reconcile()
    reason, jobs = cluster.status(name).get("reason"), cluster.jobs(name)
    cluster.kube.delete(f"searchruns/{name}")
    return reason, jobs[0]["spec"]["template"] if jobs else None


def web_identity(minio, sts, name, **changes):
    keys = {"stsEndpoint": sts.url, "roleArn": "arn:r", "serviceAccount": "reader"} | changes
    resource = minio.secret(name, **keys)
    del resource["stringData"]["accessKey"], resource["stringData"]["secretKey"]
    return resource


def test_a_pod_gets_all_that_its_template_names_and_is_still_restricted(cluster, settings):
    template = {
        "env": [
            {"name": "NOTE", "value": "$(SEARCHRUN_S3_SECRET_KEY)"},
            {"name": "OMP_NUM_THREADS", "value": "64"},
            from_secret("hub"),
        ],
        "labels": {"team": "pumps"},
        "annotations": {"sidecar.istio.io/inject": "false"},
        "sharedMemory": "1Gi",
        "claims": ["weights", "weights"],
        "serviceAccountName": "reader",
    }
    custom = example("shell", custom={"image": "mine"})["spec"]
    reason, made = first_pass(cluster, settings, custom, podTemplate=template)
    pod, (container,) = made["spec"], made["spec"]["containers"]
    assert (reason, made["metadata"]["labels"]["team"]) == (None, "pumps")
    assert made["metadata"]["annotations"] == template["annotations"]
    values = {entry["name"]: entry.get("value") for entry in container["env"]}
    assert (values["NOTE"], values["OMP_NUM_THREADS"]) == ("$$(SEARCHRUN_S3_SECRET_KEY)", "1")
    assert from_secret("hub") in container["env"]
    assert "NOTE" not in values["SEARCHRUN_ASSIGNMENT"]
    mounts = {mount["mountPath"]: mount.get("readOnly") for mount in container["volumeMounts"]}
    assert mounts == {"/tmp": None, "/dev/shm": None, "/mnt/weights": True, "/searchrun": True}
    assert {"name": "shm", "emptyDir": {"medium": "Memory", "sizeLimit": "1Gi"}} in pod["volumes"]
    assert (pod["serviceAccountName"], pod["automountServiceAccountToken"]) == ("reader", False)
    probe = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "probe"}, "spec": pod}
    cluster.apply(probe, "--dry-run=server")


def test_a_custom_trainer_has_a_users_name_and_shared_memory_unasked(cluster, settings):
    pod = first_pass(cluster, settings, example("shell", custom={"image": "mine"})["spec"])[1][
        "spec"
    ]
    assert {"name": "USER", "value": "searchrun"} in pod["containers"][0]["env"]
    assert {"name": "shm", "emptyDir": {"medium": "Memory"}} in pod["volumes"]


@pytest.mark.parametrize(("selector", "tolerated"), [({}, 0), ({"nodeSelector": {"gpu": "t4"}}, 1)])
def test_preparing_may_run_on_gpu_nodes_if_a_selector_leaves_no_others(
    cluster, settings, selector, tolerated
):
    pod = first_pass(cluster, settings, gpus=1, podTemplate=selector)[1]["spec"]
    assert [each["key"] for each in pod.get("tolerations", ())] == ["nvidia.com/gpu"] * tolerated


@pytest.mark.parametrize(
    ("template", "why"),
    [
        ({"serviceAccountName": "searchrun-operator"}, "trainer.serviceAccounts"),
        ({"env": [from_secret("api")]}, "is an API token"),
        ({"env": [from_secret("later")]}, "does not exist"),
        ({"labels": {"searchrun.dev/run-uid": "other"}}, "by the operator alone"),
        ({"labels": {"controller-uid": "other"}}, "by the operator alone"),
        ({"labels": {"app.kubernetes.io/component": "minio"}}, "by the operator alone"),
        ({"labels": {"azure.workload.identity/use": "true"}}, "trainer.allowedKeys"),
        ({"annotations": {"iam.amazonaws.com/role": "admin"}}, "trainer.allowedKeys"),
        ({"annotations": {"vault.hashicorp.com/agent-inject": "true"}}, "trainer.allowedKeys"),
    ],
)
def test_what_would_leave_the_trust_domain_gets_a_reason_and_no_job(
    cluster, settings, template, why
):
    reason, made = first_pass(cluster, settings, podTemplate=template)
    assert (reason[:12], why in reason, made) == ("NotAllowed: ", True, None)


@pytest.mark.parametrize(
    "template",
    [
        {"env": [{"name": "SEARCHRUN_S3_TOKEN_FILE", "value": "/etc/passwd"}]},
        {"env": [{"name": "A", "valueFrom": {"fieldRef": {"fieldPath": "status.hostIP"}}}]},
        {"env": [from_secret("../../kube-system/secrets/admin")]},
        {"claims": ["../etc"]},
        {"volumes": [{"name": "root", "hostPath": {"path": "/"}}]},
        {"hostNetwork": True},
        {"automountServiceAccountToken": True},
    ],
)
def test_the_api_server_refuses_any_other_way_out(cluster, settings, template):
    with pytest.raises(CommandError, match="podTemplate"):
        cluster.apply(manifest(execution={"podTemplate": template}), "--dry-run=server")


@pytest.mark.parametrize(
    ("change", "why"),
    [
        ({"stsEndpoint": "http://127.0.0.1:1"}, "storage.allowedEndpoints"),
        ({"serviceAccount": "searchrun-operator"}, "trainer.serviceAccounts"),
    ],
)
def test_no_token_goes_where_the_administrator_has_not_allowed(
    cluster, settings, minio, sts, change, why
):
    cluster.apply(web_identity(minio, sts, "sly", **change))
    asked = len(sts.asked)
    reason, made = first_pass(cluster, settings, storage={"secretName": "sly"})
    assert (why in reason, made, len(sts.asked)) == (True, None, asked)


def test_a_run_is_stored_and_read_by_its_own_identity_alone(cluster, settings, minio, sts):
    cluster.apply(web_identity(minio, sts, "cloud"))
    storage = {"secretName": "cloud"}
    pod = first_pass(cluster, settings, storage=storage)[1]["spec"]
    (source,) = pod["volumes"][-1]["projected"]["sources"]
    assert (pod["serviceAccountName"], source["serviceAccountToken"]["audience"]) == ("reader", STS)

    operator = Operator(cluster, settings)
    with InstantJobs(cluster.kube, S3Store(minio.settings)):
        cluster.apply(
            manifest("keyless", storage=storage, search={"population": 2, "generations": 0})
        )
        assert cluster.await_end("keyless")["phase"] == "Succeeded"
    searchrun("trials", "keyless", env=cluster.environment, check=True)
    token = sts.asked[-1]["WebIdentityToken"]
    assert reviewed(cluster, token) is None
    assert token not in str(operator.log)


def test_a_user_who_may_not_read_the_default_secrets_name_gets_no_guess(
    cluster, settings, minio, monkeypatch
):
    cluster.apply(minio.secret("searchrun-storage"))
    cluster.kubectl("create", "serviceaccount", "analyst")
    cluster.kubectl("create", "role", "analyst", "--verb=get", "--resource=secrets")
    binding = ("--role=analyst", "--serviceaccount=default:analyst")
    cluster.kubectl("create", "rolebinding", "analyst", *binding)
    token = cluster.kubectl("create", "token", "analyst").strip()
    api = config.new_client_from_config(str(cluster.write_kubeconfig("analyst", token)))
    monkeypatch.setattr(Kube, "from_kubeconfig", lambda _: Kube(api, "default"))

    assert open_cluster_store(None, "searchrun-storage", ()).get("ready") == b"yes"
    with pytest.raises(KubeError, match="configmaps"):
        open_cluster_store(None, None, ())
