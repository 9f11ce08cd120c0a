"""The local clock, and the bins that follow it."""

import math
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from searchrun_trainer.export.c.literals import as_double
from searchrun_trainer.export.c.program import Program
from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.bins import length_and_start
from searchrun_trainer.portable.spelling import Aggregation, Resampling
from searchrun_trainer.portable.zones import DAY, utc_offsets

_ZONE_DAYS = (0, 36_525)  # 1970 to 2070
_CHANGES_A_DAY = 96  # clocks change at a quarter of an hour
_SPARE_READINGS = 1.5


class _Zone(NamedTuple):
    size: int
    changes: str
    offsets: str


class _Changes(NamedTuple):
    instants: Array
    offsets: Array
    """Before the first, and after each."""


@dataclass(frozen=True)
class _Bins:
    how: Aggregation
    is_log: bool
    readings_a_day: float
    capacity: int
    months: int = 0
    seconds: int = 0
    start: int = 0


def add_zone(program: Program, zone: str | None) -> bool:
    """Gives the templates `local_time`. Returns whether the clocks ever change."""
    instants, offsets = _changes_of(zone)
    if not len(instants):
        local_time = f"time + {as_double(offsets[0])}" if offsets[0] else "time"
        program.context |= {"local_time": local_time, "fixed_offset": offsets[0]}
        return False
    program.use("zone", "double_product", operations=200)
    program.context["local_time"] = "time + utc_offset(time)"
    program.context["zone"] = _Zone(
        size=len(instants),
        changes=program.array("zone_changes", instants // 60, "int32_t"),
        offsets=program.array("zone_offsets", offsets // 60, "int16_t"),
    )
    return True


def add_bins(program: Program, resampling: Resampling, signals: int) -> None:
    capacity = math.ceil(_SPARE_READINGS * (resampling.most_readings or 64))
    settings = resampling.how, bool(resampling.is_log), resampling.readings_a_day or 1, capacity
    if resampling.every.endswith("mo"):
        program.use("months", operations=100)
        program.context["bins"] = _Bins(*settings, months=int(resampling.every[:-2]))
    else:
        program.context["bins"] = _Bins(*settings, 0, *length_and_start(resampling.every))
    program.use("bins", "double_product", "double_division", "floor", operations=80 + 20 * signals)
    program.state.add("double", "bin")
    program.state.add("int32_t", "bin_counts", shape=(signals,))
    if resampling.how == "median":
        program.use("median_bins", "sorting", operations=signals * capacity // 3)
        program.state.add("float", "bin_readings", shape=(signals, capacity))
        program.reasons["BIN_FULL"] = (
            f"a bin has had over {capacity} readings, which is all it keeps"
        )
    else:
        program.state.add("double", "bin_totals", shape=(signals,))
    if resampling.how == "sum":
        program.use("log_bins" if resampling.is_log else "meter_bins", operations=200)
        program.state.add("uint8_t", "is_bin_partial", "has_times_of_day")


@cache
def _changes_of(zone: str | None) -> _Changes:
    days = DAY * np.arange(*_ZONE_DAYS, dtype=float)
    by_day = utc_offsets(zone, days)
    instants = []
    for day in days[:-1][np.diff(by_day) != 0]:
        times = day + np.linspace(0, DAY, _CHANGES_A_DAY + 1)
        offsets = utc_offsets(zone, times)
        instants.append(times[np.argmax(offsets != offsets[0])])
    return _Changes(np.array(instants), np.append(by_day[0], by_day[1:][np.diff(by_day) != 0]))
