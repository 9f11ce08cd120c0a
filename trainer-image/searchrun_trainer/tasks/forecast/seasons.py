"""The seasons of series."""

from statistics import mode

import numpy as np

from searchrun.api.base import UserError
from searchrun_trainer.portable.arrays import Array, divided
from searchrun_trainer.portable.forecast.calendar import Calendar
from searchrun_trainer.portable.forecast.contract import SeriesContract
from searchrun_trainer.portable.forecast.panel import Panel
from searchrun_trainer.portable.preprocessing import fill_gaps
from searchrun_trainer.portable.zones import DAY
from searchrun_trainer.tasks.forecast.origins import thinned

_HOUR, _WEEK, _YEAR = 3600, 7 * DAY, 365.25 * DAY
_FEWEST_CYCLES = 1.8
_SERIES_TO_JUDGE_BY = 100
_MOST_MULTIPLES, _CLEAR_DIP = 12, 0.9


def find_periods(
    title: str, inputs: SeriesContract, training: Panel, given: float | None
) -> list[float]:
    """The seasons that the training stretch is long enough to show, in steps, shortest first."""
    periods = [given] if given else []
    if inputs.dated:
        periods += _calendars_periods(inputs.calendar)
    else:
        long_ones = np.flatnonzero(2 * training.lengths >= training.lengths.max())
        chosen = thinned(long_ones, _SERIES_TO_JUDGE_BY)
        series = [fill_gaps(training.series(number).values)[:, 0] for number in chosen]
        periods = periods or [*mode(tuple(_strongest_period(values)) for values in series)]
        periods += _longer_season(series, periods[0]) if periods and not periods[0] % 1 else []
    steps = training.lengths.max()
    shown = {round(p, 4) for p in periods if 2 <= p <= steps / _FEWEST_CYCLES}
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


def _longer_season(series: list[Array], period: float) -> list[float]:
    """The multiple at which values are clearly more alike than a cycle more or less apart, as they
    are at a week of days, in at least a quarter of the series."""
    multiples = np.arange(1, _MOST_MULTIPLES + 2)
    lags = (multiples * period).astype(int)
    series = [values for values in series if len(values) >= 2 * lags[-1]]
    if not series:
        return []
    changes = np.array([[np.abs(v[lag:] - v[:-lag]).mean() for lag in lags] for v in series])
    beside = np.minimum(changes[:, :-2], changes[:, 2:])
    dips = np.where(beside > 0, divided(changes[:, 1:-1], beside), 1)
    dips = np.quantile(dips, 0.25, axis=0)
    return [float(lags[1 + dips.argmin()])] if dips.min() < _CLEAR_DIP else []


def _strongest_period(values: Array) -> list[float]:
    """The periodogram's peak, if it stands out from its surroundings."""
    if len(values) < 12 or not np.ptp(values):
        return []
    steps = np.arange(len(values))
    detrended = values - np.polynomial.Polynomial.fit(steps, values, 2)(steps)
    power = np.abs(np.fft.rfft(detrended * np.hanning(len(values)), 16 * len(values))) ** 2
    peak = 3 * 16 + int(power[3 * 16 :].argmax())  # of at least three cycles
    if power[peak] < 30 * np.median(power[peak // 2 : 2 * peak + 64]):
        return []
    period = 16 * len(values) / peak
    whole = abs(period - round(period)) * len(values) / period < 0.1 * period
    return [float(round(period)) if whole else period]
