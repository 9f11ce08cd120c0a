"""Series as they are stored for training, and for the test."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from searchrun.api.tasks.backbones import BackboneName
from searchrun.api.tasks.base import RateDecay
from searchrun.api.tasks.forecast import ErrorName
from searchrun_trainer.data.dataset import FITTED, Dataset, TrainingData
from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.forecast.contract import SeriesContract
from searchrun_trainer.portable.forecast.intervals import Intervals, Recent
from searchrun_trainer.portable.forecast.lag_inputs import LagInputs
from searchrun_trainer.portable.forecast.members import Forecaster
from searchrun_trainer.portable.forecast.model import ForecastModel
from searchrun_trainer.portable.forecast.panel import Panel
from searchrun_trainer.portable.forecast.shifts import ShiftGuard
from searchrun_trainer.portable.preprocessing import Preprocessing
from searchrun_trainer.tasks.forecast.origins import Metric
from searchrun_trainer.tasks.forecast.scaled import ScaledPanel


@dataclass(frozen=True, kw_only=True)
class _StoredPanel(Dataset):
    values: Array
    lengths: Array
    starts: Array
    horizon: int
    """With the three above, as in `Panel`. The values are not scaled."""
    error_name: ErrorName
    changes: Array
    """With `error_name`, as in `Metric`."""

    task = "forecast"

    @cached_property
    def panel(self) -> Panel:
        return Panel(self.values, self.lengths, self.starts, self.horizon)

    @property
    def metric(self) -> Metric:
        return Metric(self.error_name, self.changes)


@dataclass(frozen=True, kw_only=True)
class TrainingSeries(TrainingData, _StoredPanel):
    """The training and validation stretches."""

    fold_starts: Array
    """As (fold, series). Each fold validates from its start to the next one's, and learns from all
    before it."""
    backbone: BackboneName | None
    inputs: SeriesContract
    preprocessing: Preprocessing
    centres_windows: bool
    phase_periods: tuple[float, ...]
    leaks: bool
    learns_residuals: bool
    decay: RateDecay
    exports_from_trial: bool
    """With the three above, as in `ForecastPreset`."""
    lag_inputs: LagInputs
    """A forecaster on lags has these, but for their number, their difference and its steps."""
    lag_history: int = 1
    """The steps that such a forecaster needs."""
    keeps_sign: bool
    recent: Recent | None
    """What intervals are scaled by. Without it, they have one width for each step."""
    guard: ShiftGuard | None = field(metadata=FITTED)
    linear_models: tuple[tuple[Forecaster, ...], ...] = field(metadata=FITTED)
    """What each fold's network corrects."""
    final_linear_model: tuple[Forecaster, ...] = field(metadata=FITTED)
    """The same for an exported model, fitted to the validation stretch too."""

    def __hash__(self) -> int:
        """So that trials can share what is derived from it."""
        return id(self)

    @cached_property
    def scaled(self) -> ScaledPanel:
        return ScaledPanel(self.panel, self.inputs, self.preprocessing)

    @property
    def stretch_ends(self) -> list[Array]:
        """For each fold's models and then the one to export, the steps that they learn from."""
        return [*self.fold_starts, self.lengths]

    def model(
        self, members: Sequence[Forecaster], calibration: Intervals, history: int
    ) -> ForecastModel:
        return ForecastModel(
            inputs=replace(self.inputs, history=history),
            preprocessing=self.preprocessing,
            members=tuple(members),
            calibration=calibration,
            horizon=self.horizon,
            guard=self.guard,
            keeps_sign=self.keeps_sign,
        )


@dataclass(frozen=True, kw_only=True)
class TestSeries(_StoredPanel):
    """The whole of each series."""

    origins: Array
    names: tuple[str, ...]
    """Where there are many series."""
    leaks: bool
