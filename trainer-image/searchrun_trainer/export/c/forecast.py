"""A forecasting model, in C."""

from typing import NamedTuple

import numpy as np

from searchrun.api.firmware.parts import HISTORY_READ, LIBM_CALL, Parts
from searchrun_trainer.export.c.clock import add_bins, add_zone
from searchrun_trainer.export.c.forecasters import Forecasters
from searchrun_trainer.export.c.program import Program
from searchrun_trainer.export.c.readings import add_readings
from searchrun_trainer.portable.forecast.calendar import MOST_OFF_STEP
from searchrun_trainer.portable.forecast.contract import (
    NO_HOLIDAYS,
    NO_VALUE,
    SeriesContract,
    not_given,
)
from searchrun_trainer.portable.forecast.intervals import (
    ROUNDING,
    Curve,
    Intervals,
    ScaledIntervals,
    StepIntervals,
)
from searchrun_trainer.portable.forecast.model import ForecastModel
from searchrun_trainer.portable.forecast.readings import MAX_STEPS, WHOLE
from searchrun_trainer.portable.forecast.shifts import SPANS, ShiftGuard
from searchrun_trainer.portable.limits import too_short

_GIVES_WAY_AT = {
    "nothing": None,
    "recent levels": "SUDDEN_SHIFT",
    "the training levels": "LEVEL_OUT_OF_RANGE",
}


class _Call(NamedTuple):
    function: str
    weight: float
    gives_way_at: str | None
    corrects_others: bool


class _OpeningTimes(NamedTuple):
    steps: str
    ranks: str


class _Guard(NamedTuple):
    spans: str
    moves: str


class _Curve(NamedTuple):
    x: str
    y: str
    size: int


class _Ends(NamedTuple):
    lower: str
    upper: str


def add_shared(program: Program, model: ForecastModel) -> None:
    """All but its members."""
    add_readings(program, model)
    program.use("forecast", operations=100 + 8 * model.horizon)
    program.count(Parts(rows=model.inputs.history))
    program.context |= {"outputs": model.horizon, "longest_jump": 5 * MAX_STEPS}
    program.reasons["NO_VALUE"] = NO_VALUE
    program.reasons["TOO_SHORT"] = too_short(model.inputs.history)
    program.state.add("float", "values", history="MODEL_ROWS")
    program.seen.add("uint8_t", "was_negative")
    _add_calendar(program, model.inputs)
    _add_side_inputs(program, model.inputs, model.horizon)
    _add_intervals(program, model.calibration, model.horizon)
    is_unfitted = {member.relies_on for member in model.members} == {"nothing"}
    if model.guard and not is_unfitted:
        _add_guard(program, model, model.guard)


def add_members(program: Program, model: ForecastModel) -> None:
    forecasters = Forecasters(program, model)
    calls = []
    for member in model.members:
        gives_way_at = _GIVES_WAY_AT[member.relies_on] if model.guard else None
        function = forecasters.function_of(member)
        calls.append(_Call(function, member.weight, gives_way_at, member.corrects_others))
    program.context |= {"members": calls, "smoothers": forecasters.smoothers}


def _add_calendar(program: Program, inputs: SeriesContract) -> None:
    calendar, resampling = inputs.calendar, inputs.spelling.resampling
    program.reasons["OFF_STEP"] = inputs.off_step_reason
    program.state.add("double", "time", "local_time")
    program.state.add("int32_t", "start", "furthest", "strides", "single_strides")
    rewrites = add_zone(program, inputs.spelling.zone) or bool(resampling)
    program.context |= {"most_off_step": MOST_OFF_STEP, "whole_bin": WHOLE, "bins": None}
    program.context["rewrites"] = rewrites
    if rewrites:
        program.state.add(program.seen, "before_latest")
    if resampling:
        add_bins(program, resampling, len(inputs.signals))
    if calendar.step != 1:
        program.use("double_product", "double_division")
    if calendar.in_months:
        program.use("months", "floor", "double_product", "double_division", operations=60)
    if opening := calendar.opening_times:
        ranks = np.nan_to_num(opening.count_open(np.arange(opening.cycle)), nan=-1)
        program.use("opening_times", "double_product")
        program.context["opening"] = _OpeningTimes(
            program.array("open_steps", opening.open_steps, "int32_t"),
            program.array("open_ranks", ranks, "int32_t"),
        )


def _add_side_inputs(program: Program, inputs: SeriesContract, horizon: int) -> None:
    signals = len(inputs.signals)
    program.context["holiday_terms"] = inputs.holiday_terms
    if signals > 1:
        program.count(Parts(input_rows=1))
        program.state.add("float", "inputs", shape=(signals - 1,), history="MODEL_INPUT_ROWS")
    if inputs.known:
        program.use("known", operations=4 * horizon * inputs.known)
        program.reasons["NOT_GIVEN"] = not_given(horizon)
        program.state.add("float", "ahead", shape=(horizon, signals))
    if inputs.holidays:
        program.use("holidays", "floor", "double_product", "double_division", operations=150)
        program.reasons["NO_HOLIDAYS"] = NO_HOLIDAYS


def _add_intervals(program: Program, intervals: Intervals, horizon: int) -> None:
    def curve(name: str, points: Curve) -> _Curve:
        x, y = program.array(f"{name}_x", points.x), program.array(f"{name}_y", points.y)
        return _Curve(x, y, len(points.x))

    match intervals:
        case StepIntervals():
            lower = program.array("lower_ends", intervals.lower)
            upper = program.array("upper_ends", intervals.upper)
            program.context |= {"percent": 90, "step_intervals": _Ends(lower, upper)}
        case ScaledIntervals(recent=recent, scale=scale):
            operations = 7 * HISTORY_READ * recent.span + horizon * (3 * LIBM_CALL)
            if scale.exponent != 1:
                program.use("errno")
            program.use("scaled_intervals", "interpolation", operations=operations)
            program.state.add("float", "raw", shape=(recent.span + recent.period,))
            points = {"step": scale.by_step, "height": scale.by_height, "phase": scale.by_phase}
            points |= {"zeros": intervals.zeros} if intervals.zeros else {}
            program.context |= {"percent": intervals.percent, "step_intervals": None}
            program.context["rounding"] = ROUNDING
            program.context["curves"] = {name: curve(name, each) for name, each in points.items()}


def _add_guard(program: Program, model: ForecastModel, guard: ShiftGuard) -> None:
    medians = SPANS[-1] ** 2 // 3
    levels = (len(SPANS) + 1) * 2 * (HISTORY_READ + 1) * guard.before
    program.use("guard", "sorting", "errno", operations=medians + levels)
    program.count(Parts(rows=guard.before + SPANS[-1]).called_with(SPANS[-1]))
    program.context["shift_spans"] = SPANS
    program.context["guard_arrays"] = _Guard(
        program.array("shift_spans", SPANS, "int8_t"),
        program.array("largest_moves", guard.largest_moves),
    )
    program.context["fallback"] = Forecasters(program, model).fallback(guard.fallback)
