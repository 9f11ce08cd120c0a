"""The operator alone, under many runs whose trainers answer at once."""

import json
import re
import time
from collections import defaultdict
from pathlib import Path
from statistics import median

from benchmarks.common import Bench, scratch, table
from searchrun.cluster.jobs import NAME_LABEL
from searchrun.cluster.kube import Object
from searchrun.store.s3 import S3Store
from tests.support import manifest
from tests.testbed.control_plane import ControlPlane
from tests.testbed.instant_jobs import CONTROLLERS, InstantJobs
from tests.testbed.operator import Operator, install_without_pods
from tests.testbed.processes import Processes
from tests.testbed.stores import Minio

RUNS, POPULATION, GENERATIONS = 50, 20, 9


class _TimedJobs(InstantJobs):
    """Notes the time from a Job's end to its run's next Job, and the operator's CPU time."""

    def __init__(self, cluster: ControlPlane, minio: Minio, pid: int) -> None:
        super().__init__(cluster.kube, S3Store(minio.settings))
        self.pid = pid
        self.gaps: dict[str, list[float]] = defaultdict(list)
        self.cpu_by_trials: dict[int, float] = {}
        self._ended: dict[str, float] = {}

    def appeared(self, job: Object) -> None:
        if (run := job["metadata"]["labels"][NAME_LABEL]) in self._ended:
            self.gaps[run].append(time.perf_counter() - self._ended[run])
        super().appeared(job)

    def end(self, job: Object) -> None:
        self._ended[job["metadata"]["labels"][NAME_LABEL]] = time.perf_counter()
        super().end(job)
        user, system = Path(f"/proc/{self.pid}/stat").read_text().split()[13:15]
        self.cpu_by_trials[len(self.trained)] = (int(user) + int(system)) / 100


def _writes(cluster: ControlPlane, minio_folder: Path) -> tuple[float, float]:
    """A count of the API server's writes to what the operator touches, and MinIO's latest."""
    pattern = r'^apiserver_request_total\{.*resource="(?:searchruns|jobs|events)".*'
    pattern += r'verb="(?:POST|PUT|PATCH)".* (\S+)$'
    count = sum(map(float, re.findall(pattern, cluster.kubectl("get", "--raw", "/metrics"), re.M)))
    return count, max(p.stat().st_mtime for p in minio_folder.glob("*/drive/searchrun/**/xl.meta"))


def operator(bench: Bench) -> str:
    search = {"algorithm": "random", "population": POPULATION, "generations": GENERATIONS}
    spec = {"search": search, "evaluation": {"strategy": "full"}, "execution": {"parallelism": 1}}
    with scratch() as folder, Processes(folder) as processes:
        cluster, minio = ControlPlane(processes, controllers=CONTROLLERS), Minio(processes)
        pid = Operator(cluster, install_without_pods(cluster, minio)).server.process.pid
        with _TimedJobs(cluster, minio, pid) as jobs:
            cluster.kube.create("searchruns", manifest("alone", spec))
            cluster.await_end("alone")
            alone, done = jobs.gaps.pop("alone"), len(jobs.trained)
            started = time.perf_counter()
            for seed in range(RUNS):
                cluster.kube.create("searchruns", manifest(f"run-{seed}", spec, seed=seed))
            statuses = [cluster.await_end(f"run-{seed}", timeout=3600) for seed in range(RUNS)]
            seconds = time.perf_counter() - started
            time.sleep(6)
            before = _writes(cluster, folder)
            time.sleep(35)
            idle = _writes(cluster, folder) == before
        peak = int(re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())[0])

    def cpu(first: int) -> float:
        return jobs.cpu_by_trials[done + first + 1000] - jobs.cpu_by_trials[done + first]

    trials = sum(status["trials"]["succeeded"] for status in statuses)
    rows = [
        ["Runs that succeeded", sum(status["phase"] == "Succeeded" for status in statuses)],
        ["Trials, each in its own Job", f"{trials:,}"],
        ["Trials a second", trials / seconds],
        ["The largest status, KiB", max(len(json.dumps(status)) for status in statuses) / 1024],
        ["The operator's peak memory, MiB", peak / 1024],
        ["Its CPU time for each of the first 1,000 trials, ms", cpu(0)],
        ["And of the last 1,000, ms", cpu(trials - 1000)],
        ["Writes in 35 idle seconds", "none" if idle else "SOME"],
        ["Median from a Job's end to the run's next Job, one run, s", median(alone)],
        ["The same with all runs at once, s", median(g for v in jobs.gaps.values() for g in v)],
    ]
    return table(["", "Measured"], rows)
