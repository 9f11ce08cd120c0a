"""How soon `searchrun run` reaches the error that Optuna has after ten minutes."""

import json
import os
import subprocess
import sys
import time
from typing import Any, NamedTuple

import numpy as np

from benchmarks.accuracy import FLEETS
from benchmarks.common import Bench, pinned, scratch, table, timed
from benchmarks.trials import FD001
from searchrun.api.environment import thread_variables
from tests.support import manifest, real_data, run_file, status_of
from tests.testbed.programs import ROOT

_PEER_SECONDS = 600
_GENERATIONS = (0, 1, 2, 3, 5, 10)
_DATA = {"FD001": (FD001, {}), "Batteries": FLEETS["Batteries"]}


class Reached(NamedTuple):
    seconds: float
    error: float


def _resource(name: str, **changes: Any) -> dict[str, Any]:
    path, task = _DATA[name]
    return manifest(data={"uri": str(real_data(path))}, rul=task | {"testFraction": 0}, **changes)


def peers_best(library: str, name: str) -> Reached:
    """Its least error, and when it first had it. Kept in `.benchmarks`; delete that to run anew."""
    if not (path := ROOT / f".benchmarks/optuna-{library}-{name}.json").exists():
        path.parent.mkdir(exist_ok=True)
        arguments = [library, json.dumps(_resource(name)["spec"]), str(_PEER_SECONDS)]
        command = [sys.executable, "-m", "benchmarks.optuna_peer", *arguments]
        started = time.time()
        with pinned(1):
            lines = subprocess.check_output(command, env=os.environ | thread_variables(1), cwd=ROOT)
        trials = [list(map(float, line.split())) for line in lines.splitlines()]
        path.write_text(json.dumps([(moment - started, error) for moment, error in trials]))
    trials = [Reached(*trial) for trial in json.loads(path.read_text())]
    return min(trials, key=lambda trial: (trial.error, trial.seconds))


def _run(name: str, **changes: Any) -> Reached:
    with pinned(1), scratch() as folder:
        seconds, done = timed(run_file, folder, _resource(name, **changes))
    return Reached(seconds, status_of(done)["best"]["validationError"])


def _catch_up(name: str, goal: float) -> Reached | None:
    """The shortest of some runs, each in an empty store, that ends at this error or below."""
    runs = (_run(name, search={"generations": generations}) for generations in _GENERATIONS)
    return next((run for run in runs if run.error <= goal), None)


def _against_random(name: str) -> list[object]:
    """Random search trains each candidate in full, builds its ensembles in the same way, and begins
    generations until the default run has ended."""
    ours, theirs = [], []
    for seed in range(3):
        ours.append(_run(name, seed=seed))
        search = {"algorithm": "random", "population": 10, "generations": 1000}
        budget = {"deadline": f"{round(ours[-1].seconds)}s"}
        full = {"strategy": "full"}
        theirs.append(_run(name, seed=seed, search=search, evaluation=full, budget=budget))
    return [name, *(_cell(Reached(*np.mean(runs, axis=0))) for runs in (ours, theirs))]


def _cell(reached: Reached | None) -> str:
    return f"{reached.error:.2f} at {reached.seconds:.0f} s" if reached else ""


def random_search(bench: Bench) -> str:
    return table(["Data", "The default", "Random search"], map(_against_random, _DATA))


def bayesian(bench: Bench) -> str:
    rows = []
    for name in _DATA:
        row = [name]
        for search in ({}, {"algorithm": "bayesian"}):
            runs = [_run(name, seed=seed, search=search) for seed in range(2)]
            row.append(_cell(Reached(*np.mean(runs, axis=0))))
        rows.append(row)
    return table(["Data", "`nsga2`, the default", "`bayesian`"], rows)


def race(bench: Bench) -> str:
    rows = []
    for name in _DATA:
        over_keras, over_lightgbm = peers_best("keras", name), peers_best("lightgbm", name)
        caught_up, default = _catch_up(name, over_keras.error), _run(name)
        lead = f"**{over_keras.seconds / caught_up.seconds:.1f}**" if caught_up else "never"
        results = (over_keras, caught_up, over_lightgbm, default)
        cells = list(map(_cell, results))
        rows.append([name, *cells[:2], lead, *cells[2:]])
    header = ["Data", "Optuna over Keras", "SearchRun, to that error", "Times sooner"]
    return table([*header, "Optuna over LightGBM", "SearchRun's default run"], rows)
