"""Finding out how each need's current attempt went, and recording that."""

from collections.abc import Sequence

from searchrun.api.keys import result_key
from searchrun.api.problems import LOST
from searchrun.engine.attempts import Attempts
from searchrun.engine.jobs import Job
from searchrun.engine.ledger import Ledger
from searchrun.engine.needs.base import NO_RESULT, Need
from searchrun.engine.needs.trial import NeedTrial


class Settler:
    """For one step."""

    def __init__(
        self, ledger: Ledger, jobs: Sequence[Job], attempts: Attempts, queued: set[str]
    ) -> None:
        """`queued` are the attempts not yet started, for which the store has nothing."""
        self._ledger, self._attempts, self._queued = ledger, attempts, queued
        self._live = [job for job in jobs if not job.ended]
        ended = [job for job in jobs if job.ended]
        self.carriers = {output: job for job in (*ended, *self._live) for output in job.outputs}
        """The Job of each attempt that has one."""

    def with_repairs(self, needs: Sequence[Need]) -> list[Need]:
        """A need whose inputs have gone gives way to those that make them again."""
        by_name: dict[str, Need] = {}
        for need in needs:
            failures = [] if need.output in self.carriers else self._ledger.failures(need.name)
            lost = need.lost_inputs() if failures and failures[-1].problem.reason == LOST else []
            if lost:
                self._ledger.damaged.note(failures[-1].problem.message)
            by_name |= {each.name: each for each in lost or [need]}
        return list(by_name.values())

    def settle(self, needs: Sequence[Need]) -> bool:
        """Whether any was. A running Job's results are looked for up to the first that it owes."""
        by_output = {need.output: need for need in needs}
        settled = False
        for job in self._live:
            own = [by_output.pop(output) for output in job.outputs if output in by_output]
            for need in own:
                if not self._settle(need):
                    break
                settled = True
        others = [self._settle(need) for need in by_output.values()]
        return settled or any(others)

    def _settle(self, need: Need) -> bool:
        job = self.carriers.get(need.output)
        if not job and need.output in self._queued:
            return False
        if result := self._ledger.read_result(result_key(need.output)):
            if not need.adopt(result):
                seconds = result.seconds if isinstance(need, NeedTrial) else 0
                self._attempts.fail(need, need.objection(result), seconds)
            return True
        if job and not job.ended:
            return False
        if job and self._had_begun(job, need.output):
            self._attempts.fail(need, job.problem or NO_RESULT)
            return True
        self.carriers.pop(need.output, None)
        if need.reuse():
            return True
        self._queued.add(need.output)
        return False

    def _had_begun(self, job: Job, output: str) -> bool:
        """A Job takes its requests in turn, so it died at the first that has no result."""
        earlier = job.outputs[: job.outputs.index(output)]
        return all(self._ledger.store.has(result_key(each)) for each in reversed(earlier))
