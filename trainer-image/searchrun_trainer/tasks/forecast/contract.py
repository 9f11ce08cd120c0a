"""What a series' models may expect of their input."""

from collections.abc import Sequence

import numpy as np

from searchrun_trainer.data.limits import fit_limits, widened
from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.forecast.members import Forecaster, weighted_forecast
from searchrun_trainer.portable.forecast.series import RegularSeries
from searchrun_trainer.portable.limits import UNCHECKED, SignalLimits
from searchrun_trainer.tasks.forecast.origins import thinned
from searchrun_trainer.tasks.forecast.validation import SeriesValidation

_ORIGINS = 24
_LONGEST_HISTORY = 4096
_TOLERATED = 0.3  # of the validation error, by which a short history may change the forecasts


def fit_series_limits(known: Array, trends: bool) -> SignalLimits:
    """A series that trends is expected to leave the range that was seen."""
    low, high = np.nanmin(known, axis=0), np.nanmax(known, axis=0)
    low, high = widened(low, high, 10 if trends else 1.5)
    varies = high > low
    return fit_limits([known], np.where(varies, low, -UNCHECKED), np.where(varies, high, UNCHECKED))


def needed_history(
    validation: SeriesValidation, members: Sequence[Forecaster], seasons: Sequence[float]
) -> int:
    """The fewest steps from which these members forecast nearly as they do from all."""
    forecasts = validation.forecast(members)
    error = np.nanmean(np.square(forecasts - validation.targets))
    chosen = thinned(np.arange(len(validation.origins)), _ORIGINS)
    most = min(_LONGEST_HISTORY, int(validation.origins[0]) + 1)
    options = {*(2**power for power in range(13)), *(round(season) for season in seasons)}
    for steps in sorted(option for option in options if option < most):
        short = [_forecast_from(validation, members, o, steps) for o in validation.origins[chosen]]
        if np.mean(np.square(np.concatenate(short) - forecasts[chosen])) <= _TOLERATED * error:
            return steps
    return most


def _forecast_from(
    validation: SeriesValidation, members: Sequence[Forecaster], origin: int, steps: int
) -> Array:
    start = origin + 1 - steps
    series = RegularSeries(validation.filled.values[start : origin + 1], start)
    return weighted_forecast(members, series, np.array([steps - 1]), validation.targets.shape[1])
