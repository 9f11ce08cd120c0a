"""Keras's `Bidirectional(LSTM)`, with both directions in one loop."""

from collections.abc import Sequence

import tensorflow as tf

from searchrun_trainer.models.convolution import Tensor


def bidirectional_lstm(x: Tensor, weights: Sequence[Tensor]) -> Tensor:
    """From (time, window, channel) to each direction's last output, as (window, unit)."""
    kernel, recurrent, bias = (tf.stack(weights[part::3]) for part in range(3))
    inputs = tf.stack([x, x[::-1]], axis=1) @ kernel + bias[:, None]

    def step(state: tuple[Tensor, Tensor], arriving: Tensor) -> tuple[Tensor, Tensor]:
        output, cell = state
        admit, keep, news, show = tf.split(arriving + output @ recurrent, 4, axis=2)
        cell = tf.sigmoid(keep) * cell + tf.sigmoid(admit) * tf.tanh(news)
        return tf.sigmoid(show) * tf.tanh(cell), cell

    zeros = tf.zeros((2, x.shape[1], recurrent.shape[1]))
    outputs, _ = tf.scan(step, inputs, (zeros, zeros))
    return tf.concat(tf.unstack(outputs[-1]), axis=1)
