"""A run's records: read from the store once, then written through."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Generic

from searchrun.api.format1 import migrate_plan, migrate_result, migrate_trial
from searchrun.api.objectives import Objective
from searchrun.api.records import (
    FailedAttempt,
    Finish,
    Generation,
    Plan,
    RunRecords,
    RunState,
    Trial,
)
from searchrun.api.results import Result
from searchrun.api.status import Status
from searchrun.store.base import AnyRecord, BadRecordError, Store


@dataclass(frozen=True)
class RunKey:
    name: str
    id: str
    """The resource's UID; locally, a digest of the name and the immutable fields."""

    @property
    def prefix(self) -> str:
        return f"runs/{self.name}/{self.id}"


class RecordFolder(Generic[AnyRecord]):
    """The records of one kind, by name."""

    def __init__(
        self,
        ledger: "Ledger",
        folder: str,
        kind: type[AnyRecord],
        migrate: Callable[[bytes], AnyRecord] | None = None,
    ) -> None:
        self._store = ledger.store
        self._prefix = f"{ledger.run.prefix}/{folder}"
        self.records: dict[str, AnyRecord] = {}
        for key in self._store.keys(self._prefix):
            if record := ledger.read(key, kind, migrate):
                name = key.removeprefix(f"{self._prefix}/").removesuffix(".json")
                self.records[name] = record

    def add(self, name: str, record: AnyRecord) -> AnyRecord:
        self._store.write(f"{self._prefix}/{name}.json", record)
        self.records[name] = record
        return record

    def get(self, name: str) -> AnyRecord | None:
        return self.records.get(name)


class Ledger:
    def __init__(self, store: Store, run: RunKey) -> None:
        self.store = store
        self.run = run
        self.damaged: list[str] = []
        self._plan_key, self._state_key = f"{run.prefix}/plan.json", f"{run.prefix}/state.json"
        self.plan = self.read(self._plan_key, Plan, migrate_plan)
        self.state = self.read(self._state_key, RunState)
        self.generations = RecordFolder(self, "generations", Generation)
        self.trials = RecordFolder(
            self, "trials", Trial, partial(migrate_trial, objectives=self._objectives)
        )
        self.finishes = RecordFolder(self, "finishes", Finish)
        self._failures = RecordFolder(self, "failures", FailedAttempt)

    def read(
        self, key: str, kind: type[AnyRecord], migrate: Callable[[bytes], AnyRecord] | None = None
    ) -> AnyRecord | None:
        """A damaged record is noted and counts as absent, so the engine makes it again."""
        try:
            return self.store.read(key, kind, migrate)
        except BadRecordError as error:
            if (damage := str(error)[:500]) not in self.damaged:
                self.damaged.append(damage)
            return None

    def read_result(self, key: str) -> Result | None:
        return self.read(key, Result, partial(migrate_result, objectives=self._objectives))

    @property
    def _objectives(self) -> tuple[Objective, ...]:
        return self.plan.objectives if self.plan else ()

    def record_plan(self, plan: Plan) -> None:
        self.store.write(self._plan_key, plan)
        self.plan = plan

    def record_state(self, state: RunState) -> None:
        if self.state != state:
            self.store.write(self._state_key, state)
            self.state = state

    def snapshot(self, status: Status) -> RunRecords:
        """Of a run that has its plan."""
        assert self.plan
        generations = [record for _, record in sorted(self.generations.records.items())]
        trials = [record for _, record in sorted(self.trials.records.items())]
        finish = self.finishes.get(self.state.finish or "") if self.state else None
        return RunRecords(
            self.run.name,
            self.plan,
            generations,
            trials,
            status,
            finish.finished if finish else None,
        )

    def failures(self, need: str) -> list[FailedAttempt]:
        """The attempts at `need` that have failed, in order."""
        failures: list[FailedAttempt] = []
        while failure := self._failures.get(f"{need}/{len(failures)}"):
            failures.append(failure)
        return failures

    def record_failure(self, need: str, failure: FailedAttempt) -> None:
        self._failures.add(f"{need}/{len(self.failures(need))}", failure)
