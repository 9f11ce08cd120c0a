"""What packing saves, in real Pods. The section runs this module inside the test bed."""

import os
import sys
import time
from pathlib import Path
from typing import Any
from unittest import SkipTest

from benchmarks.common import CORES, Bench, table
from tests.support import findings, manifest, trials_of
from tests.testbed.control_plane import ControlPlane
from tests.testbed.images import ARCHIVES
from tests.testbed.node import installed_cluster
from tests.testbed.programs import ROOT, run


def packing(bench: Bench) -> str:
    if os.geteuid() or not Path("/sys/fs/cgroup/memory").is_dir():
        raise SkipTest("real Pods need root on Debian 12 with cgroup v1")
    run(sys.executable, "-m", "tests.testbed.images", cwd=ROOT)
    text = run(ROOT / "tests/testbed/isolate.sh", sys.executable, "-m", __name__, cwd=ROOT)
    sizes = {name: (ARCHIVES / f"{name}.tar").stat().st_size for name in ("operator", "trainer")}
    images = ", ".join(f"{name} {size / 1e6:,.0f} MB" for name, size in sizes.items())
    return f"{text}\nImages, uncompressed: {images}."


def _score_a_generation(
    cluster: ControlPlane, name: str, per_job: int | str
) -> tuple[object, list[Any]]:
    """Timed between the operator's own writes, as a watch sees them."""
    execution = {"candidatesPerJob": per_job, "parallelism": len(CORES)}
    search, evaluation = {"population": 20, "generations": 0}, {"strategy": "score"}
    seen: dict[str, float] = {}
    with cluster.watch("searchruns", "{.status.phase}") as phases:
        applied = time.perf_counter()
        cluster.apply(
            manifest(
                name, preset="paper", search=search, evaluation=evaluation, execution=execution
            )
        )
        for phase in phases:
            seen.setdefault(phase, time.perf_counter() - applied)
            if phase in ("Succeeded", "Failed"):
                break
    trials = trials_of(name, env=cluster.environment)
    assert not any(trial["reused"] for trial in trials)
    found, jobs = findings(cluster.status(name), trials), len(cluster.jobs(name))
    cluster.kubectl("delete", "searchrun", name, "--cascade=foreground")
    cluster.kubectl(
        "exec", "deploy/searchrun-minio", "--", "rm", "-r", "/volume/data/searchrun/trials"
    )
    return found, [
        per_job,
        jobs,
        seen["Preparing"],
        seen["Finishing"] - seen["Searching"],
        seen["Succeeded"],
    ]


if __name__ == "__main__":
    with installed_cluster() as cluster:
        single, single_row = _score_a_generation(cluster, "single", 1)
        packed, packed_row = _score_a_generation(cluster, "packed", "auto")
    header = ["`candidatesPerJob`", "Jobs of the run", "`apply` to the first Job, s"]
    print(table([*header, "The generation, s", "The whole run, s"], [single_row, packed_row]))
    print(f"\n`auto` takes **{packed_row[3] / single_row[3]:.2f}** of the time for the generation.")
    print(f"Scores, errors and front are {'the same' if single == packed else 'DIFFERENT'}.")
