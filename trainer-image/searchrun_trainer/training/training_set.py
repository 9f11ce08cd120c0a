"""What a network learns from."""

from dataclasses import dataclass

from searchrun_trainer.data.windows import Fold
from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.training.losses import Loss


@dataclass(frozen=True)
class TrainingSet:
    """A trial trains one network for each fold."""

    series: Array
    folds: tuple[Fold, ...]
    loss: Loss
    label_scale: float = 1.0
    """Networks learn the labels divided by this."""
    spacing: int = 1
    """Rows from one of a window's steps to the next."""
    jitter: Array | None = None
    """For each channel, the standard deviation of the shift that a training window gets."""
    starts_at_zero: bool = False
    """Whether the untrained network says 0, as suits labels that are another model's residuals."""
    plain_adam: bool = False
    """Adam at a constant rate, in place of AMSGrad with a rate that drops."""
