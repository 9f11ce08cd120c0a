"""Test errors of default runs on the real data sets, through the CLI."""

from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np

from benchmarks.common import Bench, scratch, table, timed
from searchrun.api.records import RunRecords
from searchrun.api.results import Exported, Sample
from searchrun.api.status import FrontMember
from searchrun.client import open_run
from tests.support import manifest, real_data, run_file, status_of

RADON_WEEKS = 259
FLEETS: dict[str, tuple[str, dict[str, Any]]] = {
    "Batteries": ("batteries", {"time": "Cycle_Index"}),
    "Filters": ("filters/truncated_runs.csv", {"unit": "Data_No", "time": "Time", "target": "RUL"}),
    "DS03": ("ncmapss/DS03_cycle_means.csv", {}),
}


def radon_file(folder: Path) -> str:
    """The weeks that the paper spans."""
    lines = real_data("radon/canfranc_weekly.csv").read_text().splitlines(keepends=True)
    (path := folder / "radon.csv").write_text("".join(lines[: RADON_WEEKS + 1]))
    return str(path)


class Finished:
    """A default run, and its pick by validation."""

    def __init__(self, **spec: Any) -> None:
        with scratch() as folder:
            self.seconds, done = timed(run_file, folder, manifest(**spec))
            status_of(done)
            self.records: RunRecords = open_run("example", folder / "store").records
        assert self.records.finished
        self.best = self.records.status.front[-1]
        self.exported: Exported = self.records.finished.exported(self.best.id)
        self.baselines = self.records.finished.baselines
        self.rival = min(
            self.records.status.baselines, key=lambda baseline: baseline.test_error or 0
        )

    def best_within(self, parameters: int) -> FrontMember:
        return [m for m in self.records.status.front if (m.parameters or 0) <= parameters][-1]

    def against(self) -> list[str]:
        difference = "{:+.3g} to {:+.3g}".format(*self.exported.against_baseline or ())
        return [
            f"{self.best.test_error:.4g}",
            f"{self.rival.test_error:.4g} ({self.rival.name})",
            difference,
        ]


_AGAINST = ["Best baseline", "Difference, paired 95% interval"]


def cmapss(bench: Bench) -> str:
    rows, samples = [], []
    for name in ("FD001", "FD002"):
        parts = {"uri": "train", "testUri": "test", "testLabelsUri": "RUL"}
        data = {field: str(real_data(f"cmapss/{part}_{name}.txt")) for field, part in parts.items()}
        runs = [Finished(data=data, seed=seed) for seed in range(3)]
        for seed, run in enumerate(runs):
            best, small = run.best, run.best_within(5_000).test_error
            figures = [f"{small:.2f}", best.nasa_score, f"{best.coverage:.0%}", run.seconds]
            rows.append([name, seed, f"{best.parameters:,}", *run.against(), *figures])
            samples.append(run.records.finished.sample)
        error = f"**{mean(run.best.test_error for run in runs):.2f}**"
        small = f"{mean(run.best_within(5_000).test_error for run in runs):.2f}"
        rows.append([name, "mean", "", error, "", "", small, "", "", ""])
    header = ["Data", "Seed", "Parameters", "Test RMSE", *_AGAINST, "Within 5,000 parameters"]
    header += ["NASA score", "In 90% interval", "Seconds"]
    return f"{table(header, rows)}\n\n{_coverage(samples)}"


def _coverage(samples: list[Sample]) -> str:
    """Each sample has all of its test's units."""
    columns = [(each.predicted, each.lower, each.actual, each.upper) for each in samples]
    predicted, lower, actual, upper = np.hstack(columns)
    inside = ((lower <= actual) & (actual <= upper))[predicted.argsort(kind="stable")]
    thirds = ", ".join(f"{third.mean():.1%}" for third in np.array_split(inside, 3))
    return (
        f"Of all {len(inside):,} predictions, **{inside.mean():.1%}** hold their label in the 90% "
        f"interval; by thirds, from the lowest predictions up, {thirds}."
    )


def fleets(bench: Bench) -> str:
    rows = []
    for name, (path, task) in FLEETS.items():
        for limit in ({}, {"maxParameters": 20_000}):
            spec = {"data": {"uri": str(real_data(path))}, "rul": task, "search": limit}
            runs = [Finished(**spec, seed=seed) for seed in range(3)]
            error = mean(run.best.test_error for run in runs)
            baselines = {
                baseline: mean(run.baselines[baseline].tested.test_error for run in runs)
                for baseline in runs[0].baselines
            }
            rival = min(baselines, key=baselines.get)
            row = [name, "20,000" if limit else "", f"{max(r.best.parameters for r in runs):,}"]
            row += [
                error,
                f"{baselines[rival]:.3g} ({rival})",
                f"**{error / baselines[rival]:.2f}**",
            ]
            rows.append([*row, f"{mean(run.best.coverage for run in runs):.0%}"])
    header = ["Data", "`maxParameters`", "Most parameters", "Test RMSE", "Best baseline", "Ratio"]
    return table([*header, "In 90% interval"], rows)
