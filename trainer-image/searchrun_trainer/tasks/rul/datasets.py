"""A fleet as it is stored for training, and for the test."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from searchrun.api.tasks.base import RateDecay
from searchrun_trainer.data.dataset import Dataset, TrainingData
from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.preprocessing import Preprocessing
from searchrun_trainer.portable.rul.contract import FleetContract
from searchrun_trainer.portable.rul.members import RulMember
from searchrun_trainer.portable.rul.model import LifeBounds, RulCalibration, RulModel
from searchrun_trainer.portable.rul.windows import RegimeScaling


@dataclass(frozen=True, kw_only=True)
class _LabelledFleet(Dataset):
    """Each life's rows stand together, oldest first."""

    age: Array
    """Of each row."""
    life_starts: Array
    """Each life's first row."""
    last: Array
    """The row at which each window ends."""
    labels: Array
    lives: Array
    """With `labels`, for each window: the number of its life."""

    task = "rul"

    @property
    def life_rows(self) -> list[slice]:
        return [slice(*ends) for ends in pairwise([*self.life_starts.tolist(), len(self.age)])]


@dataclass(frozen=True, kw_only=True)
class TrainingFleet(_LabelledFleet, TrainingData):
    series: Array
    """Each row's signals, preprocessed."""
    folds: Array
    """For each window, the fold in which it validates, or -1 if in none."""
    inputs: FleetContract
    preprocessing: Preprocessing
    regimes: RegimeScaling | None
    typical_life: float
    bounds: LifeBounds
    label_scale: float
    decay: RateDecay
    exports_from_all: bool
    """With `decay`, as in `RulPreset`."""

    @property
    def held_out(self) -> list[Array]:
        """For each fold, whether each window validates in it."""
        return [self.folds == fold for fold in range(self.shape.folds)]

    @cached_property
    def validation_labels(self) -> Array:
        """Fold after fold."""
        return np.concatenate([self.labels[chosen] for chosen in self.held_out])

    @property
    def validation_lives(self) -> Array:
        return np.concatenate([self.lives[chosen] for chosen in self.held_out])

    def model(self, member: RulMember, calibration: RulCalibration) -> RulModel:
        return RulModel(
            inputs=self.inputs,
            preprocessing=self.preprocessing,
            members=(member,),
            calibration=calibration,
        )


@dataclass(frozen=True, kw_only=True)
class TestFleet(_LabelledFleet):
    readings: Array
    """Raw, so that the test takes the way that `searchrun predict` takes."""
    units: tuple[str, ...]
    """Each life's."""
