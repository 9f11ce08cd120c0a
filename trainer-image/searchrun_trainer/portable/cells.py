"""What a table's cells say, however they are spelled."""

import re
from unicodedata import normalize

import numpy as np

from .arrays import Array

GAPS = ("", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "null", "NULL")

_SENTINEL = re.compile(r"-?9{3,}(\.9+)?|-99\.9+|-32768")


def name_of(cell: object) -> str:
    return " ".join(normalize("NFKC", str(cell).replace("\0", "")).split()).casefold()


def label_of(cell: object) -> str:
    """What different spellings of one label have in common."""
    label = re.sub(r"(?<=[^\W\d])\.$", "", name_of(cell))  # a word's full stop
    return re.sub(r"^(-?\d+)[.,]0+$", r"\1", label)


def natural_order(label: str) -> list[tuple[int, str]]:
    return [(len(part) * part.isdigit(), part) for part in re.split(r"(\d+)", label)]


def find_sentinels(values: Array) -> Array:
    """Such as -999.99, where the other values are far away, or are never negative."""
    known = values[~np.isnan(values)]
    for extreme in (known.min(), known.max()) if len(known) else ():
        if _SENTINEL.fullmatch(f"{extreme:.7g}") and np.ptp(known):
            others = known[known != extreme]
            distance = np.abs(others - extreme).min()
            if distance > np.ptp(others) or extreme < 0 <= others.min():
                return np.asarray(values == extreme)
    return np.zeros(1, bool)
