"""The training loop: a whole epoch in one call, on data that stays on the device."""

import numpy as np
import tensorflow as tf

from searchrun.api.layers import Network
from searchrun_trainer.data.dataset import Array, aligned
from searchrun_trainer.data.windows import Windows
from searchrun_trainer.networks.activations import Tensor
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
        self._graphs = graphs_of(network, compiled, training_set.plain_adam)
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
        """One pass over the windows, in their order, minimising the mean squared error."""
        training_set = self.training_set
        most = max(len(fold.training) for fold in training_set.folds)
        size = min(batch_size, most)
        slices = -(-size * self._network.window // _TRAINING_ROWS)
        places: Array = np.arange(-(-most // size) * size).reshape(-1, size)
        places = np.pad(places, ((0, 0), (0, -size % slices)), constant_values=most)
        places = places.reshape(len(places), slices, -1)
        padded = windows[places % len(windows)]
        known = (places < len(windows))[..., None] & ~np.isnan(padded.labels)
        shares = known / np.maximum(known.sum(axis=(1, 2, 3), keepdims=True), 1)
        shifts = None
        if training_set.jitter is not None:
            shifts = training_set.jitter * rng.standard_normal(
                (*places.shape, len(training_set.jitter)), np.float32
            )
        labels = np.nan_to_num(padded.labels) / np.float32(training_set.label_scale)
        batches = Batches(padded.first, padded.last, labels, shares.astype(np.float32), shifts)
        count = np.array(-(-len(windows) // size), np.int32)
        trained: OptimiserState = self._graphs.train(
            OptimiserState(*map(tf.convert_to_tensor, state)),
            self._source,
            batches,
            count,
            np.array(rate, np.float32),
        )
        return trained

    def predict(self, weights: Tensor, windows: Windows) -> Array:
        """As (window, output)."""
        most = max(len(windows), *(len(fold.validation) for fold in self.training_set.folds))
        count = -(-most // max(16, _PREDICTION_ROWS // self._network.window))
        size = -(-most // count // 16) * 16 or 16
        padded = windows[np.arange(-(-most // size) * size).reshape(-1, size) % len(windows)]
        outputs = self._graphs.predict(weights, self._source, padded.first, padded.last)
        flat: Array = np.asarray(outputs).reshape(padded.last.size, -1)
        return flat[: len(windows)] * np.float32(self.training_set.label_scale)
