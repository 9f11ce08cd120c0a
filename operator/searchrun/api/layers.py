"""A network as an ordered list of layers. The engine counts them, and the trainer builds them."""

import math
from dataclasses import dataclass
from typing import ClassVar

WeightShapes = list[tuple[int, ...]]

_SHORT = 10  # steps
_MOST_UNFOLDED = 64  # rows, once a sequence is copied for each tap


@dataclass(frozen=True)
class Layer:
    """A subclass holds its sizes, from which all that is counted follows."""

    kind: ClassVar[str]
    """Names the trainer's file `networks/KIND.py`, which has its forward pass and its exports."""
    recurrent: ClassVar[bool] = False
    """Whether it loops over time. Such a network is always compiled, and unrolled for LiteRT."""

    @property
    def weight_shapes(self) -> WeightShapes:
        """As Keras orders and shapes them."""
        return []

    @property
    def parameters(self) -> int:
        return sum(map(math.prod, self.weight_shapes))

    @property
    def relus(self) -> int:
        """For one window: how many of the layer's last outputs come from a ReLU."""
        return 0

    @property
    def training_cost(self) -> int:
        """Roughly what one window costs the trainer, with a multiplication as 1."""
        return 0

    def output_shape(self, length: int, channels: int) -> tuple[int, int]:
        """From those of its input. Features are a sequence of length 1."""
        return 1, length * channels


@dataclass(frozen=True)
class Convolution(Layer):
    """A 1-D convolution with "same" padding, stride 1 and ReLU."""

    length: int
    """Of the sequence."""
    inputs: int
    outputs: int
    kernel: int
    branches: int = 1
    """Each has `inputs` and `outputs` channels of its own."""
    stacked: bool = False
    """Whether it is one of a stack of like layers with one branch."""

    kind = "convolution"

    @property
    def by_toeplitz(self) -> bool:
        """Whether it is computed as one banded matrix, which pays if the band nearly fills it."""
        return self.branches == 1 and self.length < min(2 * self.kernel, _SHORT)

    @property
    def by_dft(self) -> bool:
        """Whether it is computed by way of the DFT, which pays for long kernels and windows."""
        return self.stacked and self.kernel * self.length > _MOST_UNFOLDED

    @property
    def weight_shapes(self) -> WeightShapes:
        outputs = self.branches * self.outputs
        return [(self.kernel, self.inputs, outputs), (outputs,)]

    @property
    def relus(self) -> int:
        return self.length * self.branches * self.outputs

    @property
    def training_cost(self) -> int:
        products = (3 if self.by_dft else self.kernel) * self.inputs * self.outputs
        overhead = 50 * (self.inputs + self.outputs)
        return self.length * self.branches * (overhead + products)

    def output_shape(self, length: int, channels: int) -> tuple[int, int]:
        return length, self.branches * self.outputs


@dataclass(frozen=True)
class MaxPooling(Layer):
    """Halves the sequence's length, rounding up. It follows a ReLU."""

    kind = "max_pooling"

    def output_shape(self, length: int, channels: int) -> tuple[int, int]:
        return math.ceil(length / 2), channels


@dataclass(frozen=True)
class BidirectionalLstm(Layer):
    """From a sequence to the last output of each direction, as `2 * units` features."""

    length: int
    inputs: int
    units: int

    kind = "lstm"
    recurrent = True

    @property
    def weight_shapes(self) -> WeightShapes:
        gates = 4 * self.units
        return [(self.inputs, gates), (self.units, gates), (gates,)] * 2

    @property
    def training_cost(self) -> int:
        return self.length * self.parameters

    def output_shape(self, length: int, channels: int) -> tuple[int, int]:
        return 1, 2 * self.units


@dataclass(frozen=True)
class Flatten(Layer):
    """From a sequence to features."""

    kind = "flatten"


@dataclass(frozen=True)
class Dense(Layer):
    inputs: int
    outputs: int
    relu: bool = False

    kind = "dense"

    @property
    def weight_shapes(self) -> WeightShapes:
        return [(self.inputs, self.outputs), (self.outputs,)]

    @property
    def relus(self) -> int:
        return self.outputs if self.relu else 0

    @property
    def training_cost(self) -> int:
        return self.inputs * self.outputs

    def output_shape(self, length: int, channels: int) -> tuple[int, int]:
        return 1, self.outputs


@dataclass(frozen=True)
class Bypass(Layer):
    """Two dense layers with ReLU, whose outputs follow the features that went in. A `Dense` after
    it is therefore an MLP plus a linear model."""

    inputs: int
    units: int

    kind = "bypass"

    @property
    def hidden(self) -> tuple[Dense, Dense]:
        return Dense(self.inputs, self.units, relu=True), Dense(self.units, self.units, relu=True)

    @property
    def weight_shapes(self) -> WeightShapes:
        return [shape for dense in self.hidden for shape in dense.weight_shapes]

    @property
    def relus(self) -> int:
        return self.units

    @property
    def training_cost(self) -> int:
        return sum(dense.training_cost for dense in self.hidden)

    def output_shape(self, length: int, channels: int) -> tuple[int, int]:
        return 1, self.inputs + self.units


@dataclass(frozen=True)
class Network:
    """From a window of `window` steps and `channels` channels to the outputs of its last layer,
    which is a `Dense` without ReLU."""

    window: int
    channels: int
    layers: tuple[Layer, ...]

    @property
    def outputs(self) -> int:
        (outputs,) = self.weight_shapes[-1]
        return outputs

    @property
    def weight_shapes(self) -> WeightShapes:
        return [shape for layer in self.layers for shape in layer.weight_shapes]

    @property
    def parameters(self) -> int:
        return sum(layer.parameters for layer in self.layers)

    @property
    def relus(self) -> int:
        return sum(layer.relus for layer in self.layers)

    @property
    def training_cost(self) -> int:
        return sum(layer.training_cost for layer in self.layers)

    @property
    def recurrent(self) -> bool:
        return any(layer.recurrent for layer in self.layers)
