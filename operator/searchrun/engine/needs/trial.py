"""The need for one trial."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from searchrun.api.genes import Genes
from searchrun.api.problems import BAD_REPORT, DIVERGED, NO_GPU, TRAINER_CHANGED, Problem
from searchrun.api.records import Plan, Trial
from searchrun.api.requests import Request, TrialRequest
from searchrun.api.results import Result, Trained
from searchrun.engine.needs.base import Need
from searchrun.search.strategy import Strategy


@dataclass
class NeedTrial(Need):
    plan: Plan
    genes: Genes
    generation: int
    epochs: int
    earlier: Trial | None = None
    """This candidate's shorter trial, to carry on from."""
    initial: Sequence[tuple[float, float]] = ()
    """The initial population's scores and errors."""

    @cached_property
    def id(self) -> str:
        return self.plan.training.candidate_id(self.genes)

    @cached_property
    def name(self) -> str:
        return f"{self.id}-{self.epochs}"

    @property
    def output(self) -> str:
        return f"{self._home}/{self.attempt}"

    @property
    def _home(self) -> str:
        return f"trials/{self.id}/{self.ledger.run.id}-{self.epochs}"

    @property
    def trial(self) -> Trial | None:
        return self.ledger.trials.get(self.name)

    @cached_property
    def cost(self) -> float:
        done = len(self.earlier.curve) if self.earlier else 0
        return self.plan.modelled_seconds(self.genes, self.epochs - done)

    def request(self) -> Request:
        return TrialRequest(
            output=self.output,
            training=self.plan.training,
            genes=self.genes,
            epochs=self.epochs,
            checkpoint=self.earlier.checkpoint if self.earlier else None,
            progress=f"{self._home}/progress" if self.epochs else None,
        )

    def adopt(self, result: Result) -> bool:
        trained = result.outcome
        if isinstance(trained, Problem) and trained.reason in (DIVERGED, BAD_REPORT):
            self._record(problem=trained, seconds=result.seconds)
            return True
        if not isinstance(trained, Trained) or not self._is_answered_by(trained):
            return False
        first = self.plan.objectives[0]
        curves = {name: values[: self.epochs] for name, values in trained.curves.items()}
        curve = tuple(first.sign * value for value in curves.get(first.name, ()))
        paid = result.run == self.ledger.run.id and trained.epochs == self.epochs
        self._record(
            score=trained.score,
            curve=curve,
            measured={name: values[-1] for name, values in curves.items() if values},
            estimate=self._strategy.estimate(trained.score, curve, self.initial),
            checkpoint=trained.checkpoint,
            reused=not paid,
            seconds=result.seconds if paid else 0,
            trained_epochs=self.epochs - trained.resumed_from if paid else 0,
        )
        return True

    def reuse(self) -> bool:
        for key in self.ledger.store.keys(f"trials/{self.id}"):
            result = self.ledger.read_result(key) if key.endswith("/result.json") else None
            if result and isinstance(result.outcome, Trained) and self.adopt(result):
                return True
        return False

    def give_up(self, problem: Problem) -> bool:
        """The candidate is to blame only if the trainer has got as far with another one."""
        others = self.ledger.trials.records.values()
        works = any(not t.problem and (t.curve or not self.epochs) for t in others)
        if problem.reason in (NO_GPU, TRAINER_CHANGED) or not works:
            return False
        self._record(problem=problem)
        return True

    @property
    def _strategy(self) -> Strategy:
        return Strategy(self.plan.spec.evaluation, self.plan.training.full_epochs(self.genes))

    def _is_answered_by(self, trained: Trained) -> bool:
        """A longer trial of the same candidate answers too."""
        task = self.plan.spec.task
        if task.has_score and trained.score is None:
            return False
        if not self.epochs <= trained.epochs <= self.plan.training.full_epochs(self.genes):
            return False
        if not trained.epochs:
            return not trained.checkpoint
        measured = {objective.name for objective in self.plan.objectives} - set(task.counted)
        if not (trained.checkpoint and measured <= trained.curves.keys()):
            return False
        return not task.metric_is_error or min(trained.curves[task.metric]) >= 0

    def _record(self, **outcome: object) -> None:
        trial = Trial(
            id=self.id,
            genes=self.genes,
            counted=self.plan.count(self.genes),
            generation=self.generation,
            mode=self._strategy.mode(self.epochs),
        )
        self.ledger.trials.add(self.name, trial.replace(**outcome))
