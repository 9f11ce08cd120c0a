"""What a forecasting model expects of its input, and what it makes of it."""

from dataclasses import dataclass, replace

import numpy as np

from ..arrays import Array
from ..limits import OUT_OF_RANGE, Statuses, too_short
from ..model import InputContract
from ..preprocessing import Preprocessing
from .calendar import Calendar
from .holidays import Holidays
from .panel import Panel, RegularSeries

NO_VALUE = "it has no value to forecast from"
NO_HOLIDAYS = "the model has no holidays for that year; refit it"


@dataclass(frozen=True, kw_only=True)
class SeriesContract(InputContract):
    """The first of its signals is the value that is forecast."""

    calendar: Calendar
    history: int = 1
    """The steps that a forecast needs, up to its origin."""
    series_column: str | None = None
    """It names each of many series."""
    known: int = 0
    """How many of the last signals are known ahead."""
    holidays: Holidays | None = None

    @property
    def columns(self) -> list[str]:
        return [*filter(None, [self.series_column]), *super().columns]

    @property
    def known_signals(self) -> tuple[str, ...]:
        return self.signals[len(self.signals) - self.known :]

    @property
    def holiday_terms(self) -> int:
        return self.holidays.term_count(self.calendar) if self.holidays else 0

    @property
    def off_step_reason(self) -> str:
        return f"its step is not the model's, {self.calendar.step_text(self.dated)}"

    def scaled(self, panel: Panel, preprocessing: Preprocessing) -> Panel:
        """Gaps stay NaN. The holidays become further signals."""
        values = preprocessing.scale(panel.values)
        if self.holidays:
            positions, rows = np.unique(
                panel.positions(np.arange(len(values))), return_inverse=True
            )
            values = np.hstack([values, self.holidays.terms(self.calendar, positions)[rows]])
        return replace(panel, values=values)

    def check(self, series: RegularSeries, origins: Array, horizon: int) -> Statuses:
        """`origins` count from the series' first step."""
        statuses = Statuses(len(origins))
        is_the_young_training_series = not self.series_column and series.start <= 0
        if not is_the_young_training_series:
            statuses.flag(origins + 1 < self.history, too_short(self.history))
        self.limits.check(
            statuses, self.signals, series.values, origins, self.history, self.history
        )
        for signal, name in enumerate(self.known_signals, start=-self.known):
            column = self.categories[name].column if name in self.categories else name
            ahead = np.append(series.values[:, signal], np.full(horizon, np.nan))
            unknown = _any_ahead(np.isnan(ahead), origins, horizon)
            statuses.flag(unknown, f"{column} {not_given(horizon)}")
            outside = (ahead < self.limits.low[signal]) | (ahead > self.limits.high[signal])
            statuses.flag(_any_ahead(outside, origins, horizon), f"{column} {OUT_OF_RANGE}")
        if self.holidays:
            covered = self.holidays.cover(self.calendar, series.start + origins + horizon)
            statuses.flag(~covered, NO_HOLIDAYS)
        return statuses


def not_given(horizon: int) -> str:
    return f"is not given for all {horizon} steps ahead"


def _any_ahead(holds: Array, origins: Array, horizon: int) -> Array:
    counts = np.cumsum(holds)
    return np.asarray(counts[origins + horizon] > counts[origins])
