"""Crashes, outages and meddling, against a real API server and MinIO, with instant trainers."""

import itertools
import os
import signal
import socket
import time
from contextlib import contextmanager
from random import Random

import pytest

from searchrun.cluster import loops
from searchrun.cluster.kube import Kube, KubeError
from searchrun.cluster.reconciler import Reconciler
from searchrun.engine.ledger import RunKey
from searchrun.engine.step import Engine
from searchrun.store.s3 import S3Store
from tests.support import manifest
from tests.testbed.control_plane import ControlPlane
from tests.testbed.instant_jobs import CONTROLLERS, InstantJobs
from tests.testbed.operator import Operator, install_without_pods
from tests.testbed.processes import eventually, free_port

OUTAGE_SECONDS = int(os.environ.get("SEARCHRUN_OUTAGE_SECONDS", "5"))
SEARCH = {"search": {"population": 3, "generations": 1}}
ONE_TRIAL_AT_A_TIME = {"parallelism": 1, "candidatesPerJob": 1}


@pytest.fixture(scope="module")
def cluster(processes):
    return ControlPlane(processes, controllers=CONTROLLERS)


@pytest.fixture(scope="module")
def black_hole():
    """An endpoint that accepts connections and never answers."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        yield f"http://127.0.0.1:{server.getsockname()[1]}"


@pytest.fixture(scope="module")
def settings(cluster, minio, black_hole):
    endpoints = f"--set=storage.allowedEndpoints={{{black_hole}}}"
    return install_without_pods(cluster, minio, endpoints, "--set=trainer.keepJobsSeconds=1")


@pytest.fixture
def jobs(cluster, minio):
    yield InstantJobs(cluster.kube, S3Store(minio.settings, retries=0))
    cluster.kubectl("delete", "searchruns", "--all", "--wait=false")
    eventually(lambda: not cluster.kube.find("jobs"))


@pytest.fixture
def operator(cluster, settings):
    operator = Operator(cluster, settings)
    yield operator
    assert operator.server.process.poll() is None
    operator.server.kill()


def create(cluster, name, **changes):
    resource = cluster.kube.create("searchruns", manifest(name, SEARCH, **changes))
    return RunKey(name, resource["metadata"]["uid"])


def front(status):
    assert (status["phase"], status["trials"]["failed"]) == ("Succeeded", 0)
    return [(member["genes"], member["validationError"]) for member in status["front"]]


class Crash(BaseException):
    pass


def drive(cluster, settings, jobs, run, crash_after=None):
    """Reconcile to the end, starting afresh after a crash. Returns the number of writes."""
    writes = itertools.count(1)

    def wrote():
        if next(writes) == crash_after:
            raise Crash

    class CrashingKube(Kube):
        def _call(self, method, *arguments, **options):
            answer = super()._call(method, *arguments, **options)
            return answer if method == "GET" else wrote() or answer

    class CrashingStore(S3Store):
        def put(self, key, content):
            super().put(key, content)
            wrote()

    while True:
        reconciler = Reconciler(
            CrashingKube(cluster.kube.api, "default"), run, settings, CrashingStore
        )
        try:
            while reconciler.reconcile():
                jobs.end_all()
        except Crash:
            jobs.end_all()
        else:
            return next(writes) - 1


@pytest.mark.parametrize("algorithm", ["nsga2", "pbil", "random"])
def test_a_crash_after_any_write_changes_nothing_and_repeats_no_trial(
    cluster, settings, jobs, algorithm
):
    search = {"algorithm": algorithm}
    writes = drive(cluster, settings, jobs, create(cluster, "calm", search=search))
    calm = cluster.status("calm")
    assert writes > 30
    for number in range(1, writes + 1):
        drive(cluster, settings, jobs, create(cluster, f"crash-{number}", search=search), number)
        status = cluster.status(f"crash-{number}")
        assert (front(status), status["trials"]) == (front(calm), calm["trials"]), number
    assert set(jobs.trained.values()) == {1}


@pytest.mark.parametrize("seed", range(3))
def test_lost_and_stray_events_double_pods_and_deleted_jobs_change_nothing(
    cluster, settings, jobs, monkeypatch, seed
):
    drive(cluster, settings, jobs, create(cluster, "calm"))
    monkeypatch.setattr(loops, "PASS_SECONDS", 0.2)
    operator, rng = loops.Loops(cluster.kube, settings, lambda: 1), Random(seed)
    run, ended = create(cluster, "stormy"), []
    operator.resync()  # no event tells of the run, or of any of its Jobs

    def meddle():
        for _ in range(rng.randrange(3)):
            operator.wake("default", rng.choice([run, RunKey("stormy", "an-earlier-uid")]))
        if ended:
            jobs.write_results(rng.choice(ended))
        for job in jobs.unfinished():
            if rng.random() < 0.3:
                cluster.kube.delete(f"jobs/{job['metadata']['name']}")
            else:
                jobs.end(job)
                ended.append(job)
        return cluster.status("stormy").get("phase") == "Succeeded"

    eventually(meddle, pause=0.05)
    assert front(cluster.status("stormy")) == front(cluster.status("calm"))
    assert set(jobs.trained.values()) == {1}


@contextmanager
def without(server):
    server.kill()
    yield
    time.sleep(OUTAGE_SECONDS)
    server.start()


def test_a_run_outlasts_outages_a_rotated_token_a_full_bucket_and_a_cut_record(
    cluster, settings, jobs, minio, operator
):
    def next_trial():
        """The operator takes a result in, and starts another Job."""
        (job,) = eventually(jobs.unfinished, tolerate=KubeError)
        jobs.end(job)
        return job

    changes = {"search": {"population": 8}, "execution": ONE_TRIAL_AT_A_TIME}
    run = create(cluster, "hardy", **changes)
    next_trial(), next_trial()

    (job,) = eventually(jobs.unfinished)
    with without(minio.server):
        cluster.await_reason("hardy", "does not answer")
    eventually(lambda: "reason" not in cluster.status("hardy"))
    next_trial()

    with without(cluster.api_server):
        eventually(lambda: "does not answer" in str(operator.log))
        assert operator.get("/healthz") == ""
    eventually(lambda: cluster.kube.get("searchruns/hardy"), tolerate=KubeError)
    next_trial()

    operator.rotate_token()
    eventually(lambda: "Unauthorized" in str(operator.log))
    next_trial()

    (job,) = eventually(jobs.unfinished)
    operator.server.kill()
    jobs.end(job)
    jobs.store.put(f"{run.prefix}/generations/0000.json", b'{"format": 1, "candi')
    minio.limit_bucket(1)
    operator.server.start()
    cluster.await_reason("hardy", "QuotaExceeded")
    minio.limit_bucket(0)

    create(cluster, "calm", **changes)
    with jobs:
        hardy, calm = cluster.await_end("hardy"), cluster.await_end("calm")
    assert front(hardy) == front(calm)
    assert "generations/0000.json is damaged" in hardy["repaired"][0]
    assert set(jobs.trained.values()) == {1}


def test_of_two_operators_one_works_though_the_leader_freezes_wakes_and_stops(
    cluster, settings, jobs, operator
):
    def next_trial():
        (job,) = eventually(jobs.unfinished)
        jobs.end(job)

    eventually(lambda: operator.leads)
    second = Operator(cluster, settings.replace(port=free_port()), "second", alone=False)
    changes = {"search": {"population": 8}, "execution": ONE_TRIAL_AT_A_TIME}
    create(cluster, "shared", **changes)
    next_trial(), next_trial()
    assert not second.leads

    operator.server.process.send_signal(signal.SIGSTOP)
    next_trial(), next_trial()
    operator.server.process.send_signal(signal.SIGCONT)
    next_trial(), next_trial()
    assert (operator.leads, second.leads) == (False, True)

    second.server.process.terminate()
    assert second.server.process.wait(30) == 0
    holder = cluster.kube.get("leases/searchrun-operator")["spec"].get("holderIdentity")
    assert f"{holder} leads" not in str(second.log)
    create(cluster, "calm", **changes)
    with jobs:
        assert front(cluster.await_end("shared")) == front(cluster.await_end("calm"))
    assert set(jobs.trained.values()) == {1}


def test_a_store_that_hangs_holds_up_no_other_run(cluster, jobs, minio, operator, black_hole):
    cluster.apply(minio.secret("slow", endpoint=black_hole))
    for number in range(10):
        create(cluster, f"stuck-{number}", storage={"secretName": "slow"})
    create(cluster, "free")
    with jobs:
        assert front(cluster.await_end("free"))
    assert cluster.status("stuck-0") == {}  # its first request has not even timed out


@pytest.mark.parametrize("seed", range(3))
def test_random_edits_leave_no_orphan_job_and_no_stuck_run(cluster, jobs, operator, seed):
    rng, generations = Random(seed), {}

    def edit(name, **spec):
        cluster.kube.patch(f"searchruns/{name}", {"spec": spec})

    for _ in range(60):
        name, action = rng.choice("abc"), rng.choice(["suspend", "resume", "extend", "delete"])
        if name not in generations:
            create(cluster, name)
            generations[name] = 1
        elif action == "delete":
            cluster.kube.delete(f"searchruns/{name}")
            del generations[name]
        elif action == "extend":
            generations[name] += 1
            edit(name, search={"generations": generations[name]})
        else:
            edit(name, suspend=action == "suspend")
        time.sleep(rng.uniform(0, 0.1))
        for job in jobs.unfinished():
            if rng.random() < 0.7:
                jobs.end(job)

    with jobs:
        for name, count in generations.items():
            edit(name, suspend=False)
            create(cluster, f"calm-{name}", search={"generations": count})
            assert front(cluster.await_end(name)) == front(cluster.await_end(f"calm-{name}"))
    eventually(lambda: not cluster.kube.find("jobs"))


def test_a_suspended_run_has_no_jobs_and_a_run_is_deleted_with_the_operator_gone(
    cluster, jobs, settings
):
    reconciler = Reconciler(cluster.kube, run := create(cluster, "paused"), settings)
    for suspend, phase, count in ((False, "Preparing", 1), (True, "Suspended", 0)) * 2:
        cluster.kube.patch("searchruns/paused", {"spec": {"suspend": suspend}})
        reconciler.reconcile()
        assert (cluster.status("paused")["phase"], len(jobs.unfinished())) == (phase, count)
    cluster.kube.patch("searchruns/paused", {"spec": {"suspend": False}})
    reconciler.reconcile()
    cluster.kubectl("delete", "searchrun/paused", "--timeout=10s")
    eventually(lambda: not cluster.kube.find("jobs"))
    assert jobs.store.keys(run.prefix)


def test_an_unexpected_exception_gives_the_run_a_reason_until_it_passes(
    cluster, jobs, settings, monkeypatch
):
    reconciler = Reconciler(cluster.kube, create(cluster, "buggy"), settings)
    with monkeypatch.context() as patch:
        patch.setattr(Engine, "step", lambda *_: 1 / 0)
        assert reconciler.reconcile()
    assert cluster.status("buggy")["reason"].startswith("InternalError: ZeroDivisionError")
    reconciler.reconcile()
    assert "reason" not in cluster.status("buggy")


def test_a_job_carries_its_template_and_its_queue_and_is_replaced_while_it_waits(
    cluster, jobs, settings
):
    template = {
        "nodeSelector": {"pool": "a100"},
        "tolerations": [{"key": "spot", "operator": "Exists"}],
        "priorityClassName": "batch",
        "imagePullSecrets": [{"name": "registry"}],
        "resources": {"limits": {"memory": "9Gi"}, "requests": {"cpu": 1}},
    }
    execution = {"podTemplate": template, "queueName": "team-a", "parallelism": 1, "cpus": 2}
    execution |= {"gpus": 1, "gpuResource": "nvidia.com/mig-1g.10gb"}
    reconciler = Reconciler(cluster.kube, create(cluster, "placed", execution=execution), settings)
    for step in (reconciler.reconcile, jobs.end_all, reconciler.reconcile):
        step()
    (job,) = jobs.unfinished()
    pod = job["spec"]["template"]["spec"]
    assert job["metadata"]["labels"]["kueue.x-k8s.io/queue-name"] == "team-a"
    assert [toleration["key"] for toleration in pod["tolerations"]] == ["spot", "nvidia.com/gpu"]
    assert all(pod[key] == template[key] for key in template.keys() - {"tolerations", "resources"})
    limits = {"cpu": "2", "memory": "9Gi", "nvidia.com/mig-1g.10gb": "1"}
    assert pod["containers"][0]["resources"] == {
        "limits": limits,
        "requests": limits | {"cpu": "1"},
    }

    cluster.kube.patch(f"jobs/{job['metadata']['name']}", {"spec": {"suspend": True}})  # as Kueue
    reconciler.reconcile()
    assert cluster.status("placed")["reason"].startswith("Queued")
    cluster.kube.patch("searchruns/placed", {"spec": {"execution": {"queueName": "team-b"}}})
    reconciler.reconcile()
    assert jobs.unfinished()[0]["metadata"]["labels"]["kueue.x-k8s.io/queue-name"] == "team-b"


def test_metrics_follow_a_run_and_an_unlisted_namespace_is_left_alone(cluster, jobs, operator):
    cluster.kubectl("create", "namespace", "other")
    cluster.apply(manifest("foreign"), "--namespace=other")
    create(cluster, "counted")
    with jobs:
        succeeded = cluster.await_end("counted")["trials"]["succeeded"]
    line = f'searchrun_trials{{namespace="default",run="counted",state="succeeded"}} {succeeded}.0'
    eventually(lambda: line in operator.get("/metrics"))
    assert "status" not in cluster.get("searchrun/foreign", "--namespace=other")
    rights = ("auth", "can-i", "--list", "--as=system:serviceaccount:default:searchrun-operator")
    assert "secrets" in cluster.kubectl(*rights)
    assert "secrets" not in cluster.kubectl(*rights, "--namespace=other")
    cluster.kubectl("delete", "searchrun/counted")
    eventually(lambda: "counted" not in operator.get("/metrics"))
