"""Specs and data files that several tiers of tests use."""

import csv
import json
import os
import subprocess
import sys
from pathlib import Path
from unittest import SkipTest

import h5py
import numpy as np
import yaml

from searchrun.api.spec import Spec
from tests.testbed.programs import ROOT

SEARCHRUN = Path(sys.executable).with_name("searchrun")

TINY = {
    "rul": {"stride": 4},
    "search": {
        "population": 4,
        "generations": 1,
        "algorithm": "random",
        "space": {
            "layers": {"values": [2]},
            "filters": {"min": 2, "max": 12},
            "kernel": {"min": 2, "max": 7},
            "dense": {"min": 10, "max": 60, "step": 10},
            "steps": {"values": [30]},
            "window": {"values": [30]},
            "jitter": {"values": [0.1]},
            "batchSize": {"values": [64]},
            "learningRate": {"values": [0.003]},
        },
    },
    "evaluation": {"strategy": "hybrid", "epochs": 6, "scoreThreshold": 6000},
    "execution": {"candidatesPerJob": 1},
}
"""A real search of a few seconds."""


def merged(base, changes):
    if not (isinstance(base, dict) and isinstance(changes, dict)) or "values" in changes:
        return changes
    return base | {key: merged(base.get(key), value) for key, value in changes.items()}


def manifest(name="example", base=None, **changes):
    """For the simulated fleet, unless the changes name another task."""
    spec = merged(base or {}, changes)
    task = {} if {"forecast", "custom"} & spec.keys() else {"rul": {}}
    spec = merged(task | ({} if "custom" in spec else {"data": {"uri": "builtin:fleet"}}), spec)
    kind = {"apiVersion": "searchrun.dev/v1alpha1", "kind": "SearchRun"}
    return kind | {"metadata": {"name": name}, "spec": spec}


def example(name, **changes):
    resource = yaml.safe_load((ROOT / f"manifests/examples/{name}.yaml").read_text())
    return manifest(name, resource["spec"], **changes)


def make_spec(**changes):
    return Spec.model_validate(manifest(**changes)["spec"])


def searchrun(*arguments, **options):
    command = [SEARCHRUN, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, **options)


def run_file(folder, resource, store="store"):
    """Run the resource through the CLI, with its file and store in `folder`."""
    (file := folder / f"{resource['metadata']['name']}.yaml").write_text(json.dumps(resource))
    return searchrun("run", file, "--store", folder / store, "-o", "json")


def status_of(done):
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)["status"]


def trials_of(name, *arguments, **options):
    done = searchrun("trials", name, "-o", "json", *arguments, **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def findings(status, trials):
    """What a seed must fix: every number of every trial, and the front. Not costs or places."""
    rows = [*status["front"], *trials]
    return [
        {k: v for k, v in row.items() if k not in ("model", "seconds", "reused")} for row in rows
    ]


def real_data(path):
    """Without the folder, the test or the benchmark is skipped."""
    if "SEARCHRUN_DATA" not in os.environ:
        raise SkipTest("SEARCHRUN_DATA does not name the folder of real data sets")
    return Path(os.environ["SEARCHRUN_DATA"], path).absolute()


def papers_curves(path):
    with path.open() as file:
        rows = list(csv.DictReader(file))
    return np.array([[float(row[f"val_rmse_{epoch + 1}"]) for epoch in range(30)] for row in rows])


def cmapss_table(lives, seed=0):
    """Made-up units in C-MAPSS's layout. Setting 3 and sensor 1 are constant."""
    rng = np.random.default_rng(seed)
    units = np.repeat(np.arange(1, len(lives) + 1), lives)
    cycles = np.concatenate([np.arange(1, life + 1) for life in lives])
    signals = rng.normal(size=(len(units), 24)) + (cycles / np.repeat(lives, lives))[:, None] * 5
    signals[:, 2:4] = 100.0, 518.67
    return np.column_stack([units, cycles, signals.round(3)])


def write_cmapss(path, table):
    path.write_text("".join(" ".join(f"{v:g}" for v in row) + "  \n" for row in table))
    return path


NCMAPSS_COLUMNS = {
    "W": "alt Mach TRA T2",
    "X_s": "T24 T30 T48 T50 P15 P2 P21 P24 Ps30 P40 P50 Nf Nc Wf",
    "X_v": "T40 P30 P45 W21 W22 W25 W31 W32 W48 W50 SmFan SmLPC SmHPC phi",
    "T": " ".join(f"health{number}" for number in range(10)),
    "A": "unit cycle Fc hs",
}


def write_ncmapss(path, dev, test, seed=0):
    """Made-up readings in N-CMAPSS's layout. `dev` and `test` give each unit's number of rows."""
    rng = np.random.default_rng(seed)
    with h5py.File(path, "w") as hdf:
        for part, rows in (("dev", dev), ("test", test)):
            cycles = np.concatenate([np.arange(n) * 80 // n + 1 for n in rows.values()])
            units = np.repeat(list(rows), list(rows.values()))
            hdf[f"Y_{part}"] = (80 - cycles)[:, None]
            hdf[f"A_{part}"] = np.column_stack([units, cycles, units * 0 + 3.0, cycles < 40])
            for group in ("W", "X_s", "X_v", "T"):
                width = len(NCMAPSS_COLUMNS[group].split())
                hdf[f"{group}_{part}"] = rng.normal(size=(len(units), width)) + cycles[:, None] / 40
        for group, names in NCMAPSS_COLUMNS.items():
            hdf[f"{group}_var"] = np.array(names.split(), dtype="S20")
    return path
