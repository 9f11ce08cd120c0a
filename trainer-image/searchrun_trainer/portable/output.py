"""Predictions as CSV."""

import csv
import sys
from collections.abc import Iterable, Sequence
from operator import attrgetter

import numpy as np

from .limits import OK
from .model import Model, PredictionRow
from .omissions import Omission


def write_rows(model: Model, rows: Sequence[PredictionRow], omissions: Iterable[Omission]) -> int:
    """Returns the exit code, which is 2 if no row is `ok`."""
    for omission in omissions:
        if omission.kind != "column":  # a model reads the columns that it was trained on
            print(f"left out: {omission}", file=sys.stderr)
    writer = csv.writer(sys.stdout, lineterminator="\n")
    writer.writerow(model.header)
    as_they_are = [name in ("time", "origin") for name in model.header]
    for cells in map(attrgetter(*model.header), rows):
        pairs = zip(cells, as_they_are, strict=True)
        writer.writerow([cell if kept else as_cell(cell) for cell, kept in pairs])
    status = model.header.index("status")
    if any(row[status] == OK for row in rows):
        return 0
    print(f"error: nothing could be predicted: {rows[-1][status]}", file=sys.stderr)
    return 2


def as_cell(value: object) -> object:
    """A spreadsheet runs text that starts like a formula, unless an apostrophe leads it."""
    if isinstance(value, str) and value.startswith(("=", "+", "-", "@", "\t", "\r")):
        return f"'{value}"
    if isinstance(value, bool):
        return str(value).lower()
    return f"{value:.7g}" if isinstance(value, float | np.floating) else value
