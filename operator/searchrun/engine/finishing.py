"""From the end of a search to its exported front."""

from searchrun.api.problems import Problem
from searchrun.api.records import Trial
from searchrun.engine.ledger import Ledger
from searchrun.engine.needs.models import NeedModels
from searchrun.engine.needs.trial import NeedTrial
from searchrun.engine.pending import PendingWork, all_failed, failed, still_open
from searchrun.engine.threads import fitting_alone
from searchrun.search.front import measured_front
from searchrun.search.strategies.base import LatestTrials, Strategy


class Finishing:
    def __init__(self, ledger: Ledger, strategy: Strategy, trials: LatestTrials) -> None:
        self._ledger, self._strategy, self._plan = ledger, strategy, strategy.plan
        self._judged = {c: trial for c, trial in trials.items() if not trial.problem}
        self._finalists: dict[frozenset[str], list[NeedTrial]] = {}

    def advance(self, remark: Problem | None) -> PendingWork:
        """Train the search's front in full. Where that fails, the next best takes the place."""
        lost: frozenset[str] = frozenset()
        while True:
            if lost not in self._finalists:
                left = {c: trial for c, trial in self._judged.items() if trial.id not in lost}
                with fitting_alone():
                    chosen = self._strategy.finalists(left)
                self._finalists[lost] = [self._in_full(t) for t in chosen if t.mode != "full"]
            finalists = self._finalists[lost]
            if needs := still_open(finalists):
                return PendingWork("Finishing", needs)
            failures = {need.id for need in finalists if need.trial and need.trial.problem}
            if not failures:
                break
            lost |= failures

        trained = [need.trial for need in finalists if need.trial]
        trained += [trial for trial in self._judged.values() if trial.mode == "full"]
        needed = len(self._plan.initial) if self._plan.refit else 1  # a baseline's refit needs none
        if len({trial.id for trial in trained}) < needed:
            return all_failed(self._ledger)
        front = measured_front(self._plan, trained)
        if trained and not front:
            return failed("BeyondLimits", "no candidate stayed within the objectives' limits")
        models = NeedModels(self._ledger, self._plan, front, trained)
        if not models.finished:
            return PendingWork("Finishing", [models], models=models)
        return PendingWork("Succeeded", remark=remark, models=models)

    def _in_full(self, trial: Trial) -> NeedTrial:
        epochs = self._plan.training.full_epochs(trial.genes)
        return NeedTrial(self._ledger, self._strategy, trial.genes, trial.generation, epochs, trial)
