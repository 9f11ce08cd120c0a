"""The compiled training loop: a whole epoch in one call, on data that stays on the device."""

from collections.abc import Callable

import numpy as np
import tensorflow as tf

from searchrun.api.network import Network
from searchrun_trainer.data.dataset import Dataset, aligned
from searchrun_trainer.data.fleet import Array
from searchrun_trainer.data.windows import Windows
from searchrun_trainer.models.cnn import activations
from searchrun_trainer.models.convolution import Tensor
from searchrun_trainer.training.amsgrad import State, unflatten

_PREDICTION_ROWS = 16_384  # windows times their length, in one batch of a validation pass
_TRAINING_ROWS = 32_768  # more leave the CPU's cache, so a batch's gradient is summed in slices


class Loop:
    """Trains and runs one network on one dataset."""

    def __init__(self, network: Network, dataset: Dataset) -> None:
        self._network = network
        self._label_scale = dataset.label_scale
        shared = tf.experimental.dlpack.from_dlpack(aligned(dataset.series).__dlpack__())
        self._series = tf.identity(shared)  # moves it to the GPU, if there is one
        self._train = tf.function(self._train_batches, jit_compile=True, autograph=False)
        self._predict = tf.function(self._predict_batches, jit_compile=True, autograph=False)

    def train_epoch(self, state: State, windows: Windows, batch_size: int, rate: float) -> State:
        """One pass over the windows, in their order, minimising the mean squared error."""
        batches = _in_batches(windows, batch_size)
        real = np.arange(batches.last.size).reshape(batches.last.shape) < len(windows)
        shares = (real / real.sum(axis=1, keepdims=True)).astype(np.float32)
        labels = batches.labels / np.float32(self._label_scale)
        size = shares.shape[1]
        slices = -(-size * self._network.window // _TRAINING_ROWS)
        spare = ((0, 0), (0, -size % slices))  # row 0, with no share in the loss
        inputs = [
            np.pad(array, spare).reshape(len(array), slices, -1)
            for array in (batches.first, batches.last, labels, shares)
        ]
        trained: State = self._train(
            State(*map(tf.convert_to_tensor, state)), self._series, *inputs, np.float32(rate)
        )
        return trained

    def predict(self, weights: Tensor, windows: Windows) -> Array:
        batches = _in_batches(windows, max(16, _PREDICTION_ROWS // self._network.window // 64 * 64))
        predictions = self._predict(weights, self._series, batches.first, batches.last)
        return np.asarray(predictions * self._label_scale).ravel()[: len(windows)]

    def _forward(
        self, weights: list[Tensor], series: Tensor, first: Tensor, last: Tensor
    ) -> Tensor:
        offsets = np.arange(1 - self._network.window, 1, dtype=np.int32)[:, None]
        x = tf.gather(series, tf.maximum(last + offsets, first))
        return tf.squeeze(activations(self._network, weights, x)[-1], 0)

    def _train_batches(
        self,
        state: State,
        series: Tensor,
        first: Tensor,
        last: Tensor,
        labels: Tensor,
        shares: Tensor,
        rate: Tensor,
    ) -> Tensor:
        def train_batch(batch: Tensor, state: State) -> tuple[Tensor, State]:
            def gradient(part: Tensor) -> Tensor:
                weights, at = unflatten(self._network, state.weights), (batch, part)
                errors = self._forward(weights, series, first[at], last[at]) - labels[at]
                gradients = tf.gradients(errors, weights, grad_ys=2 * errors * shares[at])
                return tf.concat([tf.reshape(g, [-1]) for g in gradients], 0)

            return batch + 1, state.step(_sum(gradient, last.shape[1], state.weights), rate)

        return tf.while_loop(lambda batch, _: batch < last.shape[0], train_batch, (0, state))[1]

    def _predict_batches(self, flat: Tensor, series: Tensor, first: Tensor, last: Tensor) -> Tensor:
        weights = unflatten(self._network, flat)
        return tf.map_fn(
            lambda rows: self._forward(weights, series, *rows),
            (first, last),
            fn_output_signature=tf.float32,
        )


def _sum(term: Callable[[Tensor], Tensor], count: int, like: Tensor) -> Tensor:
    if count == 1:
        return term(0)
    start = (0, tf.zeros_like(like))
    return tf.while_loop(lambda i, _: i < count, lambda i, sum: (i + 1, sum + term(i)), start)[1]


def _in_batches(windows: Windows, size: int) -> Windows:
    """As (batch, window). The last batch is filled up with repeats, so one shape is compiled."""
    size = min(size, len(windows))
    batches = -(-len(windows) // size)
    return windows[np.arange(batches * size).reshape(batches, size) % len(windows)]
