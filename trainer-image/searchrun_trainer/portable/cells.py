"""A plain table's cells."""

import numpy as np
from numpy.typing import ArrayLike

from .arrays import Array

GAPS = ("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "null", "NULL")


def plain_text(cell: str) -> str:
    """What spellings that differ in case or in blanks have in common."""
    return " ".join(cell.split()).casefold()


def as_numbers(cells: Array) -> Array:
    """An empty cell is a gap."""
    return np.where(cells == "", "nan", cells).astype(np.float64)


def as_text(values: ArrayLike) -> Array:
    """NaN and None are empty cells."""
    cells = np.asarray(values).astype(str)
    return np.where(np.isin(cells, ("nan", "None")), "", cells)
