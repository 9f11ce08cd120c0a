"""The paper's five ways to judge a candidate."""

from collections.abc import Sequence
from dataclasses import dataclass

from searchrun.api.base import rounded
from searchrun.api.records import Mode
from searchrun.api.spec import Evaluation
from searchrun.search.calibration import calibrate
from searchrun.search.extrapolation import extrapolate

_DIGITS = 7  # of an estimate; later ones depend on the machine's LAPACK, and must not break a tie


@dataclass(frozen=True)
class Strategy:
    evaluation: Evaluation
    full: int
    """The candidate's epochs in a full trial."""

    def epochs(self, parameters: int | None, generation: int) -> int:
        """How long to train a candidate of this size that this generation first proposes."""
        name, small = self.evaluation.strategy, (parameters or 0) < self.evaluation.score_threshold
        if name == "full" or (name == "hybrid" and generation == 0):
            return self.full
        if name == "score" or (name == "hybrid" and small):
            return 0
        return min(self.evaluation.short_epochs or (self.full + 1) // 2, self.full)

    def mode(self, epochs: int) -> Mode:
        return "full" if epochs == self.full else "short" if epochs else "score"

    def estimate(
        self, score: float | None, curve: Sequence[float], initial: Sequence[tuple[float, float]]
    ) -> float | None:
        """The error expected after full training, where the strategy makes such an estimate.

        `initial` holds the score and the measured error of each member of the initial population.
        """
        name, mode = self.evaluation.strategy, self.mode(len(curve))
        if mode == "short" and name in ("extrapolated", "hybrid"):
            return rounded(extrapolate(curve, self.full), _DIGITS)
        if mode == "score" and name == "hybrid" and score is not None:
            return rounded(calibrate(score, initial), _DIGITS)
        return None
