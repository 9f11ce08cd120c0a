"""The need for one trial."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from searchrun.api.genes import Genes
from searchrun.api.problems import BAD_REPORT, CRASHED, DIVERGED, NO_GPU, TRAINER_CHANGED, Problem
from searchrun.api.records import Mode, Plan, Trial, trial_name
from searchrun.api.requests import Request, TrialRequest
from searchrun.api.results import Result, Trained
from searchrun.engine.needs.base import Need
from searchrun.engine.needs.lost import NeedData
from searchrun.search.strategies.base import Strategy


@dataclass
class NeedTrial(Need):
    strategy: Strategy
    genes: Genes
    generation: int
    epochs: int
    earlier: Trial | None = None
    """This candidate's shorter trial, to carry on from."""
    initial: Sequence[Trial] = ()
    """The initial population's trials."""

    @property
    def plan(self) -> Plan:
        return self.strategy.plan

    @cached_property
    def id(self) -> str:
        return self.plan.training.candidate_id(self.genes)

    @cached_property
    def name(self) -> str:
        return trial_name(self.id, self.epochs)

    @cached_property
    def home(self) -> str:
        return f"trials/{self.id}/{self.ledger.run.id}-{self.epochs}"

    @property
    def progress_key(self) -> str:
        return f"{self.home}/progress"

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
            progress=self.progress_key if self.epochs else None,
            code=self.plan.code,
        )

    def adopt(self, result: Result) -> bool:
        outcome = result.outcome
        if isinstance(outcome, Problem) and outcome.reason in (DIVERGED, BAD_REPORT):
            self._record(self._untried().replace(problem=outcome, seconds=result.seconds))
            return True
        if not isinstance(outcome, Trained) or not self._is_answered_by(outcome):
            return False
        if lacking := self._unmeasured(outcome):
            problem = Problem(reason=BAD_REPORT, message=f"the trial measured no {lacking[0]}")
            self._record(self._untried().replace(problem=problem, seconds=result.seconds))
            return True
        trial = self._cut(outcome)
        if result.run == self.ledger.run.id and outcome.answers(self.epochs):
            trained_epochs = outcome.epochs - outcome.resumed_from
            trial = trial.replace(seconds=result.seconds, trained_epochs=trained_epochs)
        else:
            trial = trial.replace(reused=True)
        self._record(trial.replace(estimate=self.strategy.estimate(trial, self.initial)))
        return True

    def lost_inputs(self) -> list[Need]:
        data = NeedData(self.ledger, self.plan)
        return [data] if data.is_lost else []

    def reuse(self) -> bool:
        for key in self.ledger.store.keys(f"trials/{self.id}"):
            result = self.ledger.read_result(key) if key.endswith("/result.json") else None
            if result and isinstance(result.outcome, Trained) and self.adopt(result):
                return True
        return False

    def give_up(self, problem: Problem) -> bool:
        """The candidate is to blame if the user's own program has crashed on it, or if the trainer
        has got as far with another one."""
        others = self.ledger.trials.values()
        is_own_crash = self.plan.spec.task.program and problem.reason == CRASHED
        is_to_blame = is_own_crash or any(
            not t.problem and (t.curve or not self.epochs) for t in others
        )
        if problem.reason in (NO_GPU, TRAINER_CHANGED) or not is_to_blame:
            return False
        self._record(self._untried().replace(problem=problem))
        return True

    def _is_answered_by(self, trained: Trained) -> bool:
        """A longer trial of the same candidate answers too."""
        task = self.plan.spec.task
        if task.has_score and trained.score is None:
            return False
        is_longer = self.epochs < trained.epochs <= self.plan.training.full_epochs(self.genes)
        if not (is_longer or trained.answers(self.epochs)):
            return False
        if not trained.epochs:
            return not trained.checkpoint
        lowest = min(trained.curves.get(task.metric, [0]))
        return bool(trained.checkpoint) and (lowest >= 0 or not task.metric_is_error)

    def _unmeasured(self, trained: Trained) -> list[str]:
        """The objectives that are neither counted nor among the trial's metrics."""
        known = {*self.plan.spec.task.counted, *trained.curves}
        needed = self.plan.objectives if self.epochs else ()
        return [objective.name for objective in needed if objective.name not in known]

    def _cut(self, trained: Trained) -> Trial:
        """To the epochs that this run asks for."""
        trial = self._untried().replace(score=trained.score, checkpoint=trained.checkpoint)
        if not self.epochs:
            return trial
        first = self.plan.objectives[0]
        curve = trained.curves[first.name][: self.epochs]
        measured = {name: values[len(curve) - 1] for name, values in trained.curves.items()}
        if len(curve) < self.epochs:
            trial = trial.replace(mode="full", stopped_before=self.epochs)
        return trial.replace(curve=tuple(first.sign * value for value in curve), measured=measured)

    def _untried(self) -> Trial:
        return Trial(
            id=self.id,
            genes=self.genes,
            generation=self.generation,
            mode=self._mode,
            counted=self.plan.count(self.genes),
        )

    @property
    def _mode(self) -> Mode:
        if self.epochs == self.plan.training.full_epochs(self.genes):
            return "full"
        return "short" if self.epochs else "score"

    def _record(self, trial: Trial) -> None:
        self.ledger.trials.add(self.name, trial)
