"""The calendar that gives a series' steps their times, which are those of the local clock."""

from dataclasses import dataclass
from datetime import timedelta
from typing import Literal

import numpy as np

from ..arrays import Array
from ..times import month_starts, months_of
from ..zones import DAY
from .panel import RegularSeries

BusinessDay = Literal["first", "last"]

MOST_OFF_STEP = 0.25


@dataclass(frozen=True)
class OpeningTimes:
    """Steps at which a series is closed do not count: they are neither forecast nor gaps."""

    cycle: int
    """The steps of a week, or of a day."""
    open_steps: tuple[int, ...]
    """Within the cycle, from the calendar's origin."""

    def count_open(self, steps: Array) -> Array:
        """From all steps to open ones; NaN for one that is closed."""
        ranks = np.full(self.cycle, np.nan)
        ranks[list(self.open_steps)] = range(len(self.open_steps))
        cycles, within = np.divmod(steps.round().astype(int), self.cycle)
        return np.asarray(cycles * len(self.open_steps) + ranks[within] + steps - steps.round())

    def count_all(self, open_steps: Array) -> Array:
        cycles, ranks = np.divmod(open_steps, len(self.open_steps))
        return np.asarray(cycles * self.cycle + np.array(self.open_steps)[ranks])


@dataclass(frozen=True)
class Calendar:
    in_months: bool
    """Otherwise in the time's own numbers, which for dates are seconds."""
    origin: float = 0.0
    step: float = 1.0
    into_month: float = 0.0
    """Seconds from a month's start to its reading, which is at the latest on its last day."""
    business_day: BusinessDay | None = None
    """Where a month's reading is on its first or last weekday."""
    opening_times: OpeningTimes | None = None

    def positions(self, time: Array) -> Array:
        """Each time as steps from the origin; NaN if the series is closed then."""
        steps = ((months_of(time) if self.in_months else time) - self.origin) / self.step
        return self.opening_times.count_open(steps) if self.opening_times else steps

    def times(self, positions: Array) -> Array:
        steps = self.opening_times.count_all(positions) if self.opening_times else positions
        time = self.origin + steps * self.step
        if not self.in_months:
            return np.asarray(time)
        if self.business_day:
            return business_days(time, self.business_day) + self.into_month % DAY
        last_day = month_starts(time + 1) - DAY + self.into_month % DAY
        return np.asarray(np.minimum(month_starts(time) + self.into_month, last_day))

    def fits(self, time: Array) -> bool:
        """Whether each time that is open has a step of its own."""
        exact = self.positions(time)
        exact = exact[~np.isnan(exact)]
        on_steps = (np.abs(exact - exact.round()) <= MOST_OFF_STEP).all()
        return bool(on_steps and len(np.unique(exact.round())) == len(exact))

    def has_step_of(self, time: Array) -> bool:
        """Whether these open times fit, and are not mostly several steps apart."""
        strides = np.diff(self.positions(time).round())
        return self.fits(time) and not (
            len(strides) and np.quantile(strides, 0.25, method="lower") > 1
        )

    def step_text(self, dated: bool) -> str:
        if not dated:
            return f"{self.step:g}"
        if self.in_months:
            return f"{self.step:g} months"
        return str(timedelta(seconds=self.step)).removesuffix(", 0:00:00")

    def lay_out(self, time: Array, readings: Array) -> RegularSeries:
        """Of times that fit and are open, from the first to the last, with NaN for gaps."""
        positions = self.positions(time).round().astype(int)
        values = np.full((np.ptp(positions) + 1, readings.shape[1]), np.nan)
        values[positions - positions.min()] = readings
        last_value = positions[~np.isnan(readings[:, 0])].max()
        return RegularSeries(values, int(positions.min()), int(positions.max() - last_value))


def business_days(months: Array, which: BusinessDay) -> Array:
    """The first or the last weekday of each of these months since 1970, in seconds."""
    edge = month_starts(months) if which == "first" else month_starts(months + 1) - DAY
    days = edge.astype("datetime64[s]").astype("datetime64[D]")
    weekdays = np.busday_offset(days, 0, roll="forward" if which == "first" else "backward")
    return weekdays.astype("datetime64[s]").astype(float)
