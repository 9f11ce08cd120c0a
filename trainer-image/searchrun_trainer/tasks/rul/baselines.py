"""Simple models on summaries of each window, which a network has to beat to be worth having."""

import numpy as np

from searchrun_trainer.data.boosting import intercept_of, trees_of
from searchrun_trainer.data.dataset import FittedBaseline
from searchrun_trainer.data.windows import Windows
from searchrun_trainer.portable.arrays import Array, in_blocks
from searchrun_trainer.portable.rul.members import (
    BoostedTrees,
    LinearModel,
    SummaryMember,
    summarise_windows,
)
from searchrun_trainer.portable.rul.windows import AgeChannel, RulWindow
from searchrun_trainer.tasks.rul.datasets import TrainingFleet
from searchrun_trainer.tasks.rul.summaries import DECIMALS, long_window
from searchrun_trainer.tasks.rul.validation import FleetValidation
from searchrun_trainer.tasks.rul.windows import FleetWindows

_MOST_FITTED_WINDOWS = 10_000  # neighbours are so alike that more are no better


def fit_baselines(fleet: TrainingFleet) -> dict[str, tuple[FittedBaseline, Array]]:
    """They are validated on the networks' folds, and exported from the data that those are."""
    window = long_window(fleet.shape.life, fleet.regimes, AgeChannel(fleet.typical_life))
    windows = FleetWindows(fleet, window)

    def summarise(chosen: Windows) -> Array:
        blocks = (chosen[block] for block in in_blocks(np.arange(len(chosen))))
        gathered = (b.gather(windows.series, window.length, window.spacing) for b in blocks)
        return np.concatenate(list(map(summarise_windows, gathered)))

    def fit(chosen: Windows) -> dict[str, SummaryMember]:
        chosen = chosen[:: len(chosen) // _MOST_FITTED_WINDOWS + 1]
        summaries, labels = summarise(chosen), chosen.labels[:, 0].astype(np.float64)
        return {name: fit_one(window, summaries, labels) for name, fit_one in _BASELINES.items()}

    by_fold = [fit(windows.labelled_by(labels)) for labels in fleet.fold_labels]
    final = fit(windows.all) if fleet.exports_from_all else by_fold[0]
    held_out = list(map(summarise, windows.validation))
    validation = FleetValidation(fleet)
    baselines = {}
    for name, member in final.items():
        pairs = zip(by_fold, held_out, strict=True)
        outputs = np.concatenate([fits[name].predict_from_summaries(x) for fits, x in pairs])
        model = fleet.model(member, validation.calibration(outputs))
        baselines[name] = FittedBaseline(model, validation.error(outputs)), outputs
    return baselines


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


_BASELINES = {"mean": _fit_mean, "ridge": _fit_ridge, "boosting": fit_boosting}
