"""A country's public holidays, for the years of the data and some more."""

import numpy as np

from searchrun.api.base import UserError
from searchrun_trainer.portable.forecast.calendar import Calendar
from searchrun_trainer.portable.forecast.holidays import Holidays
from searchrun_trainer.portable.forecast.panel import Panel

_YEARS_AHEAD = 10


def find_holidays(place: str, calendar: Calendar, panel: Panel) -> Holidays:
    """`place` is such as US or DE-BY."""
    import holidays

    ends = np.array([panel.starts.min(), (panel.starts + panel.lengths).max() + panel.horizon])
    first, last = calendar.times(ends).astype("datetime64[s]").astype("datetime64[Y]")
    years = np.arange(first - 1, last + _YEARS_AHEAD + 1)
    country, _, region = place.upper().partition("-")
    try:
        found = holidays.country_holidays(
            country, region or None, (1970 + years.astype(int)).tolist()
        )
    except NotImplementedError:
        known = holidays.list_supported_countries().get(country)
        advice = (
            f"its regions are {', '.join(known) or 'none'}"
            if known is not None
            else "give an ISO code"
        )
        raise UserError(f"forecast.holidays: {place} is not known; {advice}") from None
    first_day, end = np.array([years[0], years[-1] + 1], "datetime64[D]").astype(int).tolist()
    days = np.array(sorted(found), "datetime64[D]").astype(int)
    if not len(days):
        raise UserError(f"forecast.holidays: none are known for {place} in the years of the data")
    return Holidays(days=days, first_day=first_day, last_day=end - 1)
