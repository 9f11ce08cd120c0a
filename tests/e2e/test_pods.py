"""The real images in real Pods, installed by the chart, under its RBAC and with its MinIO."""

from itertools import takewhile

from tests.support import (
    TINY,
    cmapss_table,
    findings,
    manifest,
    real_data,
    searchrun,
    trials_of,
    write_cmapss,
)
from tests.testbed.images import ARCHIVES
from tests.testbed.node import add_volume, pretend_gpus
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
    assert len(stored(cluster, "trials/*/*/curve.json")) == sum(t["epochs"] > 0 for t in trials)
    for member in status["front"]:
        assert stored(cluster, member["model"].removeprefix("s3://searchrun/"))


def test_a_search_on_nasas_fd001_carries_on_through_an_upgrade_of_the_chart(cluster):
    parts = {"uri": "train", "testUri": "test", "testLabelsUri": "RUL"}
    files = {field: real_data(f"cmapss/{part}_FD001.txt") for field, part in parts.items()}
    data = {
        field: searchrun("upload", file, env=cluster.environment, check=True).stdout.strip()
        for field, file in files.items()
    }
    search, execution = {"population": 4, "generations": 1}, {"candidatesPerJob": "auto"}
    evaluation = {"strategy": "hybrid"}
    cluster.apply(
        manifest("fd001", data=data, search=search, evaluation=evaluation, execution=execution)
    )
    eventually(lambda: cluster.status("fd001").get("phase") == "Searching")
    cluster.install_chart("--set=trainer.gpus=0", "--set=trainer.parallelism=2", "--wait")
    status = cluster.await_end("fd001", timeout=600)
    assert (status["phase"], status["trials"]["failed"]) == ("Succeeded", 0)
    assert status["best"]["testError"] < 20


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
    eventually(lambda: "Insufficient nvidia.com/gpu" in cluster.kubectl("get", "sr", "gpu"))
    pretend_gpus(cluster, 2)
    status = cluster.await_end("gpu")
    assert (status["phase"], status["reason"][:6], status["front"]) == ("Failed", "NoGPU:", [])
    trials = [job for job in cluster.jobs("gpu") if "-trial-" in job["metadata"]["name"]]
    assert any(job["status"].get("failed") for job in trials)
    assert not any(job["status"].get("succeeded") for job in trials)


def test_too_little_memory_is_named_and_more_lets_the_run_go_on(cluster):
    def apply(memory):
        cluster.apply(manifest("lean", TINY, search=ONE_PAIR, execution={"memory": memory}))
        return cluster.await_end("lean")

    assert apply("24Mi")["reason"].startswith("OutOfMemory")
    assert apply("2Gi")["phase"] == "Succeeded"


def test_the_operator_never_restarted_and_logged_no_error(cluster):
    selector = "--selector=app.kubernetes.io/component=operator"
    (pod,) = cluster.get("pods", selector)["items"]
    assert pod["status"]["containerStatuses"][0]["restartCount"] == 0
    log = cluster.kubectl("logs", pod["metadata"]["name"])
    assert log
    assert " ERROR " not in log


def test_the_operators_image_is_under_300_mb():
    assert (ARCHIVES / "operator.tar").stat().st_size < 300e6
