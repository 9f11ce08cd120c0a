"""Windows as pairs of row numbers. Their readings are gathered when needed, never stored."""

from dataclasses import dataclass

from searchrun_trainer.data.dataset import Array
from searchrun_trainer.portable.rul import cut


@dataclass(frozen=True)
class Windows:
    """A window of any length ends at `last`; where it would start before the `first` row, that
    row is repeated. So networks with different windows are judged on the same labels."""

    first: Array
    last: Array
    labels: Array
    """As (window, output), with NaN where there is none."""

    def __len__(self) -> int:
        return len(self.last)

    def __getitem__(self, chosen: Array | slice) -> "Windows":
        return Windows(self.first[chosen], self.last[chosen], self.labels[chosen])

    def gather(self, series: Array, steps: int, spacing: int = 1) -> Array:
        """The readings, as (window, step, channel)."""
        return cut(series, self.first, self.last, steps, spacing)


@dataclass(frozen=True)
class Fold:
    training: Windows
    held_out: Windows


@dataclass(frozen=True)
class Lesson:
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
