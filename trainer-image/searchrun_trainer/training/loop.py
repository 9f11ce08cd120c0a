"""The training loop: a whole epoch in one call, on data that stays on the device."""

import numpy as np
import tensorflow as tf

from searchrun.api.layers import Network
from searchrun_trainer.data.dataset import Array, aligned
from searchrun_trainer.data.windows import Lesson, Windows
from searchrun_trainer.networks.activations import Tensor
from searchrun_trainer.training.amsgrad import State
from searchrun_trainer.training.graphs import Batches, Source, graphs_of

_PREDICTION_ROWS = 16_384  # windows times their length, in one batch of a validation pass
_TRAINING_ROWS = 32_768  # more leave the CPU's cache, so a batch's gradient is summed in slices


class Loop:
    """Trains and runs one network. All folds are padded to one shape, which is traced once."""

    def __init__(self, network: Network, lesson: Lesson, compiled: bool = True) -> None:
        """`compiled` is by XLA; otherwise TensorFlow's own executor runs the graph."""
        self._network, self.lesson = network, lesson
        self._graphs = graphs_of(network, compiled, lesson.plain_adam)
        shared = tf.experimental.dlpack.from_dlpack(aligned(lesson.series).__dlpack__())
        offsets = lesson.spacing * np.arange(1 - network.window, 1, dtype=np.int32)[:, None]
        self._source = Source(tf.identity(shared), tf.constant(offsets))  # on the GPU, if any

    def train_epoch(
        self, state: State, windows: Windows, batch_size: int, rate: float, rng: np.random.Generator
    ) -> State:
        """One pass over the windows, in their order, minimising the mean squared error."""
        lesson = self.lesson
        most = max(len(fold.training) for fold in lesson.folds)
        size = min(batch_size, most)
        slices = -(-size * self._network.window // _TRAINING_ROWS)
        places: Array = np.arange(-(-most // size) * size).reshape(-1, size)
        places = np.pad(places, ((0, 0), (0, -size % slices)), constant_values=most)
        places = places.reshape(len(places), slices, -1)
        padded = windows[places % len(windows)]
        known = (places < len(windows))[..., None] & ~np.isnan(padded.labels)
        shares = known / np.maximum(known.sum(axis=(1, 2, 3), keepdims=True), 1)
        shifts = None
        if lesson.jitter is not None:
            shifts = lesson.jitter * rng.standard_normal(
                (*places.shape, len(lesson.jitter)), np.float32
            )
        labels = np.nan_to_num(padded.labels) / np.float32(lesson.label_scale)
        batches = Batches(padded.first, padded.last, labels, shares.astype(np.float32), shifts)
        count = np.array(-(-len(windows) // size), np.int32)
        trained: State = self._graphs.train(
            State(*map(tf.convert_to_tensor, state)),
            self._source,
            batches,
            count,
            np.array(rate, np.float32),
        )
        return trained

    def predict(self, weights: Tensor, windows: Windows) -> Array:
        """As (window, output)."""
        most = max(len(windows), *(len(fold.held_out) for fold in self.lesson.folds))
        count = -(-most // max(16, _PREDICTION_ROWS // self._network.window))
        size = -(-most // count // 16) * 16 or 16
        padded = windows[np.arange(-(-most // size) * size).reshape(-1, size) % len(windows)]
        outputs = self._graphs.predict(weights, self._source, padded.first, padded.last)
        flat: Array = np.asarray(outputs).reshape(padded.last.size, -1)
        return flat[: len(windows)] * np.float32(self.lesson.label_scale)
