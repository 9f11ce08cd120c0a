"""Making again what has gone from the store: a run's prepared data, or a finalist's checkpoint."""

from dataclasses import dataclass

from searchrun.api.keys import dataset_key
from searchrun.api.problems import BAD_DATA, Problem
from searchrun.api.records import Plan, Trial
from searchrun.api.requests import PrepareRequest, Request, TrialRequest
from searchrun.api.results import Prepared, Result, Trained
from searchrun.engine.needs.base import Need

_CHANGED = Problem(
    reason=BAD_DATA,
    message="the prepared data is gone from the store, and the files have changed since; restore "
    "them, or start another run",
)


@dataclass
class NeedData(Need):
    plan: Plan

    @property
    def name(self) -> str:
        return "prepare-again"

    @property
    def is_lost(self) -> bool:
        prepared = self.plan.prepared
        stored = () if self.plan.spec.task.program else (prepared.data, prepared.test_data)
        return not all(self.ledger.store.has(dataset_key(each)) for each in stored if each)

    def request(self) -> Request:
        return PrepareRequest(output=self.output, spec=self.plan.spec)

    def adopt(self, result: Result) -> bool:
        return isinstance(result.outcome, Prepared) and not self.is_lost

    def objection(self, result: Result) -> Problem:
        today, before = result.outcome, self.plan.prepared
        if isinstance(today, Prepared) and (today.data, today.test_data) != (
            before.data,
            before.test_data,
        ):
            return _CHANGED
        return super().objection(result)


@dataclass
class NeedCheckpoint(Need):
    """The trial's recorded errors stand, as they must on a GPU."""

    plan: Plan
    trial: Trial

    @property
    def name(self) -> str:
        return f"{self.trial.id}-again"

    @property
    def home(self) -> str:
        return f"trials/{self.trial.id}/{self.ledger.run.id}-again"

    @property
    def cost(self) -> float:
        return self.plan.modelled_seconds(self.trial.genes, len(self.trial.curve))

    @property
    def is_lost(self) -> bool:
        return not self.ledger.store.has(str(self.trial.checkpoint))

    def request(self) -> Request:
        return TrialRequest(
            output=self.output,
            training=self.plan.training,
            genes=self.trial.genes,
            epochs=len(self.trial.curve),
            progress=f"{self.home}/progress",
            code=self.plan.code,
        )

    def adopt(self, result: Result) -> bool:
        trained, trial = result.outcome, self.trial
        if not (isinstance(trained, Trained) and trained.answers(len(trial.curve))):
            return False
        if not (trained.checkpoint and self.ledger.store.has(trained.checkpoint)):
            return False
        again = trial.replace(
            checkpoint=trained.checkpoint,
            seconds=trial.seconds + result.seconds,
            trained_epochs=trial.trained_epochs + trained.epochs,
        )
        self.ledger.replace_trial(trial.name, again)
        return True
