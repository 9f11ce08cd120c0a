"""A network's layers, described once: the engine counts them and the trainer builds them."""

import math
from dataclasses import dataclass


@dataclass(frozen=True)
class Convolution:
    """A 1-D convolution with "same" padding, stride 1 and ReLU."""

    inputs: int
    outputs: int
    kernel: int

    @property
    def kernel_shape(self) -> tuple[int, ...]:
        return (self.kernel, self.inputs, self.outputs)


@dataclass(frozen=True)
class Dense:
    inputs: int
    outputs: int

    @property
    def kernel_shape(self) -> tuple[int, ...]:
        return (self.inputs, self.outputs)


@dataclass(frozen=True)
class Network:
    """Convolutions over a window, flattened, then dense layers; all but the last have ReLU."""

    window: int
    convolutions: tuple[Convolution, ...]
    dense: tuple[Dense, ...]

    @property
    def weight_shapes(self) -> list[tuple[int, ...]]:
        """Each layer's kernel, then its bias, as Keras orders and shapes them."""
        layers: list[Convolution | Dense] = [*self.convolutions, *self.dense]
        return [shape for layer in layers for shape in (layer.kernel_shape, (layer.outputs,))]

    @property
    def parameters(self) -> int:
        return sum(map(math.prod, self.weight_shapes))

    @property
    def multiplications(self) -> int:
        """Roughly what one window costs the trainer, whose convolutions ignore kernel length."""
        convolutions = sum(
            self.window * (50 * (layer.inputs + layer.outputs) + 3 * layer.inputs * layer.outputs)
            for layer in self.convolutions
        )
        return convolutions + sum(layer.inputs * layer.outputs for layer in self.dense)
