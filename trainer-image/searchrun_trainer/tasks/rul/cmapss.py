"""NASA's C-MAPSS text files: unit, cycle, 3 operating settings and 21 sensors, by position."""

from dataclasses import replace

import numpy as np

from searchrun.api.base import UserError
from searchrun.api.data import Data
from searchrun_trainer.data.files import File
from searchrun_trainer.data.tables.reading import read_table
from searchrun_trainer.data.tables.table import FrameTable
from searchrun_trainer.portable.omissions import Omissions
from searchrun_trainer.portable.rul.fleet import Fleet
from searchrun_trainer.tasks.rul.fleet import FleetConventions, one_life_each

MAX_BYTES = 256 * 2**20
SIGNALS = (*(f"setting{i}" for i in range(1, 4)), *(f"sensor{i}" for i in range(1, 22)))
COLUMNS = ("unit", "cycle", *SIGNALS)
CONVENTIONS = FleetConventions(columns=COLUMNS, conditions=SIGNALS[:3], cap=125.0)


def read_cmapss_table(file: File, data: Data, omissions: Omissions) -> FrameTable:
    if file.path.stat().st_size > MAX_BYTES:
        raise UserError(f"{file.name} is over {MAX_BYTES >> 20} MiB, the limit for C-MAPSS files")
    table = read_table(
        file.name,
        [file],
        data.replace(format="cmapss"),
        omissions,
        named=(),
        learned=CONVENTIONS.spelling,
    )
    if len(table.columns) != len(COLUMNS):
        raise UserError(
            f"{file.name} has {len(table.columns)} columns where C-MAPSS has {len(COLUMNS)}; "
            "for another table, set data.format to csv"
        )
    for position, name in enumerate(COLUMNS[:2]):
        named = [number for number, heading in enumerate(table.columns) if name in heading]
        if named and position not in named:
            raise UserError(
                f"{file.name}: the {name} is in column {named[0] + 1}; "
                f"move it to column {position + 1}"
            )
    return replace(table, columns=dict(zip(COLUMNS, table.columns.values(), strict=True)))


def read_cmapss(file: File, data: Data, omissions: Omissions) -> Fleet:
    table = read_cmapss_table(file, data, omissions)
    units, cycles = (table.numbers(name, measured=False).astype(float) for name in COLUMNS[:2])
    table.refuse(np.isnan(units + cycles), "unit", "leaves its row without a unit or a cycle")
    order = np.lexsort((cycles, units))
    units, cycles = units[order], cycles[order]
    repeated = (np.diff(units) == 0) & (np.diff(cycles) == 0)
    if repeated.any():
        row = repeated.argmax()
        raise UserError(
            f"{file.name}: unit {units[row]:g} has cycle {cycles[row]:g} twice; remove one row"
        )
    signals = np.column_stack([table.numbers(name)[order] for name in SIGNALS])
    return Fleet(SIGNALS, signals.astype(np.float32), cycles, one_life_each(units, cycles))
