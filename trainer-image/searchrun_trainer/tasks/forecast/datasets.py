"""A series as it is stored for training, and for the test."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from searchrun.api.tasks.backbones import BackboneName
from searchrun.api.tasks.base import RateDecay
from searchrun_trainer.data.dataset import FITTED, Dataset, TrainingData
from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.forecast.members import Forecaster
from searchrun_trainer.portable.forecast.model import (
    ForecastCalibration,
    ForecastModel,
    SeriesContract,
)
from searchrun_trainer.portable.preprocessing import Preprocessing


@dataclass(frozen=True, kw_only=True)
class TrainingSeries(TrainingData):
    values: Array
    """The training and validation stretches, raw, as (step, column) with NaN for gaps."""
    fold_starts: tuple[int, ...]
    """Each fold validates from its start to the next one's, and learns from all before it."""
    horizon: int
    backbone: BackboneName
    inputs: SeriesContract
    preprocessing: Preprocessing
    centres_windows: bool
    phase_periods: tuple[float, ...]
    leaks: bool
    learns_residuals: bool
    decay: RateDecay
    exports_from_trial: bool
    """With the three above, as in `ForecastPreset`."""
    linear_models: tuple[tuple[Forecaster, ...], ...] = field(metadata=FITTED)
    """What each fold's network corrects."""
    final_linear_model: tuple[Forecaster, ...] = field(metadata=FITTED)
    """The same for an exported model, fitted to the validation stretch too."""

    task = "forecast"

    @property
    def training_steps(self) -> int:
        """Those that no fold validates on."""
        return self.fold_starts[0]

    def model(
        self, members: Sequence[Forecaster], calibration: ForecastCalibration, history: int
    ) -> ForecastModel:
        return ForecastModel(
            inputs=replace(self.inputs, history=history),
            preprocessing=self.preprocessing,
            members=tuple(members),
            calibration=calibration,
            horizon=self.horizon,
        )


@dataclass(frozen=True, kw_only=True)
class TestSeries(Dataset):
    values: Array
    """The whole series, raw."""
    first_tested: int
    leaks: bool

    task = "forecast"
