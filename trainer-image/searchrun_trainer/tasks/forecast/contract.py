"""What forecasting models may expect of their input."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from searchrun_trainer.data.limits import fit_limits, widened
from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.forecast.contract import SeriesContract
from searchrun_trainer.portable.forecast.members import Forecaster
from searchrun_trainer.portable.forecast.model import weighted_forecast
from searchrun_trainer.portable.forecast.panel import Panel
from searchrun_trainer.portable.limits import UNCHECKED, SignalLimits
from searchrun_trainer.tasks.forecast.origins import thinned
from searchrun_trainer.tasks.forecast.validation import SeriesValidation

_ORIGINS = 24
_LONGEST_HISTORY = 4096
_TOLERATED = 0.3  # of the validation error, by which a short history may change the forecasts
_LARGEST_SHIFT = 20  # as a factor; beyond it, other units are likelier than another level


def fit_series_limits(
    inputs: SeriesContract, panel: Panel, trends: bool, follows_level: bool
) -> SignalLimits:
    """A series that trends is expected to leave the range that was seen. One of many may have any
    size, and its inputs may rest for any time, as may one that is known ahead."""
    least, most = np.nanmin(panel.values, axis=0), np.nanmax(panel.values, axis=0)
    low, high = widened(least, most, 10 if trends else 1.5)
    if follows_level and least[0] >= 0:
        low[0] = min(low[0], least[0] / _LARGEST_SHIFT)
        high[0] = max(high[0], _LARGEST_SHIFT * np.nanmedian(panel.values[:, 0]))
    signals = np.arange(len(low))
    many = bool(inputs.series_column)
    checked = (high > low) & ~(many & (signals == 0))
    histories = [panel.series(number).values for number in range(len(panel.lengths))]
    limits = fit_limits(
        histories, np.where(checked, low, -UNCHECKED), np.where(checked, high, UNCHECKED)
    )
    may_rest = many | (signals >= len(signals) - inputs.known)
    return replace(limits, longest_run=np.where(may_rest, UNCHECKED, limits.longest_run))


def needed_history(
    validation: SeriesValidation, members: Sequence[Forecaster], seasons: Sequence[int], fewest: int
) -> int:
    """The fewest steps of a single series from which these members forecast nearly as from all."""
    forecasts = weighted_forecast(members, validation.filled, validation.origins)
    error = np.nanmean(np.square(forecasts - validation.scaled_targets))
    chosen = thinned(np.arange(len(validation.origins)), _ORIGINS)
    most = min(_LONGEST_HISTORY, int(validation.origins[0]) + 1)
    options = {*(2**power for power in range(13)), *seasons}
    for steps in sorted(option for option in options if fewest <= option < most):
        short = [_forecast_from(validation, members, o, steps) for o in validation.origins[chosen]]
        if np.mean(np.square(np.concatenate(short) - forecasts[chosen])) <= _TOLERATED * error:
            return steps
    return most


def _forecast_from(
    validation: SeriesValidation, members: Sequence[Forecaster], origin: int, steps: int
) -> Array:
    tail = validation.filled.tails(np.array([origin]), steps)
    return weighted_forecast(members, tail, tail.last_rows)
