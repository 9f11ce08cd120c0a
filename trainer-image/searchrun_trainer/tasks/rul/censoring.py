"""Labels for lives that are still running, or were replaced before they failed.

Leaving out what is not known of them would make old units look doomed, since near the end of
observation only failures would remain. So each such life is completed with draws of how long it
would have lasted, given its age and its last readings (after Buckley and James, 1979).
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from searchrun_trainer.data.boosting import DECIMALS
from searchrun_trainer.portable.arrays import Array, runs_of
from searchrun_trainer.portable.rul.fleet import Fleet
from searchrun_trainer.portable.rul.windows import RulWindow
from searchrun_trainer.tasks.rul.hazard import Hazard, Landmarks, fit_hazard
from searchrun_trainer.tasks.rul.health_index import PARTS, HealthIndex
from searchrun_trainer.tasks.rul.summaries import summarise_life

MOST_LANDMARKS = 10_000
_ROUNDS = 2
_FEWEST_WATCHED = 5  # fewer lives cannot stand for those that are no longer watched


def is_censored(fleet: Fleet) -> bool:
    return not all(life.is_known for life in fleet.lives)


def no_tails(fleet: Fleet) -> Array:
    """For a fleet all of whose ends are known."""
    return np.zeros((len(fleet.lives), 1), np.float32)


def lives_at(fleet: Fleet, rows: Array) -> Array:
    """The number of each row's life."""
    return np.searchsorted(fleet.life_starts(), rows, "right") - 1


def landmarks_at(fleet: Fleet, rows: Array) -> Landmarks:
    lives = lives_at(fleet, rows)
    born, end = np.array([(life.born, life.end) for life in fleet.lives])[lives].T
    known = np.array([life.is_known for life in fleet.lives])
    return Landmarks(lives, fleet.time[rows] - born, end - fleet.time[rows], known[lives])


def last_rows(fleet: Fleet) -> Array:
    return np.array([life.rows.stop - 1 for life in fleet.lives])


def observation_weights(fleet: Fleet, rows: Array) -> Array:
    """With a mean of 1: for each row, the inverse of the chance that a life is still watched at its
    age. So errors are those over whole lives, even where most units are young."""
    entries = np.sort([fleet.age(life)[0] for life in fleet.lives])
    ends = np.array([life.end - life.born for life in fleet.lives])
    ages, leaving = np.unique(ends[[not life.is_known for life in fleet.lives]], return_counts=True)
    watched = np.searchsorted(entries, ages, "right") - np.searchsorted(np.sort(ends), ages)
    staying = watched - leaving
    growth = np.where(staying >= _FEWEST_WATCHED, watched / np.maximum(staying, 1), 1)
    weights = np.cumprod(np.append(1, growth))[np.searchsorted(ages, landmarks_at(fleet, rows).age)]
    return np.asarray(weights / weights.mean(), np.float32)


def completed(seen: Array, tails: Array, cap: float | None) -> Array:
    """Equally likely labels, as (window, draw), from the life left that each window is known to
    have, and its life's tails."""
    return np.asarray(np.minimum(seen[:, None] + tails, np.float32(cap or np.inf)))


@dataclass(frozen=True)
class Summarised:
    """Landmarks with what their health index is made from."""

    landmarks: Landmarks
    summaries: Array
    parts: Array
    """As in `HealthIndex`."""

    @classmethod
    def of(cls, scaled: Fleet, rows: Array, window: RulWindow) -> Self:
        landmarks, summaries = landmarks_at(scaled, rows), []
        for own in runs_of(landmarks.lives):
            life = scaled.lives[landmarks.lives[own.start]]
            signals, last = scaled.signals[life.rows], rows[own] - life.rows.start
            summaries.append(summarise_life(window, signals, scaled.age(life), last))
        return cls(
            landmarks, np.concatenate(summaries).round(DECIMALS), _dealt(scaled)[landmarks.lives]
        )

    def only(self, lives: Array) -> Self:
        """`lives` says for each whether it is wanted."""
        kept = lives[self.landmarks.lives]
        landmarks = self.landmarks[kept]
        return replace(
            self, landmarks=landmarks, summaries=self.summaries[kept], parts=self.parts[kept]
        )

    def indexed(self, index: HealthIndex | None) -> Landmarks:
        if not index:
            return self.landmarks
        return replace(self.landmarks, index=index.predict(self.summaries, self.parts))


def _dealt(fleet: Fleet) -> Array:
    """Each life's part. Every part gets its share of the failures."""
    ranks = np.argsort([life.is_known for life in fleet.lives], kind="stable").argsort()
    return np.asarray(ranks % PARTS)


@dataclass(frozen=True)
class Completion:
    hazard: Hazard
    index: HealthIndex | None = None

    @classmethod
    def fit(cls, sample: Summarised, ends: Summarised, cap: float, step: float) -> Self:
        """First by the age alone. Each round then learns an index from the completed labels.

        `ends` has the last reading of every life that the sample's numbers count.
        """
        completion = cls(fit_hazard(sample.landmarks, cap, step))
        for _ in range(_ROUNDS if len(np.unique(sample.parts)) > 1 else 0):
            tails = completion.tails(ends)[sample.landmarks.lives]
            labels = completed(sample.landmarks.left, tails, cap).mean(axis=1)
            index = HealthIndex.fit(sample.summaries, labels, sample.parts)
            hazard = fit_hazard(sample.indexed(index), cap, step)
            if not hazard.terms.reads_index:
                break
            completion = cls(hazard, index)
        return completion

    def tails(self, ends: Summarised) -> Array:
        """As (life, draw)."""
        return self.hazard.tails(ends.indexed(self.index))
