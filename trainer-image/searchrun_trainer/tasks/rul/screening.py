"""The signals whose values give them away as a label, an id or a counter. Wear is none of them."""

from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.rul.fleet import Fleet
from searchrun_trainer.portable.table import Category

_SAMPLED_ROWS = 200_000
_STRAIGHT = 1e-3  # of its range, by which a signal may leave a straight line in time
_SCALE_ENDS = (0, 1, 100)


def screen(fleet: Fleet, categories: Mapping[str, Category]) -> dict[str, str]:
    """Each with the reason."""
    labels = np.concatenate([fleet.labels(life, None) for life in fleet.lives])
    ended = np.concatenate([np.full(life.row_count, life.is_known) for life in fleet.lives])
    labelled = np.flatnonzero(ended & ~np.isnan(labels))
    labelled = labelled[:: len(labelled) // _SAMPLED_ROWS + 1]
    labelled = labelled[labels[labelled].argsort(kind="stable")]
    texts = Counter(category.column for category in categories.values())
    found = {}
    for name, column in zip(fleet.names, fleet.signals.T, strict=True):
        values = np.ascontiguousarray(column)
        levels = texts[categories[name].column] if name in categories else None
        if (fixed := _fixed_in_each_life(fleet, values)) is not None:
            reason = _judge_fixed(fleet, fixed, levels)
        else:
            lines = _straight_lines(fleet, values)
            reason = _judge_lines(lines) if lines else None
            reason = reason or _judge_values(values, values[labelled], labels[labelled])
        if reason:
            found[name] = reason
    return found


def _fixed_in_each_life(fleet: Fleet, values: Array) -> Array | None:
    """Each life's one value, gaps aside, if that is all there is."""
    starts = fleet.life_starts()
    lows, highs = np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)
    return None if (highs > lows).any() else lows


def _judge_fixed(fleet: Fleet, values: Array, levels: int | None) -> str | None:
    known = ~np.isnan(values)
    units = len({life.unit for life in fleet.lives})
    if (levels or len(np.unique(values[known]))) > max(2, units / 2):
        return "tells the units apart"
    ended = known & [life.is_known for life in fleet.lives]
    lengths = np.array([life.end - life.born for life in fleet.lives])[ended]
    if len(np.unique(values[ended])) > 2 and np.ptp(lengths):
        is_length = abs(np.corrcoef(values[ended], lengths)[0, 1]) > 0.999
        return "is the life's length" if is_length else None
    return None


class _Lines(NamedTuple):
    slopes: Array
    ends: Array
    """Their values at their lives' last readings."""


def _straight_lines(fleet: Fleet, values: Array) -> _Lines | None:
    """If in every life the signal is a straight line, in time or in the rows' numbers."""
    for axis in (fleet.time, np.arange(len(values))):
        slopes, ends = [], []
        for life in fleet.lives:
            known = ~np.isnan(values[life.rows])
            x, y = axis[life.rows][known], values[life.rows][known].astype(float)
            if len(x) < 3 or not np.ptp(x):
                continue
            slope = (y[-1] - y[0]) / (x[-1] - x[0])
            if np.abs(y - y[0] - slope * (x - x[0])).max() >= _STRAIGHT * np.ptp(y):
                break
            slopes.append(slope)
            ends.append(y[-1] + slope * (axis[life.rows][-1] - x[-1]))
        else:
            return _Lines(np.array(slopes), np.array(ends)) if slopes else None
    return None


def _judge_lines(lines: _Lines) -> str | None:
    """Even wear has each unit's own rate, and does not end just where a scale does."""
    if np.ptp(lines.slopes) <= 0.01 * np.abs(lines.slopes).max():
        return "counts along with time"
    if any(np.allclose(lines.ends, end, atol=2e-3 * max(1, end)) for end in _SCALE_ENDS):
        return "is the share of its life that a unit has used"
    return None


def _judge_values(values: Array, by_label: Array, ascending_labels: Array) -> str | None:
    if _follows(by_label, ascending_labels):
        return "follows from the life left"
    values = values[~np.isnan(values)]
    is_dense = not (values % 1).any() and 0 < np.ptp(values) < 2 * len(values)
    return "numbers the rows" if is_dense and len(np.unique(values)) == len(values) else None


def _follows(values: Array, ascending_labels: Array) -> bool:
    """Whether the values never turn as the labels rise, and are equal where those are."""
    known = ~np.isnan(values)
    steps, ties = np.diff(values[known]), np.diff(ascending_labels[known]) == 0
    return bool(steps.any() and not steps[ties].any() and (steps.min() >= 0 or steps.max() <= 0))
