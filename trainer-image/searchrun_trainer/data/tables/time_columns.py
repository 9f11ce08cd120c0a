"""Which of a table's columns give its time."""

from searchrun.api.data import TimeColumns
from searchrun_trainer.portable.table import Table

USUAL_NAMES = ("time", "cycle", "timestamp", "date")


def as_list(time: TimeColumns | None) -> list[str]:
    return [time] if isinstance(time, str) else list(time or ())


def find_time_columns(table: Table, time: TimeColumns | None, field: str) -> list[str]:
    named = [table.find(name, field) for name in as_list(time)]
    usual = [name for name in USUAL_NAMES if name in table.names]
    return named or (["date", "time"] if {"date", "time"} <= {*usual} else usual[:1])
