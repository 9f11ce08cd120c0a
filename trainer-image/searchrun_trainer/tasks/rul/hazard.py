"""How long a life that was not seen to fail would have lasted.

Lives are followed from many of their readings, called landmarks (van Houwelingen, 2007). The log of
the hazard at each time ahead is linear in terms of the age and of a health index, and is fitted as
a Poisson regression on the time at risk.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from searchrun_trainer.portable.arrays import Array

_INTERVALS, _DRAWS = 20, 40
_MOST_SURVIVED_CELLS = 20_000
# On the squared coefficients, beside a likelihood that counts each failure once.
_PENALTY, _PENALTY_WITH_INDEX = 0.03, 0.3
_WORTH_TERMS = 4  # a gain in that likelihood which chance seldom gives
_WORTH_THE_AGE = 0.25  # beside the index, as a share of what that gains
_RATIO_KNOTS = np.array([-1, -0.5, -0.2, 0, 0.3])
_SATURATED = 0.8  # of the cap, above which an index says little of when


@dataclass(frozen=True)
class Landmarks:
    lives: Array
    age: Array
    left: Array
    """Until the failure, or else until the life was last known to run."""
    failed: Array
    index: Array | None = None
    """The life left that the signals suggest, from a model that has not seen this life."""

    def __getitem__(self, chosen: Array | slice) -> Self:
        return replace(
            self,
            lives=self.lives[chosen],
            age=self.age[chosen],
            left=self.left[chosen],
            failed=self.failed[chosen],
            index=None if self.index is None else self.index[chosen],
        )


@dataclass(frozen=True)
class _Terms:
    cap: float
    usual_age: float | None = None
    """Without it, the age is not read."""
    age_knots: tuple[float, ...] = ()
    """Without any, the law of the age is Weibull's."""
    reads_index: bool = False

    def of(self, landmarks: Landmarks, ahead: Array) -> Array:
        """For one time `ahead` of each landmark, as (landmark, term)."""
        terms = []
        if self.usual_age:
            log_age = np.log((np.maximum(landmarks.age, 0) + ahead) / self.usual_age)
            knots = np.log(np.divide(self.age_knots, self.usual_age))
            terms += [log_age, *(_hinge(log_age, knot) for knot in knots)]
        if self.reads_index:
            assert landmarks.index is not None
            share = np.clip(landmarks.index / self.cap, 0.02, 1)
            ratio = np.clip(np.log(ahead / self.cap / share), -3, 1)
            saturation = _hinge(share, _SATURATED) / (1 - _SATURATED)
            terms += [np.log(share), share, saturation, saturation * ratio, ratio]
            terms += [_hinge(ratio, knot) for knot in _RATIO_KNOTS]
        return np.column_stack(terms)


@dataclass(frozen=True)
class _Intervals:
    """The time ahead of a landmark up to the cap, finest at first. In each the hazard is flat."""

    cap: float
    step: float
    """From one reading to the next."""

    @property
    def edges(self) -> Array:
        edges = self.cap * np.linspace(0, 1, _INTERVALS + 1) ** 1.5
        return np.unique(self.rounded_up(edges))

    @property
    def middles(self) -> Array:
        return np.asarray((self.edges[1:] + self.edges[:-1]) / 2)

    def rounded_up(self, times: Array) -> Array:
        return np.asarray(np.ceil(np.round(times / self.step, 6)) * self.step)


@dataclass(frozen=True)
class Hazard:
    intervals: _Intervals
    terms: _Terms
    intercept: float
    coefficients: Array

    def tails(self, ends: Landmarks) -> Array:
        """For each life's last reading, equally likely times by which it outlasts what is known of
        it, as (life, draw). They stop at the cap, and a life that failed has none."""
        edges, running = self.intervals.edges, ends[~ends.failed]
        rates = np.column_stack([self._rate(running, ahead) for ahead in self.intervals.middles])
        cumulative = np.pad(np.cumsum(rates * np.diff(edges), axis=1), ((0, 0), (1, 0)))
        exponential = -np.log1p(-(np.arange(_DRAWS) + 0.5) / _DRAWS)
        tails = np.zeros((len(ends.age), _DRAWS), np.float32)
        for life, hazard, seen in zip(
            np.flatnonzero(~ends.failed), cumulative, running.left, strict=True
        ):
            left = np.interp(np.interp(seen, edges, hazard) + exponential, hazard, edges)
            tails[life] = np.maximum(self.intervals.rounded_up(left) - seen, 0)
        return tails

    def _rate(self, landmarks: Landmarks, ahead: float) -> Array:
        terms = self.terms.of(landmarks, np.full(len(landmarks.age), ahead))
        return np.asarray(np.exp(np.clip(self.intercept + terms @ self.coefficients, -50, 50)))


def fit_hazard(landmarks: Landmarks, cap: float, step: float) -> Hazard:
    """It has only the terms that the failures bear out."""
    intervals = _Intervals(cap, step or cap / 100)
    cells = _Cells(landmarks[landmarks.left > 0], intervals)
    if not cells.failed.any():
        return Hazard(intervals, _Terms(cap, cap), -np.inf, np.zeros(1))
    failure_ages = np.maximum(cells.landmarks.age, 0)[cells.failed] + cells.ahead[cells.failed]
    weibull = _Terms(cap, usual_age=float(np.median(failure_ages)))
    bent = replace(weibull, age_knots=tuple(np.quantile(failure_ages, (0.25, 0.6))))
    by_age = cells.better(cells.fit(weibull), cells.fit(bent), by=_WORTH_TERMS)
    if landmarks.index is None:
        return by_age
    by_both = cells.fit(replace(by_age.terms, reads_index=True))
    gain = cells.likelihood(by_both) - cells.likelihood(by_age)
    if gain < _WORTH_TERMS:
        return by_age
    # Beyond the ages seen, the age's terms would overrule signals that show a healthy unit.
    by_index = cells.fit(_Terms(cap, reads_index=True))
    return cells.better(by_index, by_both, by=_WORTH_TERMS + _WORTH_THE_AGE * gain)


class _Cells:
    """One for each interval that a landmark's life lived into."""

    def __init__(self, landmarks: Landmarks, intervals: _Intervals) -> None:
        # A failure that is seen at a reading happened at some time since the one before.
        earlier = np.minimum(intervals.step, landmarks.left) / 2
        left = (landmarks.left - earlier * landmarks.failed).round(6)[:, None]
        starts, stops = intervals.edges[:-1], intervals.edges[1:]
        exposure = np.minimum(left, stops) - starts
        failed = landmarks.failed[:, None] & (left <= stops) & (exposure > 0)

        # Cells that were survived are many, so a sample stands for them.
        survived = (exposure > 0) & ~failed
        share = min(1, _MOST_SURVIVED_CELLS / max(survived.sum(), 1))
        drawn = survived & (np.random.default_rng(0).random(survived.shape) < share)
        rows, columns = np.nonzero(failed | drawn)
        self._intervals = intervals
        self.landmarks, self.ahead = landmarks[rows], intervals.middles[columns]
        self.failed = failed[rows, columns]
        self._exposure = exposure[rows, columns] / np.where(self.failed, 1, share)

    @property
    def _repeats(self) -> float:
        """How many landmarks see the same failure, on average."""
        return float(self.failed.sum() / len(np.unique(self.landmarks.lives[self.failed])))

    def fit(self, terms: _Terms) -> Hazard:
        from sklearn.linear_model import PoissonRegressor

        exposure = self._exposure / self._exposure.sum() * self.failed.sum()  # a rate of about 1
        penalty = _PENALTY_WITH_INDEX if terms.reads_index else _PENALTY
        penalty *= self._repeats / exposure.sum()
        regression = PoissonRegressor(alpha=penalty, solver="newton-cholesky", tol=1e-8)
        regression.fit(terms.of(self.landmarks, self.ahead), self.failed / exposure, exposure)
        mean_rate = self.failed.sum() / self._exposure.sum()
        intercept = regression.intercept_ + np.log(mean_rate)
        return Hazard(self._intervals, terms, intercept, regression.coef_)

    def better(self, simple: Hazard, rich: Hazard, by: float) -> Hazard:
        """The `rich` one only if its likelihood is higher by this much."""
        return rich if self.likelihood(rich) > self.likelihood(simple) + by else simple

    def likelihood(self, hazard: Hazard) -> float:
        """Its logarithm, with each failure counted once."""
        terms = hazard.terms.of(self.landmarks, self.ahead)
        log_rate = hazard.intercept + terms @ hazard.coefficients
        return float((self.failed @ log_rate - self._exposure @ np.exp(log_rate)) / self._repeats)


def _hinge(values: Array, knot: float) -> Array:
    return np.maximum(values - knot, 0)
