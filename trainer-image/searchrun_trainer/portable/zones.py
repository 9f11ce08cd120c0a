"""Time zones: an IANA name, or a fixed offset such as `+02:00`. Times are seconds since 1970.

An instant is in UTC. Its wall time is what a local clock shows.
"""

from collections.abc import Iterator
from datetime import datetime, tzinfo
from itertools import chain
from typing import NamedTuple
from zoneinfo import ZoneInfo, available_timezones

import numpy as np

from .arrays import Array

DAY = 86_400

_COMMON_ZONES = (
    *("Europe/Berlin", "Europe/London", "Europe/Helsinki", "Australia/Sydney"),
    *("America/New_York", "America/Chicago", "America/Denver", "America/Los_Angeles"),
)


def utc_offsets(zone: str | None, instants: Array) -> Array:
    if not zone:
        return np.zeros(instants.shape)
    rules = zone_rules(zone)

    def offset(instant: float) -> float:
        difference = datetime.fromtimestamp(instant, rules).utcoffset()
        return difference.total_seconds() if difference else 0.0

    days, day_of = np.unique(instants // DAY, return_inverse=True)
    at_start = np.array([offset(day * DAY) for day in days])
    at_end = np.array([offset((day + 1) * DAY) for day in days])
    offsets = at_start[day_of]
    on_a_change = (at_start != at_end)[day_of]
    offsets[on_a_change] = [offset(instant) for instant in instants[on_a_change]]
    return np.asarray(offsets)


class Occurrences(NamedTuple):
    """When a clock showed some wall times. The two differ in the hour that is repeated."""

    first: Array
    last: Array
    skipped: Array
    """Whether the clocks jumped over it. Its instant is then that much past the jump."""


def occurrences(zone: str | None, wall: Array) -> Occurrences:
    by_old_offset = wall - utc_offsets(zone, wall - DAY)
    by_new_offset = wall - utc_offsets(zone, wall + DAY)
    old_fits = by_old_offset + utc_offsets(zone, by_old_offset) == wall
    new_fits = by_new_offset + utc_offsets(zone, by_new_offset) == wall
    first = np.where(new_fits & ~old_fits, by_new_offset, by_old_offset)
    last = np.where(new_fits, by_new_offset, by_old_offset)
    return Occurrences(first, last, ~old_fits & ~new_fits)


def find_zone(instants: Array, offsets: Array) -> str | None:
    """One that has these offsets at these instants, if there is one."""
    if not np.ptp(offsets):
        return format_offset(offsets[0])
    sample = slice(None, None, len(instants) // 20 + 1)
    for zone in chain(_COMMON_ZONES, _all_zones()):
        fits_sample = (utc_offsets(zone, instants[sample]) == offsets[sample]).all()
        if fits_sample and (utc_offsets(zone, instants) == offsets).all():
            return zone
    return None


def is_fixed(zone: str) -> bool:
    return zone.startswith(("+", "-"))


def zone_rules(zone: str) -> tzinfo | None:
    """Raises a ValueError if this machine does not know the zone."""
    try:
        return datetime.strptime(zone, "%z").tzinfo if is_fixed(zone) else ZoneInfo(zone)
    except (KeyError, ValueError, OSError):
        raise ValueError(f"{zone} is no known time zone; give one such as Europe/Berlin") from None


def parse_offset(text: str) -> float:
    """`Z`, `UTC`, `+02`, `-0330` or `+05:30`, in seconds; NaN for no text."""
    if not text.startswith(("+", "-")):
        return 0.0 if text else np.nan
    minutes = 60 * int(text[1:3]) + int(text[3:].lstrip(":") or 0)
    return 60.0 * minutes * (-1 if text[0] == "-" else 1)


def format_offset(seconds: float) -> str:
    hours, minutes = divmod(round(abs(seconds) / 60), 60)
    return f"{'-' if seconds < 0 else '+'}{hours:02}:{minutes:02}"


def _all_zones() -> Iterator[str]:
    yield from sorted(zone for zone in available_timezones() if "/" in zone)
