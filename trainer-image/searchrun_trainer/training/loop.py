"""The training loop: a whole epoch in one call, on data that stays on the device."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import tensorflow as tf

from searchrun.api.network import Network
from searchrun_trainer.data.dataset import Array, aligned
from searchrun_trainer.data.windows import Lesson, Windows
from searchrun_trainer.models.convolution import Tensor
from searchrun_trainer.models.network import activations
from searchrun_trainer.training.amsgrad import State, unflatten

_PREDICTION_ROWS = 16_384  # windows times their length, in one batch of a validation pass
_TRAINING_ROWS = 32_768  # more leave the CPU's cache, so a batch's gradient is summed in slices


class _Batches(NamedTuple):
    """Each as (batch, slice, window, ...)."""

    first: Tensor
    last: Tensor
    labels: Tensor
    shares: Tensor
    """Of each label in its batch's loss; 0 for padding and for gaps."""
    shifts: Tensor


class Loop:
    """Trains and runs one network. All folds are padded to one shape, which is traced once."""

    def __init__(self, network: Network, lesson: Lesson, compiled: bool = True) -> None:
        """`compiled` is by XLA; otherwise TensorFlow's own executor runs the graph."""
        self._network, self.lesson = network, lesson
        self._train = _as_graph(self._train_batches, compiled)
        self._predict = _as_graph(self._predict_batches, compiled)
        shared = tf.experimental.dlpack.from_dlpack(aligned(lesson.series).__dlpack__())
        self._series = tf.identity(shared)  # moves it to the GPU, if there is one
        self._offsets = lesson.spacing * np.arange(1 - network.window, 1, dtype=np.int32)[:, None]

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
        shifts = np.zeros((*places.shape[:2], 1, 1), np.float32)
        if lesson.jitter is not None:
            shifts = lesson.jitter * rng.standard_normal(
                (*places.shape, len(lesson.jitter)), np.float32
            )
        labels = np.nan_to_num(padded.labels) / np.float32(lesson.label_scale)
        batches = _Batches(padded.first, padded.last, labels, shares.astype(np.float32), shifts)
        count = np.array(-(-len(windows) // size), np.int32)
        trained: State = self._train(
            State(*map(tf.convert_to_tensor, state)),
            self._series,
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
        outputs = self._predict(weights, self._series, padded.first, padded.last)
        flat: Array = np.asarray(outputs).reshape(padded.last.size, -1)
        return flat[: len(windows)] * np.float32(self.lesson.label_scale)

    def _gather(self, series: Tensor, first: Tensor, last: Tensor) -> Tensor:
        return tf.gather(series, tf.maximum(last + self._offsets, first))

    def _forward(self, weights: list[Tensor], x: Tensor) -> Tensor:
        return tf.transpose(activations(self._network, weights, x)[-1])

    def _train_batches(
        self,
        state: State,
        series: Tensor,
        batches: _Batches,
        count: Tensor,
        rate: Tensor,
    ) -> Tensor:
        def train_batch(batch: Tensor, state: State) -> tuple[Tensor, State]:
            def gradient(part: Tensor) -> Tensor:
                first, last, labels, shares, shifts = (array[batch, part] for array in batches)
                weights = unflatten(self._network, state.weights)
                x = self._gather(series, first, last)
                x = x if self.lesson.jitter is None else x + shifts
                errors = self._forward(weights, x) - labels
                gradients = tf.gradients(errors, weights, grad_ys=2 * errors * shares)
                return tf.concat([tf.reshape(g, [-1]) for g in gradients], 0)

            total = _sum(gradient, batches.last.shape[1], state.weights)
            return batch + 1, state.step(total, rate, self.lesson.plain_adam)

        return tf.while_loop(lambda batch, _: batch < count, train_batch, (0, state))[1]

    def _predict_batches(self, flat: Tensor, series: Tensor, first: Tensor, last: Tensor) -> Tensor:
        weights = unflatten(self._network, flat)
        if last.shape[0] == 1:
            return self._forward(weights, self._gather(series, first[0], last[0]))
        return tf.map_fn(
            lambda rows: self._forward(weights, self._gather(series, *rows)),
            (first, last),
            fn_output_signature=tf.float32,
        )


def _as_graph(function: Callable[..., Tensor], compiled: bool) -> Callable[..., Tensor]:
    graph: Callable[..., Tensor] = tf.function(function, jit_compile=compiled, autograph=False)
    # These operations are too small to repay being scheduled side by side.
    in_order = tf.experimental.function_executor_type("SINGLE_THREADED_EXECUTOR")
    return graph if compiled else in_order(graph)


def _sum(term: Callable[[Tensor], Tensor], count: int, like: Tensor) -> Tensor:
    if count == 1:
        return term(0)
    start = (0, tf.zeros_like(like))
    return tf.while_loop(lambda i, _: i < count, lambda i, sum: (i + 1, sum + term(i)), start)[1]
