"""A model of the life left, in C."""

import math
from typing import NamedTuple

from searchrun.api.firmware.members import fleet_window_parts
from searchrun.api.firmware.networks import buffers_of, network_parts
from searchrun.api.firmware.parts import NotCompilableError, Parts
from searchrun_trainer.export.c.clock import add_bins, add_zone
from searchrun_trainer.export.c.literals import as_float
from searchrun_trainer.export.c.network import declare_network
from searchrun_trainer.export.c.program import Program
from searchrun_trainer.export.c.readings import add_readings
from searchrun_trainer.export.c.trees import add_trees
from searchrun_trainer.portable.limits import too_short
from searchrun_trainer.portable.rul.calibration import RulCalibration
from searchrun_trainer.portable.rul.contract import (
    FIRST_ROWS,
    OUT_OF_REGIME,
    STARTS_WORN,
    FleetContract,
)
from searchrun_trainer.portable.rul.members import (
    AgeCurve,
    BoostedTrees,
    LinearModel,
    RulMember,
    RulNetwork,
)
from searchrun_trainer.portable.rul.model import RulModel
from searchrun_trainer.portable.rul.threshold import FIRST_READINGS
from searchrun_trainer.portable.rul.timing import LIKE, Timing
from searchrun_trainer.portable.rul.windows import AgeChannel, FirstSignals, RegimeScaling
from searchrun_trainer.portable.zones import DAY

_TOO_DENSE = "its readings are closer than the model's step, and it keeps too few of them"


class _Call(NamedTuple):
    function: str
    weight: float


class _Gaps(NamedTuple):
    """Times from one reading to the next, in steps."""

    finest: float
    coarsest: float
    hole: float
    widest: float


class _RegimeLimits(NamedTuple):
    scaling: str
    low: str
    high: str


class _Intervals(NamedTuple):
    levels: str
    lower: str
    upper: str


class _Risks(NamedTuple):
    levels: str
    failing: str
    residuals: str
    quantiles: str


def add_shared(program: Program, model: RulModel) -> None:
    """All but its members."""
    add_readings(program, model)
    program.use("rul", "median", "interpolation", operations=120)
    program.context["outputs"] = 1
    program.state.add("float", "scaled", shape=(len(model.inputs.signals),), history="MODEL_ROWS")
    _add_timing(program, model)
    _add_checks(program, model.inputs)
    _add_calibration(program, model.calibration)


def add_members(program: Program, model: RulModel) -> None:
    program.context["members"] = [
        _Call(_member_function(program, model.inputs, member), member.weight)
        for member in model.members
    ]


def density_of(timing: Timing) -> float:
    """The readings to keep for each step of a window. More come if their times are irregular."""
    is_regular = math.isclose(timing.finest, timing.longest_gap, rel_tol=1e-3)
    return 1 if is_regular or not timing.step else min(LIKE * timing.step / timing.finest, 2)


def _add_timing(program: Program, model: RulModel) -> None:
    inputs, timing = model.inputs, model.inputs.timing
    step = timing.step or 1
    program.context |= {
        "timing": timing,
        "step": step,
        "time_unit": DAY if inputs.dated else 1,
        "counts_from_zero": inputs.age_is_time or inputs.age_column in inputs.time_columns,
        "gaps": _Gaps(
            finest=timing.finest / LIKE / step,
            coarsest=timing.coarsest * LIKE / step,
            hole=timing.longest_gap * LIKE / step,
            widest=timing.widest_gap(model.spacing) / step,
        ),
    }
    program.reasons["TOO_SHORT"] = too_short(model.history)
    program.reasons["TOO_SPARSE"] = timing.sparse_reason(model.spacing)
    program.reasons["TOO_DENSE"] = _TOO_DENSE
    program.state.add("double", "born")
    program.state.add("float", "gaps", history="MODEL_ROWS")
    program.seen.add("double", "first_time", "time")
    program.seen.add("int32_t", "unusual_gaps")
    program.seen.add("uint8_t", "has_holes")
    program.context["bins"] = None
    if resampling := inputs.spelling.resampling:
        if resampling.how == "sum":
            raise NotCompilableError(
                "a fleet's summed bins cannot be compiled, since whether one is whole is told "
                "from the entire table; use another data.resample.how, or sum before training"
            )
        add_zone(program, inputs.spelling.zone)
        add_bins(program, resampling, len(inputs.signals))
        program.state.add(program.seen, "before_latest")


def _add_checks(program: Program, inputs: FleetContract) -> None:
    signals = len(inputs.signals)
    program.context["regimes"] = None
    if limits := inputs.regime_limits:
        program.use("regimes", operations=2 * limits.scaling.centroids.size + 6 * signals)
        program.seen.add("int32_t", "regime", "regime_status")
        program.seen.add("float", "last_in_regime", shape=(signals,))
        program.reasons["OUT_OF_REGIME"] = OUT_OF_REGIME
        program.context["regimes"] = _RegimeLimits(
            _regime_scaling(program, limits.scaling),
            program.array("lowest_in_regime", limits.low),
            program.array("highest_in_regime", limits.high),
        )
    if inputs.wear_check:
        program.use("wear", "dot")
        program.count(Parts().called_with(signals))
        program.reasons["STARTS_WORN"] = STARTS_WORN
        program.seen.add("float", "wear")
        program.context["wear_weights"] = program.array("wear_weights", inputs.wear_check.weights)
        program.context["first_rows"] = FIRST_ROWS
    if inputs.threshold:
        program.use("threshold")
        program.reasons["LIFE_ENDED"] = inputs.threshold.reason
        program.seen.add("int32_t", "readings_beyond", "rows_to_failure")
    if inputs.threshold and inputs.threshold.relative:
        program.use("relative_threshold", "double_product")
        program.seen.add("float", "limit")
        program.seen.add("int32_t", "first_count")
        program.seen.add("float", "first_values", shape=(FIRST_READINGS,))
        program.seen.add("int32_t", "first_rows", shape=(FIRST_READINGS,))
        program.context["first_readings"] = FIRST_READINGS


def _add_calibration(program: Program, calibration: RulCalibration) -> None:
    program.context["intervals"] = _Intervals(
        program.array("levels", calibration.levels),
        program.array("lower_ends", calibration.lower),
        program.array("upper_ends", calibration.upper),
    )
    if calibration.ages:
        program.reasons["TOO_OLD"] = calibration.ages.reason
    if risks := calibration.risks:
        program.use("risk")
        program.context["risks"] = _Risks(
            program.array("risk_levels", risks.levels),
            program.array("failing", risks.failing),
            program.array("residuals", risks.residuals.T),
            program.array("quantiles", risks.QUANTILES),
        )


def _regime_scaling(program: Program, scaling: RegimeScaling) -> str:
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


def _member_function(program: Program, inputs: FleetContract, member: RulMember) -> str:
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
        regimes=_regime_scaling(program, regimes) if regimes else "NULL",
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
