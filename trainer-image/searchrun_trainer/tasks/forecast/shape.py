"""What the engine needs to know of prepared series, to draw and count candidates."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from searchrun.api.tasks.base import DataShape, LagShape
from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.forecast.lag_inputs import LagInputs
from searchrun_trainer.portable.forecast.lag_members import LagNetwork
from searchrun_trainer.portable.forecast.model import ForecastModel
from searchrun_trainer.tasks.forecast.datasets import TrainingSeries
from searchrun_trainer.tasks.forecast.scaled import ScaledPanel
from searchrun_trainer.tasks.forecast.window_setup import MOST_TRAINING_WINDOWS

_LONGEST_DECOMPOSED, _SHORT_SEASON = 170, 60
_WINDOWS_OF_MANY_SERIES = 32_768


def shape_of(
    training: ScaledPanel,
    lag_inputs: LagInputs,
    fold_starts: Array,
    periods: Sequence[float],
    phase_periods: Sequence[float],
) -> DataShape:
    panel = training.filled

    def covariates(by_step: bool) -> int:
        return replace(lag_inputs, by_step=by_step).width(panel.horizon) - lag_inputs.lags

    most = _WINDOWS_OF_MANY_SERIES if training.inputs.series_column else MOST_TRAINING_WINDOWS
    return DataShape(
        signals=panel.values.shape[1] + 2 * len(phase_periods),
        windows=int(np.minimum(fold_starts.sum(axis=1), most).sum()),
        folds=len(fold_starts),
        periods=_decomposable(periods),
        lags=LagShape(
            span=lag_inputs.span, covariates=covariates(False), step_covariates=covariates(True)
        ),
    )


def count_other_parameters(series: TrainingSeries) -> DataShape:
    """All models of a run have as many in their preprocessing, their guard and their intervals."""
    any_model = series.baselines["last-value"].model
    assert isinstance(any_model, ForecastModel)
    members = (*series.final_linear_model, LagNetwork(inputs=series.lag_inputs))
    return series.shape.replace(
        other_parameters=replace(any_model, members=members).parameters,
        switched_parameters={"window": int(series.centres_windows)},
    )


def _decomposable(periods: Sequence[float]) -> tuple[int, ...]:
    """The shortest season, unless it is very long, and any other short ones."""
    seasons = [round(period) for period in periods if period <= _LONGEST_DECOMPOSED]
    short = [season for season in seasons if season <= _SHORT_SEASON]
    return tuple(dict.fromkeys(seasons[:1] + short))
