"""A prepared fleet's windows and folds, for a network or a baseline alike."""

from dataclasses import replace

import numpy as np

from searchrun_trainer.data.arrays import empty_aligned
from searchrun_trainer.data.windows import Windows
from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.rul.windows import RulWindow
from searchrun_trainer.tasks.rul.datasets import TrainingFleet


class FleetWindows:
    def __init__(self, fleet: TrainingFleet, window: RulWindow, signals: int | None = None) -> None:
        """All but so many first `signals` are 0."""
        self._window = window
        self.series = _channels(fleet, window, signals or fleet.shape.signals)
        """What the windows are gathered from."""
        first = window.first_rows(fleet.life_starts[fleet.lives], fleet.last).astype(np.int32)
        self.all = Windows(first, fleet.last, fleet.labels[:, None])
        self.validation = tuple(self.all[held_out] for held_out in fleet.held_out)

    def gather(self, chosen: Windows) -> Array:
        return chosen.gather(self.series, self._window.length, self._window.spacing)

    def labelled_by(self, labels: Array) -> Windows:
        """Without those whose label is NaN."""
        return replace(self.all, labels=labels[:, None]).labelled()


def _channels(fleet: TrainingFleet, window: RulWindow, signals: int) -> Array:
    if not window.preprocessing and signals == fleet.shape.signals:
        return fleet.series
    count = window.channels(fleet.series[:1], fleet.age[:1]).shape[1]
    channels = empty_aligned((len(fleet.series), count), fleet.series.dtype)
    for rows in fleet.life_rows:
        channels[rows] = window.channels(fleet.series[rows], fleet.age[rows])
    channels[:, signals : fleet.shape.signals] = 0
    return channels
