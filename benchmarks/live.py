"""How soon `searchrun run` reaches the hypervolume that Optuna has after half an hour."""

import json
import os
import subprocess
import sys
from typing import Any

from benchmarks.common import Bench, pinned, scratch, table, timed
from benchmarks.trials import FD001
from searchrun.api.environment import thread_variables
from searchrun.client import open_run
from searchrun.search.front import hypervolume
from tests.support import manifest, real_data, run_file, status_of
from tests.testbed.programs import ROOT

PEER_SECONDS = 1800
GENERATIONS = (3, 6, 10, 15, 22, 33, 50, 75)
SPACE = {
    "layers": [1, 2, 3],
    "filters": [2, 4, 6, 8, 12],
    "kernel": [1, 3, 5],
    "dense": [8, 16, 32, 64],
    "steps": [4, 8, 16],
    "window": [50, 100, 150, 200],
    "age": [0, 1],
    "jitter": [0.1, 0.2, 0.4, 0.8],
    "batchSize": [128],
    "learningRate": [0.003, 0.01],
}


def resource(seed: int, generations: int = 0) -> dict[str, Any]:
    space = {name: {"values": values} for name, values in SPACE.items()}
    data, task = {"uri": str(real_data(FD001))}, {"stride": 3, "testFraction": 0}
    return manifest(
        seed=seed, data=data, rul=task, search={"space": space, "generations": generations}
    )


def peer_results(seed: int) -> list[list[float]]:
    """Each trial's error and size, and the seconds and CPU seconds until its end.

    They are kept in `.benchmarks`; delete it to run anew.
    """
    if not (path := ROOT / f".benchmarks/optuna-{seed}.json").exists():
        path.parent.mkdir(exist_ok=True)
        arguments = [json.dumps(resource(seed)["spec"]), str(PEER_SECONDS), str(path)]
        command = [sys.executable, "-m", "benchmarks.optuna_peer", *arguments]
        with pinned(1):
            subprocess.run(command, env=os.environ | thread_variables(1), check=True, cwd=ROOT)
    return json.loads(path.read_text())


def _catch_up(seed: int, theirs: list[list[float]]) -> tuple[int, float, float, float]:
    """The first of `GENERATIONS` with the peer's hypervolume, or else the last; both hypervolumes
    there; and the seconds that the peer took to reach ours, or all its time."""
    with scratch() as folder:
        for generations in GENERATIONS:
            ours = status_of(run_file(folder, resource(seed, generations)))["hypervolume"]
            reference = open_run("example", folder / "store").records.plan.reference
            points = [(error, size) for error, size, *_ in theirs]
            if ours >= (goal := hypervolume(points, reference)):
                return generations, ours, goal, PEER_SECONDS
    passed = next(n for n in range(len(theirs)) if hypervolume(points[: n + 1], reference) >= ours)
    return generations, ours, goal, theirs[passed][2]


def race(bench: Bench) -> str:
    rows = []
    for seed in range(3):
        generations, ours, goal, peer_seconds = _catch_up(seed, theirs := peer_results(seed))
        with pinned(1), scratch() as fresh:
            seconds = timed(run_file, fresh, resource(seed, generations))[0]
        lead = f"{peer_seconds / seconds:.1f}"
        lead = lead if ours >= goal else f"not reached; {lead} to its own"
        peer = [len(theirs), f"{theirs[-1][3] / theirs[-1][2]:.0%}", f"{goal:.4f}"]
        rows.append([seed, *peer, generations, f"{ours:.4f}", seconds, lead])
    header = ["Seed", "Optuna's trials", "Its use of the core", "Its hypervolume", "Generations"]
    return table([*header, "Hypervolume", "Seconds", "Times sooner"], rows)
