"""A table's times, once its cells are numbers or have been parsed as dates."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from .arrays import Array
from .spelling import Spelling, TimeForm
from .zones import DAY, find_zone, format_offset, is_fixed, occurrences, utc_offsets

_NO_DATE = (
    "begins no date; give the time's columns in the order year, month, day, hour, minute, second"
)
_SERIAL_OF_1970 = 25_569  # in a spreadsheet's count of days
_SERIAL_OF_2000, _SERIAL_OF_2040 = 36_526, 51_136
_DATE_LIKE_NAME = re.compile(r".*(time|stamp|day|when|datum|zeit|fecha).*|ts|ds|t")
_SECOND_PARTS: dict[TimeForm, str] = {
    "month": r".*(month|mnth|mon|monat|mes|mois).*|mm?",
    "quarter": r".*(quart|qtr|trimest).*|q",
    "week": r".*(week|woche|seman|semain).*|wk|kw|ww?",
    "day of year": r"doy|.*day.?of.?year.*|yday",
}


class TimeError(ValueError):
    """The rows that are `wrong` hold no time, for the reason given."""

    def __init__(self, wrong: Array, why: str) -> None:
        super().__init__(why)
        self.wrong = wrong


@dataclass(frozen=True)
class WrittenTimes:
    values: Array
    """Dates are seconds since 1970, on the clock that they were written by."""
    form: TimeForm = "date"
    offsets: Array | None = None
    """From UTC, or NaN where a row has none."""
    day_first: bool | None = None


@dataclass(frozen=True)
class Times:
    """Plain numbers stand in both arrays as they are."""

    instants: Array
    wall: Array
    spelling: Spelling
    """With what these times showed."""

    @property
    def dated(self) -> bool:
        return self.spelling.time_form != "number"


def locate(written: WrittenTimes, spelling: Spelling, groups: Array) -> Times:
    """Where the clocks go back, a wall time's second row within a group is the later one."""
    zone, values = spelling.zone, written.values
    offsets = np.full(len(values), np.nan) if written.offsets is None else written.offsets
    if written.form == "unix":
        offsets = np.zeros(len(values))
    stated = ~np.isnan(offsets)
    instants = values - np.nan_to_num(offsets)
    if written.form == "number":
        zone = None
    elif written.form != "unix" and stated.any():
        zone = _zone_of_offsets(zone, instants[stated], offsets[stated])
    if zone and not stated.all():
        instants = np.where(stated, instants, _instants_of(zone, values, groups))
    wall = np.where(stated, instants + utc_offsets(zone, instants), values) if zone else instants
    found = replace(
        spelling,
        time_form=written.form,
        day_first=spelling.day_first if written.day_first is None else written.day_first,
        zone=zone,
        whole_days=spelling.whole_days and not (wall % DAY).any(),
    )
    return Times(instants, wall, found)


def format_times(instants: Array, spelling: Spelling) -> list[str]:
    """All in one format: numbers, dates, dates with the time of day, or those with the offset."""
    if spelling.time_form == "number":
        return [f"{number:.15g}" for number in instants]
    offsets = utc_offsets(spelling.zone, instants)
    wall = np.round(instants + offsets).astype("datetime64[s]")
    if spelling.zone:
        suffixes = {offset: format_offset(offset) for offset in np.unique(offsets)}
        return [f"{time}{suffixes[offset]}" for time, offset in zip(wall, offsets, strict=True)]
    dates_only = spelling.whole_days and not (instants % DAY).any()
    return list(map(str, wall.astype("datetime64[D]") if dates_only else wall))


def month_starts(months: Array) -> Array:
    """From months since 1970 to seconds."""
    return months.astype(int).astype("datetime64[M]").astype("datetime64[s]").astype(float)


def months_of(seconds: Array) -> Array:
    return seconds.astype("datetime64[s]").astype("datetime64[M]").astype(float)


def from_number(name: str, values: Array, known: TimeForm | None) -> WrittenTimes:
    """One column: dates in digits, a spreadsheet's days, Unix time, or else plain numbers."""
    low, high = values.min(), values.max()
    whole = not (values % 1).any()
    if known == "number":
        return WrittenTimes(values, "number")
    with suppress(TimeError):
        if whole and low >= 1800_01_01 and high <= 2200_01_01:
            return WrittenTimes(_dates(values // 10_000, values // 100 % 100, values % 100))
    if (
        whole
        and low >= 1900_01
        and high <= 2199_53
        and 1 <= (values % 100).min() <= (values % 100).max() <= 53
    ):
        weeks = known == "yyyyww" or (values % 100).max() > 12 or _named(name) == "week"
        if weeks:
            return WrittenTimes(iso_weeks(values // 100, values % 100), "yyyyww")
        return WrittenTimes(_dates(values // 100, values % 100), "yyyymm")
    is_dated = "date" in name or known == "date"
    if is_dated and low > _SERIAL_OF_1970 and high < 3 * _SERIAL_OF_1970:
        return WrittenTimes(np.round((values - _SERIAL_OF_1970) * DAY))
    for per_second in (1, 1e3, 1e6, 1e9):  # from 1985 to 2096
        if low >= 4.7e8 * per_second and high <= 4e9 * per_second:
            return WrittenTimes(values / per_second, "unix")
    if _DATE_LIKE_NAME.fullmatch(name) and low >= _SERIAL_OF_2000 and high < _SERIAL_OF_2040:
        raise TimeError(
            np.ones(len(values), bool),
            'may be a spreadsheet\'s date; call the column "date" if so, and "cycle" if not',
        )
    return WrittenTimes(values, "number")


def from_parts(
    names: Sequence[str], parts: Sequence[Array], known: TimeForm | None
) -> WrittenTimes:
    """A year; a month, quarter, week or day of the year; and after a month, a day and so on."""
    year, second, *rest = parts
    _check(year < 1000, _NO_DATE)
    form = _named(names[1]) or (known if known in _SECOND_PARTS else None)
    if not form and not rest and len(np.unique(year)) > 1:
        form = _second_part_by_range(second)
    if form == "quarter":
        _check((second < 1) | (second > 4), "is followed by no quarter from 1 to 4")
        days = _dates(year, 3 * second - 2)
    elif form == "week":
        days = iso_weeks(year, second)
    elif form == "day of year":
        days = _dates(year, np.ones(len(year))) + DAY * (second - 1)
    else:
        days, rest = _dates(year, second, *rest[:1]), rest[1:]
    if rest and form in ("quarter", "week"):
        raise TimeError(np.ones(len(year), bool), f"and its {form} take no further column")
    time_of_day = sum(unit * part for unit, part in zip((3600, 60, 1), rest, strict=False))
    _check(np.asarray((time_of_day < 0) | (time_of_day > DAY)), "is followed by no time of day")
    return WrittenTimes(days + time_of_day, form or "month")


def iso_weeks(year: Array, week: Array) -> Array:
    """Their Mondays."""

    def first_monday(years: Array) -> Array:
        january_4 = _dates(years, np.ones(len(years))) / DAY + 3
        return np.asarray(january_4 - (january_4 + 3) % 7)  # 1970 began on a Thursday

    mondays = first_monday(year) + 7 * (week - 1)
    why = "has no such ISO week; give the date of each week's first day"
    _check((week < 1) | (mondays >= first_monday(year + 1)), why)
    return np.asarray(DAY * mondays)


def _dates(year: Array, month: Array, day: Array | float = 1) -> Array:
    months = 12 * (year - 1970) + month - 1
    _check(~((month >= 1) & (month <= 12) & (year < 9999) & (months % 1 == 0)), _NO_DATE)
    dates = month_starts(months) + DAY * (day - 1)
    _check(~((day >= 1) & (dates < month_starts(months + 1))), _NO_DATE)
    return np.asarray(dates)


def _named(name: str) -> TimeForm | None:
    return next((form for form, words in _SECOND_PARTS.items() if re.fullmatch(words, name)), None)


def _second_part_by_range(values: Array) -> TimeForm:
    if values.max() <= 12:
        return "quarter" if values.max() == 4 else "month"
    return "week" if values.max() <= 53 else "day of year"


def _check(wrong: Array, why: str) -> None:
    if wrong.any():
        raise TimeError(wrong, why)


def _zone_of_offsets(zone: str | None, instants: Array, offsets: Array) -> str:
    """A zone with a name stands. A fixed one may only have been a winter's."""
    if zone and not (is_fixed(zone) and offsets.any()):
        return zone
    return find_zone(instants, offsets) or "+00:00"


def _instants_of(zone: str, wall: Array, groups: Array) -> Array:
    first, last, _ = occurrences(zone, wall)
    instants, seen = first.copy(), set()
    for row in np.flatnonzero(first != last):
        if (groups[row], wall[row]) in seen:
            instants[row] = last[row]
        seen.add((groups[row], wall[row]))
    return instants
