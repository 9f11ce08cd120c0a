"""The result for 400 and for 1,500 epochs: SearchRun's default beside Optuna, and its others."""

import json
import math
import warnings
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.common import CORES, Bench, table
from benchmarks.custom import in_searchrun
from benchmarks.custom.problems import DEVELOPMENT, HELD_OUT, Course, Problem
from tests.testbed.programs import ROOT

_BUDGETS = (400, 1500)
_SEEDS = range(10)
_LONGEST = 1500


def _prepare_process() -> None:
    threadpool_limits(1)
    warnings.simplefilter("ignore")


def _courses(search: partial) -> list[Course]:
    with ProcessPoolExecutor(len(CORES), initializer=_prepare_process) as pool:
        return list(pool.map(search, _SEEDS))


def _optunas(problem: Problem, sampler: str, budget: int) -> list[float]:
    """Under whichever of its settings has the best median here. They are kept in `.benchmarks`."""
    from benchmarks.custom import in_optuna

    results = []
    for settings in in_optuna.SETTINGS[sampler]:
        path = ROOT / f".benchmarks/{problem.name}-{sampler}-{settings.first_rung}.json"
        if not path.exists():
            path.parent.mkdir(exist_ok=True)
            courses = _courses(partial(in_optuna.search, problem, settings, budget=_LONGEST))
            path.write_text(json.dumps(courses))
        results.append(_results(json.loads(path.read_text()), budget))
    return min(results, key=np.median)


def _results(courses: Sequence[Course], budget: int) -> list[float]:
    """Of the longest run within the budget."""
    return [[math.inf, *(score for epochs, score in c if epochs <= budget)][-1] for c in courses]


def _epochs_to(course: Course, goal: float) -> float:
    """A run that never gets there counts as twice the longest."""
    return next((epochs for epochs, score in course if score <= goal), 2 * _LONGEST)


def beside_optuna(bench: Bench) -> str:
    rows, by_group = [], {}
    for group, problems in (("Development", DEVELOPMENT), ("Held out", HELD_OUT)):
        for problem in problems:
            courses = _courses(partial(in_searchrun.search, problem, budget=_LONGEST))
            for budget in _BUDGETS:
                ours = _results(courses, budget)
                tpe, process = (_optunas(problem, sampler, budget) for sampler in ("tpe", "gp"))
                ahead = [np.mean(np.less(ours, theirs)) for theirs in (tpe, process)]
                shares = [_epochs_to(course, np.median(tpe)) / budget for course in courses]
                figures = [*ahead, np.log(shares).mean()]
                for name in (group, "All"):
                    by_group.setdefault(name, []).append(figures)
                medians = [f"{np.median(each):#.4g}" for each in (ours, tpe, process)]
                rows.append([problem.name, f"{budget:,}", *medians, *_cells(figures)])
                print(rows[-1], flush=True)
    for name in ("Development", "Held out", "All"):
        means = np.mean(by_group[name], axis=0)
        rows.append([f"**{name}**", "", "", "", "", *_cells(means)])
    header = ["Problem", "Epochs", "SearchRun", "TPE", "Optuna's GP"]
    return table([*header, "Ahead of TPE", "Of the GP", "Epochs to TPE's median"], rows)


def _cells(figures: Sequence[float]) -> list[str]:
    return [f"{figures[0]:.0%}", f"{figures[1]:.0%}", f"{math.exp(figures[2]):.2f}"]


def algorithms(bench: Bench) -> str:
    """On the analytic problems of the development set."""
    rows, names = [], ("random", "nsga2", "pbil")
    for problem in (each for each in DEVELOPMENT if each.name != "Network on digits"):
        row: list[object] = [problem.name]
        for name in names:
            search = partial(in_searchrun.search, problem, budget=_BUDGETS[0], algorithm=name)
            row.append(f"{np.median(_results(_courses(search), _BUDGETS[0])):#.4g}")
        rows.append(row)
    return table(["Problem", *(f"`{name}`" for name in names)], rows)
