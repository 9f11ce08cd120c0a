"""Which of a custom trainer's checkpoints are worth their space. They may take gigabytes each."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from searchrun.api.records import Plan, Trial
from searchrun.engine.needs.trial import NeedTrial
from searchrun.search.front import best_first, measured_front
from searchrun.search.space import Candidate

_OF_A_POPULATION = 0.4


class CheckpointKeeper:
    """It keeps the front's, and the best few of each shorter length. A candidate that is trained
    further after all starts again. It sees only trials that are due, so a seed fixes its choice."""

    def __init__(self, plan: Plan, run: str) -> None:
        self._plan, self._run = plan, run
        self._held: dict[Candidate, Trial] = {}

    def take_in(
        self, due: Mapping[Candidate, NeedTrial], in_use: Collection[Candidate]
    ) -> list[str]:
        """The keys that are no longer wanted."""
        dropped = [self._held.pop(candidate) for candidate in due if candidate in self._held]
        self._held |= {c: need.trial for c, need in due.items() if need.trial and need.trial.curve}
        wanted = {trial.id for trial in self._wanted(self._held.values())}
        for candidate, trial in list(self._held.items()):
            if trial.id not in wanted and candidate not in in_use:
                dropped.append(self._held.pop(candidate))
        own = [str(t.checkpoint) for t in dropped if f"/{self._run}-" in str(t.checkpoint)]
        return own + [need.progress_key for need in due.values()]

    def _wanted(self, trials: Iterable[Trial]) -> list[Trial]:
        by_share: dict[float, list[Trial]] = defaultdict(list)
        for trial in trials:
            share = len(trial.curve) / self._plan.training.full_epochs(trial.genes)
            by_share[1 if trial.mode == "full" else min(round(share, 1), 0.9)].append(trial)
        wanted = measured_front(self._plan, by_share.pop(1, []))
        most = max(2, round(_OF_A_POPULATION * self._plan.spec.search.population))
        for alike in by_share.values():
            wanted += best_first(self._plan, alike)[:most]
        return wanted
