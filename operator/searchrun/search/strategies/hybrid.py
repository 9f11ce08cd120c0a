"""`strategy: hybrid`, Mo and Iacca's: small networks are scored, and large ones extrapolated.

The initial population is trained in full, which shows what error a score stands for.
"""

from collections.abc import Sequence

from searchrun.api.base import rounded
from searchrun.api.genes import Genes
from searchrun.api.records import Trial
from searchrun.search.calibration import calibrate
from searchrun.search.strategies.base import ESTIMATE_DIGITS
from searchrun.search.strategies.extrapolated import Extrapolated


class Hybrid(Extrapolated):
    def first_epochs(self, genes: Genes, generation: int) -> int:
        if generation == 0:
            return self.plan.training.full_epochs(genes)
        if (self.plan.parameters(genes) or 0) < self.plan.spec.evaluation.score_threshold:
            return 0
        return super().first_epochs(genes, generation)

    def estimate(self, trial: Trial, initial: Sequence[Trial]) -> float | None:
        if trial.mode != "score" or trial.score is None:
            return super().estimate(trial, initial)
        observed = [(other.score, other.error) for other in initial if other.score and other.error]
        return rounded(calibrate(trial.score, observed), ESTIMATE_DIGITS)
