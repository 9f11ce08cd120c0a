"""A search from its first generation to its last, as far as the records carry it."""

from itertools import islice
from random import Random
from typing import NamedTuple

from searchrun.api.execution import Budget
from searchrun.api.genes import Genes
from searchrun.api.objectives import COUNT_TITLES
from searchrun.api.problems import Problem
from searchrun.api.records import BatchName, Generation, Plan, Trial, trial_name
from searchrun.api.spec import Spec
from searchrun.engine.checkpoints import CheckpointKeeper
from searchrun.engine.finishing import Finishing
from searchrun.engine.ledger import Ledger
from searchrun.engine.needs.trial import NeedTrial
from searchrun.engine.pending import PendingWork, all_failed, failed, still_open
from searchrun.engine.spending import Spending
from searchrun.engine.threads import fitting_alone
from searchrun.search.algorithm import Population
from searchrun.search.contenders import narrowed
from searchrun.search.space import Candidate
from searchrun.search.strategies import strategy_of
from searchrun.search.strategies.base import SearchState


class _Asked(NamedTuple):
    epochs: int
    """The most so far."""
    generation: int
    """The first that proposed the candidate."""


class _Pending(NamedTuple):
    need: NeedTrial
    due: int
    """The first batch that sees its result, counted over the whole run."""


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
        self._next = BatchName(generation=0, batch=0)
        self._batches = self._epochs = 0
        self._population: Population | None = None
        self._asked: dict[Candidate, _Asked] = {}
        self._pending: dict[Candidate, _Pending] = {}
        self._contenders: dict[Candidate, Trial] = {}
        self._arrived: list[Candidate] = []
        self._initial: list[Trial] = []
        self._spending = Spending()
        drops_checkpoints = plan.staggered and plan.spec.task.program
        self._keeper = CheckpointKeeper(plan, ledger.run.id) if drops_checkpoints else None
        self._finishing: Finishing | None = None

    def advance(self, spec: Spec, age: float) -> PendingWork:
        """Record each generation that is due, and say what is needed next.

        Of `spec`, only the mutable fields are read. `age` is the run's, in seconds.
        """
        if not self._space.allows(self._space.smallest):
            return failed("EmptySpace", self._why_empty())
        while True:
            if self._has_only_failed(spec.budget):
                return all_failed(
                    self._ledger, "more trials failed than budget.maxFailedTrials allows"
                )
            needs = still_open(each.need for each in self._pending.values())
            due = {c: each.need for c, each in self._pending.items() if each.due <= self._batches}
            if still_open(due.values()):
                return PendingWork("Searching", needs)
            self._take_in(due)
            if self._contenders and all(trial.problem for trial in self._contenders.values()):
                if needs:
                    return PendingWork("Searching", needs)
                if all(trial.problem for trial in self._latest_trials().values()):
                    return all_failed(self._ledger)

            is_over, remark = self._next.generation > spec.search.generations, None
            if not (is_over or self.generation < 0 or str(self._next) in self._ledger.generations):
                remark = self._reason_to_end(spec.budget, age)
            if is_over or remark:
                return PendingWork("Searching", needs) if needs else self._finish(remark)
            self._enter()

    def _why_empty(self) -> str:
        counts = self.plan.count(self._space.genes(self._space.smallest))
        name, *_ = self.plan.spec.search.exceeded(counts)
        if name not in counts:
            return "the networks of the space cannot be compiled, so their size in C is unknown"
        return (
            f"the smallest network of the space has {counts[name]:,.0f} {COUNT_TITLES[name]}; "
            f"raise search.max{name[0].upper()}{name[1:]}, or allow smaller genes in search.space"
        )

    def _finish(self, remark: Problem | None) -> PendingWork:
        if not self._finishing:
            self._finishing = Finishing(self._ledger, self._strategy, self._latest_trials())
        return self._finishing.advance(remark)

    def _has_only_failed(self, budget: Budget) -> bool:
        """Too often, from the first candidate on. There is then no front to wait for."""
        if budget.max_failed_trials is None or self.generation > 0:
            return False
        trials = self._latest_trials()
        first = list(islice(self._asked, budget.max_failed_trials + 1))
        have_ended = len(first) > budget.max_failed_trials and all(c in trials for c in first)
        return have_ended and all(trial.problem for trial in trials.values())

    def _take_in(self, due: dict[Candidate, NeedTrial]) -> None:
        if not (due and self._population):
            return
        for candidate, need in due.items():
            assert need.trial
            self._arrived += [] if need.earlier else [candidate]
            self._contenders[candidate] = need.trial
            self._spending.add(need.trial)
            del self._pending[candidate]
        if self.generation == 0:
            self._initial = list(self._contenders.values())
        needed = (*self._population.candidates, *self._population.parents, *self._arrived, *due)
        self._contenders = narrowed(self._strategy, self._contenders, needed)
        unwanted = self._keeper.take_in(due, self._pending) if self._keeper else []
        if str(self._next) not in self._ledger.generations:  # or they went before it was recorded
            for key in unwanted:
                self._ledger.store.delete(key)

    def _latest_trials(self) -> dict[Candidate, Trial]:
        """With those that have ended before they are due."""
        ended = {c: each.need.trial for c, each in self._pending.items() if each.need.trial}
        return self._contenders | ended

    def _reason_to_end(self, budget: Budget, age: float) -> Problem | None:
        if self._strategy.is_exhausted(self._state()):
            tried = f"all {len(self._asked)} candidates of the space were tried"
            return Problem(reason="Exhausted", message=tried)
        not_due = [each.need.trial.seconds for each in self._pending.values() if each.need.trial]
        return self._spending.reason_to_end(budget, age, sum(not_due) + self._ledger.failed_seconds)

    def _enter(self) -> None:
        """Take up the next batch, which is proposed now unless it has been recorded."""
        name = self._next
        if not (record := self._ledger.generations.get(str(name))):
            record = self._propose(name)
            self._ledger.generations.add(str(name), record)

        candidates = tuple(map(self._space.candidate, record.candidates))
        lags = record.lags or (1,) * len(candidates)
        for candidate, genes, epochs, lag in zip(
            candidates, record.candidates, record.epochs, lags, strict=True
        ):
            if need := self._ask(candidate, genes, epochs, name.generation):
                self._pending[candidate] = _Pending(need, due=self._batches + lag)
        parents = tuple(map(self._space.candidate, record.parents))
        self._population = Population(candidates, parents, record.probabilities)
        self.generation, self._next = name.generation, name.after(record)
        self._batches += 1
        self._arrived = [] if candidates else self._arrived
        self._finishing = None

    def _propose(self, name: BatchName) -> Generation:
        seed = f"{self.plan.spec.seed}/{name.generation}" + (f"/{name.batch}" if name.batch else "")
        with fitting_alone():
            return self._strategy.next_batch(self._state(), Random(seed))

    def _state(self) -> SearchState:
        return SearchState(
            generation=self._next.generation,
            batch=self._next.batch,
            previous=self._population,
            trials=self._contenders,
            arrived=self._arrived,
            pending={candidate: each.need.epochs for candidate, each in self._pending.items()},
            seen=self._asked,
            epochs=self._epochs,
        )

    def _ask(
        self, candidate: Candidate, genes: Genes, epochs: int, generation: int
    ) -> NeedTrial | None:
        before = self._asked.get(candidate)
        if before and candidate not in self._contenders and candidate not in self._pending:
            name = trial_name(self.plan.training.candidate_id(genes), before.epochs)
            self._contenders[candidate] = self._ledger.trials[name]
        if before and epochs <= before.epochs:
            self.repeats += 1
            return None
        self._epochs += epochs - (before.epochs if before else 0)
        asked = self._asked[candidate] = _Asked(epochs, before.generation if before else generation)
        earlier = self._contenders.get(candidate)
        need = NeedTrial(
            self._ledger, self._strategy, genes, asked.generation, epochs, earlier, self._initial
        )
        need.turn = self._batches
        return need
