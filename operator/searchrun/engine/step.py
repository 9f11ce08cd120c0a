"""The engine. A runner reports its Jobs, calls `step`, and carries out the decision."""

from collections.abc import Sequence
from dataclasses import dataclass

from searchrun.api.spec import Spec
from searchrun.api.status import Status
from searchrun.api.work import BAD_DATA, Assignment, Problem, Result
from searchrun.engine.course import Course, Stage
from searchrun.engine.ledger import Ledger
from searchrun.engine.needs import Need, NeedPlan, NeedTrial, Platform
from searchrun.engine.packing import pack
from searchrun.engine.records import FailedAttempt
from searchrun.engine.summary import summarise
from searchrun.store.base import BadRecordError

MAX_ATTEMPTS = 3

_NO_RESULT = Problem(reason="NoResult", message="the trainer ended without a usable result")


@dataclass(frozen=True)
class Job:
    """A Job as its runner saw it *before* the step, so an ended one has written all it will."""

    outputs: tuple[str, ...]
    ended: bool = False
    problem: Problem | None = None
    """Why it failed, or what it waits for."""


@dataclass(frozen=True)
class Decision:
    start: list[Assignment]
    status: Status


class Engine:
    def __init__(self, ledger: Ledger, platform: Platform) -> None:
        self.ledger = ledger
        self._platform = platform
        self._course: Course | None = None
        self._queued: set[str] = set()  # attempts not yet started, for which the store has nothing

    @property
    def image(self) -> str | None:
        return self.ledger.plan.image if self.ledger.plan else self._platform.image

    def step(self, spec: Spec, revision: int, jobs: Sequence[Job]) -> Decision:
        """After it returns, the ended Jobs are accounted for, and need not be reported again."""
        carriers = {output: job for job in jobs for output in job.outputs}

        # 1. Adopt what has ended, and move on, until every need has to wait.
        stage = self._stage(spec, revision)
        while [need for need in stage.needs if self._settle(need, carriers, revision)]:
            stage = self._stage(spec, revision)

        # 2. Fill the free slots. A Job that is only exiting will free its own in a moment.
        carried = [need for need in stage.needs if need.output in carriers]
        unstarted = [need for need in stage.needs if need.output not in carriers]
        slots = spec.execution.parallelism or self._platform.parallelism
        working = {carriers[need.output] for need in carried}
        packs = pack(unstarted, spec.execution.candidates_per_job, slots - len(working))
        packs = packs[: max(0, slots - sum(not job.ended for job in jobs))]
        start = [
            Assignment(run=self.ledger.run.id, requests=tuple(need.request() for need in needs))
            for needs in packs
        ]
        self._queued -= {need.output for needs in packs for need in needs}

        # 3. Say where the run stands.
        running = sum(isinstance(need, NeedTrial) for needs in (carried, *packs) for need in needs)
        waiting = next((job.problem for job in jobs if job in working and job.problem), None)
        status = summarise(self.ledger, self._course, stage, spec, running, waiting)
        return Decision(start, status)

    def _stage(self, spec: Spec, revision: int) -> Stage:
        if plan := self.ledger.plan:
            self._course = self._course or Course(self.ledger, plan)
            stage = self._course.advance(spec.search.generations)
        else:
            stage = Stage("Preparing", [NeedPlan(self.ledger, spec, self._platform)])
        for need in stage.needs:
            if problem := self._hopeless(need, revision):
                if not need.give_up(problem):
                    return Stage("Failed", remark=problem)
                return self._stage(spec, revision)
        return stage

    def _hopeless(self, need: Need, revision: int) -> Problem | None:
        problems = [f.problem for f in self.ledger.failures(need.name) if f.revision == revision]
        if problems and (len(problems) >= MAX_ATTEMPTS or problems[-1].reason == BAD_DATA):
            return problems[-1]
        return None

    def _settle(self, need: Need, carriers: dict[str, Job], revision: int) -> bool:
        """Record how the need's current attempt went, if that is known."""
        job = carriers.get(need.output)
        if not job and need.output in self._queued:
            return False
        problem = (job.problem or _NO_RESULT) if job and job.ended else None
        try:
            if result := self.ledger.store.read(need.request().result_key, Result):
                if need.adopt(result):
                    return True
                problem = result.outcome if isinstance(result.outcome, Problem) else _NO_RESULT
        except BadRecordError as error:
            problem = Problem(reason="BadRecord", message=str(error))
        if problem:
            self.ledger.record_failure(need.name, FailedAttempt(problem=problem, revision=revision))
            return True
        if job:
            return False
        if need.reuse():
            return True
        self._queued.add(need.output)
        return False
