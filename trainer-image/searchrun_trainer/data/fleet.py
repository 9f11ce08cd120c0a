"""Sensor histories as every reader returns them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


@dataclass(frozen=True)
class Fleet:
    """One row a reading; each unit's rows stand together, oldest first."""

    names: tuple[str, ...]
    signals: Array
    units: Array
    life_left: Array

    @property
    def starts(self) -> Array:
        """Each unit's first row."""
        return np.flatnonzero(np.r_[True, self.units[1:] != self.units[:-1]])

    @property
    def stops(self) -> Array:
        """The row after each unit's last."""
        return np.append(self.starts[1:], len(self.units))


@dataclass(frozen=True)
class Source:
    """All that a spec's `data` names."""

    title: str
    training: Fleet
    test: Fleet | None = None
    score_last_rows: bool = True
    """Whether a test unit is scored at its last row only, or on all its windows."""


@dataclass(frozen=True)
class File:
    """A user's file on this disk, and the name by which messages call it."""

    path: Path
    name: str
