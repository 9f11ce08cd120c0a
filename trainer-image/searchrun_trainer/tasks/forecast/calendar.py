"""Finding a series' calendar from its times."""

from dataclasses import replace

import numpy as np

from searchrun.api.base import UserError, rounded
from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.forecast.calendar import (
    BusinessDay,
    Calendar,
    OpeningTimes,
    business_days,
)
from searchrun_trainer.portable.forecast.readings import MAX_STEPS, SeriesReadings
from searchrun_trainer.portable.times import month_starts, months_of
from searchrun_trainer.portable.zones import DAY

_IRREGULAR = "set data.resample, such as {every: 1h}, to bin irregular readings"
_FEWEST_CYCLES, _MOST_STEPS_OF_A_CYCLE = 4, 20_160
_SELDOM = 0.1  # of the cycles; a step that has a value in no more of them is closed
_USUALLY = 0.7


def find_calendar(title: str, readings: SeriesReadings) -> Calendar:
    """Its origin is the first value's time."""
    time, dated = readings.time, readings.dated
    gaps = np.diff(time)
    in_months = bool(
        dated
        and gaps.min() >= 26 * DAY
        and (gaps % (7 * DAY)).any()
        and np.diff(months_of(time)).all()
    )
    ticks = months_of(time) if in_months else time
    strides = np.diff(ticks)
    typical = np.quantile(strides, 0.25, method="lower")
    near_typical = strides[np.abs(strides - typical) <= 0.25 * typical]
    calendar = Calendar(in_months, float(ticks[0]), rounded(np.median(near_typical), 10) or 1.0)
    if in_months:
        # The latest day of its month that any reading has, so that month ends stay so.
        into_month = float((time - month_starts(ticks)).max())
        calendar = replace(calendar, into_month=into_month, business_day=_business_day(time))
    elif dated:
        valued = time[~np.isnan(readings.values[:, 0])]
        calendar = replace(calendar, opening_times=_opening_times(calendar, valued))

    check_on_calendar(title, time, calendar)
    return calendar


def check_on_calendar(
    title: str, time: Array, calendar: Calendar, one_of_many: bool = False
) -> int:
    """Returns the steps that these times span. One of many series may be mostly gaps."""
    positions = calendar.positions(time)
    steps = np.nanmax(positions) - np.nanmin(positions)
    if steps > (MAX_STEPS if one_of_many else min(MAX_STEPS, 5 * len(time))):
        raise UserError(
            f"{title} spans {steps:,.0f} steps with {len(time):,} readings, but at most "
            f"{MAX_STEPS:,} steps, a fifth of them read, are allowed; "
            f"check its times, or {_IRREGULAR}"
        )
    if not calendar.fits(time):
        fault = (
            "do not lie on the longest series' steps" if one_of_many else "are not evenly spaced"
        )
        raise UserError(f"{title}: its times {fault}; {_IRREGULAR}")
    return int(steps) + 1


def _business_day(time: Array) -> BusinessDay | None:
    """Holidays may move a few of them."""
    days = time - time % DAY
    if not np.is_busday(days.astype("datetime64[s]").astype("datetime64[D]")).all():
        return None
    sides: tuple[BusinessDay, ...] = ("first", "last")
    for side in sides:
        if (days == business_days(months_of(time), side)).mean() > 0.8:
            return side
    return None


def _opening_times(calendar: Calendar, time: Array) -> OpeningTimes | None:
    """By the week, or in a short series by the day. A few steps that are always missing are not
    told from chance."""
    steps = calendar.positions(time).round().astype(int)
    for seconds in (7 * DAY, DAY):
        cycle = seconds / calendar.step
        if cycle % 1 or not 2 <= cycle <= _MOST_STEPS_OF_A_CYCLE:
            continue
        cycles = len(np.unique(steps // cycle))
        if cycles < _FEWEST_CYCLES:
            continue
        shares = np.bincount(steps % int(cycle), minlength=int(cycle)) / cycles
        is_open = shares > _SELDOM
        if 0 < is_open.mean() <= 1 - _SELDOM and shares[is_open].mean() >= _USUALLY:
            return OpeningTimes(int(cycle), tuple(np.flatnonzero(is_open).tolist()))
        return None
    return None
