"""The operator as a process, with the chart's settings and RBAC, a real API server and MinIO."""

import json
import sys

import pytest

from searchrun.store.s3 import S3Store
from tests.support import TINY, findings, manifest, searchrun, trials_of
from tests.testbed.control_plane import ControlPlane
from tests.testbed.kubelet import Kubelet
from tests.testbed.operator import Operator, install_without_pods
from tests.testbed.processes import eventually, free_port
from tests.testbed.programs import ROOT, CommandError, run
from tests.wrong_specs import WRONG_SPECS

ONE_PAIR = {"population": 2, "generations": 0}


@pytest.fixture(scope="module")
def cluster(processes):
    return ControlPlane(processes)


@pytest.fixture(scope="module", autouse=True)
def operator(cluster, minio):
    cluster.kubectl("label", "namespace/default", "pod-security.kubernetes.io/enforce=restricted")
    return Operator(cluster, install_without_pods(cluster, minio))


@pytest.fixture(scope="module")
def kubelet(cluster, operator):
    with Kubelet(cluster) as running:
        yield running


@pytest.mark.parametrize(("changes", "field"), WRONG_SPECS, ids=str)
def test_a_wrong_spec_is_refused_with_the_fields_name(cluster, changes, field):
    with pytest.raises(CommandError, match=f"spec.{field}"):
        cluster.apply(manifest(**changes), "--dry-run=server")


def test_the_api_server_fills_in_defaults_and_accepts_all_that_is_shipped(cluster):
    spec = json.loads(cluster.apply(manifest(), "--dry-run=server", "-o=json"))["spec"]
    assert (spec["search"]["population"], spec["evaluation"]["epochs"]) == (20, 30)
    cluster.kubectl("create", "namespace", "searchrun")
    for path in ("manifests/examples", "manifests/install.yaml", "crds"):
        assert "dry run" in cluster.kubectl("apply", "--dry-run=server", "-f", ROOT / path)


def test_a_run_finds_what_it_finds_locally_though_the_operator_is_killed(
    cluster, operator, kubelet, minio, tiny_locally
):
    cluster.apply(manifest("tiny", TINY, execution={"parallelism": 4}))
    eventually(lambda: cluster.status("tiny").get("trials", {}).get("running"))
    operator.server.kill()
    operator.server.start()
    cluster.kubectl("wait", "--for=condition=Succeeded", "searchrun/tiny", "--timeout=240s")

    status, trials = cluster.status("tiny"), trials_of("tiny", env=cluster.environment)
    assert findings(status, trials) == tiny_locally.findings
    assert len(cluster.jobs("tiny")) == 1 + len(trials) + 1
    store = S3Store(minio.settings)
    assert store.keys(
        status["best"]["model"].removeprefix("s3://searchrun/").removesuffix("/model.keras")
    )
    trained = next(trial for trial in trials if trial["epochs"])
    assert any(key.endswith("curve.json") for key in store.keys(f"trials/{trained['id']}"))

    header, row = (line.split() for line in cluster.kubectl("get", "sr", "tiny").splitlines())
    assert " ".join(header) == "NAME PHASE GENERATION TRIALS BEST PARAMETERS HYPERVOLUME REASON AGE"
    best = status["best"]
    shown = ("Succeeded", 1, len(trials), best["validationError"], best["parameters"])
    assert row[1:7] == [*map(str, shown), str(status["hypervolume"])]
    events = cluster.get("events", "--field-selector=involvedObject.name=tiny")["items"]
    assert {"Generation", "Finishing", "Succeeded"} <= {event["reason"] for event in events}

    cluster.apply(manifest("again", TINY))
    assert cluster.await_end("again")["trials"]["succeeded"] == 0
    assert len(cluster.jobs("again")) == 2


def test_every_command_reads_a_run_with_only_a_kubeconfig(cluster, kubelet, tmp_path):
    (folder := tmp_path / "two files").mkdir()
    for name, days in (("a.csv", range(1, 60)), ("b.csv", range(60, 120))):
        (folder / name).write_text(
            "t,y\n" + "".join(f"{day},{day % 7 + day % 3}\n" for day in days)
        )
    uri = searchrun("upload", folder, env=cluster.environment, check=True).stdout.strip()
    search = ONE_PAIR | {"algorithm": "pbil", "initial": [{"decomposition": "stl", "loFrac": 0.3}]}
    spec = manifest(
        data={"uri": uri},
        forecast={"time": ["t"]},
        search=search,
        evaluation={"epochs": 2},
        execution={"candidatesPerJob": 2},
    )
    code = (
        "import sys; from searchrun.client import Spec, submit\n"
        "run = submit('days', Spec.model_validate_json(sys.argv[1]))\n"
        "print(run.wait(120).phase, len(run.trials()))"
    )
    waited = run(sys.executable, "-c", code, json.dumps(spec["spec"]), env=cluster.environment)
    assert waited.split()[0] == "Succeeded"
    assert cluster.status("days")["report"].endswith(".html")
    for command in (["export", "--out", "model"], ["report"], ["compare"]):
        searchrun(*command, "days", env=cluster.environment, cwd=tmp_path, check=True)
    assert "Components" in (tmp_path / "days.html").read_text()
    assert (
        searchrun("predict", tmp_path / "model", folder).stdout.splitlines()[1].startswith("120,1,")
    )
    cluster.kubectl("patch", "sr/days", "--type=merge", '--patch={"spec": {"suspend": true}}')
    with pytest.raises(CommandError, match=r"spec.forecast: .*cannot change"):
        cluster.kubectl(
            "patch", "sr/days", "--type=merge", '--patch={"spec": {"forecast": {"time": "y"}}}'
        )


def test_only_what_keeps_a_runs_meaning_can_change(cluster, kubelet):
    def apply(search=ONE_PAIR, **changes):
        execution = {"candidatesPerJob": "auto"} | changes.pop("execution", {})
        cluster.apply(manifest("grow", TINY, search=search, execution=execution, **changes))

    apply(seed=5)
    assert cluster.await_end("grow")["progress"] == {"generation": 0, "generations": 0}
    apply(seed=5, search=ONE_PAIR | {"generations": 1}, execution={"parallelism": 1})
    assert cluster.await_end("grow")["progress"] == {"generation": 1, "generations": 1}
    for changes, message in (
        ({"seed": 6}, "spec.seed: .*cannot change"),
        ({"seed": 5}, "spec.search.generations: .*can only grow"),
        ({"seed": 5, "execution": {"gpus": 1}}, "spec.execution.gpus: .*cannot change"),
    ):
        with pytest.raises(CommandError, match=message):
            apply(**changes)


def test_bad_data_fails_the_run_with_its_cause_before_any_gpu_job(cluster, kubelet, tmp_path):
    (file := tmp_path / "cut.txt").write_text("1 1 0.5\n")
    uploaded = searchrun("upload", file, env=cluster.environment).stdout.strip()
    causes = {
        uploaded: "BadData: s3://searchrun/datasets/cut.txt has 3 columns where C-MAPSS",
        "s3://searchrun/absent.txt": "BadData: s3://searchrun/absent.txt: Object does not exist",
        "train.txt": "BadData: train.txt is a path",
        "../proc/self/environ.txt": "leads out of the volume",
    }
    for number, uri in enumerate(causes):
        data = {"uri": uri} | ({"claimName": "exports"} if ".." in uri else {})
        cluster.apply(manifest(f"bad-{number}", data=data, execution={"gpus": 1}))
    for number, cause in enumerate(causes.values()):
        assert cluster.await_end(f"bad-{number}")["phase"] == "Failed"
        assert cause in cluster.kubectl("get", "sr", f"bad-{number}")
        assert "nvidia.com/gpu" not in json.dumps(cluster.jobs(f"bad-{number}"))


def test_trials_ask_for_a_gpu_and_deleting_the_run_takes_its_jobs(cluster, kubelet):
    def pods():
        jobs = cluster.jobs("gpu")
        return [job["spec"]["template"] for job in jobs if "-trial-" in job["metadata"]["name"]]

    cluster.apply(manifest("gpu", TINY, execution={"gpus": 1}))
    pod = eventually(pods)[0]["spec"]
    assert pod["containers"][0]["resources"]["limits"]["nvidia.com/gpu"] == "1"
    assert pod["containers"][0]["image"] == "localhost/searchrun-trainer-cuda:0.1.0"
    assert pod["automountServiceAccountToken"] is False
    cluster.kubectl("delete", "searchrun/gpu", "--timeout=10s")
    eventually(lambda: not cluster.jobs("gpu"))


def test_a_run_says_what_it_waits_for_and_goes_on_when_that_comes(
    cluster, operator, kubelet, minio
):
    quota = {"metadata": {"name": "none"}, "spec": {"hard": {"pods": "0"}}}
    cluster.apply({"apiVersion": "v1", "kind": "ResourceQuota", **quota})
    data = {"uri": "s3://searchrun/$(SEARCHRUN_S3_SECRET_KEY).txt"}
    cluster.apply(manifest("patient", data=data, storage={"secretName": "later"}))
    cluster.await_reason("patient", "Secret later in namespace default does not exist")
    cluster.apply(minio.secret("later", endpoint=f"http://127.0.0.1:{free_port()}"))
    cluster.await_reason("patient", "is not among the chart's storage.allowedEndpoints")
    cluster.apply(minio.secret("later", bucket="absent"))
    cluster.await_reason("patient", "NoSuchBucket")
    cluster.apply(minio.secret("later"))
    cluster.await_reason("patient", "exceeded quota")
    cluster.kubectl("delete", "resourcequota/none")

    assert cluster.await_end("patient")["reason"].startswith(f"BadData: {data['uri']}")
    (job,) = cluster.jobs("patient")
    assert "$(" not in json.dumps(job["spec"])
    events = cluster.get("events")
    password = minio.settings.secret_key.get_secret_value()
    assert password not in json.dumps([operator.log, job, events, cluster.status("patient")])
    assert not [line for line in operator.log if line["severity"] == "error"]
