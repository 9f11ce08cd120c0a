"""What a fleet's models may expect of their input, from the lives that they are fitted to."""

import warnings
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress

import numpy as np

from searchrun.api.base import rounded
from searchrun_trainer.data.limits import fit_limits, widened
from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.rul.calibration import AgeRange
from searchrun_trainer.portable.rul.contract import (
    FIRST_ROWS,
    FleetContract,
    WearCheck,
)
from searchrun_trainer.portable.rul.fleet import Fleet, Life
from searchrun_trainer.portable.rul.regimes import RegimeLimits
from searchrun_trainer.portable.rul.timing import Timing
from searchrun_trainer.portable.rul.windows import RegimeScaling
from searchrun_trainer.tasks.rul.fleet import FleetSource

_MOST_ROWS = 200_000
_NEIGHBOURS = np.arange(-2, 3)
_FEWEST_LIVES = 8


def find_signal_ends(
    fleet: Fleet, lives: Sequence[Life], sampled: Array, low: Array, high: Array
) -> tuple[Array, Array]:
    """Each signal's range without its spikes, widened by as much again on either side.

    A spike does not last, so the median of five neighbouring rows is free of it. Where nothing else
    varies, as in a signal of rare events, the range is `low` to `high`.
    """
    sampled = sampled[:: len(sampled) // 30_000 + 1]
    starts = np.array([life.rows.start for life in lives])
    own = np.searchsorted(starts, sampled, side="right") - 1
    stops = np.array([life.rows.stop for life in lives])[own]
    centres = np.clip(sampled, starts[own] + 2, stops - 3)
    around = np.clip(centres[:, None] + _NEIGHBOURS, starts[own, None], stops[:, None] - 1)
    neighbours = np.sort(fleet.signals[around], axis=1)  # gaps come last
    middle = np.maximum((~np.isnan(neighbours)).sum(axis=1, keepdims=True) - 1, 0) // 2
    medians = np.take_along_axis(neighbours, middle, axis=1)[:, 0]
    with warnings.catch_warnings(action="ignore"):  # of a signal that has no reading
        usual_low, usual_high = np.nanquantile(medians.astype(float), (0.001, 0.999), axis=0)
    varies = usual_high > usual_low
    return widened(np.where(varies, usual_low, low), np.where(varies, usual_high, high))


def fit_contract(
    source: FleetSource, lives: Sequence[Life], kept: Sequence[int], low: Array, high: Array
) -> FleetContract:
    """For the signals `kept`, which are still raw, and whose ends these are."""
    fleet, conventions = source.training, source.conventions
    signals = tuple(fleet.names[number] for number in kept)
    rows_a_life = max(1000, _MOST_ROWS // len(lives))
    histories = [fleet.signals[life.rows][-rows_a_life:, kept] for life in lives]
    categories = conventions.categories
    return FleetContract(
        unit_column=conventions.unit,
        time_columns=conventions.time,
        dated=conventions.dated,
        age_is_time=conventions.age_is_time,
        age_column=conventions.age_column,
        threshold=conventions.threshold,
        headerless_columns=conventions.columns,
        signals=signals,
        categories={name: categories[name] for name in signals if name in categories},
        limits=fit_limits(histories, low, high),
        timing=_fit_timing([fleet.age(life) for life in lives]),
    )


def fit_regime_limits(regimes: RegimeScaling, sample: Array) -> RegimeLimits:
    """From scaled rows, with NaN for gaps."""
    told = sample[~np.isnan(sample[:, regimes.condition_columns]).any(axis=1)]
    within = np.nan_to_num(regimes.scale(told).astype(float))
    return RegimeLimits(regimes, *widened(within.min(axis=0), within.max(axis=0)))


def with_wear_check(
    contract: FleetContract, lives: Sequence[Life], scaled: Array, regimes: RegimeScaling | None
) -> FleetContract:
    failed = np.array([life.ending == "failure" for life in lives])
    if contract.knows_age or failed.sum() < _FEWEST_LIVES:
        return contract
    histories, columns = [scaled[life.rows] for life in lives], list(range(scaled.shape[1]))
    return replace(contract, wear_check=fit_wear_check(histories, failed, regimes, columns))


def find_age_range(fleet: Fleet, cap: float | None) -> AgeRange:
    """If the oldest life had not failed, nothing shows what comes after, and the limit is near."""
    oldest = max(fleet.lives, key=lambda life: (life.end - life.born, not life.is_known))
    age = float(oldest.end - oldest.born)
    margin = cap / 2 if cap and not oldest.is_known else max(abs(age), 1)
    return AgeRange(age, age + margin)


def _fit_timing(ages: Sequence[Array]) -> Timing:
    gaps = [np.diff(age) for age in ages if len(age) > 1] or [np.zeros(1)]
    steps = [float(np.median(own)) for own in gaps]
    step = float(np.median(steps))
    typical_life = np.median([age[-1] for age in ages])
    # A tenth of a life may be missing at its start, where little happens.
    latest_start = np.quantile([age[0] for age in ages], 0.9) + max(2 * step, 0.1 * typical_life)
    return Timing(
        step=step,
        finest=min(steps),
        coarsest=max(steps),
        longest_gap=float(np.quantile(np.concatenate(gaps), 0.9999, method="higher")),
        latest_start=float(latest_start),
    )


def fit_wear_check(
    lives: Sequence[Array], failed: Array, regimes: RegimeScaling | None, columns: list[int]
) -> WearCheck:
    """Fisher's discriminant between rows of new and of failing units, in these scaled signals."""

    def read(rows: Array) -> Array:
        return (regimes.scale(rows) if regimes else rows)[:, columns]

    firsts = [read(rows[:FIRST_ROWS]) for rows in lives]
    starts = np.array([rows.mean(axis=0) for rows in firsts], float)
    new = np.vstack(list(compress(firsts, failed)))
    worn = np.vstack([read(rows[-FIRST_ROWS:]) for rows in compress(lives, failed)])
    difference = worn.mean(axis=0, dtype=float) - new.mean(axis=0, dtype=float)
    covariance = np.atleast_2d(np.cov(new, rowvar=False))
    shrunk = covariance + np.diag(0.1 * np.diag(covariance) + 1e-4)
    weights = np.linalg.solve(shrunk, difference).round(4)
    scores = starts @ weights
    most = max(scores.max(), scores.mean() + max(4 * scores.std(), 0.15 * difference @ weights))
    return WearCheck(weights, rounded(most + 1e-4 * abs(most), 5))
