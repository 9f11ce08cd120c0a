"""What a trial's networks learn from."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from searchrun.api.tasks.base import RateDecay
from searchrun_trainer.data.windows import Lags, Windows
from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.training.losses import Loss


@dataclass(frozen=True, kw_only=True)
class TrainingSet:
    """Networks of one shape train side by side on the same batches. Only their labels differ, so
    a fold is a mask on the loss."""

    series: Array
    training: Windows
    """Its labels are (window, network, output), with NaN where a network must not learn."""
    validation: tuple[Windows, ...]
    """For each fold, in the order of the networks. A network beyond them is the one to export."""
    loss: Loss
    label_scale: float = 1.0
    """Networks learn the labels divided by this."""
    spacing: int = 1
    """Rows from one of a window's steps to the next."""
    jitter: Array | None = None
    """For each channel, the standard deviation of the shift that a training window gets."""
    starts_at_zero: bool = False
    """Whether the untrained network says 0, as suits labels that are another model's residuals."""
    decay: RateDecay = "cosine"
    lags: Lags | None = None
    """With these, a window is one row of `series`, after that row's lags."""
    most_batches: int | None = None
    """Of an epoch, which then has other windows each time."""
    batch_factor: int = 1
    """Windows for each that `batchSize` counts."""

    @property
    def networks(self) -> int:
        return int(self.training.labels.shape[1])

    def batches(self, batch_size: int) -> tuple[int, int]:
        """The windows of a batch, and those of an epoch."""
        windows = len(self.training)
        batch = min(batch_size * self.batch_factor, windows)
        return batch, min(windows, batch * (self.most_batches or windows))

    @cached_property
    def largest_label(self) -> float:
        return float(np.nanmax(np.abs(self.training.labels)))

    @property
    def plain_adam(self) -> bool:
        """A constant rate goes with Adam, as in the forecasting paper, and others with AMSGrad."""
        return self.decay == "none"
