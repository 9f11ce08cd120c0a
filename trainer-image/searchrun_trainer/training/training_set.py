"""What a network learns from."""

from dataclasses import dataclass

from searchrun_trainer.data.dataset import Array
from searchrun_trainer.data.windows import Fold


@dataclass(frozen=True)
class TrainingSet:
    """What a network learns from. A trial trains one network for each fold."""

    series: Array
    folds: tuple[Fold, ...]
    label_scale: float = 1.0
    """Networks learn the labels divided by this."""
    spacing: int = 1
    """Rows from one of a window's steps to the next."""
    jitter: Array | None = None
    """For each channel, the standard deviation of the shift that a training window gets."""
    corrects: bool = False
    """The labels are another model's errors, so the network starts by saying nothing."""
    plain_adam: bool = False
    """Adam at a constant rate, in place of AMSGrad with a rate that drops."""
