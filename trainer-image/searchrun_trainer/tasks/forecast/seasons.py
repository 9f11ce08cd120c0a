"""The seasons of a series."""

import numpy as np

from searchrun.api.base import UserError
from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.forecast.calendar import Calendar
from searchrun_trainer.portable.forecast.model import SeriesContract
from searchrun_trainer.portable.zones import DAY

_HOUR, _WEEK, _YEAR = 3600, 7 * DAY, 365.25 * DAY
_FEWEST_CYCLES = 1.8


def find_periods(
    title: str, inputs: SeriesContract, training: Array, given: float | None
) -> list[float]:
    """The seasons that the training stretch is long enough to show, in steps, shortest first."""
    periods = _calendars_periods(inputs.calendar) if inputs.dated else []
    if given:
        periods.append(given)
    elif not inputs.dated:
        periods += _strongest_period(training)
    shown = {round(p, 4) for p in periods if 2 <= p <= len(training) / _FEWEST_CYCLES}
    if given and round(given, 4) not in shown:
        raise UserError(f"{title} is too short to show forecast.period; give more")
    return sorted(shown)


def _calendars_periods(calendar: Calendar) -> list[float]:
    if calendar.in_months:
        return [12 / calendar.step]
    hour, day, week, year = (seconds / calendar.step for seconds in (_HOUR, DAY, _WEEK, _YEAR))
    if not (opening := calendar.opening_times):
        return [hour, day, week, year]
    open_share = len(opening.open_steps) / opening.cycle
    days = calendar.times(np.arange(4 * len(opening.open_steps))) // DAY
    steps_of_days = np.unique(days, return_counts=True)[1][1:-1]
    alike_days = steps_of_days[:1].tolist() if not np.ptp(steps_of_days) else []
    return [hour, *alike_days, week * open_share, year * open_share]


def _strongest_period(values: Array) -> list[float]:
    """The periodogram's peak, if it stands out from its surroundings."""
    steps = np.arange(len(values))
    detrended = values - np.polynomial.Polynomial.fit(steps, values, 2)(steps)
    power = np.abs(np.fft.rfft(detrended * np.hanning(len(values)), 16 * len(values))) ** 2
    peak = 3 * 16 + int(power[3 * 16 :].argmax())  # of at least three cycles
    if power[peak] < 30 * np.median(power[peak // 2 : 2 * peak + 64]):
        return []
    period = 16 * len(values) / peak
    whole = abs(period - round(period)) * len(values) / period < 0.1 * period
    return [float(round(period)) if whole else period]
