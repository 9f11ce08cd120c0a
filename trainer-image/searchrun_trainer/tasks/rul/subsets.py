"""What was fitted to all of a fleet's signals, for some of them or for another order."""

from collections.abc import Sequence
from dataclasses import fields, replace
from typing import Any, TypeVar

from searchrun_trainer.portable.preprocessing import Preprocessing
from searchrun_trainer.portable.rul.contract import FleetContract
from searchrun_trainer.portable.rul.model import RulModel
from searchrun_trainer.portable.rul.regimes import RegimeLimits
from searchrun_trainer.portable.rul.windows import RegimeScaling
from searchrun_trainer.tasks.rul.contract import fit_wear_check
from searchrun_trainer.tasks.rul.datasets import TrainingFleet

BySignal = TypeVar("BySignal", bound=Any)


def reordered(fleet: TrainingFleet, order: list[int]) -> TrainingFleet:
    """Its series is changed in place."""
    inputs = _contract(fleet, order)
    for rows in fleet.life_rows:
        fleet.series[rows] = fleet.series[rows, order]
    return replace(
        fleet,
        inputs=inputs,
        preprocessing=_preprocessing(fleet, order),
        regimes=fleet.regimes and regimes_of(fleet.regimes, order),
    )


def narrowed(model: RulModel, fleet: TrainingFleet, signals: int) -> RulModel:
    """It needs only the fleet's first signals."""
    first = list(range(signals))
    return replace(
        model, inputs=_contract(fleet, first), preprocessing=_preprocessing(fleet, first)
    )


def regimes_of(regimes: RegimeScaling, columns: Sequence[int]) -> RegimeScaling:
    """The conditions must be among the columns."""
    conditions = tuple(map(columns.index, regimes.condition_columns))
    return RegimeScaling(
        conditions, regimes.centroids, regimes.center[:, columns], regimes.gain[:, columns]
    )


def _contract(fleet: TrainingFleet, columns: list[int]) -> FleetContract:
    inputs = fleet.inputs
    signals = tuple(inputs.signals[column] for column in columns)
    regime_limits = wear_check = None
    if limits := inputs.regime_limits:
        scaling = regimes_of(limits.scaling, columns)
        regime_limits = RegimeLimits(scaling, limits.low[columns], limits.high[columns])
    if inputs.wear_check:
        lives = [fleet.series[rows] for rows in fleet.life_rows]
        wear_check = fit_wear_check(lives, fleet.failed, fleet.regimes, columns)
    return replace(
        inputs,
        signals=signals,
        categories={name: inputs.categories[name] for name in signals if name in inputs.categories},
        limits=_entries(inputs.limits, columns),
        regime_limits=regime_limits,
        wear_check=wear_check,
    )


def _preprocessing(fleet: TrainingFleet, columns: list[int]) -> Preprocessing:
    return Preprocessing(tuple(_entries(step, columns) for step in fleet.preprocessing.steps))


def _entries(arrays: BySignal, columns: list[int]) -> BySignal:
    """Of a dataclass whose fields each have an entry for each signal."""
    chosen = {field.name: getattr(arrays, field.name)[columns] for field in fields(arrays)}
    result: BySignal = replace(arrays, **chosen)
    return result
