"""Dividing a fleet among training, validation and test. A unit's lives stay together, unless
there are too few units."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from searchrun.api.base import UserError, rounded
from searchrun.api.tasks.base import MAX_FOLDS
from searchrun.api.tasks.rul import Rul
from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.rul.fleet import Fleet, Life
from searchrun_trainer.portable.rul.spans import read_span
from searchrun_trainer.tasks.rul.fleet import FleetSource

TRAINING = -1
_MOST_WINDOWS = 25_000
_CAP_SHARE = 0.6


@dataclass(frozen=True)
class LabelledRows:
    """The rows at which windows end, and the numbers of their lives."""

    last: Array
    seen: Array
    """The life left that each is known to have, up to the cap."""
    lives: Array

    def __getitem__(self, chosen: Array) -> "LabelledRows":
        return LabelledRows(self.last[chosen], self.seen[chosen], self.lives[chosen])


def hold_out_test(
    source: FleetSource, task: Rul, seed: int, given: bool
) -> tuple[Fleet, Fleet | None]:
    """The rest and the test units; none are held out if test units are `given` elsewhere."""
    needed = 2 if given or source.test or not task.test_fraction else 3
    fleet = source.training
    if len(_known_units(fleet.lives)) < needed:
        fleet = _grouped_by_lives(fleet)
    known = _known_units(fleet.lives)
    if len(known) < needed:
        raise UserError(
            f"{source.title}: training, validation and any test need at least {needed} units, "
            f"or lives of one, with a failure or a label, and it has {len(known)}; "
            f"check rul.unit and rul.{'threshold' if task.threshold else 'events'}"
        )
    if needed == 2:
        return fleet, source.test
    tested = _draw(fleet.lives, task.test_fraction, np.random.default_rng([seed, 1]), spare=2)
    kept = [life for life in fleet.lives if life.group not in tested]
    test = [life for life in fleet.lives if life.group in tested]
    return fleet.only(kept), fleet.only(test)


class TypicalLife(NamedTuple):
    length: float
    rows: int


def _grouped_by_lives(fleet: Fleet) -> Fleet:
    """For one machine with many lives, which are then split by time."""
    by_time = sorted(fleet.lives, key=lambda life: (life.born, life.rows.start))
    numbers = {life.rows.start: number for number, life in enumerate(by_time, start=1)}
    lives = [replace(life, number=numbers[life.rows.start]) for life in fleet.lives]
    return replace(fleet, lives=tuple(lives))


def typical_life(fleet: Fleet) -> TypicalLife:
    """The median of the lives whose end is known."""
    known = [life for life in fleet.lives if life.is_known]
    lengths = np.array([life.end - life.born for life in known])
    rows = [life.row_count for life in known]
    return TypicalLife(float(np.median(lengths)) or 1.0, math.ceil(np.median(rows)))


def find_cap(source: FleetSource, task: Rul) -> float | None:
    """In the labels' units."""
    conventions = source.conventions
    if task.cap is None:
        from_lives = rounded(_CAP_SHARE * typical_life(source.training).length, 2)
        return from_lives if conventions.cap == "from lives" else conventions.cap
    return span_in(source, task.cap, "rul.cap")


def span_in(source: FleetSource, span: str | float, field: str) -> float:
    try:
        return read_span(span, source.conventions.spelling, field)
    except ValueError as error:
        raise UserError(f"{source.title}: {error}") from None


def find_stride(source: FleetSource, cap: float | None, limits_windows: bool) -> int:
    if not limits_windows:
        return source.conventions.usual_stride
    fleet = source.training
    labelled = sum(np.count_nonzero(~np.isnan(fleet.labels(life, cap))) for life in fleet.lives)
    return max(1, math.ceil(labelled / _MOST_WINDOWS))


def label_windows(fleet: Fleet, stride: int | None, cap: float | None) -> LabelledRows:
    """Every `stride`-th row of each life that has a label; with no stride, its last row only."""
    parts = []
    for number, life in enumerate(fleet.lives):
        labels = fleet.labels(life, cap)
        ends = np.arange(stride - 1, len(labels), stride) if stride else np.array([len(labels) - 1])
        ends = ends[~np.isnan(labels[ends])]
        parts.append((life.rows.start + ends, labels[ends], np.full(len(ends), number)))
    last, labels, lives = map(np.concatenate, zip(*parts, strict=True))
    return LabelledRows(last.astype(np.int32), labels.astype(np.float32), lives.astype(np.int32))


def assign_folds(fleet: Fleet, windows: LabelledRows, task: Rul, by_unit: bool, seed: int) -> Array:
    """For each window, the fold in which it is held out, or `TRAINING` if in none."""
    rng = np.random.default_rng(seed)
    if not by_unit:
        count = max(1, round(task.validation_fraction * len(windows.last)))
        return np.where(rng.permutation(len(windows.last)) < count, 0, TRAINING)
    known = _known_units(fleet.lives)
    folds = min(task.folds or round(1 / task.validation_fraction), MAX_FOLDS, len(known))
    if folds == 1:
        fold_of = dict.fromkeys(_draw(fleet.lives, task.validation_fraction, rng, spare=1), 0)
    else:
        shuffled = [unit for units in _strata(fleet.lives, rng) for unit in units]
        fold_of = {unit: number % folds for number, unit in enumerate(shuffled)}
        if fleet.lives[0].number:  # stretches of time
            fold_of |= {
                unit: n * folds // len(known) for n, unit in enumerate(shuffled[: len(known)])
            }
    return np.array([fold_of.get(life.group, TRAINING) for life in fleet.lives])[windows.lives]


def check_folds(title: str, labels: Array, folds: Array) -> None:
    for fold in range(folds.max(initial=0) + 1):
        sides = {"training": labels[folds != fold], "validation": labels[folds == fold]}
        for name, side in sides.items():
            if len(side) and np.ptp(side) > 0:
                continue
            fault = f"every {name} label is {side[0]:g}" if len(side) else f"{name} has no window"
            raise UserError(f"{title}: {fault}; raise rul.cap, lower rul.stride or give more data")


def _known_units(lives: Sequence[Life]) -> list[str]:
    return list(dict.fromkeys(life.group for life in lives if life.is_known))


def _strata(lives: Sequence[Life], rng: np.random.Generator) -> list[list[str]]:
    """The units that have failed, and the others, each shuffled: every side needs its failures.

    Lives that are split by time come the latest first.
    """
    if lives[0].number:
        latest_first = sorted(lives, key=lambda life: -(life.number or 0))
        return [[x.group for x in latest_first if x.is_known == known] for known in (True, False)]
    known = _known_units(lives)
    others = sorted({life.group for life in lives} - set(known), key=str.casefold)
    return [[units[i] for i in rng.permutation(len(units))] for units in (known, others)]


def _draw(lives: Sequence[Life], share: float, rng: np.random.Generator, spare: int) -> set[str]:
    known, others = _strata(lives, rng)
    count = min(max(1, round(share * len(known))), len(known) - spare)
    return {*known[:count], *others[: round(share * len(others))]}
