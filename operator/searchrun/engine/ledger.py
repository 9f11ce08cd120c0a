"""A run's records: read from the store once, then written through."""

from dataclasses import dataclass
from typing import Generic

from searchrun.engine.records import FailedAttempt, Finish, Generation, Plan, Trial
from searchrun.store.base import AnyRecord, Store


@dataclass(frozen=True)
class RunKey:
    name: str
    id: str
    """The resource's UID; locally, a digest of the name and the immutable fields."""

    @property
    def prefix(self) -> str:
        return f"runs/{self.name}/{self.id}"


class Shelf(Generic[AnyRecord]):
    """The records of one kind, by name."""

    def __init__(self, store: Store, prefix: str, kind: type[AnyRecord]) -> None:
        self._store = store
        self._prefix = prefix
        self.records = {
            key.removeprefix(f"{prefix}/").removesuffix(".json"): record
            for key in store.keys(prefix)
            if (record := store.read(key, kind))
        }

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
        self._plan_key = f"{run.prefix}/plan.json"
        self.plan = store.read(self._plan_key, Plan)
        self.generations = Shelf(store, f"{run.prefix}/generations", Generation)
        self.trials = Shelf(store, f"{run.prefix}/trials", Trial)
        self.finishes = Shelf(store, f"{run.prefix}/finishes", Finish)
        self._failures = Shelf(store, f"{run.prefix}/failures", FailedAttempt)

    def record_plan(self, plan: Plan) -> None:
        self.store.write(self._plan_key, plan)
        self.plan = plan

    def failures(self, need: str) -> list[FailedAttempt]:
        """The attempts at `need` that have failed, in order."""
        failures: list[FailedAttempt] = []
        while failure := self._failures.get(f"{need}/{len(failures)}"):
            failures.append(failure)
        return failures

    def record_failure(self, need: str, failure: FailedAttempt) -> None:
        self._failures.add(f"{need}/{len(self.failures(need))}", failure)
