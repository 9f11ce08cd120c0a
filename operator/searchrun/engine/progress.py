"""A search from its first generation to its exported front, as far as the records carry it."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from searchrun.api.data import seconds
from searchrun.api.execution import Budget
from searchrun.api.genes import Genes
from searchrun.api.problems import Problem
from searchrun.api.records import Plan, Trial
from searchrun.api.spec import Spec
from searchrun.api.status import Phase
from searchrun.engine.ledger import Ledger
from searchrun.engine.needs.base import Need
from searchrun.engine.needs.models import NeedModels
from searchrun.engine.needs.trial import NeedTrial
from searchrun.engine.proposals import propose_generation
from searchrun.search.algorithm import Population
from searchrun.search.front import measured_front
from searchrun.search.space import Candidate
from searchrun.search.strategies import strategy_of


@dataclass(frozen=True)
class PendingWork:
    """Where a run stands, and what it needs to go on."""

    phase: Phase
    needs: list[Need] = field(default_factory=list)
    remark: Problem | None = None
    models: NeedModels | None = None
    """With the final front, once that is known."""


def failed(reason: str, message: str) -> PendingWork:
    return PendingWork("Failed", remark=Problem(reason=reason, message=message))


class SearchProgress:
    """Holds only what replaying the ledger gives, so it can be dropped at any time."""

    def __init__(self, ledger: Ledger, plan: Plan) -> None:
        self.plan = plan
        self.generation = -1
        self.repeats = 0
        """Proposals that asked for nothing new."""
        self._ledger = ledger
        self._strategy = strategy_of(plan)
        self._space = self._strategy.space
        self._population: Population | None = None
        self._asked: list[NeedTrial] = []
        self._latest: dict[Candidate, NeedTrial] = {}
        self._finalists: dict[frozenset[str], list[NeedTrial]] = {}

    def advance(self, spec: Spec, age: float) -> PendingWork:
        """Record each generation that is due, and say what is needed next.

        Of `spec`, only the mutable fields are read. `age` is the run's, in seconds.
        """
        if not self._space.allows(self._space.smallest):
            smallest = self.plan.parameters(self._space.genes(self._space.smallest))
            return failed(
                "EmptySpace",
                f"the smallest network of the space has {smallest:,} parameters; "
                "raise search.maxParameters, or allow smaller genes in search.space",
            )
        while True:
            current = dict.fromkeys(self._population.candidates if self._population else ())
            if needs := _open(self._latest[candidate] for candidate in current):
                return PendingWork("Searching", needs)
            if self._latest and all(trial.problem for trial in self._trials().values()):
                return self._nothing_left()
            if self.generation >= spec.search.generations:
                return self._finish()
            if self._space.exhausted(self._latest):
                tried = f"all {len(self._latest)} candidates of the space were tried"
                return self._finish(Problem(reason="Exhausted", message=tried))
            begun = self.generation < 0 or self._ledger.generations.get(_name(self.generation + 1))
            if not begun and (spent := self._spent(spec.budget, age)):
                message = f"budget.{spent} ended the search; raise it to go on"
                return self._finish(Problem(reason="BudgetSpent", message=message))
            self._enter(self.generation + 1)

    def _trials(self) -> dict[Candidate, Trial]:
        return {candidate: need.trial for candidate, need in self._latest.items() if need.trial}

    def _spent(self, budget: Budget, age: float) -> str | None:
        trials = [need.trial for need in self._asked if need.trial]
        failures = sum(bool(trial.problem) for trial in trials)
        if budget.max_failed_trials is not None and failures > budget.max_failed_trials:
            return "maxFailedTrials"
        if budget.trainer_time and sum(t.seconds for t in trials) >= seconds(budget.trainer_time):
            return "trainerTime"
        return "deadline" if budget.deadline and age >= seconds(budget.deadline) else None

    def _enter(self, number: int) -> None:
        """Take up a generation, which is proposed now unless it has been recorded."""
        trials = self._trials()
        record = self._ledger.generations.get(_name(number))
        if not record:
            record = propose_generation(self._strategy, number, self._population, trials)
            self._ledger.generations.add(_name(number), record)

        initial = [trial for trial in trials.values() if trial.generation == 0]
        for genes, epochs in zip(record.candidates, record.epochs, strict=True):
            self._ask(genes, epochs, number, initial)
        candidates = tuple(map(self._space.candidate, record.candidates))
        parents = tuple(map(self._space.candidate, record.parents))
        self._population = Population(candidates, parents, record.probabilities)
        self.generation, self._finalists = number, {}

    def _ask(self, genes: Genes, epochs: int, generation: int, initial: list[Trial]) -> None:
        candidate = self._space.candidate(genes)
        before = self._latest.get(candidate)
        if before and epochs <= before.epochs:
            self.repeats += 1
            return
        first_proposed = before.generation if before else generation
        earlier = before.trial if before else None
        need = NeedTrial(
            self._ledger, self._strategy, genes, first_proposed, epochs, earlier, initial
        )
        self._latest[candidate] = need
        self._asked.append(need)

    def _finish(self, remark: Problem | None = None) -> PendingWork:
        """Train the search's front in full. Where that fails, the next best takes the place."""
        judged = {c: trial for c, trial in self._trials().items() if not trial.problem}
        lost: frozenset[str] = frozenset()
        while True:
            if lost not in self._finalists:
                left = {c: trial for c, trial in judged.items() if trial.id not in lost}
                self._finalists[lost] = list(map(self._in_full, self._strategy.finalists(left)))
            finalists = self._finalists[lost]
            if needs := _open(finalists):
                return PendingWork("Finishing", needs)
            failures = {need.id for need in finalists if need.trial and need.trial.problem}
            if not failures:
                break
            lost |= failures

        trained = [need.trial for need in finalists if need.trial]
        trained += [trial for trial in judged.values() if trial.mode == "full"]
        needed = len(self.plan.initial) if self.plan.refit else 1  # a baseline's refit needs none
        if len({trial.id for trial in trained}) < needed:
            return self._nothing_left()
        front = measured_front(self.plan, trained)
        if trained and not front:
            return failed("BeyondLimits", "no candidate stayed within the objectives' limits")
        models = NeedModels(self._ledger, self.plan, front, trained)
        if not models.finished:
            return PendingWork("Finishing", [models], models=models)
        return PendingWork("Succeeded", remark=remark, models=models)

    def _in_full(self, trial: Trial) -> NeedTrial:
        epochs = self.plan.training.full_epochs(trial.genes)
        return NeedTrial(self._ledger, self._strategy, trial.genes, trial.generation, epochs, trial)

    def _nothing_left(self) -> PendingWork:
        trials = sorted(self._ledger.trials.items())
        cause = next(trial.problem for _, trial in trials if trial.problem)
        return failed("AllTrialsFailed", f"no candidate could be trained; one says {cause}")


def _name(generation: int) -> str:
    return f"{generation:04}"


def _open(needs: Iterable[NeedTrial]) -> list[Need]:
    return [need for need in needs if not need.trial]
