"""Which of a table's columns a forecast reads."""

from collections.abc import Sequence

from searchrun.api.base import UserError
from searchrun.api.tasks.forecast import Forecast
from searchrun_trainer.data.tables.table import MAX_WORDS, FrameTable
from searchrun_trainer.data.tables.time_columns import find_time_columns
from searchrun_trainer.portable.cells import name_of
from searchrun_trainer.portable.forecast.calendar import Calendar
from searchrun_trainer.portable.forecast.contract import SeriesContract
from searchrun_trainer.portable.limits import SignalLimits
from searchrun_trainer.portable.table import Category, Table


def time_columns_of(table: Table, task: Forecast) -> list[str]:
    others = [name for name in table.names if name != name_of(task.series or "")]
    return find_time_columns(table, task.time, "forecast.time") or others[:1]


def find_columns(table: FrameTable, task: Forecast) -> SeriesContract:
    """As yet without limits, and with nothing known of its times."""
    time = time_columns_of(table, task)
    series = [table.find(task.series, "forecast.series")] if task.series else []
    inputs = [table.find(name, "forecast.inputs") for name in task.inputs]
    known = [table.find(name, "forecast.known") for name in task.known or ()]
    named = [*series, *time, *inputs, *known]
    others = [name for name in table.names if name not in named]
    if not task.value and len(others) != 1:
        raise UserError(
            f"{table.name}: name forecast.time and forecast.value; it has {table.listing}"
        )
    value = table.find(task.value or others[0], "forecast.value")
    if len({value, *named}) <= len(named):
        raise UserError(
            f"{table.name}: forecast.time, value, series, inputs and known must be "
            "different columns"
        )
    unused = [name for name in others if name != value]
    reason = "neither forecast.value nor among forecast.inputs"
    table.omissions.add(table.name, "column", reason, len(unused), unused)

    of_inputs = _signals(table, inputs, "forecast.inputs")
    of_known = _signals(table, known, "forecast.known")
    signals = {value: None} | of_inputs | of_known
    return SeriesContract(
        time_columns=tuple(time),
        dated=False,
        signals=tuple(signals),
        categories={name: category for name, category in signals.items() if category},
        limits=SignalLimits.unchecked(len(signals)),
        calendar=Calendar(in_months=False),
        series_column=series[0] if series else None,
        known=len(of_known),
    )


def _signals(table: FrameTable, columns: Sequence[str], field: str) -> dict[str, Category | None]:
    """A text becomes one signal for each of its words."""
    signals: dict[str, Category | None] = {}
    for column in columns:
        words = table.categories(column) if table.is_text(column) else {}
        if len(words) > MAX_WORDS:
            raise UserError(
                f"{table.name}: {column} has over {MAX_WORDS} different texts; "
                f"remove it from {field}"
            )
        signals |= words if words else {column: None}
    return signals
