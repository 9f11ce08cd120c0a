"""The time and memory of every command, on a small and on a large input."""

import json
import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.common import Bench, scratch, table, timed
from benchmarks.footprint import watching
from tests.support import example, manifest, searchrun
from tests.testbed.control_plane import ControlPlane
from tests.testbed.instant_jobs import CONTROLLERS
from tests.testbed.operator import Operator, install_without_pods
from tests.testbed.processes import Processes
from tests.testbed.stores import Minio
from tests.trainer import children

_NAMED = "it --store .searchrun"
COMMANDS = {
    "`--help`": "--help",
    "`validate`": "validate run.yaml",
    "`run`, with every default": "run run.yaml",
    "`run` again, with nothing left to do": "run run.yaml",
    "`trials`": f"trials {_NAMED}",
    "`report`": f"report {_NAMED}",
    "`compare`": f"compare {_NAMED}",
    "`export`": f"export {_NAMED} --out model",
    "`predict`": "predict model data.csv",
    "`refit`": "refit model data.csv --out again",
    "`prune`": "prune --store .searchrun",
    "`upload`": "upload data.csv",
}


def _series(path: Path) -> dict[str, Any]:
    rng, hours = np.random.default_rng(1), np.arange(2000)
    load = 50 + 9 * np.abs(np.sin(hours * np.pi / 24)) + rng.normal(size=2000).cumsum() / 9
    times = pd.date_range("2026-03-01", periods=2000, freq="h")
    pd.DataFrame({"time": times, "load": load.round(2)}).to_csv(path, index=False)
    return {"forecast": {"horizon": 6}}


def _fleet(path: Path) -> dict[str, Any]:
    rng = np.random.default_rng(1)
    lives = rng.integers(1000, 3000, 500)
    age = np.concatenate([np.arange(life) for life in lives])
    wear = np.exp((age - np.repeat(lives, lives)) / 500)
    columns = {f"sensor{n}": (n % 4 * wear + rng.normal(size=len(age))).round(3) for n in range(12)}
    columns["time"] = pd.Timestamp("2026-01-01") + pd.to_timedelta(age, "h")
    pd.DataFrame({"unit": np.repeat(np.arange(500), lives), **columns}).to_csv(path, index=False)
    return {"rul": {}}


def _shops(path: Path, count: int) -> dict[str, Any]:
    rng, days = np.random.default_rng(1), np.arange(1000)
    size, swing, phase = rng.uniform((1, 0, 0), (8, 0.3, 7), (count, 3)).T[:, :, None]
    drift = rng.normal(0, 0.01, (count, len(days))).cumsum(axis=1)
    logs = rng.normal(size + drift + swing * np.sin(2 * np.pi * (days + phase) / 7), 0.1)
    dates = np.datetime_as_string(np.datetime64("2023-01-01") + days)
    shops = np.repeat([f"shop{number}" for number in range(count)], len(days))
    columns = {"shop": shops, "date": np.tile(dates, count), "sold": np.exp(logs).round(2).ravel()}
    pd.DataFrame(columns).to_csv(path, index=False)
    return {"forecast": {"series": "shop", "horizon": 14, "metric": "mase"}}


def many_series(bench: Bench) -> str:
    rows = []
    for count in (1_000, 10_000):
        with scratch() as folder:
            resource = manifest(
                "it", data={"uri": "data.csv"}, **_shops(folder / "data.csv", count)
            )
            (folder / "run.yaml").write_text(json.dumps(resource))
            call = partial(searchrun, cwd=folder, check=True)
            with watching() as samples:
                running = timed(call, "run", "run.yaml")[0]
            call(*COMMANDS["`export`"].split())
            predicting = timed(call, *COMMANDS["`predict`"].split())[0]
        rows.append([f"{count:,}", running, max(samples), predicting])
    return table(["Series", "`run`, s", "Its peak memory, MiB", "`predict`, s"], rows)


def _measure(cluster: ControlPlane, write: Any) -> Iterator[tuple[str, float, Any]]:
    """Each command runs twice, in folders of their own: watching its memory slows it down."""
    servers = children()
    with scratch() as first, scratch() as second:
        for folder in (first, second):
            resource = manifest("it", data={"uri": "data.csv"}, **write(folder / "data.csv"))
            (folder / "run.yaml").write_text(json.dumps(resource))
        for title, command in COMMANDS.items():
            call = partial(searchrun, *command.split(), env=cluster.environment, check=True)
            seconds = timed(partial(call, cwd=first))[0]
            with watching(besides=servers) as samples:
                call(cwd=second)
            yield title, seconds, max(samples, default="")


def _first_job(cluster: ControlPlane, resource: dict[str, Any]) -> tuple[str, float, str]:
    started = time.perf_counter()
    cluster.apply(resource)
    selector = f"searchrun.dev/run={resource['metadata']['name']}"
    while not cluster.kube.find("jobs", labelSelector=selector):
        time.sleep(0.01)
    return "`kubectl apply` to the first Job", time.perf_counter() - started, ""


def every_command(bench: Bench) -> str:
    genes = [{"name": f"gene{number}", "values": list(range(200))} for number in range(32)]
    largest = example("shell", custom={"genes": genes}, search={"population": 500})
    with scratch() as folder, Processes(folder) as processes:
        cluster = ControlPlane(processes, controllers=CONTROLLERS)
        settings = install_without_pods(cluster, Minio(processes))
        small, large = list(_measure(cluster, _series)), list(_measure(cluster, _fleet))
        Operator(cluster, settings)
        _first_job(cluster, example("demo"))  # waits for the operator to watch
        small.append(_first_job(cluster, example("co2")))
        large.append(_first_job(cluster, largest))
    rows = [[*first, *second[1:]] for first, second in zip(small, large, strict=True)]
    return table(["Command", "Small, s", "MiB", "Large, s", "MiB"], rows)
