"""Each member of a model of the life left as a function of C, from a life to a number."""

import math
from typing import NamedTuple

from searchrun.api.firmware.members import fleet_window_parts
from searchrun.api.firmware.networks import buffers_of, network_parts
from searchrun.api.firmware.parts import NotCompilableError, Parts
from searchrun_trainer.export.c.literals import as_float
from searchrun_trainer.export.c.network import declare_network
from searchrun_trainer.export.c.program import Program
from searchrun_trainer.export.c.trees import add_trees
from searchrun_trainer.portable.rul.contract import (
    FleetContract,
)
from searchrun_trainer.portable.rul.members import (
    AgeCurve,
    BoostedTrees,
    LinearModel,
    RulMember,
    RulNetwork,
)
from searchrun_trainer.portable.rul.timing import LIKE, Timing
from searchrun_trainer.portable.rul.windows import AgeChannel, FirstSignals, RegimeScaling


def regime_scaling(program: Program, scaling: RegimeScaling) -> str:
    return program.struct(
        "regime_scaling",
        "regimes",
        count=len(scaling.centroids),
        conditions=len(scaling.condition_columns),
        signals=scaling.center.shape[1],
        columns=program.array("condition_columns", scaling.condition_columns, "int16_t"),
        centroids=program.array("centroids", scaling.centroids),
        center=program.array("regime_center", scaling.center),
        gain=program.array("regime_gain", scaling.gain),
    )


def member_function(program: Program, inputs: FleetContract, member: RulMember) -> str:
    window = member.window
    signals, regimes, typical_life = len(inputs.signals), None, 0.0
    for step in window.preprocessing:
        match step:
            case FirstSignals():
                signals = step.count
            case RegimeScaling():
                regimes = step
            case AgeChannel():
                typical_life = step.typical_life
    shape = program.struct(
        "window_shape",
        "window",
        length=window.length,
        spacing=window.spacing,
        signals=signals,
        regimes=regime_scaling(program, regimes) if regimes else "NULL",
        typical_life=as_float(typical_life),
    )
    if regimes:  # a model of format 1 has them without their limits
        program.use("regimes")
    centroid_numbers = regimes.centroids.size if regimes else 0
    density = density_of(inputs.timing)
    program.count(
        fleet_window_parts(window.length, window.spacing, signals, centroid_numbers, density)
    )
    room, lines = _from_window(program, member, signals + bool(typical_life))
    lines = [f"float window[{room}];", f"gather_window(life, {shape}, window);", *lines]
    return program.function("float", "member", "const life_grid *life", lines)


class _Body(NamedTuple):
    room: int
    """The numbers that it needs in `window`."""
    lines: list[str]


def _from_window(program: Program, member: RulMember, channels: int) -> _Body:
    length = member.window.length
    size, features = length * channels, 3 * channels
    summarising = Parts(kernels=("summaries",), operations=4 * size).called_with(size + features)
    summarise = [
        f"float summaries[{features}];",
        f"summarise(window, {length}, {channels}, summaries);",
    ]
    match member:
        case RulNetwork():
            network = program.target.network(member.network, length, channels, outputs=1)
            program.count(network_parts(network, program.target.weights))
            call = f"{declare_network(program, member.network)}(window, &output);"
            return _Body(buffers_of(network).first, ["float output;", call, "return output;"])
        case LinearModel():
            program.count(summarising + Parts(kernels=("dot",), operations=features))
            product = (
                f"dot({program.array('coefficients', member.coefficients)}, summaries, {features})"
            )
            return _Body(size, [*summarise, f"return {as_float(member.intercept)} + {product};"])
        case BoostedTrees():
            trees = add_trees(program, member.trees)
            program.count(summarising + trees.parts)
            total = f"{as_float(member.intercept)} + sum_of_trees({trees.pointer}, summaries)"
            return _Body(size, [*summarise, f"return {total};"])
        case AgeCurve():
            program.count(Parts(operations=len(member.ages)).called_with(size))
            ages, lives = (
                program.array("ages", member.ages),
                program.array("lives", member.life_left),
            )
            curve = f"{ages}, {lives}, {len(member.ages)}"
            return _Body(size, [f"return interpolate(window[{size - 1}], {curve});"])
    raise NotCompilableError(f"there is no C for the kind {member.kind}")


def density_of(timing: Timing) -> float:
    """The readings to keep for each step of a window. More come if their times are irregular."""
    is_regular = math.isclose(timing.finest, timing.longest_gap, rel_tol=1e-3)
    return 1 if is_regular or not timing.step else min(LIKE * timing.step / timing.finest, 2)
