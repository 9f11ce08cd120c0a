"""A run's records: read from the store once, then written through."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import groupby
from typing import Any

from searchrun.api.format1 import migrate_plan, migrate_result, migrate_trial
from searchrun.api.objectives import Objective
from searchrun.api.problems import Problem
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
from searchrun.engine.folders import RecordFolder, Repairs, TrialFolder
from searchrun.engine.tally import Tally
from searchrun.store.base import AnyRecord, Store

_MOST_TRIALS = 2000


@dataclass(frozen=True)
class RunKey:
    name: str
    id: str
    """The resource's UID; locally, a digest of the name and the immutable fields."""

    @property
    def prefix(self) -> str:
        return f"runs/{self.name}/{self.id}"


class _InOrder(Sequence[Generation]):
    """Each is unpacked, and put together from its batches, as it is asked for."""

    def __init__(self, batches: Mapping[str, Generation]) -> None:
        self._batches = batches
        by_generation = groupby(sorted(batches), key=lambda name: name.partition("-")[0])
        self._names = [list(names) for _, names in by_generation]

    def __len__(self) -> int:
        return len(self._names)

    def __getitem__(self, place: Any) -> Any:
        batches = [self._batches[name] for name in self._names[place]]
        return Generation(
            candidates=tuple(genes for batch in batches for genes in batch.candidates),
            epochs=tuple(epochs for batch in batches for epochs in batch.epochs),
            probabilities=batches[0].probabilities,
        )


class Ledger:
    def __init__(self, store: Store, run: RunKey) -> None:
        self.store = store
        self.run = run
        self.damaged = Repairs()
        self._plan_key, self._state_key = f"{run.prefix}/plan.json", f"{run.prefix}/state.json"
        self.plan = self.read(self._plan_key, Plan, migrate_plan)
        self.state = self.read(self._state_key, RunState)
        self.generations = self._folder("generations", Generation)
        migrate = partial(migrate_trial, objectives=self._objectives)
        self.trials = TrialFolder(store, run.prefix, self.damaged, migrate)
        self._tally: Tally | None = None
        self.finishes = self._folder("finishes", Finish)
        self._failures = self._folder("failures", FailedAttempt)
        self.failed_seconds = sum(failure.seconds for failure in self._failures.values())
        """Spent in trials' attempts that failed."""

    def _folder(self, name: str, kind: type[AnyRecord]) -> RecordFolder[AnyRecord]:
        return RecordFolder(self.store, f"{self.run.prefix}/{name}", kind, self.damaged)

    def read(
        self, key: str, kind: type[AnyRecord], migrate: Callable[[bytes], AnyRecord] | None = None
    ) -> AnyRecord | None:
        with self.damaged.skipping_damage():
            return self.store.read(key, kind, migrate)
        return None

    def read_result(self, key: str) -> Result | None:
        return self.read(key, Result, partial(migrate_result, objectives=self._objectives))

    @property
    def _objectives(self) -> tuple[Objective, ...]:
        return self.plan.objectives if self.plan else ()

    @property
    def generation(self) -> int:
        """The latest that has been recorded."""
        return max(0, len(_InOrder(self.generations)) - 1)

    @property
    def tally(self) -> Tally:
        """Of a run that has its plan."""
        assert self.plan
        self._tally = self._tally or Tally(self.plan, self.trials)
        self._tally.update()
        return self._tally

    def record_plan(self, plan: Plan) -> None:
        self.store.write(self._plan_key, plan)
        self.plan = plan

    def record_state(self, state: RunState) -> None:
        if self.state != state:
            self.store.write(self._state_key, state)
            self.state = state

    def replace_trial(self, name: str, trial: Trial) -> None:
        self.trials.add(name, trial)
        self._tally = None

    @property
    def retries(self) -> int:
        return (self.state and self.state.retries) or 0

    def reopen_failed_trials(self, retries: int) -> None:
        """Each is left as a failed attempt of no revision, so that its next one starts afresh."""
        for name in list(self.trials):
            if problem := (trial := self.trials[name]).problem:
                self.record_failure(
                    name, FailedAttempt(problem=problem, revision=-1, seconds=trial.seconds)
                )
                self.trials.remove_failed(name)
                self._tally = None
        self.record_state(RunState(ended=False, retries=retries))

    def has_lost_its_plan(self) -> bool:
        return bool(self.plan) and not self.store.has(self._plan_key)

    def restore(self) -> None:
        """Write again the records that have gone from the store."""
        folders = (self.generations, self.trials, self.finishes, self._failures)
        gone = sum(folder.restore() for folder in folders)
        for key, record in ((self._state_key, self.state), (self._plan_key, self.plan)):
            if record and not self.store.has(key):
                self.store.write(key, record)
                gone += 1
        if gone:
            self.damaged.note(f"{gone} records had gone from {self.store.uri(self.run.prefix)}")

    def snapshot(self, status: Status) -> RunRecords:
        """Of a run that has its plan. Of very many trials it has the front's, and a sample."""
        assert self.plan
        finish = self.finishes.get(self.state.finish or "") if self.state else None
        finished = finish.finished if finish else None
        shown = {*(member.id for member in status.front), *(finished.models if finished else ())}
        names = sorted(self.trials)  # ids are digests, so the first are as good as random
        others = [name for name in names[_MOST_TRIALS:] if name.partition("-")[0] in shown]
        trials = [self.trials[name] for name in (*names[:_MOST_TRIALS], *others)]
        generations, is_sample = _InOrder(self.generations), len(trials) < len(names)
        return RunRecords(
            self.run.name, self.plan, generations, trials, status, finished, is_sample
        )

    def first_failure(self) -> Problem | None:
        """Of the failed trial whose name comes first, so that every reader quotes the same."""
        problems = (self.trials[name].problem for name in sorted(self.trials))
        return next(filter(None, problems), None)

    def failures(self, need: str) -> list[FailedAttempt]:
        """The attempts at `need` that have failed, in order."""
        failures: list[FailedAttempt] = []
        while (name := f"{need}/{len(failures)}") in self._failures:
            failures.append(self._failures[name])
        return failures

    def record_failure(self, need: str, failure: FailedAttempt) -> None:
        self._failures.add(f"{need}/{len(self.failures(need))}", failure)
        self.failed_seconds += failure.seconds
