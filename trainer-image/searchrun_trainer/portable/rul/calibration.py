"""From the weighted sum of a model's members to a prediction and its interval."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array


@dataclass(frozen=True)
class LifeBounds:
    cap: float | None
    clips_predictions: bool
    """The ends of an interval are clipped in any case."""

    def clip(self, life_left: Array) -> Array:
        return np.asarray(np.clip(life_left, 0, self.cap))

    def predictions(self, outputs: Array) -> Array:
        outputs = outputs.astype(np.float64)
        return self.clip(outputs) if self.clips_predictions else outputs


@dataclass(frozen=True)
class AgeRange:
    oldest: float
    """That any training unit is known to have reached."""
    limit: float
    """Up to here a model extrapolates, and beyond it says nothing."""

    def doubt(self, age: Array) -> Array:
        """From 0 at the oldest age to 1 at the limit."""
        return np.asarray(np.interp(age, (self.oldest, self.limit), (0, 1)))


@dataclass(frozen=True)
class RulCalibration:
    """Errors grow with the life left, so the 90% interval is given at a few levels of it."""

    bounds: LifeBounds
    levels: Array
    lower: Array
    upper: Array
    """With `lower`, what is added to a prediction at each level."""
    ages: AgeRange | None = None

    @property
    def parameters(self) -> int:
        return self.levels.size + self.lower.size + self.upper.size

    def apply(self, outputs: Array, age: Array) -> Array:
        """The prediction and its interval's ends, as (output, 3). Past the oldest age seen, the
        interval grows until it holds any life left."""
        predicted = self.bounds.predictions(outputs)
        lower = predicted + np.interp(predicted, self.levels, self.lower)
        upper = predicted + np.interp(predicted, self.levels, self.upper)
        if self.ages:
            doubt = self.ages.doubt(age)
            longest = self.bounds.cap or self.levels[-1] + self.upper[-1]
            lower, upper = (1 - doubt) * lower, upper + doubt * np.maximum(longest - upper, 0)
        return np.column_stack([predicted, self.bounds.clip(lower), self.bounds.clip(upper)])
