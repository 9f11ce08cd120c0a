"""A fleet as it is stored for training, and for the test."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np

from searchrun.api.tasks.base import RateDecay
from searchrun_trainer.data.dataset import Dataset, TrainingData
from searchrun_trainer.portable.arrays import Array, in_blocks
from searchrun_trainer.portable.preprocessing import Preprocessing
from searchrun_trainer.portable.rul.calibration import AgeRange, LifeBounds, RulCalibration
from searchrun_trainer.portable.rul.contract import FleetContract
from searchrun_trainer.portable.rul.fleet import Fleet
from searchrun_trainer.portable.rul.members import RulMember
from searchrun_trainer.portable.rul.model import RulModel
from searchrun_trainer.portable.rul.windows import RegimeScaling
from searchrun_trainer.tasks.rul.censoring import completed, observation_weights
from searchrun_trainer.tasks.rul.split import LabelledRows


@dataclass(frozen=True, kw_only=True)
class LabelledFleet(Dataset):
    """Each life's rows stand together, oldest first."""

    age: Array
    """Of each row."""
    life_starts: Array
    """Each life's first row."""
    life_ends: Array
    """The age up to which each life was watched."""
    failed: Array
    """For each life, whether it failed then."""
    last: Array
    """The row at which each window ends."""
    lives: Array
    """For each window, the number of its life."""
    seen: Array
    """For each window, the life left that it is known to have, up to the cap."""
    tails: Array
    """As (life, draw): equally likely times by which a life outlasts what is known of it."""
    weights: Array
    """Of each window in an error."""
    bounds: LifeBounds

    task = "rul"

    @property
    def labels(self) -> Array:
        """Each window's life left, or where that is not known its expectation."""
        return self._moments[0]

    @property
    def label_variances(self) -> Array:
        """What an unknown label adds to the expected squared error."""
        return self._moments[1]

    @property
    def estimated(self) -> Array:
        """For each window, whether its label is not known."""
        below_cap = self.seen < np.float32(self.bounds.cap or np.inf)
        return np.asarray(below_cap & (self.tails.max(axis=1)[self.lives] > 0))

    def label_draws(self, windows: Array | slice = slice(None)) -> Array:
        """As (window, draw)."""
        return completed(self.seen[windows], self.tails[self.lives[windows]], self.bounds.cap)

    @cached_property
    def _moments(self) -> tuple[Array, Array]:
        means, variances = self.seen.copy(), np.zeros_like(self.seen)
        for block in in_blocks(np.flatnonzero(self.estimated)):
            draws = self.label_draws(block)
            means[block], variances[block] = draws.mean(axis=1), draws.var(axis=1)
        return means, variances

    @cached_property
    def life_rows(self) -> list[slice]:
        return [slice(*ends) for ends in pairwise([*self.life_starts.tolist(), len(self.age)])]


@dataclass(frozen=True, kw_only=True)
class TrainingFleet(LabelledFleet, TrainingData):
    series: Array
    """Each row's signals, preprocessed."""
    folds: Array
    """For each window, the fold in which it validates, or -1 if in none."""
    fold_labels: Array
    """As (fold, window): what each fold's models learn, with NaN for what they must not."""
    inputs: FleetContract
    preprocessing: Preprocessing
    regimes: RegimeScaling | None
    typical_life: float
    ages: AgeRange
    label_scale: float
    decay: RateDecay
    shrinks_predictions: bool
    exports_from_all: bool
    """With the two above, as in `RulPreset`."""

    @property
    def held_out(self) -> list[Array]:
        """For each fold, whether each window validates in it."""
        return [self.folds == fold for fold in range(self.shape.folds)]

    @cached_property
    def validation_windows(self) -> Array:
        """Their numbers, fold after fold."""
        return np.concatenate([np.flatnonzero(chosen) for chosen in self.held_out])

    def model(self, member: RulMember, calibration: RulCalibration) -> RulModel:
        return RulModel(
            inputs=self.inputs,
            preprocessing=self.preprocessing,
            members=(member,),
            calibration=calibration,
        )


@dataclass(frozen=True, kw_only=True)
class TestFleet(LabelledFleet):
    signals: tuple[str, ...]
    readings: Array
    """Raw, so that the test takes the way that `searchrun predict` takes."""
    units: tuple[str, ...]
    """Each life's."""

    @classmethod
    def of(cls, fleet: Fleet, windows: LabelledRows, tails: Array, bounds: LifeBounds) -> Self:
        return cls(
            age=fleet.ages(),
            life_starts=fleet.life_starts(),
            life_ends=fleet.life_ends(),
            failed=fleet.failed(),
            last=windows.last,
            lives=windows.lives,
            seen=windows.seen,
            tails=tails,
            weights=observation_weights(fleet, windows.last),
            bounds=bounds,
            signals=fleet.names,
            readings=fleet.signals,
            units=tuple(life.group for life in fleet.lives),
        )

    def readings_for(self, model: RulModel, life: int) -> Array:
        columns = list(map(self.signals.index, model.inputs.signals))
        return self.readings[self.life_rows[life], columns]
