"""`strategy: extrapolated`: a short trial's curve is extrapolated to the last epoch."""

from collections.abc import Sequence

from searchrun.api.base import rounded
from searchrun.api.records import Trial
from searchrun.search.extrapolation import extrapolate
from searchrun.search.strategies.base import ESTIMATE_DIGITS
from searchrun.search.strategies.truncated import Truncated


class Extrapolated(Truncated):
    def estimate(self, trial: Trial, initial: Sequence[Trial]) -> float | None:
        if trial.mode != "short":
            return None
        final_epoch = self.plan.training.full_epochs(trial.genes)
        return rounded(extrapolate(trial.curve, final_epoch), ESTIMATE_DIGITS)
