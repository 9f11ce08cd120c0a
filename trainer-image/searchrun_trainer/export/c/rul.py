"""A model of the life left, in C."""

from typing import NamedTuple

from searchrun.api.firmware.parts import NotCompilableError, Parts
from searchrun_trainer.export.c.clock import add_bins, add_zone
from searchrun_trainer.export.c.program import Program
from searchrun_trainer.export.c.readings import add_readings
from searchrun_trainer.export.c.rul_members import member_function, regime_scaling
from searchrun_trainer.portable.limits import too_short
from searchrun_trainer.portable.rul.calibration import RulCalibration
from searchrun_trainer.portable.rul.contract import (
    FIRST_ROWS,
    OUT_OF_REGIME,
    STARTS_WORN,
    FleetContract,
)
from searchrun_trainer.portable.rul.model import RulModel
from searchrun_trainer.portable.rul.threshold import FIRST_READINGS
from searchrun_trainer.portable.rul.timing import LIKE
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
        _Call(member_function(program, model.inputs, member), member.weight)
        for member in model.members
    ]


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
            regime_scaling(program, limits.scaling),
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
