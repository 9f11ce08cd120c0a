"""A network's layers, described once: the engine counts them and the trainer builds them."""

import math
from dataclasses import dataclass

Shapes = list[tuple[int, ...]]


@dataclass(frozen=True)
class Convolution:
    """A 1-D convolution with "same" padding, stride 1 and ReLU, then max pooling by `pool`.

    Each of the `branches` has `inputs` and `outputs` channels of its own.
    """

    inputs: int
    outputs: int
    kernel: int
    branches: int = 1
    pool: int = 1

    @property
    def shapes(self) -> Shapes:
        outputs = self.branches * self.outputs
        return [(self.kernel, self.inputs, outputs), (outputs,)]


@dataclass(frozen=True)
class BidirectionalLstm:
    """It gives the last output of each direction."""

    inputs: int
    units: int

    @property
    def shapes(self) -> Shapes:
        gates = 4 * self.units
        return [(self.inputs, gates), (self.units, gates), (gates,)] * 2


@dataclass(frozen=True)
class Dense:
    inputs: int
    outputs: int

    @property
    def shapes(self) -> Shapes:
        return [(self.inputs, self.outputs), (self.outputs,)]


Layer = Convolution | BidirectionalLstm | Dense


@dataclass(frozen=True)
class Network:
    """Convolutions, an LSTM or neither over a window, flattened, then dense layers, of which all
    but the last have ReLU."""

    window: int
    channels: int
    convolutions: tuple[Convolution, ...]
    dense: tuple[Dense, ...]
    lstm: BidirectionalLstm | None = None

    @property
    def layers(self) -> list[Layer]:
        return [*self.convolutions, *([self.lstm] if self.lstm else []), *self.dense]

    @property
    def weight_shapes(self) -> Shapes:
        """As Keras orders and shapes them."""
        return [shape for layer in self.layers for shape in layer.shapes]

    @property
    def parameters(self) -> int:
        return sum(map(math.prod, self.weight_shapes))

    @property
    def relus(self) -> int:
        count, length = sum(layer.outputs for layer in self.dense[:-1]), self.window
        for layer in self.convolutions:
            count += length * layer.branches * layer.outputs
            length = -(-length // layer.pool)
        return count

    @property
    def is_plain(self) -> bool:
        """Whether its convolutions are alike enough to be computed by way of the DFT."""
        forms = {(layer.kernel, layer.branches, layer.pool) for layer in self.convolutions}
        return len(forms) == 1 and forms.pop()[1:] == (1, 1)

    @property
    def multiplications(self) -> int:
        """Roughly what one window costs the trainer."""
        count, length = sum(layer.inputs * layer.outputs for layer in self.dense), self.window
        for layer in self.convolutions:
            products = (3 if self.is_plain else layer.kernel) * layer.inputs * layer.outputs
            count += length * layer.branches * (50 * (layer.inputs + layer.outputs) + products)
            length = -(-length // layer.pool)
        return count + (length * sum(map(math.prod, self.lstm.shapes)) if self.lstm else 0)
