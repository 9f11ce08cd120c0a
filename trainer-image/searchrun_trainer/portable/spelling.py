"""How a model's tables are written: what the spec declares, and what training found out."""

from dataclasses import dataclass
from typing import Literal

TimeForm = Literal[
    "number", "unix", "date", "yyyymm", "yyyyww", "month", "quarter", "week", "day of year"
]
"""The last four are what follows the year, where time is several columns."""
Aggregation = Literal["median", "mean", "sum", "min", "max", "last"]


@dataclass(frozen=True, kw_only=True)
class Resampling:
    every: str
    how: Aggregation
    is_log: bool | None = None
    """For sums: whether the rows are transactions, and not a meter's regular readings."""
    readings_a_day: float | None = None
    """For a meter's sums: the rate of readings in a whole bin."""
    most_readings: int | None = None
    """In a bin of the training data. A device keeps room for them, to find their median."""


@dataclass(frozen=True, kw_only=True)
class EventWords:
    """What the events' column says, as `label_of` spells it."""

    column: str
    failure: tuple[str, ...]
    replacement: tuple[str, ...]
    ignored: tuple[str, ...]
    in_own_table: bool


@dataclass(frozen=True, kw_only=True)
class Spelling:
    """It settles only what a file leaves open, and is no part of the data's fingerprint."""

    time_form: TimeForm | None = None
    date_format: str | None = None
    day_first: bool | None = None
    zone: str | None = None
    whole_days: bool = True
    """Whether every time was a midnight."""
    decimal: str | None = None
    gap_markers: tuple[str, ...] | None = None
    """Besides the usual ones. If None, a value such as -999 has to be declared."""
    resampling: Resampling | None = None
    events: EventWords | None = None
