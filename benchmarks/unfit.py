"""How often `searchrun predict` withholds a prediction: from sound data, and from damaged."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.common import Bench, scratch, table
from benchmarks.forecasts import SERIES
from searchrun_trainer.tasks.rul.cmapss import COLUMNS
from tests.support import manifest, real_data, run_file, searchrun, status_of

LEFT = 15
ONE_STEP = {"horizon": 1, "testSteps": None}
SENSORS = list(COLUMNS[5:])
DAMAGE: dict[str, Callable[[pd.DataFrame, pd.Series], pd.DataFrame]] = {
    "None": lambda rows, back: rows,
    "Only the last 10 rows": lambda rows, back: rows[back < 10],
    "Only the last 50 rows": lambda rows, back: rows[back < 50],
    "Every fifth row": lambda rows, back: rows[back % 5 == 0],
    "Sensors blank for 52 rows": lambda rows, back: _set(rows, back < 52, SENSORS, np.nan),
    "Sensors blank throughout": lambda rows, back: _set(rows, back >= 0, SENSORS, np.nan),
    "One sensor 0 for 6 rows": lambda rows, back: _set(rows, back < 6, ["sensor11"], 0),
}


def _set(rows: pd.DataFrame, chosen: pd.Series, columns: list[str], value: float) -> pd.DataFrame:
    rows = rows.copy()
    rows.loc[chosen, columns] = value
    return rows


def _model(folder: Path, name: str, **spec: Any) -> Path:
    status_of(run_file(folder, manifest(name, **spec)))
    searchrun("export", name, "--store", folder / "store", "--out", folder / name, check=True)
    return folder / name


def _predict(model: Path, data: Path, *options: str) -> pd.DataFrame:
    return pd.read_csv(io.StringIO(searchrun("predict", model, data, *options).stdout))


def _share_ok(name: str, model: Path, data: Path) -> list[object]:
    every = _predict(model, data, "--all").status == "ok"
    latest = _predict(model, data).status == "ok"
    return [name, f"{len(every):,}", f"{every.mean():.2%}", f"{latest.sum()} of {len(latest)}"]


def _damaged(model: Path, folder: Path) -> list[list[object]]:
    engines = pd.DataFrame(np.loadtxt(real_data("cmapss/train_FD001.txt")), columns=COLUMNS)
    back = engines.groupby("unit").cycle.transform("max") - engines.cycle - LEFT
    rows = []
    for name, damage in DAMAGE.items():
        damage(engines[back >= 0], back[back >= 0]).to_csv(folder / "engines.csv", index=False)
        predicted = _predict(model, folder / "engines.csv")
        given = predicted.rul[predicted.status == "ok"]
        span = f"{given.min():.0f} to {given.max():.0f}" if len(given) else ""
        rows.append([name, len(given), span, int((given > 50).sum())])
    return rows


def statuses(bench: Bench) -> str:
    sound = []
    with scratch() as folder:
        for name in ("FD001", "FD002"):
            model = _model(
                folder, name.lower(), data={"uri": str(real_data(f"cmapss/train_{name}.txt"))}
            )
            sound.append(_share_ok(name, model, real_data(f"cmapss/test_{name}.txt")))
        for name, (path, data, task) in SERIES.items():
            data = {"uri": str(real_data(path)), **data}
            short = {"population": 4, "generations": 0}
            model = _model(folder, name.lower(), data=data, forecast=task | ONE_STEP, search=short)
            sound.append(_share_ok(name, model, real_data(path)))
        damaged = _damaged(folder / "fd001", folder)
    return "\n\n".join(
        [
            table(["Data", "Predictions", "`ok` of these", "`ok` at the last reading"], sound),
            table(["Damage", "`ok`, of 100", "Cycles given", "`ok` and over 50"], damaged),
        ]
    )
