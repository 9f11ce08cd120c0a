"""Public holidays, as inputs that are known ahead."""

from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..zones import DAY
from .calendar import Calendar


@dataclass(frozen=True, kw_only=True)
class Holidays:
    days: Array
    """Since 1970, ascending."""
    first_day: int
    last_day: int
    """With `first_day`, the ends of the time that `days` are complete for."""

    @staticmethod
    def term_count(calendar: Calendar) -> int:
        return 1 if calendar.in_months or calendar.step > DAY else 3

    def terms(self, calendar: Calendar, positions: Array) -> Array:
        """The holidays in each step, as (position, term). For steps of up to a day, that is whether
        its day is one, and then the same for the day before and the day after."""
        days = calendar.times(positions) // DAY
        if self.term_count(calendar) == 1:
            return self._count(days, calendar.times(positions + 1) // DAY)[:, None]
        return np.column_stack([self._count(days + by, days + by + 1) for by in (0, -1, 1)])

    def cover(self, calendar: Calendar, positions: Array) -> Array:
        days = calendar.times(positions) // DAY
        return np.asarray((self.first_day <= days) & (days <= self.last_day))

    def _count(self, begins: Array, ends: Array) -> Array:
        return np.searchsorted(self.days, ends) - np.searchsorted(self.days, begins)
