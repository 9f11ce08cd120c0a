"""Ordering a fleet's signals by their use, so that a candidate can read just the first ones."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from searchrun.api.base import rounded
from searchrun_trainer.portable.arrays import Array, divided
from searchrun_trainer.portable.rul.members import summarise_windows
from searchrun_trainer.portable.rul.model import RulModel
from searchrun_trainer.portable.rul.windows import AgeChannel
from searchrun_trainer.tasks.rul.datasets import TrainingFleet
from searchrun_trainer.tasks.rul.importance import importance
from searchrun_trainer.tasks.rul.summaries import long_window
from searchrun_trainer.tasks.rul.windows import FleetWindows

_MOST_WINDOWS, _MOST_CHOSEN = 5_000, 24
_WORTH_A_SIGNAL, _NEARLY_AS_GOOD = 0.02, 1.2  # as shares of the squared error
_MISSED = 0.03  # of the RMSE, or of the greatest importance if that is more


@dataclass(frozen=True)
class Ranking:
    order: list[int]
    required: int
    """So many of the first are read by every model."""
    counts: tuple[int, ...]
    """Worth trying: a few signals, all that add something, and all that tell something alone."""


def rank_signals(fleet: TrainingFleet) -> Ranking:
    """By forward selection, on the cross-validated error of a ridge regression."""
    ridge, chosen = _CrossValidatedRidge(fleet), _required(fleet)
    required = len(chosen)
    rest = [signal for signal in range(fleet.shape.signals) if signal not in chosen]
    path = [ridge.errors(chosen)]
    alone = {signal: ridge.errors([*chosen, signal]) for signal in rest}
    while rest and len(path) <= _MOST_CHOSEN:
        errors = {signal: ridge.errors([*chosen, signal]) for signal in rest}
        best = min(rest, key=lambda signal: errors[signal].sum())
        if not _improves(errors[best], path[-1]):
            break
        chosen.append(best)
        rest.remove(best)
        path.append(errors[best])

    rest.sort(key=lambda signal: (not _improves(alone[signal], path[0]), alone[signal].sum()))
    few = required + sum(each.sum() > _NEARLY_AS_GOOD * path[-1].sum() for each in path)
    telling = len(chosen) + sum(_improves(alone[signal], path[0]) for signal in rest)
    counts = {max(int(count), 1) for count in (few, len(chosen), telling)}
    return Ranking([*chosen, *rest], max(required, 1), tuple(sorted(counts)))


def signals_that_trees_use(fleet: TrainingFleet) -> int:
    """Of a fleet that is in order, and has its baselines: up to the last that boosting would miss.
    A regression does not see what matters only beside another signal, or only by its size."""
    boosting = fleet.baselines["boosting"]
    assert isinstance(boosting.model, RulModel)
    permuted = fleet.baseline_permutations[list(fleet.baselines).index("boosting")]
    rises = importance(fleet, boosting.model, permuted)
    least = _MISSED * max(boosting.validation_error, *rises.values())
    used = [n for n, name in enumerate(fleet.inputs.signals, start=1) if rises.get(name, 0) > least]
    return max(used, default=1)


def _improves(errors: Array, before: Array) -> bool:
    """By enough to be worth a sensor, and by more than the folds disagree."""
    gains = before - errors
    doubt = gains.std(ddof=1) / np.sqrt(len(gains)) if len(gains) > 1 else 0
    return bool(gains.mean() > _WORTH_A_SIGNAL * before.mean() + doubt)


def _required(fleet: TrainingFleet) -> list[int]:
    required = list(fleet.regimes.condition_columns) if fleet.regimes else []
    if threshold := fleet.inputs.threshold:
        required.append(fleet.inputs.signals.index(threshold.signal))
    return list(dict.fromkeys(required))


class _CrossValidatedRidge:
    """On the summaries of some signals and of the age. Each fold's products are taken once."""

    def __init__(self, fleet: TrainingFleet) -> None:
        window = long_window(fleet.shape.life, fleet.regimes, AgeChannel(fleet.typical_life))
        windows = FleetWindows(fleet, window)
        some = slice(None, None, len(windows.all) // _MOST_WINDOWS + 1)
        summaries = summarise_windows(windows.gather(windows.all[some]))
        standardised = divided(summaries - summaries.mean(axis=0), summaries.std(axis=0).round(6))
        labels = fleet.labels[some] - fleet.labels.mean()
        columns = np.column_stack([standardised, np.ones(len(labels)), labels])
        held_out = [columns[chosen[some]] for chosen in fleet.held_out]
        self._channels = fleet.shape.signals + 1
        self._validation = np.array([rows.T @ rows for rows in held_out])
        self._training = columns.T @ columns - self._validation

    def errors(self, signals: Sequence[int]) -> Array:
        """Each fold's sum of squared errors."""
        channels = np.array([*signals, self._channels - 1])
        inputs = [*(channels + self._channels * np.arange(3)[:, None]).ravel(), -2]
        penalised = _square(self._training, inputs) + np.eye(len(inputs))
        coefficients = np.linalg.solve(penalised, self._training[:, inputs, -1:])[:, :, 0]
        residual = np.pad(-coefficients, ((0, 0), (0, 1)), constant_values=1)  # label less fit
        products = _square(self._validation, [*inputs, -1])
        sums = np.einsum("fi,fij,fj->f", residual, products, residual)
        return np.array([rounded(each, 6) for each in sums])


def _square(products: Array, columns: list[int]) -> Array:
    return np.asarray(products[:, columns][:, :, columns])
