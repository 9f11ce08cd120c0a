"""A network's TensorFlow graphs. They hold no data, so trials of one network share them."""

from collections.abc import Callable
from functools import cache
from typing import NamedTuple

import tensorflow as tf

from searchrun.api.layers import Network
from searchrun_trainer.networks.activations import Tensor
from searchrun_trainer.networks.network import forward, unflatten
from searchrun_trainer.training.amsgrad import OptimiserState
from searchrun_trainer.training.losses import Loss


class DeviceSeries(NamedTuple):
    series: Tensor
    offsets: Tensor
    """Of a window's rows from its last."""

    def gather(self, first: Tensor, last: Tensor) -> Tensor:
        return tf.gather(self.series, tf.maximum(last + self.offsets, first))


class Batches(NamedTuple):
    """Each as (batch, slice, window, ...)."""

    first: Tensor
    last: Tensor
    labels: Tensor
    shares: Tensor
    """Of each label in its batch's loss; 0 for padding and for gaps."""
    shifts: Tensor | None


class _Graphs:
    def __init__(self, network: Network, loss: Loss, compiled: bool, plain_adam: bool) -> None:
        self._network, self._loss, self._plain_adam = network, loss, plain_adam
        self.train = _as_graph(self._train, compiled)
        self.predict = _as_graph(self._predict, compiled)

    def _train(
        self,
        state: OptimiserState,
        source: DeviceSeries,
        batches: Batches,
        count: Tensor,
        rate: Tensor,
    ) -> Tensor:
        def train_batch(batch: Tensor, state: OptimiserState) -> tuple[Tensor, OptimiserState]:
            def gradient(part: Tensor) -> Tensor:
                first, last, labels, shares = (array[batch, part] for array in batches[:-1])
                weights = unflatten(self._network, state.weights)
                x = source.gather(first, last)
                x = x if batches.shifts is None else x + batches.shifts[batch, part]
                losses = self._loss(forward(self._network, weights, x), labels)
                gradients = tf.gradients(losses, weights, grad_ys=shares)
                return tf.concat([tf.reshape(g, [-1]) for g in gradients], 0)

            total = _sum(gradient, batches.last.shape[1], state.weights)
            return batch + 1, state.step(total, rate, self._plain_adam)

        return tf.while_loop(lambda batch, _: batch < count, train_batch, (0, state))[1]

    def _predict(self, flat: Tensor, source: DeviceSeries, first: Tensor, last: Tensor) -> Tensor:
        weights = unflatten(self._network, flat)
        if last.shape[0] == 1:
            return forward(self._network, weights, source.gather(first[0], last[0]))
        return tf.map_fn(
            lambda rows: forward(self._network, weights, source.gather(*rows)),
            (first, last),
            fn_output_signature=tf.float32,
        )


graphs_of = cache(_Graphs)  # unbounded, since a fork ends once it has grown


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
