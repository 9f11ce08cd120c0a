"""Real Pods beside what real clusters have: injected sidecars, volumes that fail, two operators."""

from tests.support import example, searchrun
from tests.testbed.images import BUSYBOX
from tests.testbed.node import add_volume
from tests.testbed.processes import eventually
from tests.testbed.webhook import SIDECAR, patching_pods

OPERATORS = "app.kubernetes.io/component=operator"
SCRIPT = """
exec > $SEARCHRUN_ARTIFACTS/seen
echo "$NOTE $TOKEN $USER"
cat /mnt/weights/file
awk '$2 == "/dev/shm" || $2 == "/mnt/weights" {print $2, $4}' /proc/mounts
echo '{"loss": 1}' > $SEARCHRUN_REPORT
"""


def shell(name, **changes):
    """Three short Jobs."""
    custom = {"image": BUSYBOX} | changes.pop("custom", {})
    search = {"population": 2, "generations": 0} | changes.pop("search", {})
    execution = {"candidatesPerJob": 2} | changes.pop("execution", {})
    resource = example(
        "shell", custom=custom, search=search, execution=execution, evaluation={"strategy": "full"}
    )
    return resource | {"metadata": {"name": name}}


def trainer_pods(cluster, name):
    return cluster.kube.find("pods", labelSelector=f"searchrun.dev/run={name}")


def test_a_run_ends_though_a_sidecar_never_does(cluster):
    with patching_pods(cluster, "meshed", SIDECAR):
        cluster.apply(shell("meshed"))
        containers = set()

        def ended():
            for pod in trainer_pods(cluster, "meshed"):
                containers.add(tuple(each["name"] for each in pod["spec"]["containers"]))
            return cluster.status("meshed").get("phase") in ("Succeeded", "Failed")

        eventually(ended, timeout=180)
    status = cluster.status("meshed")
    assert (status["phase"], status["trials"]["failed"]) == ("Succeeded", 0)
    assert ("proxy", "trainer") in containers
    eventually(
        lambda: all(len(pod["spec"]["containers"]) == 1 for pod in trainer_pods(cluster, "meshed"))
    )


def test_a_mount_that_fails_is_named_and_a_trainer_gets_what_its_template_gives(cluster, tmp_path):
    add_volume(cluster, "weights", folder := cluster.folder / "weights", must_exist=True)
    folder.rmdir()
    claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Mi"}}}
    kind = {"apiVersion": "v1", "kind": "PersistentVolumeClaim"}
    cluster.apply(kind | {"metadata": {"name": "weights"}, "spec": claim})
    cluster.kubectl("create", "secret", "generic", "hub", "--from-literal=token=hush")
    token = {"name": "TOKEN", "valueFrom": {"secretKeyRef": {"name": "hub", "key": "token"}}}
    template = {
        "env": [token, {"name": "NOTE", "value": "$(TOKEN)"}],
        "claims": ["weights"],
        "sharedMemory": "200Mi",
    }
    custom = {"command": ["sh", "-c", SCRIPT], "objectives": [{"name": "loss"}], "epochs": 1}
    cluster.apply(shell("mounted", custom=custom, execution={"podTemplate": template}))
    cluster.await_reason("mounted", "FailedMount")

    folder.mkdir()
    (folder / "file").write_text("weights\n")
    assert cluster.await_end("mounted")["phase"] == "Succeeded"
    searchrun("export", "mounted", "--out", tmp_path, env=cluster.environment, check=True)
    variables, content, *mounts = (tmp_path / "seen").read_text().splitlines()
    assert (variables, content) == ("$(TOKEN) hush searchrun", "weights")
    options = dict(map(str.split, mounts))
    assert (options["/mnt/weights"][:2], "size=204800k" in options["/dev/shm"]) == ("ro", True)


def test_of_two_operators_one_works_and_the_other_takes_over(cluster):
    def leader():
        holder = cluster.kube.get("leases/searchrun-operator")["spec"].get("holderIdentity", "")
        return holder.partition("_")[0]

    first = eventually(leader)
    cluster.kubectl("scale", "deployment/searchrun-operator", "--replicas=2")
    cluster.kubectl("rollout", "status", "deployment/searchrun-operator", "--timeout=120s")
    cluster.apply(shell("shared"))
    eventually(lambda: cluster.status("shared").get("phase") == "Searching")
    assert leader() == first
    cluster.kubectl("delete", "pod", first, "--wait=false")
    status = cluster.await_end("shared")
    assert (status["phase"], status["trials"]["failed"], leader() != first) == (
        "Succeeded",
        0,
        True,
    )
    eventually(
        lambda: [job["status"].get("succeeded") for job in cluster.jobs("shared")] == [1, 1, 1]
    )
    cluster.kubectl("scale", "deployment/searchrun-operator", "--replicas=1")
    eventually(lambda: len(cluster.kube.find("pods", labelSelector=OPERATORS)) == 1)
