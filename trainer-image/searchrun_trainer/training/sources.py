"""Gathering a batch's windows, as (time, batch, channel), from data that stays on the device."""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from searchrun_trainer.data.arrays import aligned
from searchrun_trainer.networks.activations import Tensor
from searchrun_trainer.portable.arrays import Array, divided
from searchrun_trainer.training.batches import on_device
from searchrun_trainer.training.training_set import TrainingSet


class DeviceSeries(NamedTuple):
    series: Tensor
    offsets: Tensor
    """Of a window's rows from its last."""

    def gather(self, first: Tensor, last: Tensor) -> Tensor:
        return tf.gather(self.series, tf.maximum(last + self.offsets, first))


class DeviceLags(NamedTuple):
    """As `Lags`, with the table whose rows follow them."""

    table: Tensor
    values: Tensor
    offsets: Tensor
    first: Tensor
    origins: Tensor
    level: Tensor
    inverse_spread: Tensor

    def gather(self, first: Tensor, last: Tensor) -> Tensor:
        def own(tensor: Tensor) -> Tensor:
            return tf.gather(tensor, last)[:, None]

        rows = own(self.origins) + self.offsets
        lags = tf.gather(self.values, tf.maximum(rows, 0))
        scaled = (lags - own(self.level)) * own(self.inverse_spread)
        begun = tf.where(rows >= own(self.first), scaled, 0)
        return tf.concat([begun, tf.gather(self.table, last)], axis=1)[None]


Source = DeviceSeries | DeviceLags


def source_of(training_set: TrainingSet, window: int) -> Source:
    series, lags = _shared(training_set.series), training_set.lags
    if not lags:
        offsets = training_set.spacing * np.arange(1 - window, 1)[:, None]
        return DeviceSeries(series, on_device(offsets))
    inverse_spread = divided(np.ones(1), lags.spread)
    arrays = (np.arange(1 - lags.count, 1), lags.first, lags.origins, lags.level, inverse_spread)
    return DeviceLags(series, _shared(lags.values), *map(on_device, arrays))


def _shared(array: Array) -> Tensor:
    """On a CPU, without a copy."""
    return tf.identity(tf.experimental.dlpack.from_dlpack(aligned(array).__dlpack__()))
