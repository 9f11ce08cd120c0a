"""The paper's five ways to judge a candidate."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from searchrun.api.base import rounded
from searchrun.api.spec import Evaluation
from searchrun.search.calibration import calibrate
from searchrun.search.extrapolation import extrapolate

Mode = Literal["score", "short", "full"]

_DIGITS = 7  # of an estimate; later ones depend on the machine's LAPACK, and must not break a tie


@dataclass(frozen=True)
class Strategy:
    evaluation: Evaluation

    def epochs(self, parameters: int, generation: int) -> int:
        """How long to train a candidate of this size that this generation first proposes."""
        name, full = self.evaluation.strategy, self.evaluation.epochs
        if name == "full" or (name == "hybrid" and generation == 0):
            return full
        if name == "score" or (name == "hybrid" and parameters < self.evaluation.score_threshold):
            return 0
        return self.evaluation.short_epochs or (full + 1) // 2

    def mode(self, epochs: int) -> Mode:
        return "full" if epochs == self.evaluation.epochs else "short" if epochs else "score"

    def estimate(
        self, score: float, curve: Sequence[float], initial: Sequence[tuple[float, float]]
    ) -> float | None:
        """The error expected after full training, where the strategy makes such an estimate.

        `initial` holds the score and the measured error of each member of the initial population.
        """
        name, mode = self.evaluation.strategy, self.mode(len(curve))
        if mode == "short" and name != "truncated":
            return rounded(extrapolate(curve, self.evaluation.epochs), _DIGITS)
        if mode == "score" and name == "hybrid":
            return rounded(calibrate(score, initial), _DIGITS)
        return None
