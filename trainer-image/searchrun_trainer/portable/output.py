"""Predictions as CSV."""

import csv
import sys
from collections.abc import Iterable
from typing import cast

import numpy as np

from .model import Model, PredictionRow


def write_rows(model: Model, rows: Iterable[PredictionRow]) -> None:
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(model.header)
    time = model.header.index("time")
    for row in rows:
        cells = list(map(_as_cell, row))
        cells[time] = format_time(float(cast(float, row[time])), model.inputs.dated)
        writer.writerow(cells)


def format_time(time: float, dated: bool) -> str:
    if dated:
        return str(np.datetime64(round(time), "s")).removesuffix("T00:00:00")
    return str(int(time)) if time.is_integer() else f"{time:.15g}"


def _as_cell(value: object) -> object:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe leads it."""
    if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")):
        return f"'{value}"
    return f"{value:.7g}" if isinstance(value, float | np.floating) else value
