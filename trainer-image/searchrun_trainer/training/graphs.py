"""A network's TensorFlow graphs. They hold no data, so trials of one shape share them."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import tensorflow as tf

from searchrun.api.layers import Network
from searchrun_trainer.networks.activations import Tensor
from searchrun_trainer.networks.network import forward, unflatten
from searchrun_trainer.training.amsgrad import OptimiserState
from searchrun_trainer.training.batches import Batches, DeviceWindows, ValidationBatches
from searchrun_trainer.training.losses import Loss
from searchrun_trainer.training.sources import Source


class Compilation(NamedTuple):
    """What XLA compiles. TensorFlow's own executor runs the rest."""

    shuffling: bool
    training: bool
    validation: bool


class _Graphs:
    def __init__(self, network: Network, loss: Loss, plain_adam: bool, xla: Compilation) -> None:
        self._network, self._loss, self._plain_adam = network, loss, plain_adam
        self.shuffle = _shuffle_graph(xla.shuffling)
        self.train = _as_graph(self._train, xla.training)
        self.predict = _as_graph(self._predict, xla.validation)

    def _train(
        self,
        state: OptimiserState,
        source: Source,
        batches: Batches,
        jitter: Tensor | None,
        rate: Tensor,
    ) -> Tensor:
        """The number of steps is a constant, so a GPU need not ask the host whether to go on."""
        count, slices, _ = batches.last.shape

        def train_batch(batch: Tensor, state: OptimiserState) -> tuple[Tensor, OptimiserState]:
            def gradient(part: Tensor) -> Tensor:
                first, last, labels, shares = (array[batch, part] for array in batches)
                weights = unflatten(self._network, state.weights)
                x = source.gather(first, last)
                x = x if jitter is None else x + jitter[batch, part]
                losses = self._loss(forward(self._network, weights, x), labels)
                gradients = tf.gradients(losses, weights, grad_ys=shares)
                return tf.concat([tf.reshape(g, (g.shape[0], -1)) for g in gradients], axis=1)

            total = _sum(gradient, slices, state.weights)
            return batch + 1, state.step(total, rate, self._plain_adam)

        return tf.while_loop(lambda batch, _: batch < count, train_batch, (0, state))[1]

    def _predict(self, flat: Tensor, source: Source, batches: ValidationBatches) -> Tensor:
        """As (batch, output, place)."""

        def predict_batch(batch: ValidationBatches) -> Tensor:
            weights = unflatten(self._network, tf.gather(flat, batch.fold[None]))
            return forward(self._network, weights, source.gather(batch.first, batch.last))[0]

        if batches.fold.shape[0] == 1:
            return predict_batch(ValidationBatches(*(array[0] for array in batches)))[None]
        return tf.map_fn(predict_batch, batches, fn_output_signature=tf.float32)


graphs_of = cache(_Graphs)  # unbounded, since a fork ends once it has grown


@cache
def _shuffle_graph(compiled: bool) -> Callable[..., Tensor]:
    """It is the same for every network."""
    return _as_graph(DeviceWindows.shuffled, compiled)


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
