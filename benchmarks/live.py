"""How soon `searchrun run` reaches the hypervolume that Optuna has after half an hour."""

import json
import os
import subprocess
import sys
from statistics import geometric_mean
from typing import Any

from benchmarks.common import Bench, pinned, scratch, table, timed
from benchmarks.trials import FD001
from searchrun.api.work import thread_variables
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
    """Each trial's error, size and time. They are kept in `.benchmarks`; delete it to run anew."""
    if not (path := ROOT / f".benchmarks/optuna-{seed}.json").exists():
        path.parent.mkdir(exist_ok=True)
        arguments = [json.dumps(resource(seed)["spec"]), str(PEER_SECONDS), str(path)]
        command = [sys.executable, "-m", "benchmarks.optuna_peer", *arguments]
        subprocess.run(command, env=os.environ | thread_variables(1), check=True, cwd=ROOT)
    return json.loads(path.read_text())


def race(bench: Bench) -> str:
    rows, leads = [], []
    for seed in range(3):
        theirs = peer_results(seed)
        with pinned(1), scratch() as folder:
            seconds = 0.0
            for (
                generations
            ) in GENERATIONS:  # each goes on from the last, and pays for its finishing
                more, done = timed(run_file, folder, resource(seed, generations))
                status, seconds = status_of(done), seconds + more
                reference = open_run("example", folder / "store").story.plan.reference
                goal = hypervolume([(error, size) for error, size, _ in theirs], reference)
                if reached := status["hypervolume"] >= goal:
                    break
            with scratch() as fresh:
                seconds = timed(run_file, fresh, resource(seed, generations))[0]
        leads += [PEER_SECONDS / seconds] if reached else []
        ours = [generations, f"{status['hypervolume']:.4f}", seconds]
        rows.append(
            [seed, len(theirs), f"{goal:.4f}", *ours, leads[-1] if reached else "not reached"]
        )
    header = ["Seed", "Optuna's trials", "Its hypervolume", "Generations", "Hypervolume", "Seconds"]
    mean = f"\n\nGeometric mean: **{geometric_mean(leads):.1f}**." if len(leads) == 3 else ""
    return table([*header, "Times sooner"], rows) + mean
