"""Optuna on a problem, one trial at a time, so that each proposal sees every earlier result."""

import math
from collections import defaultdict
from dataclasses import dataclass

import moocore
import numpy as np
import optuna
from optuna.trial import TrialState

from benchmarks.custom.problems import Course, Problem
from searchrun.api.genes import Genes
from searchrun.api.objectives import Point


@dataclass(frozen=True)
class Settings:
    sampler: str
    first_rung: int | None
    """None for no pruning."""
    factor: int = 4


SETTINGS = {
    "tpe": (Settings("tpe", 1), Settings("tpe", 2, 3), Settings("tpe", None)),
    "gp": (Settings("gp", None),),
}


class _Halving:
    """For two objectives, where Optuna has no pruner: a trial goes on if its front is among the
    best at its rung."""

    def __init__(self, settings: Settings) -> None:
        self._factor = settings.factor
        self._rungs = [settings.first_rung * settings.factor**n for n in range(6)]
        self._seen: dict[int, list[Point]] = defaultdict(list)

    def should_prune(self, epoch: int, point: Point) -> bool:
        if epoch not in self._rungs:
            return False
        self._seen[epoch].append(point)
        fronts = moocore.pareto_rank(np.array(self._seen[epoch]))
        return bool((fronts < fronts[-1]).mean() >= 1 / self._factor)


def search(problem: Problem, settings: Settings, seed: int, budget: int) -> Course:
    study = _study(problem, settings, seed)
    halving = _Halving(settings) if problem.corner and settings.first_rung else None
    spent, finished, course = 0, [], []
    while spent < budget:
        trial = study.ask()
        for epoch, point in enumerate(problem.train(_suggest(problem, trial), seed), 1):
            spent += 1
            if math.isnan(point[0]):
                _tell_diverged(study, trial, settings, finished)
                break
            if epoch == problem.epochs:
                study.tell(trial, list(point))
                finished.append(point)
                course.append((spent, problem.score(finished)))
                break
            if halving and halving.should_prune(epoch, point):
                study.tell(trial, list(point))
                break
            if not problem.corner:
                trial.report(point[0], epoch)
                if trial.should_prune():
                    study.tell(trial, state=TrialState.PRUNED)
                    break
    return course


def _tell_diverged(
    study: optuna.Study, trial: optuna.Trial, settings: Settings, finished: list[Point]
) -> None:
    """Both samplers would ignore a failed trial, and propose its like again."""
    if settings.sampler == "gp" and finished:
        study.tell(trial, np.max(finished, axis=0).tolist())
    else:
        study.tell(trial, state=TrialState.PRUNED)


def _study(problem: Problem, settings: Settings, seed: int) -> optuna.Study:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    if settings.sampler == "tpe":
        sampler = optuna.samplers.TPESampler(seed=seed, multivariate=True, group=True)
    else:
        sampler = optuna.samplers.GPSampler(seed=seed)
    pruner = optuna.pruners.NopPruner()
    if settings.first_rung:
        pruner = optuna.pruners.SuccessiveHalvingPruner(settings.first_rung, settings.factor)
    directions = ["minimize"] * len(problem.objectives)
    return optuna.create_study(sampler=sampler, pruner=pruner, directions=directions)


def _suggest(problem: Problem, trial: optuna.Trial) -> Genes:
    genes: Genes = {}
    for gene in problem.genes:
        name, conditions = gene["name"], gene.get("when", {})
        if not all(genes.get(other) in values for other, values in conditions.items()):
            continue
        if "values" in gene:
            genes[name] = trial.suggest_categorical(name, gene["values"])
        else:
            suggest = trial.suggest_int if gene.get("type") == "integer" else trial.suggest_float
            genes[name] = suggest(name, gene["min"], gene["max"], log=gene.get("log", False))
    return genes
