"""Simple models, which a network has to beat to be worth having."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from searchrun_trainer.data.boosting import DECIMALS, intercept_of, trees_of
from searchrun_trainer.data.dataset import FittedBaseline
from searchrun_trainer.data.windows import Windows
from searchrun_trainer.portable.arrays import Array, in_blocks
from searchrun_trainer.portable.rul.members import (
    AgeCurve,
    BoostedTrees,
    LinearModel,
    SummaryMember,
    summarise_windows,
)
from searchrun_trainer.portable.rul.windows import AgeChannel, RulWindow
from searchrun_trainer.tasks.rul.datasets import TrainingFleet
from searchrun_trainer.tasks.rul.importance import permuted_predictions
from searchrun_trainer.tasks.rul.summaries import long_window
from searchrun_trainer.tasks.rul.validation import FleetValidation
from searchrun_trainer.tasks.rul.windows import FleetWindows

_MOST_FITTED_WINDOWS = 10_000  # neighbours are so alike that more are no better
_AGE_KNOTS = (0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.96, 1)  # as quantiles


@dataclass(frozen=True)
class _Baseline:
    member: SummaryMember
    """As it is exported."""
    predictions: Array
    permuted: Array
    """With `predictions`, out of fold."""


def with_baselines(fleet: TrainingFleet) -> TrainingFleet:
    """They are validated on the networks' folds, and exported from the data that those are."""
    age = AgeChannel(fleet.typical_life)
    by_age = _Summaries(fleet, RulWindow.of(1, 1, None, age), AgeCurve.summarise).fit(
        _fit_age_curve
    )
    summaries = _Summaries(
        fleet, long_window(fleet.shape.life, fleet.regimes, age), summarise_windows
    )
    baselines = {
        "mean": summaries.fit(_fit_mean),
        "age": by_age,
        "ridge": summaries.fit(_fit_ridge),
        "boosting": summaries.fit(fit_boosting),
    }
    validation, fitted = FleetValidation(fleet), {}
    for name, each in baselines.items():
        model = fleet.model(each.member, validation.calibration(each.predictions))
        fitted[name] = FittedBaseline(model, validation.error(each.predictions)), each.predictions
    permuted = np.array([each.permuted for each in baselines.values()])
    return replace(fleet.with_baselines(fitted), baseline_permutations=permuted)


class _Summaries:
    """What some baselines read of each window, for each fold."""

    def __init__(
        self, fleet: TrainingFleet, window: RulWindow, summarise: Callable[[Array], Array]
    ) -> None:
        windows = FleetWindows(fleet, window)

        def read(chosen: Windows) -> Array:
            blocks = (chosen[block] for block in in_blocks(np.arange(len(chosen))))
            return np.concatenate([summarise(windows.gather(block)) for block in blocks])

        self._fleet, self._window, self._windows = fleet, window, windows
        self._validation = list(map(read, windows.validation))
        self._training = []
        for labels in [*fleet.fold_labels, *[fleet.labels] * fleet.exports_from_all]:
            chosen = windows.labelled_by(labels)
            chosen = chosen[:: len(chosen) // _MOST_FITTED_WINDOWS + 1]
            self._training.append((read(chosen), chosen.labels[:, 0].astype(np.float64)))

    def fit(self, fit: Callable[[RulWindow, Array, Array], SummaryMember]) -> _Baseline:
        members = [fit(self._window, inputs, labels) for inputs, labels in self._training]
        pairs = zip(members, self._validation, strict=False)
        predictions = np.concatenate([member.predict_from_summaries(x) for member, x in pairs])
        permuted = permuted_predictions(
            self._fleet, self._windows, lambda fold, windows: members[fold].predict(windows, {})
        )
        return _Baseline(members[-1], predictions, permuted)


def _fit_age_curve(window: RulWindow, ages: Array, labels: Array) -> SummaryMember:
    """With completed labels, the mean at an age is the Kaplan-Meier mean of the life left there."""
    knots = np.unique(np.quantile(ages, _AGE_KNOTS, method="nearest"))
    hats = np.column_stack([np.interp(ages, knots, one) for one in np.eye(len(knots))])
    return AgeCurve(window=window, ages=knots, life_left=np.linalg.lstsq(hats, labels)[0])


def _fit_mean(window: RulWindow, summaries: Array, labels: Array) -> SummaryMember:
    zeros = np.zeros(summaries.shape[1])
    return LinearModel(window=window, intercept=float(labels.mean()), coefficients=zeros)


def _fit_ridge(window: RulWindow, summaries: Array, labels: Array) -> SummaryMember:
    from sklearn.linear_model import Ridge

    deviation = np.maximum(summaries.std(axis=0), 1e-6)
    ridge = Ridge().fit(summaries / deviation, labels)
    coefficients = ridge.coef_ / deviation
    return LinearModel(window=window, intercept=float(ridge.intercept_), coefficients=coefficients)


def fit_boosting(window: RulWindow, summaries: Array, labels: Array) -> SummaryMember:
    from sklearn.ensemble import HistGradientBoostingRegressor

    # In cross-validation, these small, varied trees do as well as the default's, or better.
    boosting = HistGradientBoostingRegressor(
        max_leaf_nodes=15, max_features=0.3, max_bins=63, early_stopping=False, random_state=0
    )
    trees = trees_of(boosting.fit(summaries.round(DECIMALS), labels))
    return BoostedTrees(window=window, intercept=intercept_of(boosting), trees=trees)
