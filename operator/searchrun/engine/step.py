"""The engine. A runner reports its Jobs, calls `step`, and carries out the decision."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import chain

from searchrun.api.data import seconds
from searchrun.api.keys import result_key
from searchrun.api.problems import Problem
from searchrun.api.records import RunState
from searchrun.api.requests import Assignment
from searchrun.api.spec import Spec
from searchrun.api.status import Progress, Recipe, Status
from searchrun.engine.attempts import Attempts, is_store_fault
from searchrun.engine.jobs import Job, Watchdog
from searchrun.engine.ledger import Ledger
from searchrun.engine.needs.base import Need
from searchrun.engine.needs.plan import NeedPlan, Platform
from searchrun.engine.needs.trial import NeedTrial
from searchrun.engine.packing import pack
from searchrun.engine.pending import PendingWork, failed
from searchrun.engine.progress import SearchProgress
from searchrun.engine.settling import Settler
from searchrun.engine.summary import summarise

_LOOK_SECONDS = 5


@dataclass(frozen=True)
class Facts:
    spec: Spec
    revision: int
    """Changes when the user edits the resource, or starts a local run again."""
    age: float
    """Seconds since the run began."""
    jobs: Sequence[Job]

    @property
    def attempts(self) -> Attempts:
        return Attempts(self.revision, self.age)


@dataclass(frozen=True)
class Decision:
    start: list[Assignment]
    stop: list[Job]
    status: Status


class Engine:
    def __init__(self, ledger: Ledger, platform: Platform, refit: Recipe | None = None) -> None:
        """With `refit`, the run trains this model again, and searches nothing."""
        self.ledger = ledger
        self._platform = platform
        self._refit = refit
        self._watchdog = Watchdog(ledger.store)
        self._progress: SearchProgress | None = None
        self._next_look = 0.0
        self._queued: set[str] = set()

    @property
    def image(self) -> str | None:
        return self.ledger.plan.image if self.ledger.plan else self._platform.image

    @property
    def gpus(self) -> int:
        return self.ledger.plan.training.gpus if self.ledger.plan else self._platform.gpus

    def step(self, facts: Facts) -> Decision:
        """After it returns, the ended Jobs are accounted for, and need not be reported again."""
        spec, live = facts.spec, [job for job in facts.jobs if not job.ended]
        settler = Settler(self.ledger, facts.jobs, facts.attempts, self._queued)
        carriers = settler.carriers

        if (retries := spec.execution.retry_failed_trials or 0) > self.ledger.retries:
            self.ledger.reopen_failed_trials(retries)
            self._progress = None

        # 1. Adopt what has ended, and move on, until every need has to wait.
        pending = self._advance(facts, settler)

        # 2. A Job that hangs has failed at the first request that it still owes.
        hung = self._watchdog.find_hung(live, facts.age, seconds(spec.execution.stall_timeout))
        for job in hung:
            self._blame(job, pending, facts)
        pending = self._advance(facts, settler) if hung else pending
        pending = _interruption(pending, facts) or pending

        # 3. Stop the Jobs whose work nobody needs. One that is only exiting is left to exit.
        carried = [need for need in pending.needs if need.output in carriers]
        needed = {carriers[need.output] for need in carried}
        stop = hung + [job for job in live if job not in {*needed, *hung} and self._owes(job)]

        # 4. Fill the free slots.
        unstarted = [need for need in pending.needs if need.output not in carriers]
        slots = spec.execution.parallelism or self._platform.parallelism
        per_job, start_up = spec.candidates_per_job, self._platform.start_up_seconds
        packs = pack(unstarted, per_job, slots - len(needed), start_up)
        packs = packs[: max(0, slots - len(live) + len(stop))]
        packs = [] if facts.attempts.are_paused(pending.needs) else packs
        start = [self._assign(needs, spec) for needs in packs]
        self._queued -= {output for assignment in start for output in assignment.outputs}

        # 5. Say where the run stands, once the store is seen to hold its records.
        self._keep_records(pending, facts.age)
        running = sum(isinstance(need, NeedTrial) for need in chain(carried, *packs))
        status = self._sum_up(pending, spec, running, self._find_trouble(pending, carriers, facts))
        return Decision(start, stop, status)

    def _keep_records(self, pending: PendingWork, age: float) -> None:
        """An emptied store is noticed soon, and a single lost record when the run ends."""
        if pending.phase == "Succeeded":
            self.ledger.restore()
        elif age >= self._next_look:
            self._next_look = age + _LOOK_SECONDS
            if self.ledger.has_lost_its_plan():
                self.ledger.restore()

    def _assign(self, needs: list[Need], spec: Spec) -> Assignment:
        return Assignment.of(self.ledger.run.id, [need.request() for need in needs], spec)

    def _sum_up(
        self, pending: PendingWork, spec: Spec, running: int, trouble: Problem | None
    ) -> Status:
        remark = pending.remark or trouble
        status = Status(phase=pending.phase, reason=remark and str(remark), metric=spec.task.metric)
        generation = max(0, self._progress.generation) if self._progress else 0
        repeats = self._progress.repeats if self._progress else 0
        reached = Progress(generation=generation, generations=spec.search.generations)
        status = summarise(status, self.ledger, reached, running, repeats, pending.models)
        state = RunState(ended=status.ended, retries=self.ledger.retries or None)
        if status.ended:
            finish = pending.models and pending.models.name
            state = state.replace(status=status.replace(repaired=()), finish=finish)
        self.ledger.record_state(state)
        return status

    def _advance(self, facts: Facts, settler: Settler) -> PendingWork:
        while True:
            pending = self._find_pending(facts)
            wanted = settler.with_repairs(pending.needs)
            hopeless = [(need, facts.attempts.hopeless(need)) for need in wanted]
            if fatal := [problem for _, problem in hopeless if problem and is_store_fault(problem)]:
                return PendingWork("Failed", remark=fatal[0])
            needs = [need for need, problem in hopeless if not problem]
            advanced = [need.give_up(problem) for need, problem in hopeless if problem]
            advanced.append(settler.settle(needs))
            if any(advanced):
                continue
            if hopeless and not needs:
                return PendingWork("Failed", remark=hopeless[0][1])
            return replace(pending, needs=needs)

    def _find_pending(self, facts: Facts) -> PendingWork:
        if not (plan := self.ledger.plan):
            need = NeedPlan(self.ledger, facts.spec, self._platform, self._refit)
            if (name := facts.spec.search.warm_start) and not need.earlier_front():
                message = f"search.warmStart: the store has no finished run {name}"
                return failed("NoSuchRun", message)
            return PendingWork("Preparing", [need])
        self._progress = self._progress or SearchProgress(self.ledger, plan)
        return self._progress.advance(facts.spec, facts.age)

    def _blame(self, job: Job, pending: PendingWork, facts: Facts) -> None:
        owed = {need.output: need for need in pending.needs}
        if need := next((owed[output] for output in job.outputs if output in owed), None):
            timeout = facts.spec.execution.stall_timeout
            message = f"the trainer made no progress for {timeout} (execution.stallTimeout)"
            facts.attempts.fail(need, Problem(reason="Hung", message=message))

    def _find_trouble(
        self, pending: PendingWork, carriers: dict[str, Job], facts: Facts
    ) -> Problem | None:
        """What a Job waits for, or else why a request is being tried again."""
        waits = [carriers[need.output].problem for need in pending.needs if need.output in carriers]
        retries = map(facts.attempts.last_problem, pending.needs)
        return next(filter(None, [*waits, *retries]), None)

    def _owes(self, job: Job) -> bool:
        return not all(self.ledger.store.has(result_key(output)) for output in job.outputs)


def _interruption(pending: PendingWork, facts: Facts) -> PendingWork | None:
    if pending.phase in ("Succeeded", "Failed"):
        return None
    if facts.spec.suspend:
        return PendingWork("Suspended")
    deadline = facts.spec.budget.hard_deadline
    if deadline and facts.age >= seconds(deadline):
        return failed("DeadlineExceeded", "budget.hardDeadline stopped the run; raise it to go on")
    return None
