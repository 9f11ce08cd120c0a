"""What there is to say about a prepared fleet."""

from collections import Counter
from collections.abc import Iterable, Mapping

import numpy as np

from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.rul.fleet import Fleet, Life
from searchrun_trainer.tasks.rul.datasets import TestFleet, TrainingFleet

_MOST_NAMED = 8


def describe_split(
    title: str, fleet: Fleet, training: TrainingFleet, test: Fleet | None, by_unit: bool
) -> str:
    return "; ".join(
        [
            f"{title}: {_count(fleet.lives)}",
            f"{training.shape.signals} signals",
            f"{len(training.last):,} windows",
            f"validation by {_describe_validation(fleet, training, by_unit)}",
            f"test on {_count(test.lives)}" if test else "no test",
        ]
    )


def describe_fleet(
    fleet: Fleet,
    training: TrainingFleet,
    test: TestFleet | None,
    stride: int,
    dropped: Mapping[str, str],
    gap_shares: Array,
) -> dict[str, str]:
    signals = training.inputs.signals
    gaps = zip(signals, gap_shares, strict=True)
    return {
        "Lengths": _describe_lengths(fleet),
        "Ages at failure": _describe_ages(life for life in fleet.lives if life.is_known),
        "Ages last seen, without a failure": _describe_ages(
            x for x in fleet.lives if not x.is_known
        ),
        "Estimated labels": _describe_estimates(training),
        "Test": _describe_test(test),
        "Cap": _describe_cap(training),
        "Stride": str(stride),
        "Signals": ", ".join(signals),
        "Columns dropped": ", ".join(f"{name} ({why})" for name, why in dropped.items()),
        "Gaps": ", ".join(f"{name} {share:.1%}" for name, share in gaps if share),
        "Operating regimes": str(training.shape.regimes),
    }


def _count(lives: Iterable[Life]) -> str:
    lives = list(lives)
    endings = Counter(life.ending for life in lives)
    units = len({life.unit for life in lives})
    words = {"failure": "failed", "replacement": "replaced"}
    listed = ", ".join(
        f"{count} {words.get(ending, ending)}" for ending, count in sorted(endings.items())
    )
    return f"{units} units with {len(lives)} lives ({listed})"


def _describe_ages(lives: Iterable[Life]) -> str:
    ages = [life.end - life.born for life in lives]
    if not ages:
        return ""
    return f"{min(ages):.4g} to {max(ages):.4g}, {np.median(ages):.4g} in the median"


def _describe_estimates(training: TrainingFleet) -> str:
    if not training.estimated.any():
        return ""
    return (
        f"{training.estimated.mean():.0%}, where a life was not seen to fail or to outlast the "
        "cap; validation errors are expectations"
    )


def _describe_lengths(fleet: Fleet) -> str:
    rows = [life.row_count for life in fleet.lives]
    return f"{min(rows):,} to {max(rows):,} rows a life, {np.median(rows):,.0f} in the median"


def _describe_validation(fleet: Fleet, training: TrainingFleet, by_unit: bool) -> str:
    validating = training.folds == 0
    if not by_unit:
        return f"{validating.sum():,} windows shuffled as in the paper, sharing units with training"
    if training.shape.folds > 1:
        groups = "lives, split by time" if fleet.lives[0].number else "units"
        return f"{training.shape.folds} folds of whole {groups}"
    return _count(fleet.lives[number] for number in np.unique(training.lives[validating]))


def _describe_test(test: TestFleet | None) -> str:
    if not test:
        return "none"
    units = list(dict.fromkeys(test.units))
    more = f" and {len(units) - _MOST_NAMED:,} more" if units[_MOST_NAMED:] else ""
    return f"{len(test.last):,} windows of the units {', '.join(units[:_MOST_NAMED])}{more}"


def _describe_cap(training: TrainingFleet) -> str:
    if not (cap := training.bounds.cap):
        return "none"
    unit = " days" if training.inputs.dated else ""
    capped = np.mean(training.labels >= np.float32(cap))
    return f"{cap:g}{unit}, which {capped:.0%} of the labels reach"
