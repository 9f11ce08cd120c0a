"""A run's last need: its ensembles chosen, and its front tested and exported."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from searchrun.api.base import digest
from searchrun.api.firmware.parts import Footprint
from searchrun.api.records import Finish, Plan, Trial
from searchrun.api.requests import Ensembling, Finalist, FinishRequest, Request
from searchrun.api.results import Finished, Result
from searchrun.engine.needs.base import Need
from searchrun.engine.needs.lost import NeedCheckpoint, NeedData

_MOST_OTHERS = 40


@dataclass
class NeedModels(Need):
    plan: Plan
    front: Sequence[Trial]
    trained: Sequence[Trial]
    """All that were trained in full."""

    @cached_property
    def others(self) -> list[Trial]:
        """The most accurate of those that are not on the front, where ensembles can use them."""
        if not self.plan.ensemble_size:
            return []
        on_front = {trial.id for trial in self.front}
        others = {trial.id: trial for trial in self.trained if trial.id not in on_front}
        return sorted(others.values(), key=lambda trial: (trial.error, trial.id))[:_MOST_OTHERS]

    @property
    def name(self) -> str:
        return f"front-{digest([trial.id for trial in (*self.front, *self.others)])[:8]}"

    @property
    def finished(self) -> Finished | None:
        record = self.ledger.finishes.get(self.name)
        return record.finished if record else None

    def request(self) -> Request:
        return FinishRequest(
            output=self.output,
            training=self.plan.training,
            test_data=self.plan.prepared.test_data,
            spec=self.plan.spec,
            description=self.plan.prepared.description,
            left_out=self.plan.prepared.left_out,
            spelling=self.plan.prepared.spelling,
            on_everything=bool(self.plan.refit),
            front=tuple(map(self._finalist, self.front)),
            ensembling=self._ensembling(),
        )

    def adopt(self, result: Result) -> bool:
        finished = result.outcome
        if not isinstance(finished, Finished):
            return False
        models = {trial.id for trial in self.front} | {each.id for each in finished.ensembles}
        baselines = {each.name for each in self.plan.prepared.baselines if each.parameters}
        if set(finished.models) != models or not baselines <= set(finished.baselines):
            return False
        self.ledger.finishes.add(self.name, Finish(finished=finished))
        return True

    def lost_inputs(self) -> list[Need]:
        if (data := NeedData(self.ledger, self.plan)).is_lost:
            return [data]
        finalists = map(self._as_recorded, (*self.front, *self.others))
        checkpoints = (NeedCheckpoint(self.ledger, self.plan, trial) for trial in finalists)
        return [need for need in checkpoints if need.is_lost]

    def _ensembling(self) -> Ensembling | None:
        if not self.plan.ensemble_size:
            return None
        return Ensembling(
            most_members=self.plan.ensemble_size,
            others=tuple(map(self._finalist, self.others)),
            recipe=self.plan.refit,
        )

    def _finalist(self, trial: Trial) -> Finalist:
        return Finalist(
            id=trial.id,
            genes=trial.genes,
            checkpoint=str(self._as_recorded(trial).checkpoint),
            validation_error=trial.curve[-1],
            footprint=Footprint.of(trial.counted),
        )

    def _as_recorded(self, trial: Trial) -> Trial:
        """With its latest checkpoint."""
        return self.ledger.trials[trial.name]
