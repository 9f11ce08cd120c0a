"""The chart against a real API server, with Helm 3 and Helm 4."""

from functools import partial

import pytest
import yaml

from tests.support import manifest
from tests.testbed.control_plane import ControlPlane
from tests.testbed.instant_jobs import CONTROLLERS
from tests.testbed.operator import Operator, install_without_pods
from tests.testbed.programs import CONTROL_PLANE, HELM_3, ROOT, CommandError


@pytest.fixture(scope="module")
def cluster(processes):
    return ControlPlane(processes, controllers=CONTROLLERS)


@pytest.mark.parametrize(("major", "packages"), [(3, HELM_3), (4, CONTROL_PLANE)], ids=["3", "4"])
def test_credentials_the_volume_and_the_crd_outlive_upgrades_and_an_uninstall(
    cluster, major, packages
):
    helm, install = (partial(f, packages=packages) for f in (cluster.helm, cluster.install_chart))
    kept = ("secret/searchrun-storage", "pvc/searchrun-minio", "crd/searchruns.searchrun.dev")

    def state():
        return [(o["metadata"]["uid"], o.get("data")) for o in cluster.get(*kept)["items"]]

    assert helm("version", "--short").startswith(f"v{major}.")
    install()
    before = state()
    install("--set=trainer.gpus=0")
    helm("uninstall", "searchrun")
    install()
    assert state() == before
    helm("uninstall", "searchrun")


@pytest.mark.parametrize(
    ("value", "named"),
    [
        ("trainer.gpu=0", "gpu"),
        ("trainer.gpus=-1", "gpus"),
        ("storage.existingSecret=no", "Secret no"),
    ],
)
def test_a_wrong_value_is_refused_by_name(cluster, value, named):
    with pytest.raises(CommandError, match=f"(?s)Error.*{named}"):
        cluster.install_chart("--set", value)


def test_a_private_registry_and_a_service_monitor_are_rendered(cluster):
    values = "images.registry=registry.example.com,images.pullSecrets={key}"
    rendered = cluster.helm(
        "template", ROOT / "charts/searchrun", "--set", values, "--set=metrics.serviceMonitor=true"
    )
    objects = list(yaml.safe_load_all(rendered))
    pods = [o["spec"]["template"]["spec"] for o in objects if o["kind"] == "Deployment"]
    assert [pod["imagePullSecrets"] for pod in pods] == [[{"name": "key"}]] * 2
    assert "localhost/" not in rendered
    assert "ServiceMonitor" in {o["kind"] for o in objects}


def test_with_all_namespaces_a_run_anywhere_is_served_from_its_own_namespaces_secret(
    cluster, minio
):
    Operator(cluster, install_without_pods(cluster, minio, "--set=operator.allNamespaces=true"))
    cluster.kubectl("create", "namespace", "team")
    cluster.apply(manifest(), "--namespace=team")
    wait = ("wait", "--namespace=team", "searchrun/example", "--timeout=60s")
    cluster.kubectl(*wait, "--for=jsonpath={.status.reason}")
    assert "Secret ours in namespace team does not exist" in cluster.kubectl("get", "sr", "-A")
    cluster.apply(minio.secret("ours"), "--namespace=team")
    cluster.kubectl(*wait, "--for=jsonpath={.status.phase}=Preparing")
