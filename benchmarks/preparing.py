"""The time and memory that reading large data takes."""

from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd
import pyarrow.csv

from benchmarks.common import Bench, scratch, table, timed
from benchmarks.footprint import DEV, TEST, watching
from benchmarks.forecasts import BEIJING
from tests.support import NCMAPSS_COLUMNS, real_data, write_ncmapss
from tests.trainer import running_trainer


def _prepare(title: str, path: Path, **task: Any) -> list[object]:
    with scratch() as folder, watching() as samples:
        trainer = running_trainer(folder, path, **task or {"rul": {}})
        seconds = timed(trainer.__enter__)[0]
        trainer.__exit__(None, None, None)
    return [title, path.stat().st_size / 2**20, seconds, max(samples)]


def _fd002_times(count: int, path: Path) -> Path:
    rows = np.loadtxt(real_data("cmapss/train_FD002.txt"))
    frame = pd.DataFrame(
        np.vstack([rows + 1000 * copy * (np.arange(26) == 0) for copy in range(count)])
    )
    names = ["unit", "cycle", *(f"signal{number}" for number in range(24))]
    as_table = path.suffix == ".csv"
    frame.to_csv(path, sep="," if as_table else " ", header=as_table and names, index=False)
    return path


def _as_table(flights: Path) -> pyarrow.Table:
    columns = {}
    with h5py.File(flights) as hdf:
        for group, count in (("A", 1), ("W", 4), ("X_s", 14), ("X_v", 2)):
            values = np.vstack(
                [hdf[f"{group}_{part}"][:, :count] for part in ("dev", "test")]
            ).round(4)
            columns |= dict(zip(NCMAPSS_COLUMNS[group].split(), values.T, strict=False))
    columns["time"] = pd.Series(columns["unit"]).groupby(columns["unit"]).cumcount().to_numpy()
    return pyarrow.table(columns)


def large_files(bench: Bench) -> str:
    beijing = real_data("series/beijing_pm25_hourly.csv")
    rows = [_prepare("Beijing, 43,824 hours, 24 steps ahead", beijing, forecast=BEIJING)]
    with scratch() as folder:
        for ending, kind in ((".txt", "C-MAPSS text"), (".csv", "CSV")):
            for count, title in ((1, "FD002"), (10, "Ten times FD002")):
                rows.append(
                    _prepare(f"{title}, {kind}", _fd002_times(count, folder / f"fd{ending}"))
                )
        flights = write_ncmapss(folder / "made-up.h5", DEV, TEST)
        rows.append(_prepare("6.5 million made-up rows of 20 signals, N-CMAPSS", flights))
        pyarrow.csv.write_csv(_as_table(flights), folder / "made-up.csv")
        rows.append(_prepare("The same as CSV", folder / "made-up.csv"))
    return table(["Data", "File, MiB", "Seconds", "Peak memory, MiB"], rows)
