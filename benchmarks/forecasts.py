"""Default forecasting runs on real series, beside Chronos-Bolt, AutoETS and LightGBM."""

import subprocess
import venv
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np

from benchmarks.accuracy import RADON_WEEKS
from benchmarks.common import Bench, scratch, table, timed
from benchmarks.peers.in_lightgbm import by_lightgbm
from searchrun.client import open_run
from searchrun.store.folder import FolderStore
from searchrun_trainer.export.reading import read_model
from searchrun_trainer.pipeline import load_test_data
from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.runtimes import load_networks
from searchrun_trainer.tasks.forecast.origins import thinned
from searchrun_trainer.tasks.forecast.predict import predict_test
from tests.support import manifest, real_data, run_file, status_of
from tests.testbed.programs import ROOT

BEIJING = {"time": ["year", "month", "day", "hour"], "value": "pm2.5", "horizon": 24}
BIKES = {"time": ["dteday", "hr"], "value": "cnt", "horizon": 24}
SERIES: dict[str, tuple[str, dict[str, Any], dict[str, Any]]] = {
    "Radon": ("radon/canfranc_weekly.csv", {}, {"horizon": 1}),
    "Airline": ("series/airline_monthly.csv", {}, {"horizon": 12}),
    "Retail": ("series/retail_monthly.csv", {}, {"horizon": 12}),
    "CO2": (
        "series/co2_weekly_mlo.csv",
        {"missingValues": [-999.99]},
        {"time": ["year", "month", "day"], "value": "average", "horizon": 13},
    ),
    "Melbourne": (
        "series/melbourne_min_temp_daily.csv",
        {"missingValues": ["?0.1", "?0.2", "?0.8"]},
        {"horizon": 7},
    ),
    "Wikipedia": ("series/wikipedia_views_daily.csv", {}, {"horizon": 14}),
    "Pedestrians": ("series/pedestrians_daily.csv", {}, {"horizon": 14}),
    "Beijing": ("series/beijing_pm25_hourly.csv", {}, BEIJING),
    "Bikes": ("series/bikes_hourly.csv", {}, BIKES),
    "PJM": ("series/pjm_load_hourly.csv", {}, {"horizon": 24}),
    "ETTh1": ("series/ett_h1.csv", {}, {"value": "OT", "horizon": 96, "testSteps": 2880}),
}
PANELS = {
    "M4 hourly": ("panels/m4_hourly.csv.gz", 24, 48),
    "Tourism monthly": ("panels/tourism_monthly.csv.gz", 12, 24),
    "M3 quarterly": ("panels/m3_quarterly.csv.gz", 4, 8),
}

_USUAL_ROWS = {"Radon": RADON_WEEKS, "ETTh1": 14_400}
_ETT_TRAINING_ROWS = 8_640
_COMPARED_ORIGINS = 200
_WEATHER = ["holiday", "workingday", "weathersit", "temp", "hum", "windspeed"]


class TestedRun:
    """A default run, with its best model's forecasts of the test."""

    def __init__(
        self, path: str, data: dict[str, Any], rows: int | None = None, **spec: Any
    ) -> None:
        with scratch() as folder:
            file = real_data(path)
            if rows:
                lines = file.read_text().splitlines(keepends=True)
                (file := folder / file.name).write_text("".join(lines[: rows + 1]))
            resource = manifest(data={"uri": str(file), **data}, **spec)
            self.seconds, done = timed(run_file, folder, resource)
            status_of(done)
            run = open_run("example", folder / "store")
            run.export(folder / "model")
            self.status, prepared = run.status, run.records.plan.prepared
            self.test = load_test_data(FolderStore(folder / "store"), str(prepared.test_data))
            model = read_model(folder / "model")
            networks = load_networks(folder / "model", "onnx", model)
            self.tested = predict_test(model, networks, self.test)
        self.best = self.status.best
        self.season = (prepared.shape.periods or (1,))[0]

    def ask_peers(self, origins: Array, season: int = 0) -> dict[str, Array]:
        """With a `season`, AutoETS too."""
        panel = self.test.panel
        with scratch() as folder:
            question, answer = folder / "question.npz", folder / "answer.npz"
            np.savez(
                question,
                values=panel.values[:, 0],
                firsts=panel.firsts[panel.series_of(origins)],
                origins=origins,
                horizon=panel.horizon,
                season=season,
                fitted_steps=self.test.origins[0] + 1,
            )
            script = ROOT / "benchmarks/peers/forecasters.py"
            subprocess.run([_peers_python(), "-P", script, question, answer], check=True)
            return dict(np.load(answer))

    def coverage_by_quarter(self) -> list[float]:
        known = ~np.isnan(self.tested.actual)
        actual, (forecast, lower, upper) = self.tested.actual[known], self.tested.predicted[known].T
        inside = ((lower <= actual) & (actual <= upper))[forecast.argsort(kind="stable")]
        return [float(quarter.mean()) for quarter in np.array_split(inside, 4)]


@cache
def _peers_python() -> Path:
    if not (folder := ROOT / ".benchmarks/forecasters").exists():
        venv.create(folder, with_pip=True)
    requirements = ROOT / "benchmarks/peers/forecasters.txt"
    subprocess.run([folder / "bin/python", "-m", "pip", "install", "-qr", requirements], check=True)
    return folder / "bin/python"


def _compare(name: str) -> tuple[TestedRun, list[float]]:
    """The run, and on the same origins its MSE, Chronos's and AutoETS's."""
    path, data, task = SERIES[name]
    run = TestedRun(path, data, _USUAL_ROWS.get(name), forecast=task)
    chosen = thinned(np.arange(len(run.test.origins)), _COMPARED_ORIGINS)
    forecasts = run.ask_peers(run.test.origins[chosen], run.season)
    forecasts["ours"] = run.tested.predicted[chosen, :, 0]
    mse = {
        n: float(np.nanmean(np.square(f - run.tested.actual[chosen]))) for n, f in forecasts.items()
    }
    return run, [mse["ours"], min(mse["chronos mean"], mse["chronos median"]), mse["ets"]]


def series(bench: Bench) -> str:
    runs, rows, ratios = {}, [], []
    for name in SERIES:
        run, (ours, chronos, ets) = _compare(name)
        runs[name] = run
        ratios.append(ours / chronos)
        row = [
            name,
            run.test.horizon,
            f"{run.best.parameters:,}",
            *(f"{mse:.4g}" for mse in (ours, chronos, ets)),
        ]
        row += [f"{ours / chronos:.2f}", f"{ours / min(chronos, ets):.2f}"]
        coverages = (run.best.coverage, min(run.coverage_by_quarter()))
        rows.append([*row, *(f"{share:.0%}" for share in coverages)])
    header = ["Series", "Horizon", "Parameters", "MSE", "Chronos", "AutoETS", "To Chronos"]
    header += ["To the better", "In 90% interval", "In the worst quarter"]
    pooled = np.average(
        [run.best.coverage for run in runs.values()],
        weights=[run.tested.count for run in runs.values()],
    )
    ett = runs["ETTh1"]
    standardised = ett.best.test_error / ett.test.values[:_ETT_TRAINING_ROWS, 0].var()
    return (
        f"{table(header, rows)}\n\nThe geometric mean of the ratios to Chronos is "
        f"**{geometric_mean(ratios):.2f}**. Of all test values, **{pooled:.1%}** lie in their "
        f"interval. Standardised, ETTh1's MSE from all origins is **{standardised:.4f}**."
    )


def known_ahead(bench: Bench) -> str:
    run = TestedRun("series/bikes_hourly.csv", {}, forecast=BIKES | {"known": _WEATHER})
    errors = by_lightgbm(run.test.panel, run.test.origins) - run.tested.actual
    quarters = ", ".join(f"{share:.0%}" for share in run.coverage_by_quarter())
    rows = [["SearchRun", run.best.test_error], ["LightGBM", float(np.nanmean(np.square(errors)))]]
    return (
        f"{table(['', 'Test MSE'], rows)}\n\nThe model has {run.best.parameters:,} parameters. By "
        f"quarters of its forecasts, from the lowest up, the 90% interval holds {quarters}."
    )


def panels(bench: Bench) -> str:
    header = ["Data", "MASE", "Chronos", "Seasonal naive", "Best baseline", "Parameters"]
    return table([*header, "In 90% interval", "Seconds"], _panel_rows())


def _panel_rows() -> Iterator[list[object]]:
    for name, (path, period, horizon) in PANELS.items():
        task = {"series": "series", "time": "step", "value": "value", "metric": "mase"}
        task |= {"period": period, "horizon": horizon, "testSteps": horizon}
        run = TestedRun(path, {}, forecast=task, search={"maxParameters": 50_000})
        errors = np.abs(run.ask_peers(run.test.origins)["chronos median"] - run.tested.actual)
        chronos = np.mean(errors.T * run.test.metric.weights(run.test.panel, run.test.origins))
        baselines = {each.name: each.test_error for each in run.status.baselines}
        rival = min(baselines, key=baselines.get)
        row = [name, f"**{run.best.test_error:.3f}**", f"{chronos:.3f}"]
        row += [f"{baselines['seasonal-naive']:.3f}", f"{baselines[rival]:.3f} ({rival})"]
        yield [*row, f"{run.best.parameters:,}", f"{run.best.coverage:.1%}", run.seconds]
