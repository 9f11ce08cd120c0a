"""A run's last need: its front tested and exported."""

from collections.abc import Sequence
from dataclasses import dataclass

from searchrun.api.base import digest
from searchrun.api.records import Finish, Plan, Trial
from searchrun.api.requests import Finalist, FinishRequest, Request
from searchrun.api.results import Finished, Result
from searchrun.engine.needs.base import Need


@dataclass
class NeedModels(Need):
    plan: Plan
    front: Sequence[Trial]

    @property
    def name(self) -> str:
        return f"front-{digest([trial.id for trial in self.front])[:8]}"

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
            front=tuple(
                Finalist(
                    id=trial.id,
                    genes=trial.genes,
                    checkpoint=str(trial.checkpoint),
                    validation_error=trial.curve[-1],
                )
                for trial in self.front
            ),
        )

    def adopt(self, result: Result) -> bool:
        finished = result.outcome
        if not isinstance(finished, Finished) or set(finished.models) != {t.id for t in self.front}:
            return False
        self.ledger.finishes.add(self.name, Finish(finished=finished))
        return True
