"""What `searchrun evaluate` finds."""

from searchrun.api.alarm import AlarmPolicy
from searchrun.api.base import Schema

_FAR_SHIFT, _FAR_SPREAD = 1, 2


class Drift(Schema):
    """Of one signal, from the training data to today's."""

    signal: str
    shift: float
    """Of its mean, in the training data's standard deviations."""
    spread: float
    """Its standard deviation over the training data's."""

    @property
    def is_large(self) -> bool:
        return abs(self.shift) > _FAR_SHIFT or not 1 / _FAR_SPREAD <= self.spread <= _FAR_SPREAD


class Evaluated(Schema):
    model: str
    """Its folder."""
    metric: str
    error: float
    error_interval: tuple[float, ...] | None = None
    """Its 95% interval, from a bootstrap over at least 5 units or stretches of time."""
    earlier_error: float
    """On its card: the test error, or without one the validation error."""
    bias: float
    """The mean of the predictions less the labels."""
    coverage: float
    """Of the 90% intervals."""
    count: int
    """The values that were scored."""
    scores: dict[str, float] = {}
    """The task's further ones, by their titles."""
    alarm: AlarmPolicy | None = None
    drift: tuple[Drift, ...] | None = None
    """Absent if the folder does not describe its training data."""


class EvaluateAnswer(Evaluated):
    """The first model, with any other on the very same values."""

    other: Evaluated | None = None
    difference: tuple[float, float] | None = None
    """The paired 95% interval of the first one's error less the other's."""
    left_out: tuple[str, ...] = ()
