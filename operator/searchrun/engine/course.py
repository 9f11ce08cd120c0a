"""A search from its first generation to its exported front, as far as the records carry it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from random import Random

from searchrun.api.execution import Budget, seconds
from searchrun.api.spec import AlgorithmName, Spec
from searchrun.api.status import MAX_FRONT, Phase
from searchrun.api.work import Finished, Problem
from searchrun.engine.ledger import Ledger
from searchrun.engine.needs import Need, NeedModels, NeedTrial
from searchrun.engine.records import Generation, Plan, Trial
from searchrun.search.algorithm import Algorithm, Objectives, Population, random_search
from searchrun.search.front import find_front
from searchrun.search.nsga2 import nsga2
from searchrun.search.space import Candidate, Space
from searchrun.search.strategy import Strategy

ALGORITHMS: dict[AlgorithmName, Algorithm] = {"nsga2": nsga2, "random": random_search}


@dataclass(frozen=True)
class Stage:
    """Where a run stands, and what it needs to go on."""

    phase: Phase
    needs: list[Need] = field(default_factory=list)
    remark: Problem | None = None
    front: list[Trial] | None = None
    """The final front, once it is known."""
    finished: Finished | None = None


class Course:
    """Holds only what replaying the ledger gives, so it can be dropped at any time."""

    def __init__(self, ledger: Ledger, plan: Plan) -> None:
        self.plan = plan
        self.generation = -1
        self.repeats = 0
        """Proposals of a candidate that had been proposed before."""
        limit = plan.spec.search.max_parameters
        self.space = Space(plan.space, lambda g: not limit or plan.network(g).parameters <= limit)
        self._ledger = ledger
        self._population: Population | None = None
        self._proposed: dict[Candidate, NeedTrial] = {}

    def advance(self, spec: Spec, age: float) -> Stage:
        """Record each generation that is due, and say what is needed next.

        Of `spec`, only the mutable fields are read. `age` is the run's, in seconds.
        """
        if not self.space.allows(self.space.smallest):
            smallest = self.plan.network(self.space.genes(self.space.smallest)).parameters
            return _failed(
                "EmptySpace",
                f"the smallest network of the space has {smallest:,} parameters; "
                "raise search.maxParameters, or allow smaller genes in search.space",
            )
        while True:
            latest = dict.fromkeys(self._population.candidates if self._population else ())
            if needs := _open(self._proposed[candidate] for candidate in latest):
                return Stage("Searching", needs)
            if self._proposed and not any(self._history().values()):
                return self._nothing_left()
            if self.generation >= spec.search.generations:
                return self._finish()
            if self.space.exhausted(self._proposed):
                tried = f"all {len(self._proposed)} candidates of the space were tried"
                return self._finish(Problem(reason="Exhausted", message=tried))
            begun = self.generation < 0 or self._ledger.generations.get(_name(self.generation + 1))
            if not begun and (spent := self._spent(spec.budget, age)):
                message = f"budget.{spent} ended the search; raise it to go on"
                return self._finish(Problem(reason="BudgetSpent", message=message))
            self._enter(self.generation + 1)

    def _spent(self, budget: Budget, age: float) -> str | None:
        trials = [need.trial for need in self._proposed.values() if need.trial]
        failed = sum(bool(trial.problem) for trial in trials)
        if budget.max_failed_trials is not None and failed > budget.max_failed_trials:
            return "maxFailedTrials"
        if budget.trainer_time and sum(t.seconds for t in trials) >= seconds(budget.trainer_time):
            return "trainerTime"
        return "deadline" if budget.deadline and age >= seconds(budget.deadline) else None

    def _history(self) -> dict[Candidate, Objectives | None]:
        return {candidate: _objectives(need.trial) for candidate, need in self._proposed.items()}

    def _enter(self, number: int) -> None:
        name = _name(number)
        record = self._ledger.generations.get(name)
        record = record or self._ledger.generations.add(name, self._propose(number))
        population = Population(
            tuple(map(self.space.candidate, record.candidates)),
            tuple(map(self.space.candidate, record.parents)),
        )
        initial = [
            (trial.score, trial.error)
            for need in self._proposed.values()
            if (trial := need.trial) and not trial.generation and trial.score and trial.error
        ]
        strategy = Strategy(self.plan.spec.evaluation)
        for candidate, genes in zip(population.candidates, record.candidates, strict=True):
            if candidate in self._proposed:
                self.repeats += 1
            else:
                epochs = strategy.epochs(self.plan.network(genes).parameters, number)
                need = NeedTrial(self._ledger, self.plan, genes, number, epochs, initial=initial)
                self._proposed[candidate] = need
        self.generation, self._population = number, population

    def _propose(self, number: int) -> Generation:
        search, rng = self.plan.spec.search, Random(f"{self.plan.spec.seed}/{number}")
        population = ALGORITHMS[search.algorithm](
            self.space, search.population, self._population, self._history(), rng
        )
        return Generation(
            candidates=tuple(map(self.space.genes, population.candidates)),
            parents=tuple(map(self.space.genes, population.parents)),
        )

    def _finish(self, remark: Problem | None = None) -> Stage:
        """Train the search's front in full. Where that fails, the next best takes the place."""
        judged = [need.trial for need in self._proposed.values() if need.trial]
        judged = [trial for trial in judged if not trial.problem]
        while True:
            finalists = [self._need_in_full(trial) for trial in _front(judged)]
            if needs := _open(finalists):
                return Stage("Finishing", needs)
            failed = {need.id for need in finalists if need.trial and need.trial.problem}
            if not failed:
                break
            judged = [trial for trial in judged if trial.id not in failed]

        trained = [need.trial for need in finalists if need.trial]
        trained += [trial for trial in judged if trial.mode == "full"]
        if not (front := _front(trained)[:MAX_FRONT]):
            return self._nothing_left()
        models = NeedModels(self._ledger, self.plan, front)
        if not models.finished:
            return Stage("Finishing", [models], front=front)
        return Stage("Succeeded", remark=remark, front=front, finished=models.finished)

    def _need_in_full(self, trial: Trial) -> NeedTrial:
        epochs = self.plan.training.epochs
        return NeedTrial(self._ledger, self.plan, trial.genes, trial.generation, epochs, trial)

    def _nothing_left(self) -> Stage:
        trials = sorted(self._ledger.trials.records.items())
        cause = next(trial.problem for _, trial in trials if trial.problem)
        return _failed("AllTrialsFailed", f"no candidate could be trained; one says {cause}")


def _name(generation: int) -> str:
    return f"{generation:04}"


def _open(needs: Iterable[NeedTrial]) -> list[Need]:
    return [need for need in needs if not need.trial]


def _objectives(trial: Trial | None) -> Objectives | None:
    return (trial.fitness, trial.parameters) if trial and trial.fitness is not None else None


def _front(trials: list[Trial]) -> list[Trial]:
    return find_front(trials, lambda trial: _objectives(trial) or ())


def _failed(reason: str, message: str) -> Stage:
    return Stage("Failed", remark=Problem(reason=reason, message=message))
