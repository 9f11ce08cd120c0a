"""Default runs on fleets whose units have not all failed, scored on the whole lives of others."""

import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.common import Bench, scratch, table
from searchrun.api.status import Status
from searchrun.client import open_run
from tests.laws import LAWS, ends_of_watch, lifetimes, watched
from tests.support import manifest, real_data, run_file, searchrun, status_of

EVENTS = {"events": {"column": "failure"}}
SETTINGS = ["setting1", "setting2", "setting3"]

_CAP, _UNITS, _FRESH_UNITS = 30, 1000, 3000
_WATCHED_CYCLES, _TRAINING_ENGINES = 200, 70


class Deployed:
    """A default run on a table, and its default export."""

    def __init__(self, folder: Path, fleet: pd.DataFrame, **spec: Any) -> None:
        self._folder = folder
        fleet.to_csv(folder / "fleet.csv", index=False)
        status_of(run_file(folder, manifest(data={"uri": "fleet.csv"}, **spec)))
        self.run = open_run("example", folder / "store")
        self.run.export(folder / "model")
        self.status: Status = self.run.status
        self.card = json.loads((folder / "model/card.json").read_text())

    def predict(self, fleet: pd.DataFrame, *options: str) -> pd.DataFrame:
        """Every row of whole lives, with its true life left."""
        fleet.to_csv(path := self._folder / "today.csv", index=False)
        done = searchrun("predict", self._folder / "model", path, "--all", *options, check=True)
        rows = pd.read_csv(io.StringIO(done.stdout))
        return rows.assign(left=rows.groupby("unit").time.transform("max") - rows.time)


@contextmanager
def deployed(fleet: pd.DataFrame, **spec: Any) -> Iterator[Deployed]:
    with scratch() as folder:
        yield Deployed(folder, fleet, **spec)


def engines(name: str) -> pd.DataFrame:
    """C-MAPSS's training engines as a table, with a column that marks each failure."""
    names = ["unit", "cycle", *SETTINGS, *(f"sensor{number}" for number in range(1, 22))]
    rows = pd.read_csv(real_data(f"cmapss/train_{name}.txt"), sep=r"\s+", names=names)
    return rows.assign(failure=(rows.cycle == rows.groupby("unit").cycle.transform("max")) * 1)


def _errors(rows: pd.DataFrame, cap: float) -> pd.Series:
    return rows.rul - np.minimum(rows.left, cap)


def _rmse(errors: pd.Series) -> float:
    return float(np.sqrt(np.mean(np.square(errors))))


def laws(bench: Bench) -> str:
    rows = []
    for seed, (law, running, staggered) in enumerate(product(LAWS, (0.1, 0.5, 0.9), (False, True))):
        rng = np.random.default_rng(seed)
        lives = lifetimes(LAWS[law], _UNITS, rng)
        fleet = watched(lives, ends_of_watch(lives, running, staggered, rng), rng)
        oldest = fleet.cycle.max()
        fresh = lifetimes(LAWS[law], _FRESH_UNITS, rng)
        with deployed(fleet, rul=EVENTS | {"cap": _CAP}) as model:
            predicted = model.predict(watched(fresh, oldest, rng))
        errors = _errors(predicted.assign(left=fresh[predicted.unit] - predicted.time), _CAP)
        biases = errors.groupby(np.ceil(3 * predicted.time / oldest)).mean() / _CAP
        best = model.status.best
        row = [law, f"{running:.0%}", "staggered" if staggered else "common", oldest]
        row += [", ".join(f"{bias:+.1%}" for bias in biases), _rmse(errors)]
        rows.append(
            [*row, *(f"{e / _rmse(errors):.2f}" for e in (best.validation_error, best.test_error))]
        )
    header = ["Hazard", "Running", "Ends", "Oldest age", "Bias by thirds of the ages"]
    return table([*header, "Fresh RMSE", "Validation, to that", "Test, to that"], rows)


def watched_engines(bench: Bench) -> str:
    fleet, rows = engines("FD001"), []
    seen, unseen = (fleet[(fleet.unit <= _TRAINING_ENGINES) == side] for side in (True, False))
    for title, training in {
        "Whole lives": seen,
        "To cycle 200": seen[seen.cycle <= _WATCHED_CYCLES],
    }.items():
        with deployed(training, rul=EVENTS | {"cap": 125}) as model:
            predicted = model.predict(unseen)
        predicted = predicted[predicted.time <= _WATCHED_CYCLES]
        inside = np.minimum(predicted.left, 125).between(predicted.lower, predicted.upper)
        best = model.status.best
        row = [title, best.validation_error, best.test_error, f"{best.estimated or 0:.0%}"]
        rows.append([*row, f"**{_rmse(_errors(predicted, 125)):.2f}**", f"{inside.mean():.1%}"])
    header = ["Training engines", "Validation RMSE", "Test RMSE", "Test labels estimated"]
    return table([*header, "RMSE on unseen engines", "In 90% interval"], rows)
