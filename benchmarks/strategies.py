"""`adaptive` beside the paper's strategies and the peers, replayed over 30 search seeds."""

import base64
import multiprocessing
from collections.abc import Callable, Iterator
from dataclasses import astuple, replace
from functools import partial
from itertools import cycle, product
from statistics import median
from typing import Any

import numpy as np

from benchmarks import grids, replay
from benchmarks.common import CORES, Bench, table
from searchrun.report import drawing
from tests.testbed.programs import ROOT

SEEDS = 30
STOPS = (0, 1, 2, 4, 7, 10, 15, 22)
USUAL = STOPS.index(10)
VOLUME, TRAINING, TOTAL, TRIALS = range(4)
PAPERS = ("full", "truncated", "extrapolated", "score", "hybrid")

Method = Callable[..., Iterator[replay.Stop]]


def _methods(grid: grids.Grid) -> dict[str, Method]:
    def ours(strategy: str, algorithm: str = "nsga2", **more: Any) -> Method:
        evaluation = {"strategy": strategy, **more}
        return partial(replay.engine, evaluation=evaluation, search={"algorithm": algorithm})

    # The paper's threshold lies in the middle of its sizes, so here it is put in the middle too.
    plan, names = replay.plan_of(grid), list(grid.space)
    sizes = [
        plan.parameters(dict(zip(names, v, strict=True))) for v in product(*grid.space.values())
    ]
    return {
        **{
            f"`{name}`": ours(name, scoreThreshold=int(median(sizes)))
            for name in (*PAPERS, "adaptive")
        },
        "Random search": ours("full", "random"),
        **{f"Stopping at epoch {n}": ours("truncated", shortEpochs=n) for n in (1, 3, 9)},
        "Optuna's NSGA-II": replay.optuna_nsga2,
        "Syne Tune's MOASHA": replay.syne_tune_moasha,
    }


def _replay(name: str, seed: int) -> dict[str, list[tuple[float, ...]]]:
    grid = grids.load(name)
    if seed % 2:  # so that one training seed's luck does not run through all the searches
        grid = replace(grid, curves=grid.curves[:, ::-1])
    stops = {"`extrapolated`": (10,), "`score`": (10,)}  # needed for the paper's table alone
    return {
        method: [astuple(stop) for stop in search(grid, seed, stops.get(method, STOPS))]
        for method, search in _methods(grid).items()
    }


def _with_interval(statistic: Callable[[Any], float], form: str) -> str:
    """Over all seeds, and its 95% interval from a bootstrap over seeds."""
    draws = np.random.default_rng(0).integers(SEEDS, size=(1000, SEEDS))
    ends = np.quantile([statistic(seeds) for seeds in draws], (0.025, 0.975), method="nearest")
    middle, low, high = (
        "never" if np.isinf(value) else format(value, form)
        for value in (statistic(np.arange(SEEDS)), *ends)
    )
    return f"{middle} ({low} to {high})"


def _section(name: str) -> str:
    with multiprocessing.Pool(len(CORES)) as pool:
        by_seed = pool.map(partial(_replay, name), range(SEEDS))
    runs = {method: np.array([seed[method] for seed in by_seed]) for method in by_seed[0]}
    usual = {method: stops[:, min(USUAL, stops.shape[1] - 1)] for method, stops in runs.items()}
    start, full, ours = runs["`full`"][:, 0], usual["`full`"], usual["`adaptive`"]

    def row(method: str, result: Any) -> list[object]:
        def gain(of: Any, seeds: Any) -> float:
            return float((of - start)[seeds, VOLUME].mean())

        def share(cost: int, seeds: Any) -> float:
            return float(result[seeds, cost].mean() / full[seeds, cost].mean())

        return [
            method,
            f"{result[:, VOLUME].mean():.4f} ± {result[:, VOLUME].std(ddof=1):.4f}",
            _with_interval(lambda seeds: gain(result, seeds) / gain(full, seeds), ".0%"),
            _with_interval(partial(share, TRAINING), ".1%"),
            f"{share(TOTAL, slice(None)):.0%}",
            round(result[:, TRIALS].mean()),
        ]

    def needed(method: str, cost: int, seeds: Any) -> float:
        """Its cost at `adaptive`'s hypervolume, between its stops, over `adaptive`'s cost."""
        curve, goal = runs[method][seeds].mean(axis=0), ours[seeds].mean(axis=0)
        volumes = np.maximum.accumulate(curve[:, VOLUME])
        return float(np.interp(goal[VOLUME], volumes, curve[:, cost], right=np.inf) / goal[cost])

    rivals = [m for m in runs if runs[m].shape[1] > 1 and m != "`adaptive`"]
    rows = [
        row("Initial population", start),
        *(row(f"`{m}`", usual[f"`{m}`"]) for m in (*PAPERS, "adaptive")),
    ]
    costs = [
        [
            method,
            _with_interval(partial(needed, method, TRAINING), ".1f"),
            _with_interval(partial(needed, method, TOTAL), ".1f"),
            runs[method][:, -1, TRAINING].mean() / ours[:, TRAINING].mean(),
        ]
        for method in rivals
    ]
    _draw(name, runs, ["`adaptive`", *rivals])
    return "\n\n".join(
        [
            table(["", "Hypervolume", "Gain kept", "Training time", "With starts", "Trials"], rows),
            "The cost of reaching `adaptive`'s hypervolume, as a multiple of its own:",
            table(["", "Training time", "With starts", "Followed up to"], costs),
            f"![Hypervolume against training time](images/replay-{name}.svg)",
        ]
    )


def _draw(name: str, runs: dict[str, Any], methods: list[str]) -> None:
    colours = cycle((drawing.BLUE, drawing.ORANGE, drawing.GREEN, drawing.PURPLE, drawing.GREY))
    series = [
        drawing.Trace(
            method.strip("`"),
            runs[method].mean(axis=0)[:, [TRAINING, VOLUME]].tolist(),
            colour,
            "both" if i < 5 else "dashes",
        )
        for i, (method, colour) in enumerate(zip(methods, colours, strict=False))
    ]
    image = str(drawing.plot("seconds of training", "hypervolume", series, log_x=True))
    (path := ROOT / f"docs/images/replay-{name}.svg").parent.mkdir(exist_ok=True)
    path.write_bytes(base64.b64decode(image.partition("base64,")[2]))


def on_fd002(bench: Bench) -> str:
    return _section("fd002")


def on_wikipedia(bench: Bench) -> str:
    return _section("wikipedia")
