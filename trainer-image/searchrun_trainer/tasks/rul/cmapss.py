"""NASA's C-MAPSS text files: unit, cycle, 3 operating settings and 21 sensors."""

import math
import re
from array import array
from collections.abc import Iterator

import numpy as np

from searchrun.api.base import UserError
from searchrun_trainer.data.files import File
from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.tasks.rul.fleet import Fleet, FleetConventions, one_life_each

MAX_BYTES = 256 * 2**20
SIGNALS = (*(f"setting{i}" for i in range(1, 4)), *(f"sensor{i}" for i in range(1, 22)))
COLUMNS = ("unit", "cycle", *SIGNALS)
CONVENTIONS = FleetConventions(columns=COLUMNS, conditions=SIGNALS[:3], cap=125.0)


def read_fleet(file: File) -> Fleet:
    table = read_numbers(file, COLUMNS)
    table = table[np.lexsort((table[:, 1], table[:, 0]))]
    repeated = (table[1:, :2] == table[:-1, :2]).all(axis=1)
    if repeated.any():
        unit, cycle = table[repeated.argmax(), :2]
        raise UserError(f"{file.name}: unit {unit:g} has cycle {cycle:g} twice; remove one row")
    units, cycles = table[:, 0], table[:, 1]
    return Fleet(SIGNALS, table[:, 2:].astype(np.float32), cycles, one_life_each(units, cycles))


def read_numbers(file: File, columns: tuple[str, ...]) -> Array:
    values = array("d")
    for row, fields in _read_rows(file):
        numbers = [_number(field) for field in fields]
        if not values and _is_heading(numbers):
            _check_order(file, row, fields)
            continue
        if len(fields) != len(columns):
            raise UserError(
                f"{file.name}, row {row}: {len(fields)} columns where this C-MAPSS file needs "
                f"{len(columns)}; check the row, and data.format"
            )
        for column, field, number in zip(columns, fields, numbers, strict=True):
            if not abs(number) < 1e30:
                raise UserError(
                    f'{file.name}, row {row}: "{field[:40]}" in column {column} is not a usable '
                    "number; correct it or remove the row"
                )
        values.extend(numbers)
    if not values:
        raise UserError(f"{file.name} has no rows of numbers; check the file, and data.format")
    return np.array(values).reshape(-1, len(columns))


def _read_rows(file: File) -> Iterator[tuple[int, list[str]]]:
    """The fields of each row that has any, however a spreadsheet separated them."""
    if file.path.stat().st_size > MAX_BYTES:
        raise UserError(f"{file.name} is over {MAX_BYTES >> 20} MiB, the limit for C-MAPSS files")
    try:
        lines = file.path.read_text(encoding="utf-8-sig").splitlines()
    except UnicodeDecodeError:
        raise UserError(f"{file.name} is not UTF-8 text; save it so, or set data.format") from None
    cleaned = (line.replace('"', "").strip().rstrip(",;\t ") for line in lines)
    rows = [(row, line) for row, line in enumerate(cleaned, start=1) if line]
    separator = _find_separator(rows[len(rows) // 2][1]) if rows else None
    for row, line in rows:
        yield row, (line if separator == "," else line.replace(",", ".")).split(separator)


def _find_separator(line: str) -> str | None:
    """None for blanks. Beside any other separator, a comma is a decimal one."""
    if ";" in line or "\t" in line:
        return ";" if ";" in line else "\t"
    return "," if "," in line and not re.search(r"[^\s,] +[^\s,]", line) else None


def _number(field: str) -> float:
    try:
        return float(field)
    except ValueError:
        return math.nan


def _is_heading(numbers: list[float]) -> bool:
    """Mostly words, or the column numbers that pandas writes for want of names."""
    mostly_words = 2 * sum(map(math.isnan, numbers)) >= len(numbers)
    return mostly_words or numbers == [*range(len(COLUMNS))]


def _check_order(file: File, row: int, heading: list[str]) -> None:
    """Columns are taken by position, so a header must not show unit and cycle elsewhere."""
    for position, name in enumerate(COLUMNS[:2] if len(heading) == len(COLUMNS) else ()):
        named = [number for number, field in enumerate(heading) if name in field.lower()]
        if named and position not in named:
            raise UserError(
                f"{file.name}, row {row}: the {name} is in column {named[0] + 1}; "
                f"move it to column {position + 1}"
            )
