"""What an alarm achieves, beside replacing at a fixed age. Times are in the labels' units."""

from typing import Annotated

from pydantic import Field

from searchrun.api.base import Schema


class Replacements(Schema):
    """What one way of planning them would have done to some lives."""

    cost: float
    """For each unit of time in service."""
    failures: int
    caught: int
    """Of those, the ones that were replaced first."""
    false_alarms: int
    """Lives that ran on for more than twice the alarm's threshold, or its lead time."""
    warning_times: tuple[float, float, float] | None = None
    """From the alarm to the failure: the 10th percentile, the median and the 90th."""
    life_given_up: float | None = None
    """By a caught unit, on average."""

    def __str__(self) -> str:
        parts = [
            f"costs {self.cost:.4g} for each unit of time",
            f"catches {self.caught:,} of {self.failures:,} failures",
            f"has {self.false_alarms:,} false alarms",
        ]
        if self.warning_times:
            parts.append("warns {1:.3g} ahead ({0:.3g} to {2:.3g})".format(*self.warning_times))
        if self.life_given_up is not None:
            parts.append(f"gives up {self.life_given_up:.3g} of a life")
        return ", ".join(parts)


class TradeOff(Schema):
    threshold: float
    cost: float
    caught: int
    life_given_up: float | None = None


class AlarmPolicy(Schema):
    threshold: float
    """A unit is in alarm when no more life than this is predicted."""
    fixed_age: float | None = None
    """The best age to replace at instead. Absent if it is best to wait for the failure."""
    on_alarm: Replacements
    at_fixed_age: Replacements
    trade_off: Annotated[tuple[TradeOff, ...], Field(max_length=64)] = ()

    @property
    def by_title(self) -> dict[str, Replacements]:
        by_age = (
            f"Replacing at age {self.fixed_age:.4g}" if self.fixed_age else "Running to failure"
        )
        return {f"An alarm at {self.threshold:.4g} left": self.on_alarm, by_age: self.at_fixed_age}
