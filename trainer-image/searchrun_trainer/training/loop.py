"""The training loop: a whole epoch in one call, on data that stays on the device."""

import math

import numpy as np
import tensorflow as tf

from searchrun.api.layers import Network
from searchrun_trainer.data.arrays import aligned
from searchrun_trainer.data.windows import Windows
from searchrun_trainer.networks.activations import Tensor
from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.training.amsgrad import OptimiserState
from searchrun_trainer.training.graphs import Batches, DeviceSeries, graphs_of
from searchrun_trainer.training.training_set import TrainingSet

_PREDICTION_ROWS = 16_384  # windows times their length, in one batch of a validation pass
_TRAINING_ROWS = 32_768  # more leave the CPU's cache, so a batch's gradient is summed in slices


class TrainingLoop:
    """Trains and runs one network. All folds are padded to one shape, which is traced once."""

    def __init__(self, network: Network, training_set: TrainingSet, compiled: bool = True) -> None:
        """`compiled` is by XLA; otherwise TensorFlow's own executor runs the graph."""
        self._network, self.training_set = network, training_set
        self._graphs = graphs_of(network, training_set.loss, compiled, training_set.plain_adam)
        shared = tf.experimental.dlpack.from_dlpack(aligned(training_set.series).__dlpack__())
        offsets = training_set.spacing * np.arange(1 - network.window, 1, dtype=np.int32)[:, None]
        self._source = DeviceSeries(tf.identity(shared), tf.constant(offsets))  # on the GPU, if any

    def train_epoch(
        self,
        state: OptimiserState,
        windows: Windows,
        batch_size: int,
        rate: float,
        rng: np.random.Generator,
    ) -> OptimiserState:
        """One pass over the windows, in their order, minimising the mean loss."""
        most = max(len(fold.training) for fold in self.training_set.folds)
        batch_size = min(batch_size, most)
        batches = self._batches(windows, self._places(most, batch_size), rng)
        count = np.array(math.ceil(len(windows) / batch_size), np.int32)
        start = OptimiserState(*map(tf.convert_to_tensor, state))
        trained: OptimiserState = self._graphs.train(
            start, self._source, batches, count, np.array(rate, np.float32)
        )
        return trained

    def predict(self, weights: Tensor, windows: Windows) -> Array:
        """As (window, output)."""
        most = max(len(windows), *(len(fold.validation) for fold in self.training_set.folds))
        largest_batch = max(16, _PREDICTION_ROWS // self._network.window)
        batches = math.ceil(most / largest_batch)
        batch_size = _round_up(math.ceil(most / batches), 16)
        places = np.arange(_round_up(most, batch_size)).reshape(-1, batch_size)
        padded = windows[places % len(windows)]
        outputs = self._graphs.predict(weights, self._source, *_rows(padded))
        flat: Array = np.asarray(outputs).reshape(places.size, -1)
        return flat[: len(windows)] * np.float32(self.training_set.label_scale)

    def _places(self, most: int, batch_size: int) -> Array:
        """Which window goes where, as (batch, slice, window). From `most` on, they are padding."""
        slices = math.ceil(batch_size * self._network.window / _TRAINING_ROWS)
        places = np.arange(_round_up(most, batch_size)).reshape(-1, batch_size)
        padding = _round_up(batch_size, slices) - batch_size
        padded = np.pad(places, ((0, 0), (0, padding)), constant_values=most)
        return padded.reshape(len(places), slices, -1)

    def _batches(self, windows: Windows, places: Array, rng: np.random.Generator) -> Batches:
        padded = windows[places % len(windows)]
        labelled = (places < len(windows))[..., None] & ~np.isnan(padded.labels)
        shares = labelled / np.maximum(labelled.sum(axis=(1, 2, 3), keepdims=True), 1)
        labels = np.nan_to_num(padded.labels) / np.float32(self.training_set.label_scale)
        shifts = None
        if (jitter := self.training_set.jitter) is not None:
            shifts = jitter * rng.standard_normal((*places.shape, len(jitter)), np.float32)
        return Batches(*_rows(padded), labels, shares.astype(np.float32), shifts)


def _rows(windows: Windows) -> tuple[Array, Array]:
    return np.asarray(windows.first, np.int32), np.asarray(windows.last, np.int32)


def _round_up(number: int, multiple: int) -> int:
    return math.ceil(number / multiple) * multiple
