"""The origins from which a run's models are tested."""

import numpy as np

from searchrun.api.tasks.forecast import Forecast
from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.forecast.panel import Panel
from searchrun_trainer.tasks.forecast.datasets import TestSeries
from searchrun_trainer.tasks.forecast.origins import Metric, thinned
from searchrun_trainer.tasks.forecast.series import SeriesSource

_MOST_POINTS = 500_000


def series_to_test(
    source: SeriesSource, starts: Array, metric: Metric, history: int, task: Forecast, leaks: bool
) -> TestSeries | None:
    """A test of given steps has whole horizons, as in competitions. So if it has no more steps than
    the horizon, each series has one origin."""
    panel = source.panel
    begins = np.maximum(starts, history if task.series else 1) - 1
    ends = panel.lengths - 1
    if task.test_steps or task.test_from:
        ends = np.minimum(ends, np.maximum(panel.lengths - task.horizon, begins + 1))
    origins = panel.rows(begins, ends)
    origins = origins[metric.weights(panel, origins) > 0]
    origins = within_limit(panel, origins)
    if np.isnan(panel.targets(origins)).all():
        return None
    return TestSeries(
        values=panel.values,
        lengths=panel.lengths,
        starts=panel.starts,
        horizon=task.horizon,
        error_name=metric.name,
        changes=metric.changes,
        origins=origins,
        names=source.names if task.series else (),
        leaks=leaks,
    )


def within_limit(panel: Panel, origins: Array) -> Array:
    """All of them, or each series' first and a sample of the others."""
    if len(origins) * panel.horizon <= _MOST_POINTS:
        return origins
    firsts = origins[np.unique(panel.series_of(origins), return_index=True)[1]]
    return np.union1d(firsts, thinned(origins, _MOST_POINTS // panel.horizon))
