"""`Conv1D` with "same" padding, as three matrix products.

With a few dozen channels or fewer, the frameworks' convolutions reach a small part of a CPU's
matrix-product rate. Here a real DFT, written as a constant matrix, turns the convolution into one
small product for each frequency, and a second constant matrix turns the result back. The weights
are those of a plain `Conv1D`. The batch is the last axis, so every product is wide.

The DFT's cost for each row grows with the window, so a long window is cut into tiles that stand
side by side along the batch axis, and each tile borrows its margins from its neighbours.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import tensorflow as tf

from searchrun_trainer.networks.activations import Tensor, multiply
from searchrun_trainer.portable.arrays import Array

_LONGEST_UNTILED = 80
_TILE = 32


@dataclass(frozen=True)
class DftConvolver:
    """Convolutions of one kernel length over windows of one length.

    Tiles are (network, time within the tile, channel, tile and batch). The shapes alone fix the
    form, so results repeat.
    """

    window: int
    kernel: int

    @cached_property
    def tiles(self) -> int:
        if self.window <= _LONGEST_UNTILED:
            return 1
        return max(1, self.window // max(_TILE, self.kernel))

    @cached_property
    def length(self) -> int:
        return math.ceil(self.window / self.tiles)

    @property
    def _margins(self) -> tuple[int, int]:
        """How far the kernel reaches back and ahead."""
        return (self.kernel - 1) // 2, self.kernel // 2

    def tile(self, x: Tensor) -> Tensor:
        """From (network, time, channel, batch) to tiles."""
        networks, _, channels, batch = x.shape
        x = tf.pad(x, ((0, 0), (0, self.tiles * self.length - self.window), (0, 0), (0, 0)))
        x = tf.reshape(x, (networks, self.tiles, -1, batch))
        return tf.reshape(tf.transpose(x, (0, 2, 1, 3)), (networks, self.length, channels, -1))

    def untile(self, x: Tensor) -> Tensor:
        """From tiles to (network, time, channel, batch)."""
        networks, _, channels, _ = x.shape
        x = tf.reshape(x, (networks, self.length * channels, self.tiles, -1))
        x = tf.transpose(x, (0, 2, 1, 3))
        return tf.reshape(x, (networks, self.tiles * self.length, channels, -1))[:, : self.window]

    def __call__(self, x: Tensor, kernel: Tensor) -> Tensor:
        forward, rotations, inverse = self._matrices
        networks, _, inputs, outputs = kernel.shape
        frequencies, columns = len(forward) // 2, x.shape[3]
        if self.tiles > 1:
            x = self._with_margins(x)

        mixing = tf.matmul(rotations, tf.reshape(kernel, (networks, self.kernel, -1)))
        mixing = tf.transpose(tf.reshape(mixing, (-1, 2, 2, inputs, outputs)), (0, 1, 4, 2, 3))
        mixing = tf.reshape(mixing, (networks, frequencies, 2 * outputs, 2 * inputs))

        spectrum = tf.matmul(forward, tf.reshape(x, (x.shape[0], -1, inputs * columns)))
        spectrum = multiply(mixing, tf.reshape(spectrum, (-1, frequencies, 2 * inputs, columns)))
        x = tf.matmul(inverse, tf.reshape(spectrum, (networks, 2 * frequencies, -1)))
        return tf.reshape(x, (networks, self.length, outputs, columns))

    def _with_margins(self, x: Tensor) -> Tensor:
        back, ahead = self._margins
        batch = x.shape[3] // self.tiles
        if self.tiles * self.length > self.window:  # rows past the window's end must be zero
            rows = np.arange(self.tiles * self.length).reshape(self.tiles, 1, self.length).T
            x = x * np.repeat(rows < self.window, batch, axis=2).astype(np.float32)
        unpadded = [(0, 0)] * 3
        before = tf.pad(x[:, self.length - back :, :, :-batch], [*unpadded, (batch, 0)])
        after = tf.pad(x[:, :ahead, :, batch:], [*unpadded, (0, batch)])
        return tf.concat([before, x, after], axis=1)

    @cached_property
    def _matrices(self) -> tuple[Array, Array, Array]:
        """The DFT; each tap's rotation of each frequency, as a real 2 x 2 block; the inverse."""
        back, ahead = self._margins
        # The period is just long enough that nothing wraps around into the output. An odd period
        # has no Nyquist frequency to treat apart.
        if self.tiles > 1:
            times = np.arange(-back, self.length + ahead)
            period = len(times) | 1
        else:
            times = np.arange(self.length)
            period = (self.length + ahead) | 1
        frequencies = 2 * np.pi * np.arange(period // 2 + 1) / period

        def waves(at: Array) -> Array:
            angles = np.outer(frequencies, at)
            return np.stack([np.cos(angles), np.sin(angles)], axis=1)

        cos, sin = waves(np.arange(self.kernel) - back).transpose(1, 0, 2)
        rotations = np.stack([cos, sin, -sin, cos], axis=1)
        inverse = waves(np.arange(self.length)) * 2 / period
        inverse[0] /= 2
        return (
            waves(times).reshape(-1, len(times)).astype(np.float32),
            rotations.reshape(-1, self.kernel).astype(np.float32),
            inverse.reshape(-1, self.length).T.astype(np.float32),
        )
