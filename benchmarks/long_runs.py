"""Single runs of very many trials, whose trainers answer at once.

`python -m benchmarks.long_runs FOLDER CASE` drives the engine in a process that has imported all
of the operator. A real operator then takes the run up from MinIO.
"""

import json
import re
import subprocess
import sys
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from pathlib import Path
from random import Random
from typing import Any

from searchrun.api.base import digest
from searchrun.api.requests import Request
from searchrun.api.results import Outcome, Result, Trained
from searchrun.api.spec import Spec
from searchrun.engine.jobs import Job
from searchrun.engine.ledger import Ledger, RunKey
from searchrun.engine.needs.plan import Platform
from searchrun.engine.step import Engine, Facts
from searchrun.report.page import publish_report
from searchrun.store.folder import FolderStore
from tests.instant import answer

_WIDE = {"filters": {"min": 2, "max": 200}, "dense": {"min": 10, "max": 1000}}
_LARGEST = {
    "image": "mine",
    "command": ["train"],
    "epochs": 1000,
    "objectives": [{"name": name} for name in ("rmse", "size", "time")],
    "genes": [
        {"name": f"gene{n:028}", "values": [f"{v:064}" for v in range(8)]} for n in range(32)
    ],
}
_FLEET = {"data": {"uri": "builtin:fleet"}, "rul": {}}
CASES: dict[str, dict[str, Any]] = {
    "`full`": _FLEET
    | {
        "preset": "paper",
        "search": {"algorithm": "random", "population": 500, "generations": 199, "space": _WIDE},
        "evaluation": {"strategy": "full"},
        "execution": {"candidatesPerJob": "auto"},
    },
    "`adaptive`": _FLEET | {"search": {"population": 500, "generations": 78, "space": _WIDE}},
    "`adaptive`, three objectives": {
        "custom": _LARGEST,
        "search": {"population": 500, "generations": 9},
        "execution": {"candidatesPerJob": 100},
    },
    "The largest spec": {
        "custom": _LARGEST,
        "search": {"algorithm": "random", "population": 500, "generations": 1000},
        "evaluation": {"strategy": "full"},
        "execution": {"candidatesPerJob": 100},
    },
}
RUN = RunKey("long", "uid")


class _Store(FolderStore):
    """Results are forgotten once they have been read, and nothing waits for the disk."""

    def __init__(self, root: Path) -> None:
        super().__init__(root)
        self.results: dict[str, bytes] = {}

    def put(self, key: str, content: bytes) -> None:
        (path := self.root / key).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)

    def get(self, key: str, limit: int | None = None) -> bytes | None:
        return self.results.get(key) or super().get(key, limit)


def _answer(request: Request) -> Outcome:
    if request.kind != "trial" or "filters" in request.genes:
        return answer(request)
    rng = Random(digest(request.genes))
    levels = {name: rng.random() for name in ("rmse", "size", "time")}
    curves = {
        n: [level + 1 / (1 + e) for e in range(request.epochs)] for n, level in levels.items()
    }
    return Trained(curves=curves, checkpoint=f"{request.output}/checkpoint")


def drive(folder: Path, case: str) -> dict[str, Any]:
    """Only the engine's own steps are timed."""
    store, spec = _Store(folder), Spec.model_validate(CASES[case])
    engine = Engine(Ledger(store, RUN), Platform(parallelism=4))
    running: deque[Any] = deque()
    ended: list[Job] = []
    seconds, by_generation = 0.0, {}
    while True:
        jobs = [Job(each.outputs, working=True) for each in running] + ended
        started = time.process_time()
        decision = engine.step(Facts(spec, 1, 0, jobs))
        seconds += time.process_time() - started
        if (status := decision.status).ended:
            break
        if status.phase == "Searching":
            by_generation.setdefault(
                status.progress.generation, (len(engine.ledger.trials), seconds)
            )
        running += decision.start
        done = running.popleft()
        results = {
            r.result_key: Result(run=RUN.id, seconds=2, outcome=_answer(r)) for r in done.requests
        }
        store.results = {key: result.as_bytes() for key, result in results.items()}
        ended = [Job(done.outputs, ended=True)]
    publish_report(engine.ledger.snapshot(status), store, RUN.prefix, 0)
    marks = list(by_generation.values())
    tenth = max(1, len(marks) // 10)
    pairs = ((marks[0], marks[tenth]), (marks[-1 - tenth], marks[-1]))
    return {
        "trials": len(engine.ledger.trials),
        "reason": status.reason,
        "milliseconds": [1000 * (b[1] - a[1]) / (b[0] - a[0]) for a, b in pairs],
        "memory": peak_memory("self"),
    }


def peak_memory(process: int | str) -> float:
    """In MiB."""
    return int(re.findall(r"VmHWM:\s+(\d+)", Path(f"/proc/{process}/status").read_text())[0]) / 1024


def long_runs(bench: Any) -> str:
    from benchmarks.common import scratch, table
    from tests.testbed.control_plane import ControlPlane
    from tests.testbed.instant_jobs import CONTROLLERS
    from tests.testbed.operator import install_without_pods
    from tests.testbed.processes import Processes
    from tests.testbed.stores import Minio

    rows = []
    with scratch() as servers, Processes(servers) as processes:
        cluster, minio = ControlPlane(processes, controllers=CONTROLLERS), Minio(processes)
        settings = install_without_pods(cluster, minio)
        for case in CASES:
            with scratch() as folder:
                command = [sys.executable, "-m", "benchmarks.long_runs", folder, case]
                found = json.loads(subprocess.check_output(command))
                restart = _restart(cluster, minio, settings, folder, case)
            rows.append(
                [case, f"{found['trials']:,}", *found["milliseconds"], found["memory"], *restart]
            )
    header = ["Run", "Trials", "CPU ms a trial, first tenth", "Last tenth", "Peak MiB"]
    return table([*header, "Restart, s", "Its peak MiB"], rows)


def _restart(
    cluster: Any, minio: Any, settings: Any, folder: Path, case: str
) -> tuple[float, float]:
    """From the start of an operator's process until the resource shows the run's end."""
    from searchrun.store.s3 import S3Store
    from tests.support import manifest
    from tests.testbed.operator import Operator

    uid = cluster.kube.create("searchruns", manifest(RUN.name, CASES[case]))["metadata"]["uid"]
    records, bucket = FolderStore(folder), S3Store(minio.settings)

    def copy(key: str) -> None:
        bucket.put(key.replace(RUN.prefix, RunKey(RUN.name, uid).prefix), records.require(key))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(copy, records.keys(RUN.prefix)))
    started = time.perf_counter()
    operator = Operator(cluster, settings)
    assert cluster.await_end(RUN.name)["phase"] == "Succeeded"
    measured = time.perf_counter() - started, peak_memory(operator.server.process.pid)
    operator.server.kill()
    cluster.kubectl("delete", "searchrun", RUN.name)
    return measured


if __name__ == "__main__":
    import_module("searchrun.cluster.__main__")
    print(json.dumps(drive(Path(sys.argv[1]), sys.argv[2])))
