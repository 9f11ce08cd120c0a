"""Windows in batches, on the device."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from searchrun_trainer.data.windows import Windows
from searchrun_trainer.networks.activations import Tensor
from searchrun_trainer.portable.arrays import Array


class Batches(NamedTuple):
    """An epoch's, each as (batch, slice, ...)."""

    first: Tensor
    last: Tensor
    labels: Tensor
    shares: Tensor
    """Of each label in its network's loss for the batch; 0 for padding, gaps and other folds."""


class DeviceWindows(NamedTuple):
    """The training windows, in a random order, and the places that they take in an epoch."""

    first: Tensor
    last: Tensor
    labels: Tensor
    weights: Tensor
    places: Tensor
    """As (batch, slice, place): windows' numbers at random, none twice, and -1 for padding."""

    @classmethod
    def of(
        cls, windows: Windows, count: int, batch_size: int, slices: int, rng: np.random.Generator
    ) -> "DeviceWindows":
        """An epoch has `count` of them."""
        windows = windows[rng.permutation(len(windows))]
        weights = np.ones(len(windows)) if windows.weights is None else windows.weights
        places = _in_rows(rng.permutation(len(windows))[:count], batch_size)
        padding = _round_up(batch_size, slices) - batch_size
        places = np.pad(places, ((0, 0), (0, padding)), constant_values=-1)
        places = places.reshape(len(places), slices, -1)
        return cls(*map(on_device, (windows.first, windows.last, windows.labels, weights, places)))

    def shuffled(self, rotation: Tensor) -> Batches:
        """Rotating one random order against another mixes the batches anew, without a sort or a
        random number, which would differ from device to device."""
        chosen = (self.places + rotation) % self.last.shape[0]
        labels = tf.transpose(tf.gather(self.labels, chosen), (0, 1, 3, 4, 2))
        labelled = ~tf.math.is_nan(labels) & (self.places >= 0)[:, :, None, None]
        shares = tf.cast(labelled, tf.float32)
        shares /= tf.maximum(tf.reduce_sum(shares, axis=(1, 3, 4), keepdims=True), 1)
        shares *= tf.gather(self.weights, chosen)[:, :, None, None]
        first, last = tf.gather(self.first, chosen), tf.gather(self.last, chosen)
        return Batches(first, last, tf.where(labelled, labels, 0), shares)


class ValidationBatches(NamedTuple):
    """Each batch is of one fold, whose network alone predicts it."""

    fold: Tensor
    first: Tensor
    last: Tensor


def validation_batches(folds: Sequence[Windows], largest: int) -> tuple[ValidationBatches, Array]:
    """And which of their places are no padding."""
    most = max(map(len, folds))
    batch_size = _round_up(math.ceil(most / math.ceil(most / largest)), 16)
    numbers, first, last, used = [], [], [], []
    for number, windows in enumerate(folds):
        places = _in_rows(np.arange(len(windows)), batch_size)
        numbers.append(np.full(len(places), number))
        first.append(windows.first[places])
        last.append(windows.last[places])
        used.append(places >= 0)
    arrays = (on_device(np.concatenate(parts)) for parts in (numbers, first, last))
    return ValidationBatches(*arrays), np.concatenate(used)


def on_device(array: Array) -> Tensor:
    """TensorFlow keeps 32-bit integers in the host's memory, so row numbers have 64 bits."""
    return tf.identity(array.astype(np.int64 if array.dtype.kind == "i" else np.float32))


def _in_rows(numbers: Array, length: int) -> Array:
    """The last row is filled up with -1."""
    padding = _round_up(len(numbers), length) - len(numbers)
    return np.pad(numbers, (0, padding), constant_values=-1).reshape(-1, length)


def _round_up(number: int, multiple: int) -> int:
    return math.ceil(number / multiple) * multiple
