"""The real images in real Pods, installed by the chart, under its RBAC and with its MinIO."""

import json
import re
import tarfile
import time
from itertools import takewhile

import pytest

from tests.scripts import EPOCHS, scripted
from tests.support import (
    TINY,
    cmapss_table,
    example,
    findings,
    manifest,
    real_data,
    run_file,
    searchrun,
    status_of,
    trials_of,
    write_cmapss,
)
from tests.testbed.images import ARCHIVES, BUSYBOX
from tests.testbed.node import CHART_VALUES, add_volume, freeze, pretend_gpus, remove_gpu_image
from tests.testbed.processes import eventually

ONE_PAIR = {"population": 2, "generations": 0}


def stored(cluster, pattern):
    """The objects of the chart's bucket, seen on MinIO's volume."""
    return list((cluster.folder / "minio/data/searchrun").glob(pattern))


def test_a_hybrid_search_finds_in_pods_what_it_finds_locally(cluster, tiny_locally):
    with cluster.watch("searchruns", "{.status.phase}") as phases:
        cluster.apply(manifest("tiny", TINY))
        cluster.kubectl("wait", "--for=condition=Succeeded", "searchrun/tiny", "--timeout=400s")
        shown = dict.fromkeys(takewhile("Succeeded".__ne__, phases))
    assert list(shown)[-2:] == ["Searching", "Finishing"]
    status, trials = cluster.status("tiny"), trials_of("tiny", env=cluster.environment)
    assert {trial["mode"] for trial in trials} == {"score", "short", "full"}
    assert findings(status, trials) == tiny_locally.findings
    assert len(cluster.jobs("tiny")) == 1 + len(trials) + 1
    assert len(stored(cluster, "trials/*/*/*/curve.json")) == sum(t["epochs"] > 0 for t in trials)
    for member in status["front"]:
        assert stored(cluster, member["model"].removeprefix("s3://searchrun/"))


def test_a_default_search_on_nasas_fd001_finishes_from_uploaded_files_in_few_jobs(cluster):
    parts = {"uri": "train", "testUri": "test", "testLabelsUri": "RUL"}
    files = {field: real_data(f"cmapss/{part}_FD001.txt") for field, part in parts.items()}
    data = {
        field: searchrun("upload", file, env=cluster.environment, check=True).stdout.strip()
        for field, file in files.items()
    }
    cluster.apply(manifest("fd001", data=data))
    status = cluster.await_end("fd001", timeout=600)
    assert (status["phase"], status["trials"]["failed"]) == ("Succeeded", 0)
    assert status["best"]["testError"] < 13
    assert len(cluster.jobs("fd001")) <= 25


@pytest.mark.parametrize("algorithm", ["bayesian", "pbil"])
def test_the_scikit_learn_example_finds_a_front_of_two_objectives(cluster, algorithm, tmp_path):
    resource = example("forest", search={"algorithm": algorithm, "generations": 1})
    cluster.apply(resource | {"metadata": {"name": algorithm}})
    status = cluster.await_end(algorithm)
    assert (status["phase"], status["trials"]["failed"]) == ("Succeeded", 0)
    nodes, accuracies = (
        [m["objectives"][name] for m in status["front"]] for name in ("nodes", "accuracy")
    )
    assert (len(nodes) > 1, nodes, accuracies) == (True, sorted(nodes), sorted(accuracies))
    searchrun("export", algorithm, "--out", tmp_path, env=cluster.environment, check=True)
    assert (tmp_path / "forest.pickle").stat().st_size > 1000


def test_the_shell_example_runs_in_an_image_with_no_python_and_no_c_library(cluster, tmp_path):
    resource = example("shell", custom={"image": BUSYBOX})
    cluster.apply(resource)
    status, local = cluster.await_end("shell"), status_of(run_file(tmp_path, resource))
    assert (status["phase"], status["trials"]["failed"]) == ("Succeeded", 0)
    assert status["best"]["genes"] == local["best"]["genes"]


def test_an_evicted_trainer_that_saves_on_sigterm_carries_on_from_there(cluster, tmp_path):
    script = f"""cd $SEARCHRUN_CHECKPOINT; echo "from $SEARCHRUN_EPOCH" >> ../artifacts/starts
    trap 'sleep 2; touch модель; ln -s модель latest; exit 143' TERM
    [ $SEARCHRUN_EPOCH = 0 -o -f latest ] || exit 1
    {EPOCHS} report 1; while [ $e = 3 ]; do echo waiting; sleep 0.2; done; done"""
    custom = {"image": BUSYBOX, "epochs": 5}
    changes = {"evaluation": {"strategy": "full"}, "execution": {"gpus": 0}}
    cluster.apply(scripted(script, [1], custom=custom, **changes))
    (pod,) = eventually(lambda: trial_pods(cluster, "own"))
    cluster.kubectl("wait", "--for=condition=Ready", f"pod/{pod['name']}", "--timeout=120s")
    eventually(lambda: "waiting" in cluster.kubectl("logs", pod["name"]))
    evict(cluster, pod)
    status = cluster.await_end("own")
    assert (status["phase"], status["best"]["epochs"]) == ("Succeeded", 5)
    searchrun("export", "own", "--out", tmp_path, env=cluster.environment, check=True)
    assert (tmp_path / "starts").read_text() == "from 0\nfrom 3\n"


def test_data_is_read_from_a_volume(cluster):
    add_volume(cluster, "exports", folder := cluster.folder / "exports")
    write_cmapss(folder / "train.txt", cmapss_table([90, 120, 140]))
    claim = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Mi"}}}
    kind = {"apiVersion": "v1", "kind": "PersistentVolumeClaim"}
    cluster.apply(kind | {"metadata": {"name": "exports"}, "spec": claim})
    for name, uri in (("present", "train.txt"), ("absent", "other.txt")):
        data, execution = {"uri": uri, "claimName": "exports"}, {"candidatesPerJob": 2}
        cluster.apply(manifest(name, TINY, data=data, search=ONE_PAIR, execution=execution))
    assert cluster.await_end("present")["phase"] == "Succeeded"
    assert cluster.await_end("absent")["reason"] == "BadData: other.txt: No such file or directory"


def test_a_trial_waits_for_a_gpu_and_fails_if_it_cannot_see_it(cluster):
    pretend_gpus(cluster, 0)
    cluster.apply(manifest("gpu", TINY, search=ONE_PAIR, execution={"gpus": 1}))
    cluster.await_reason("gpu", "Insufficient nvidia.com/gpu")
    pretend_gpus(cluster, 2)
    status = cluster.await_end("gpu")
    assert (status["phase"], status["reason"][:6]) == ("Failed", "NoGPU:")
    assert not any(member["genes"] for member in status["front"])
    trials = [job for job in cluster.jobs("gpu") if "-trial-" in job["metadata"]["name"]]
    assert any(job["status"].get("failed") for job in trials)
    assert not any(job["status"].get("succeeded") for job in trials)


def test_too_little_memory_is_named_and_more_lets_the_run_go_on(cluster):
    def apply(memory):
        execution = {"podTemplate": {"resources": {"limits": {"memory": memory}}}}
        cluster.apply(manifest("lean", TINY, seed=9, search=ONE_PAIR, execution=execution))
        return cluster.await_end("lean")

    starved = apply("280Mi")
    assert (starved["phase"], starved["reason"][:12]) == ("Failed", "OutOfMemory:")
    fed = apply("2Gi")
    assert (fed["phase"], fed["trials"]["failed"]) == ("Succeeded", 0)


def test_a_bad_image_and_a_bad_selector_are_named_and_the_run_goes_on_without_them(cluster):
    def apply(**selector):
        execution = {"podTemplate": {"nodeSelector": selector}, "gpus": 1}
        cluster.apply(manifest("placed", TINY, search=ONE_PAIR, execution=execution))

    apply(disk="none")
    cluster.await_reason("placed", "Unschedulable")
    remove_gpu_image()
    apply()
    cluster.await_reason("placed", "ErrImageNeverPull")
    pretend_gpus(cluster, 0)
    eventually(lambda: cluster.status("placed")["phase"] == "Searching")
    cluster.kubectl("delete", "searchrun/placed")


def test_eviction_a_hang_an_outage_and_an_upgrade_change_nothing(cluster, tmp_path):
    changes = {"rul": {"stride": 1}, "evaluation": {"strategy": "full", "epochs": 300}}
    resource = manifest(
        "hardy", TINY, search=ONE_PAIR, execution={"stallTimeout": "20s"}, **changes
    )
    status = status_of(run_file(tmp_path, resource))
    undisturbed = findings(status, trials_of("hardy", "--store", tmp_path / "store"))

    cluster.apply(resource)
    uid = cluster.kube.get("searchruns/hardy")["metadata"]["uid"]
    eventually(lambda: len(stored(cluster, f"trials/*/{uid}-*/progress")) == 2)
    first, second = trial_pods(cluster, "hardy")
    evict(cluster, first)
    freeze(second["uid"])
    cluster.await_reason("hardy", "Hung")
    evicted = first["labels"]["job-name"]
    cluster.kubectl("wait", "--for=condition=Complete", f"job/{evicted}", "--timeout=180s")
    log = cluster.kubectl("logs", f"job/{evicted}", "--tail=-1")
    assert int(re.findall(r"training from epoch (\d+)", log)[0]) > 0

    cluster.kubectl("scale", "deployment/searchrun-minio", "--replicas=0")
    cluster.await_reason("hardy", "StoreUnavailable")
    time.sleep(75)  # longer than a trainer goes on trying
    cluster.kubectl("scale", "deployment/searchrun-minio", "--replicas=1")
    cluster.install_chart(*CHART_VALUES, "--set=trainer.keepJobsSeconds=900", "--wait")
    status = cluster.await_end("hardy")
    assert findings(status, trials_of("hardy", env=cluster.environment)) == undisturbed


def evict(cluster, pod):
    eviction = {"apiVersion": "policy/v1", "kind": "Eviction", "metadata": {"name": pod["name"]}}
    cluster.kube.create(f"pods/{pod['name']}/eviction", eviction)


def trial_pods(cluster, name):
    selector = f"searchrun.dev/run={name},searchrun.dev/step=trial"
    return [pod["metadata"] for pod in cluster.kube.find("pods", labelSelector=selector)]


def test_the_chart_passes_its_own_test_and_the_operator_never_restarted(cluster):
    cluster.helm("test", "searchrun")
    (pod,) = cluster.kube.find("pods", labelSelector="app.kubernetes.io/component=operator")
    assert pod["status"]["containerStatuses"][0]["restartCount"] == 0
    log = map(json.loads, cluster.kubectl("logs", pod["metadata"]["name"]).splitlines())
    assert {line["severity"] for line in log} in ({"info"}, {"info", "warn"})


def test_runs_and_their_results_outlive_an_uninstall(cluster):
    cluster.apply(manifest("kept", TINY, search=ONE_PAIR))
    cluster.await_end("kept")
    before = trials_of("kept", env=cluster.environment)
    cluster.helm("uninstall", "searchrun", "--wait")
    cluster.install_chart(*CHART_VALUES, "--wait")
    assert trials_of("kept", env=cluster.environment) == before != []


def test_the_trainers_image_looks_for_a_driver_where_gke_mounts_it():
    with tarfile.open(ARCHIVES / "trainer.tar") as archive:
        (described,) = json.load(archive.extractfile("manifest.json"))
        variables = json.load(archive.extractfile(described["Config"]))["config"]["Env"]
    assert any(re.match("LD_LIBRARY_PATH=/usr/local/nvidia/lib64", each) for each in variables)


def test_the_operators_image_is_under_375_mb():
    assert (ARCHIVES / "operator.tar").stat().st_size < 375e6
