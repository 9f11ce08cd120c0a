"""The labels of a fleet's windows, for each fold and for the test."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.preprocessing import Preprocessing
from searchrun_trainer.portable.rul.contract import FleetContract
from searchrun_trainer.portable.rul.fleet import Fleet
from searchrun_trainer.portable.rul.windows import RulWindow
from searchrun_trainer.tasks.rul.censoring import (
    MOST_LANDMARKS,
    Completion,
    Summarised,
    completed,
    is_censored,
    last_rows,
    no_tails,
)
from searchrun_trainer.tasks.rul.split import LabelledRows


@dataclass(frozen=True)
class Labeller:
    """Completes lives by what a training fleet shows."""

    scaled: Fleet
    windows: LabelledRows
    window: RulWindow
    """Of the health index."""
    cap: float | None
    step: float

    def tails(self) -> Array:
        """Of the training lives, as (life, draw)."""
        if not is_censored(self.scaled):
            return no_tails(self.scaled)
        return self._of_all_lives.tails(self._ends)

    def fold_labels(self, held_out: Array) -> Array:
        """What the models of a fold learn: NaN for its own windows, and for the others labels that
        owe nothing to its lives."""
        labels = self.windows.seen
        if is_censored(self.scaled):
            learned = np.isin(np.arange(len(self.scaled.lives)), self.windows.lives[~held_out])
            tails = self._fit(self._sample.only(learned)).tails(self._ends)
            labels = completed(labels, tails[self.windows.lives], self.cap).mean(axis=1)
        return np.where(held_out, np.nan, labels)

    def test_tails(self, test: Fleet, preprocessing: Preprocessing, inputs: FleetContract) -> Array:
        """The test's signals are the model's, and are raw."""
        if not is_censored(test):
            return no_tails(test)
        lives = (preprocessing.scale(test.signals[life.rows]) for life in test.lives)
        signals = np.concatenate([inputs.fill(scaled).values for scaled in lives])
        ends = Summarised.of(replace(test, signals=signals), last_rows(test), self.window)
        return self._of_all_lives.tails(ends)

    @cached_property
    def _sample(self) -> Summarised:
        rows = self.windows.last[:: len(self.windows.last) // MOST_LANDMARKS + 1]
        return Summarised.of(self.scaled, rows, self.window)

    @cached_property
    def _ends(self) -> Summarised:
        return Summarised.of(self.scaled, last_rows(self.scaled), self.window)

    @cached_property
    def _of_all_lives(self) -> Completion:
        return self._fit(self._sample)

    def _fit(self, sample: Summarised) -> Completion:
        assert self.cap, "only N-CMAPSS has none, and all of its lives end"
        return Completion.fit(sample, self._ends, self.cap, self.step)
