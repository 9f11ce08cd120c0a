"""A network as a function of C, which calls a kernel for each layer."""

from collections.abc import Iterator, Sequence
from itertools import islice

from searchrun.api.firmware.networks import PlacedLayer, buffers_of, place_layers
from searchrun.api.layers import BidirectionalLstm, Bypass, Convolution, Dense, MaxPooling
from searchrun_trainer.export.c.program import Program, function_text
from searchrun_trainer.export.quantisation import quantise
from searchrun_trainer.portable.arrays import Array

_PARAMETERS = "float *first, float *outputs"
_BUFFERS = ("first", "second")


def declare_network(program: Program, name: str) -> str:
    """Its function's name. That works in the buffer of its input, which needs room for it."""
    if name not in program.network_functions:
        function = program.network_functions[name] = program.fresh("network")
        program.definitions.append(f"static void {function}({_PARAMETERS});")
    if len(program.network_functions) > 1:
        program.use("several_networks")
        if "convolution" in program.parts.kernels:
            program.use("several_convolutions")
    return program.network_functions[name]


def define_network(program: Program, name: str, weights: Sequence[Array]) -> None:
    network, rest = program.target.networks[name], iter(weights)
    second = buffers_of(network).second
    lines = [f"float second[{second}];"] if second else []
    layers = list(place_layers(network))
    for placed in layers:
        own = list(islice(rest, len(placed.layer.weight_shapes)))
        target = "outputs" if placed is layers[-1] else _BUFFERS[placed.target]
        lines += _calls(program, placed, own, target)
    function = program.network_functions[name]
    program.definitions.append(function_text("void", function, _PARAMETERS, lines))


def _calls(
    program: Program, placed: PlacedLayer, weights: Sequence[Array], target: str
) -> Iterator[str]:
    source, other = _BUFFERS[placed.source], _BUFFERS[1 - placed.source]
    match layer := placed.layer:
        case Convolution():
            sizes = f"{layer.length}, {layer.kernel}, {layer.branches}"
            yield f"convolve({_matrix(program, *weights)}, {sizes}, {source}, {target});"
        case MaxPooling():
            yield f"pool({source}, {placed.length}, {placed.channels});"
        case Dense():
            yield f"dense({_matrix(program, *weights)}, {layer.relu:d}, {source}, {target});"
        case Bypass():
            yield f"dense({_matrix(program, *weights[:2])}, 1, {source}, {other});"
            yield f"dense({_matrix(program, *weights[2:])}, 1, {other}, {source} + {layer.inputs});"
        case BidirectionalLstm():
            for backwards in (0, 1):
                kernel, recurrent, biases = weights[3 * backwards : 3 * backwards + 3]
                matrices = f"{_matrix(program, kernel, biases)}, {_matrix(program, recurrent)}"
                places = f"{target} + {backwards * layer.units}, {target} + {2 * layer.units}"
                yield f"lstm({matrices}, {source}, {layer.length}, {backwards}, {places});"


def _matrix(program: Program, weights: Array, biases: Array | None = None) -> str:
    columns = weights.reshape(-1, weights.shape[-1])
    if program.target.weights == "int8":
        integers, scales = quantise(columns, input_axes=(0,))
        stored = program.array("weights", integers.T, "int8_t", counted=False)
        scaled_by = program.array("scales", scales, counted=False)
    else:
        stored, scaled_by = program.array("weights", columns.T, counted=False), "NULL"
    return program.struct(
        "matrix",
        "layer",
        rows=columns.shape[1],
        columns=columns.shape[0],
        weights=stored,
        scales=scaled_by,
        biases=program.array("biases", () if biases is None else biases, counted=False),
    )
