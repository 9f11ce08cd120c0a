"""Searches on a recorded grid: ours through the real engine, and the peers' through their own code.

A search sees one training seed's curves. Its front is then judged by the other seed's errors.
"""

import math
import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import numpy as np

from benchmarks.grids import Grid
from searchrun.api.genes import Genes
from searchrun.api.records import Plan
from searchrun.api.requests import Request, TrialRequest
from searchrun.api.results import Outcome, Trained
from searchrun.api.spec import Spec
from searchrun.search.front import find_front, hypervolume
from searchrun.search.strategies import strategy_of
from tests.instant import InstantRunner, answer
from tests.support import merged

EPOCHS, POPULATION = 30, 20


@dataclass(frozen=True)
class Stop:
    """A search that is ended here, with its front trained in full."""

    hypervolume: float
    training: float
    """Seconds in epochs."""
    total: float
    """With the start of each trial."""
    trials: int


def _stop(
    grid: Grid, plan: Plan, front: Iterable[Genes], trials: Sequence[tuple[Genes, int]]
) -> Stop:
    """A candidate's later trials carry on from its earlier ones."""
    assert plan.reference
    points = [(grid.curves[grid.index(g), 1, -1], plan.parameters(g) or 0) for g in front]
    asked = {(grid.index(genes), epochs) for genes, epochs in trials}
    reached = dict(sorted(asked))
    training = sum(epochs * grid.epoch_seconds[index] for index, epochs in reached.items())
    starts = sum(grid.start_seconds[index] for index, _ in asked)
    return Stop(hypervolume(points, plan.reference), training, training + starts, len(asked))


def _runner(grid: Grid) -> InstantRunner:
    def trainer(request: Request) -> Outcome:
        if not isinstance(request, TrialRequest):
            return grid.prepared if request.kind == "prepare" else answer(request)
        index = grid.index(request.genes)
        curve = grid.curves[index, 0, : request.epochs].tolist()
        return Trained(
            score=grid.scores[index],
            curves={grid.spec.task.metric: curve},
            checkpoint="c" if curve else None,
        )

    return InstantRunner(trainer=trainer)


def engine(grid: Grid, seed: int, stops: Sequence[int], **changes: Any) -> Iterator[Stop]:
    """After each of these numbers of generations. The finishing of earlier stops is not counted."""
    runner, base = _runner(grid), merged(grid.spec.to_dict(), changes)
    base |= {"seed": seed, "execution": {"candidatesPerJob": 100}}
    for generations in stops:
        status = runner.run(
            Spec.model_validate(merged(base, {"search": {"generations": generations}}))
        )
        records = runner.ledger.snapshot(status)
        plan, strategy = records.plan, strategy_of(records.plan)
        asked = [
            pair for g in records.generations for pair in zip(g.candidates, g.epochs, strict=True)
        ]
        latest: dict[Any, Any] = {}
        for genes, epochs in asked:
            candidate = strategy.space.candidate(genes)
            if candidate not in latest or plan.spec.strategy == "adaptive":
                latest[candidate] = runner.ledger.trials.get(
                    f"{plan.training.candidate_id(genes)}-{epochs}"
                )
        trials = [(t.genes, len(t.curve)) for t in latest.values()]
        trials += asked if plan.spec.strategy == "adaptive" else []
        trials += [(trial.genes, EPOCHS) for trial in strategy.finalists(latest)]
        yield _stop(grid, plan, [member.genes for member in status.front], trials)


def plan_of(grid: Grid) -> Plan:
    runner = _runner(grid)
    while not runner.ledger.plan:
        runner.step(grid.spec)
        runner.end_a_job()
    return runner.ledger.plan


def _peer_stop(grid: Grid, plan: Plan, trials: list[tuple[Genes, int]]) -> Stop:
    """Of a candidate that a peer tries twice, only the longer trial is counted."""
    longest = {
        grid.index(genes): (genes, epochs) for genes, epochs in sorted(trials, key=lambda t: t[1])
    }
    full = [genes for genes, epochs in longest.values() if epochs == EPOCHS]
    front = find_front(full, lambda g: (grid.curves[grid.index(g), 0, -1], plan.parameters(g) or 0))
    return _stop(grid, plan, front, list(longest.values()))


def optuna_nsga2(grid: Grid, seed: int, stops: Sequence[int]) -> Iterator[Stop]:
    import optuna

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    sampler = optuna.samplers.NSGAIISampler(population_size=POPULATION, seed=seed)
    study = optuna.create_study(directions=["minimize"] * 2, sampler=sampler)
    plan, trials = plan_of(grid), []
    for generations in stops:
        while len(trials) < POPULATION * (generations + 1):
            trial = study.ask()
            genes = {name: trial.suggest_categorical(name, v) for name, v in grid.space.items()}
            study.tell(trial, (grid.curves[grid.index(genes), 0, -1], plan.parameters(genes)))
            trials.append((genes, EPOCHS))
        yield _peer_stop(grid, plan, trials)


def syne_tune_moasha(grid: Grid, seed: int, stops: Sequence[int]) -> Iterator[Stop]:
    """With its defaults: rungs at 1, 3, 9 and 27 epochs. Both objectives are given as logarithms,
    so that neither swamps the other where it measures distances."""
    from syne_tune.backend.trial_status import Trial
    from syne_tune.config_space import choice
    from syne_tune.optimizer.schedulers.multiobjective.moasha import MOASHA

    random.seed(seed)
    np.random.seed(seed)
    space = {name: choice(values) for name, values in grid.space.items()}
    scheduler = MOASHA(space, ["error", "size"], time_attr="epoch", max_t=EPOCHS, random_seed=seed)
    plan, trials = plan_of(grid), []
    for generations in stops:
        while len(trials) < POPULATION * (generations + 1):
            genes = scheduler.suggest().config
            scheduler.on_trial_add(trial := Trial(len(trials), genes, datetime.min))
            size = math.log(plan.parameters(genes) or 1)
            for epoch, error in enumerate(grid.curves[grid.index(genes), 0], start=1):
                result = {"epoch": epoch, "error": math.log(error), "size": size}
                if scheduler.on_trial_result(trial, result) != "CONTINUE":
                    break
            trials.append((genes, epoch))
        yield _peer_stop(grid, plan, trials)
