"""From the weighted sum of a model's members to a prediction, its interval and a risk."""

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
class Shrinkage:
    """Towards the mean label, for a model that validation hardly tells from it."""

    mean: float
    weight: float

    def apply(self, predicted: Array) -> Array:
        return self.weight * predicted + (1 - self.weight) * self.mean


@dataclass(frozen=True)
class AgeRange:
    oldest: float
    """That any training unit is known to have reached."""
    limit: float
    """Up to here a model extrapolates, and beyond it says nothing."""

    @property
    def reason(self) -> str:
        return f"it is far older than any unit in training, which reached {self.oldest:.4g}"

    def doubt(self, age: Array) -> Array:
        """From 0 at the oldest age to 1 at the limit."""
        return np.asarray(np.interp(age, (self.oldest, self.limit), (0, 1)))


@dataclass(frozen=True)
class RiskTable:
    """The distribution of the life left, at a few levels of prediction."""

    levels: Array
    failing: Array
    """At each, the share of the lives that fail before the cap."""
    residuals: Array
    """Of those, as (level, quantile): what is added to the prediction at each of `QUANTILES`."""
    step: float
    """If lives are whole multiples of this, such as of a cycle. Otherwise 0."""

    QUANTILES = (0, 0.02, 0.1, 0.3, 0.5, 0.7, 0.9, 0.98, 1)

    @property
    def parameters(self) -> int:
        return self.levels.size + self.failing.size + self.residuals.size

    def risk(self, predicted: Array, within: float) -> Array:
        """The chance of a failure in this time."""
        if self.step:
            within = (np.floor(round(within / self.step, 6)) + 0.5) * self.step
        quantiles = [predicted + np.interp(predicted, self.levels, r) for r in self.residuals.T]
        shares = [np.interp(within, each, self.QUANTILES) for each in np.column_stack(quantiles)]
        return np.asarray(np.interp(predicted, self.levels, self.failing) * shares)


@dataclass(frozen=True)
class RulCalibration:
    """Errors grow with the life left, so the 90% interval is given at a few levels of it."""

    bounds: LifeBounds
    levels: Array
    lower: Array
    upper: Array
    """With `lower`, what is added to a prediction at each level."""
    ages: AgeRange | None = None
    risks: RiskTable | None = None
    """With `ages`, absent from models of format 1."""
    shrinkage: Shrinkage | None = None

    @property
    def parameters(self) -> int:
        of_risks = self.risks.parameters if self.risks else 0
        of_shrinkage = 2 if self.shrinkage else 0
        return self.levels.size + self.lower.size + self.upper.size + of_risks + of_shrinkage

    @property
    def longest_life(self) -> float:
        return self.bounds.cap or float(self.levels[-1] + self.upper[-1])

    def predictions(self, outputs: Array) -> Array:
        predicted = self.bounds.predictions(outputs)
        return self.shrinkage.apply(predicted) if self.shrinkage else predicted

    def apply(self, outputs: Array, age: Array) -> Array:
        """The prediction and its interval's ends, as (output, 3). Past the oldest age seen, the
        interval grows until it holds any life left."""
        predicted = self.predictions(outputs)
        lower = predicted + np.interp(predicted, self.levels, self.lower)
        upper = predicted + np.interp(predicted, self.levels, self.upper)
        if self.ages:
            doubt = self.ages.doubt(age)
            lower = (1 - doubt) * lower
            upper = upper + doubt * np.maximum(self.longest_life - upper, 0)
        return np.column_stack([predicted, self.bounds.clip(lower), self.bounds.clip(upper)])
