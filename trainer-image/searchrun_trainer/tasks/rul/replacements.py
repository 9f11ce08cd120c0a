"""What planned replacements would have cost a fleet, some of whose lives are censored."""

from dataclasses import dataclass

import numpy as np

from searchrun.api.alarm import Replacements
from searchrun.api.base import rounded
from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.selection.testing import six_digits


@dataclass(frozen=True)
class Costs:
    lead_time: float
    failure: float
    replacement: float


@dataclass(frozen=True)
class WatchedLives:
    """Each is watched from one age to another, at which it may have failed."""

    entries: Array
    ends: Array
    failed: Array
    costs: Costs

    def cost(self, alarms: Array) -> float:
        """For each unit of time, in the long run, if each life has its alarm at this age.

        The chances that a life ends either way, and its mean length, are Aalen and Johansen's.
        """
        exits = np.minimum(alarms + self.costs.lead_time, self.ends)
        replaced = self._replaced(alarms)
        kept = exits >= self.entries
        ages, places = np.unique(exits[kept], return_inverse=True)
        entered = np.searchsorted(np.sort(self.entries[kept]), ages, "right")
        at_risk = entered - np.searchsorted(np.sort(exits[kept]), ages, "left")
        failing = np.bincount(places, (self.failed & ~replaced)[kept]) / at_risk
        replacing = np.bincount(places, replaced[kept]) / at_risk
        reaching = np.cumprod(np.append(1, 1 - failing - replacing))[:-1]
        spent = reaching @ (self.costs.failure * failing + self.costs.replacement * replacing)
        in_service = reaching @ np.diff(ages, prepend=0)
        return float(spent / in_service) if in_service > 0 else np.inf

    def outcome(self, alarms: Array, threshold: float) -> Replacements:
        ahead = self.ends - alarms
        warned, caught = self.failed & (ahead >= 0), self.failed & self._replaced(alarms)
        given_up = ahead[caught] - self.costs.lead_time
        outcome = Replacements(
            cost=rounded(min(self.cost(alarms), 1e300), 6),
            failures=int(self.failed.sum()),
            caught=int(caught.sum()),
            false_alarms=int((ahead > 2 * max(threshold, self.costs.lead_time)).sum()),
            life_given_up=rounded(given_up.mean(), 6) if caught.any() else None,
        )
        if not warned.any():
            return outcome
        return outcome.replace(
            warning_times=six_digits(np.quantile(ahead[warned], (0.1, 0.5, 0.9)))
        )

    def alarms_for_age(self, age: float | None) -> Array:
        """Those that have every unit replaced at this age, or never."""
        return np.full(len(self.ends), (age or np.inf) - self.costs.lead_time)

    def _replaced(self, alarms: Array) -> Array:
        return np.asarray(alarms + self.costs.lead_time <= self.ends)
