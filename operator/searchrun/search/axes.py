"""One gene's values, each at a whole-numbered position, and at a share of the way along."""

import math
from abc import ABC, abstractmethod
from random import Random

import numpy as np
from numpy.typing import NDArray

from searchrun.api.base import rounded
from searchrun.api.genes import Domain, Range, Value

Array = NDArray[np.float64]
Positions = NDArray[np.int64]

_FINE_STEPS = 2**48  # far finer than a value's digits
_DIGITS = 6
_CELLS = 256
_USUAL_STEP = 0.12


class Axis(ABC):
    size: int
    ordered: bool = True
    cells: int
    """The parts that PBIL's bits tell apart."""

    @abstractmethod
    def value(self, position: int) -> Value: ...

    @abstractmethod
    def position(self, value: Value) -> int: ...

    @abstractmethod
    def nearest(self, value: Value | None, rng: Random) -> int:
        """Drawn, for a value that is like none of the gene's."""

    @abstractmethod
    def shares(self, positions: Positions) -> Array: ...

    @abstractmethod
    def positions(self, shares: Array) -> Positions:
        """Uniform shares, from 0 to 1, give each value its due."""

    @abstractmethod
    def draw(self, rng: Random) -> int: ...

    @abstractmethod
    def mutate(self, position: int, rng: Random) -> int: ...

    @abstractmethod
    def cell(self, position: int) -> int: ...

    @abstractmethod
    def draw_in_cell(self, cell: int, rng: Random) -> int: ...


class Listed(Axis):
    def __init__(self, values: list[Value]) -> None:
        self._values = values
        self.size = self.cells = len(values)
        self.ordered = not any(isinstance(value, str) for value in values)

    def value(self, position: int) -> Value:
        return self._values[position]

    def position(self, value: Value) -> int:
        return self._values.index(value)

    def nearest(self, value: Value | None, rng: Random) -> int:
        if value in self._values:
            return self.position(value)
        numbers = [other for other in self._values if not isinstance(other, str)]
        if value is None or isinstance(value, str) or not numbers:
            return self.draw(rng)
        return self.position(min(numbers, key=lambda other: abs(other - value)))

    def shares(self, positions: Positions) -> Array:
        return (positions + 0.5) / self.size

    def positions(self, shares: Array) -> Positions:
        return np.clip(shares * self.size, 0, self.size - 1).astype(np.int64)

    def draw(self, rng: Random) -> int:
        return rng.randrange(self.size)

    def mutate(self, position: int, rng: Random) -> int:
        """Drawn again, as in the paper."""
        return self.draw(rng)

    def cell(self, position: int) -> int:
        return position

    def draw_in_cell(self, cell: int, rng: Random) -> int:
        return cell


class _Ranged(Axis):
    def __init__(self, low: float, high: float, log: bool) -> None:
        self._log = log
        self._start, self._end = (math.log(low), math.log(high)) if log else (low, high)

    def _numbers(self, shares: Array) -> Array:
        scaled = self._start + np.clip(shares, 0, 1) * (self._end - self._start)
        return np.exp(scaled) if self._log else scaled

    def _shares_of(self, numbers: Array) -> Array:
        scaled = np.log(numbers) if self._log else numbers
        return (scaled - self._start) / (self._end - self._start)

    def nearest(self, value: Value | None, rng: Random) -> int:
        return self.draw(rng) if value is None or isinstance(value, str) else self.position(value)

    def draw(self, rng: Random) -> int:
        return self._at(rng.random())

    def mutate(self, position: int, rng: Random) -> int:
        """Mostly by a small step, since a range has no end of values to draw."""
        step = rng.gauss(0, _USUAL_STEP) * rng.expovariate(1)
        moved = self._at(self._share(position) + step)
        return self.draw(rng) if moved == position else moved

    def cell(self, position: int) -> int:
        return min(int(self._share(position) * self.cells), self.cells - 1)

    def draw_in_cell(self, cell: int, rng: Random) -> int:
        return self._at((cell + rng.random()) / self.cells)

    def _at(self, share: float) -> int:
        return int(self.positions(np.array(share)))

    def _share(self, position: int) -> float:
        return float(self.shares(np.array(position)))


class Whole(_Ranged):
    def __init__(self, domain: Range) -> None:
        super().__init__(domain.min - 0.5, domain.max + 0.5, domain.log)
        self._lowest = int(domain.min)
        self.size, self.cells = int(domain.max) - self._lowest + 1, _CELLS

    def value(self, position: int) -> Value:
        return self._lowest + position

    def position(self, value: Value) -> int:
        return min(max(round(float(value)) - self._lowest, 0), self.size - 1)

    def shares(self, positions: Positions) -> Array:
        return self._shares_of(positions.astype(np.float64) + self._lowest)

    def positions(self, shares: Array) -> Positions:
        steps = np.round(self._numbers(shares)) - self._lowest
        return np.clip(steps, 0, self.size - 1).astype(np.int64)


class Continuous(_Ranged):
    """A value has six digits, and more in a narrow range. So many positions share one."""

    def __init__(self, domain: Range) -> None:
        super().__init__(domain.min, domain.max, domain.log)
        self._low, self._high, self._whole = domain.min, domain.max, domain.whole
        narrowness = max(-domain.min, domain.max) / (domain.max - domain.min)
        self._digits = _DIGITS + max(0, round(math.log10(narrowness)))
        self.size, self.cells = _FINE_STEPS + 1, _CELLS

    def value(self, position: int) -> Value:
        number = float(self._numbers(np.array(position / _FINE_STEPS)))
        if not self._log:  # near 0, later digits would be those of the step
            number = round(number, 12 - math.ceil(math.log10(self._high - self._low)))
        number = min(max(rounded(number, self._digits), self._low), self._high)
        return round(number) if self._whole else number + 0.0  # which turns -0.0 into 0.0

    def position(self, value: Value) -> int:
        within = min(max(float(value), self._low), self._high)
        return self._at(float(self._shares_of(np.array(within))))

    def shares(self, positions: Positions) -> Array:
        return positions / _FINE_STEPS

    def positions(self, shares: Array) -> Positions:
        return np.round(np.clip(shares, 0, 1) * _FINE_STEPS).astype(np.int64)


def axis_of(domain: Domain) -> Axis:
    if isinstance(domain, Range):
        is_countable = domain.whole and domain.max - domain.min <= _FINE_STEPS
        return Whole(domain) if is_countable else Continuous(domain)
    return Listed(domain)
