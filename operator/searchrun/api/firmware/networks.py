"""A network's share of a model's C."""

from collections.abc import Iterator
from typing import NamedTuple

from searchrun.api.firmware.parts import (
    FLOAT_BYTES,
    LIBM_CALL,
    NotCompilableError,
    Parts,
    WeightType,
)
from searchrun.api.layers import (
    BidirectionalLstm,
    Bypass,
    Convolution,
    Dense,
    Flatten,
    Layer,
    MaxPooling,
    Network,
)

_MATRIX_BYTES = 44  # its description, and the call that passes it
_DOT_START = 5  # operations


class PlacedLayer(NamedTuple):
    """A network works in two buffers, numbered 0 and 1. The first is its input."""

    layer: Layer
    source: int
    target: int
    length: int
    channels: int
    """With `length`, of its input."""


class Buffers(NamedTuple):
    """Their sizes, in numbers."""

    first: int
    second: int


def place_layers(network: Network) -> Iterator[PlacedLayer]:
    source, length, channels = 0, network.window, network.channels
    for layer in network.layers:
        moves = isinstance(layer, Convolution | Dense | BidirectionalLstm)
        target = 1 - source if moves else source
        yield PlacedLayer(layer, source, target, length, channels)
        source = target
        length, channels = layer.output_shape(length, channels)


def buffers_of(network: Network) -> Buffers:
    """The last layer writes to its caller's outputs."""
    sizes = [network.window * network.channels, 0]
    for layer, source, target, length, channels in list(place_layers(network))[:-1]:
        length, channels = layer.output_shape(length, channels)
        sizes[target] = max(sizes[target], length * channels)
        if isinstance(layer, Bypass):
            sizes[1 - source] = max(sizes[1 - source], layer.units)
        if isinstance(layer, BidirectionalLstm):  # its cells and four gates follow its outputs
            sizes[target] = max(sizes[target], 7 * layer.units)
    return Buffers(*sizes)


def network_parts(network: Network, weights: WeightType) -> Parts:
    """With its input, on its caller's stack."""
    total = Parts(flash_bytes=_weight_bytes(network, weights))
    for placed in place_layers(network):
        total += _layer_parts(placed)
    if sum(isinstance(layer, Convolution) for layer in network.layers) > 1:
        total += Parts(kernels=("several_convolutions",))
    return total.called_with(sum(buffers_of(network)))


def _weight_bytes(network: Network, weights: WeightType) -> int:
    """Biases stay floats, and eight-bit weights have a scale for each output."""
    matrices = [shape for shape in network.weight_shapes if len(shape) > 1]
    total = _MATRIX_BYTES * len(matrices)
    if weights == "float32":
        return total + FLOAT_BYTES * network.parameters
    biases = sum(shape[0] for shape in network.weight_shapes if len(shape) == 1)
    scales = sum(shape[-1] for shape in matrices)
    return total + network.parameters - biases + FLOAT_BYTES * (biases + scales)


def _layer_parts(placed: PlacedLayer) -> Parts:
    match layer := placed.layer:
        case Convolution():
            outputs = layer.length * layer.branches * layer.outputs
            before, after = (layer.kernel - 1) // 2, layer.kernel // 2
            taps = sum(
                min(step, before) + 1 + min(layer.length - 1 - step, after)
                for step in range(layer.length)
            )
            products = taps * layer.branches * layer.outputs * (layer.inputs + _DOT_START)
            return Parts(kernels=("convolution",), operations=products + _DOT_START * outputs)
        case MaxPooling():
            return Parts(kernels=("max_pooling",), operations=placed.length * placed.channels)
        case BidirectionalLstm():
            gate = layer.inputs + layer.units + 2 * _DOT_START
            unit = 4 * gate + 5 * LIBM_CALL
            kernels = ("dense", "errno", "exponential", "lstm")
            return Parts(kernels=kernels, operations=2 * layer.length * layer.units * unit)
        case Bypass():
            return _dense_parts(layer.hidden[0]) + _dense_parts(layer.hidden[1])
        case Dense():
            return _dense_parts(layer)
        case Flatten():
            return Parts()
    raise NotCompilableError(f"there is no C for a layer of the kind {layer.kind}")


def _dense_parts(layer: Dense) -> Parts:
    return Parts(kernels=("dense",), operations=layer.outputs * (layer.inputs + _DOT_START))
