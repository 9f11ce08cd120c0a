"""Units' readings, cut into lives."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ..arrays import Array

Ending = Literal["failure", "replacement", "running", "labelled"]


@dataclass(frozen=True)
class Life:
    """A unit's rows from its start or renewal to its next."""

    unit: str
    rows: slice
    ending: Ending
    """`labelled` if the data says how much life was left."""
    born: float
    end: float
    """When it failed or will, was replaced, or was last seen."""
    number: int | None = None
    """Its place in time, where a fleet has so few units that it is split by lives."""

    @property
    def group(self) -> str:
        """The lives of a group stay together in every split."""
        return self.unit if self.number is None else f"{self.unit}, life {self.number}"

    @property
    def row_count(self) -> int:
        return int(self.rows.stop - self.rows.start)

    @property
    def is_known(self) -> bool:
        return self.ending in ("failure", "labelled")


@dataclass(frozen=True)
class Fleet:
    """One row a reading; each life's rows stand together, oldest first."""

    names: tuple[str, ...]
    signals: Array
    time: Array
    """Dates are days since 1970."""
    lives: tuple[Life, ...]
    target: Array | None = None
    """Each row's life left, where the data gives it."""

    def age(self, life: Life) -> Array:
        return np.asarray(self.time[life.rows] - life.born)

    def ages(self) -> Array:
        return np.concatenate([self.age(life) for life in self.lives], dtype=np.float32)

    def life_starts(self) -> Array:
        return np.array([life.rows.start for life in self.lives])

    def life_ends(self) -> Array:
        """The age up to which each life was watched. A labelled one was until its last reading."""
        last = [self.age(x)[-1] if x.ending == "labelled" else x.end - x.born for x in self.lives]
        return np.array(last, np.float32)

    def failed(self) -> Array:
        return np.array([life.ending == "failure" for life in self.lives])

    def labels(self, life: Life, cap: float | None) -> Array:
        """Of a life that did not fail, the least that they can be. NaN for a gap in the target."""
        left = life.end - self.time[life.rows]
        if self.target is not None and life.is_known:
            left = self.target[life.rows]
        return np.asarray(np.minimum(left, cap or np.inf))

    def only(self, lives: Sequence[Life]) -> "Fleet":
        rows = np.concatenate([np.arange(life.rows.start, life.rows.stop) for life in lives])
        starts = np.cumsum([0, *(life.row_count for life in lives)]).tolist()
        moved = (replace(life, rows=slice(*starts[i : i + 2])) for i, life in enumerate(lives))
        target = None if self.target is None else self.target[rows]
        return Fleet(self.names, self.signals[rows], self.time[rows], tuple(moved), target)
