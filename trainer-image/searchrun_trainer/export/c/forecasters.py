"""Each kind of forecaster as a function of C, from a state to its forecasts."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from searchrun.api.firmware.members import MEMBER, lag_member_parts, series_window_parts
from searchrun.api.firmware.networks import buffers_of, network_parts
from searchrun.api.firmware.parts import HISTORY_READ, LIBM_CALL, NotCompilableError, Parts
from searchrun_trainer.export.c.literals import as_float
from searchrun_trainer.export.c.network import declare_network
from searchrun_trainer.export.c.program import Program
from searchrun_trainer.export.c.trees import add_trees
from searchrun_trainer.portable.forecast.lag_inputs import FARTHEST, INPUT_LAGS, LagInputs
from searchrun_trainer.portable.forecast.lag_members import (
    LagForecaster,
    LagNetwork,
    LagRegression,
    LagTrees,
)
from searchrun_trainer.portable.forecast.members import Forecaster, Naive
from searchrun_trainer.portable.forecast.model import ForecastModel
from searchrun_trainer.portable.forecast.panel import FourierSeason
from searchrun_trainer.portable.forecast.regressors import PROFILE_CYCLES
from searchrun_trainer.portable.forecast.single import HoltWinters, Regression, WindowNetwork
from searchrun_trainer.portable.forecast.theta import ALPHAS, Theta

_PARAMETERS = "const model_state *state, float *forecasts"
_HOLIDAY_READ = 170  # operations


class Smoother(NamedTuple):
    settings: str
    memory: str
    """Its field in the state."""


class LagSettings(NamedTuple):
    pointer: str
    parts: Parts
    """Without those that grow with the number of lags."""


class _Alphas(NamedTuple):
    name: str
    size: int


class _Outputs(NamedTuple):
    """What turns a row of lags into outputs."""

    function: str
    room: int
    """The numbers that it needs in its input."""
    parts: Parts


class Forecasters:
    def __init__(self, program: Program, model: ForecastModel) -> None:
        self._program, self._inputs, self._horizon = program, model.inputs, model.horizon
        self._side_inputs = len(model.inputs.signals) - 1 + model.inputs.holiday_terms
        self.smoothers: list[Smoother] = []

    def function_of(self, member: Forecaster) -> str:
        match member:
            case Naive():
                lines = self._naive(member)
            case Theta():
                lines = self._theta(member, is_usual=True)
            case HoltWinters():
                lines = self._smoothing(member)
            case Regression():
                lines = self._regression(member)
            case WindowNetwork():
                lines = self._window_network(member)
            case LagForecaster():
                lines = self._on_lags(member)
            case _:
                raise NotCompilableError(f"there is no C for the kind {member.kind}")
        return self._program.function("void", "member", _PARAMETERS, lines)

    def fallback(self, theta: Theta) -> str:
        """It runs only after a shift, so its operations are not counted."""
        lines = self._theta(theta, is_usual=False)
        return self._program.function("void", "fallback", _PARAMETERS, lines)

    def _naive(self, member: Naive) -> list[str]:
        self._program.count(MEMBER + self._naive_parts(member))
        call = f"naive(state, {member.period}, {member.cycles}, i + 1)"
        return [f"for (int32_t i = 0; i < MODEL_OUTPUTS; i++) forecasts[i] = {call};"]

    def _naive_parts(self, naive: Naive) -> Parts:
        operations = self._horizon * (5 + HISTORY_READ * naive.cycles)
        return Parts(kernels=("naive",), rows=naive.period * naive.cycles, operations=operations)

    def _theta(self, member: Theta, is_usual: bool) -> list[str]:
        program, length = self._program, member.period * member.cycles
        of_a_step = 3 * ALPHAS.size + (25 if member.period > 1 else 10)
        if member.zero is not None:
            program.use("multiplicative", "logarithm", "exponential", "errno")
            of_a_step += LIBM_CALL
        own = Parts(kernels=("theta",), rows=length, operations=is_usual * length * of_a_step)
        program.count(MEMBER + own.called_with(length + member.period))
        program.context["theta_alphas"] = _Alphas(program.array("alphas", ALPHAS), ALPHAS.size)
        zero = as_float(math.nan if member.zero is None else member.zero)
        settings = f"{member.period}, {member.cycles}, {as_float(member.drift)}, {zero}"
        return [
            f"float past[{length + member.period}];",
            f"theta(state, {settings}, past, forecasts);",
        ]

    def _smoothing(self, member: HoltWinters) -> list[str]:
        program, period = self._program, len(member.initial_season)
        program.count(MEMBER + Parts(kernels=("smoothing",), operations=40 + 5 * self._horizon))
        settings = program.struct(
            "smoothing",
            "smoothing",
            alpha=as_float(member.alpha),
            beta=as_float(member.beta),
            gamma=as_float(member.gamma),
            initial_trend=as_float(member.initial_trend),
            period=period,
            begins_with_mean=int(member.begins_with_mean),
            initial_season=program.array("initial_season", member.initial_season),
        )
        memory = program.fresh("smoothed")
        program.state.add("float", memory, shape=(2 + period,))
        self.smoothers.append(Smoother(settings, memory))
        return [f"forecast_by_smoothing(state, {settings}, state->{memory}, forecasts);"]

    def _regression(self, member: Regression) -> list[str]:
        program, regressors, horizon = self._program, member.regressors, self._horizon
        rows = [1, *(lag + 1 for lag in regressors.lags), *regressors.mean_spans]
        reads = len(regressors.lags) + sum(regressors.mean_spans)
        for period in regressors.profile_periods:
            cycles = math.ceil(horizon / period)
            rows.append(
                period * (cycles + PROFILE_CYCLES - 1) + (1 if regressors.anchored else period)
            )
            reads += PROFILE_CYCLES * (horizon + cycles * (1 if regressors.anchored else period))
        input_reads = self._side_inputs * len(regressors.input_lags) + member.known_effects.size
        own = Parts(
            kernels=("dot", "regression"),
            rows=max(rows),
            input_rows=max(regressors.input_lags, default=0) + 1,
            operations=member.coefficients.size + (HISTORY_READ + 1) * reads,
        )
        own += self._input_parts(input_reads) + _season_parts(regressors.fourier_seasons, 1)
        program.count(MEMBER + own.called_with(len(member.coefficients)))
        settings = program.struct(
            "regression",
            "regression",
            anchored=int(regressors.anchored),
            lag_count=len(regressors.lags),
            span_count=len(regressors.mean_spans),
            input_lag_count=len(regressors.input_lags),
            profile_count=len(regressors.profile_periods),
            known_count=len(member.known_effects),
            lags=program.array("lags", regressors.lags, "int32_t"),
            mean_spans=program.array("mean_spans", regressors.mean_spans, "int32_t"),
            input_lags=program.array("input_lags", regressors.input_lags, "int32_t"),
            profile_periods=program.array("periods", regressors.profile_periods, "int32_t"),
            coefficients=program.array("coefficients", member.coefficients.T),
            known_effects=program.array("known_effects", member.known_effects),
            seasons=self._seasons(regressors.fourier_seasons),
        )
        program.context["profile_cycles"] = PROFILE_CYCLES
        return [
            f"float regressors[{len(member.coefficients)}];",
            f"forecast_by_regression(state, {settings}, regressors, forecasts);",
        ]

    def _window_network(self, member: WindowNetwork) -> list[str]:
        program, window = self._program, member.window
        phases = [FourierSeason(period, 1) for period in window.phase_periods]
        branches = len(window.filters)
        channels = branches * (1 + self._side_inputs + 2 * len(phases))
        network = program.target.network(member.network, window.length, channels, self._horizon)
        parts = series_window_parts(
            window.length, window.history, branches, self.input_row_parts().operations, len(phases)
        )
        of_network = network_parts(network, program.target.weights).called_with(window.history)
        program.count(parts + self._input_parts(0) + of_network)
        shape = program.struct(
            "window_shape",
            "window",
            length=window.length,
            history=window.history,
            branches=branches,
            centred=int(window.centred),
            scale=as_float(window.scale),
            filters=program.array("filters", window.filters if branches > 1 else (), counted=False),
            phases=self._seasons(phases, counted=False),
        )
        return [
            f"float past[{window.history}], window[{buffers_of(network).first}];",
            f"gather_window(state, {shape}, past, window);",
            f"{declare_network(program, member.network)}(window, forecasts);",
        ]

    def _on_lags(self, member: LagForecaster) -> list[str]:
        inputs = member.inputs
        settings, outputs = self.lag_settings(inputs), self._outputs(member)
        calls = self._horizon if inputs.by_step else 1
        self._program.count(
            lag_member_parts(settings.parts, outputs.parts, inputs.lags, inputs.difference, calls)
        )
        kernel = "forecast_by_step" if inputs.by_step else "forecast_at_once"
        return [
            f"float inputs[{outputs.room}];",
            f"{kernel}(state, {settings.pointer}, {outputs.function}, inputs, forecasts);",
        ]

    def lag_settings(self, inputs: LagInputs) -> LagSettings:
        program, covariates = self._program, inputs.covariates
        periods = [like.period for like in covariates.like_moments]
        cycles = [like.cycles for like in covariates.like_moments]
        columns = (*covariates.fixed, *covariates.varying, *covariates.known)
        of_columns: dict[str, object] = {}
        if columns:
            of_columns = {
                "fixed_count": len(covariates.fixed),
                "varying_count": len(covariates.varying),
                "known_count": len(covariates.known),
                "known_stride": covariates.known_stride(self._horizon),
                "columns": program.array("columns", columns, "int32_t"),
            }
        pointer = program.struct(
            "lag_inputs",
            "lag_inputs",
            span=inputs.span,
            lags=inputs.lags,
            difference=inputs.difference,
            base_period=inputs.base.period,
            base_cycles=inputs.base.cycles,
            like_count=len(periods),
            like_periods=program.array("like_periods", periods, "int32_t"),
            like_cycles=program.array("like_cycles", cycles, "int32_t"),
            seasons=self._seasons(covariates.fourier_seasons),
            **of_columns,
        )
        program.context |= {"farthest": FARTHEST, "input_lags": INPUT_LAGS.size}
        return LagSettings(pointer, self._lag_parts(inputs))

    def _lag_parts(self, inputs: LagInputs) -> Parts:
        covariates, steps = inputs.covariates, self._horizon if inputs.by_step else 1
        likes = covariates.like_moments
        rows = [inputs.span + inputs.difference, *(2 * like.period for like in likes)]
        input_rows = [INPUT_LAGS.size]
        reads = (2 + inputs.by_step) * inputs.span + 2 * sum(like.period for like in likes)
        input_reads = INPUT_LAGS.size * (len(covariates.varying) + len(covariates.known))
        input_reads += self._horizon * len(covariates.known)
        if inputs.by_step:
            rows += [like.period * like.cycles for like in likes]
            input_rows += [like.period for like in likes if covariates.known]
            reads += 2 * steps * (2 + sum(like.cycles for like in likes))
            input_reads += steps * len(covariates.known) * len(likes)
        own = Parts(
            kernels=("errno", "lags", "lags_by_step" if inputs.by_step else "lags_at_once"),
            rows=max(rows),
            input_rows=max(input_rows),
            operations=2 * HISTORY_READ * reads,
        )
        own += self._naive_parts(inputs.base) + self._input_parts(input_reads)
        return own + _season_parts(covariates.fourier_seasons, steps)

    def _outputs(self, member: LagForecaster) -> _Outputs:
        program, parameters = self._program, "float *inputs, float *outputs"
        width = member.inputs.width(self._horizon)
        outputs = 1 if member.inputs.by_step else self._horizon
        match member:
            case LagNetwork():
                network = program.target.network(member.network, 1, width, outputs)
                parts = network_parts(network, program.target.weights)
                function = declare_network(program, member.network)
                return _Outputs(function, buffers_of(network).first, parts)
            case LagRegression():
                intercepts = program.array("intercepts", member.intercepts)
                coefficients = program.array("coefficients", member.coefficients.T)
                total = f"{intercepts}[i] + dot({coefficients} + {width} * i, inputs, {width})"
                line = f"for (int32_t i = 0; i < {outputs}; i++) outputs[i] = {total};"
                parts = Parts(kernels=("dot",), operations=member.coefficients.size)
            case LagTrees():
                trees = add_trees(program, member.trees)
                total = f"{as_float(member.intercept)} + sum_of_trees({trees.pointer}, inputs)"
                line, parts = f"*outputs = {total};", trees.parts
            case _:
                raise NotCompilableError(f"there is no C for the kind {member.kind}")
        function = program.function("void", "outputs", parameters, [line])
        return _Outputs(function, width, parts.called_with(width))

    def input_row_parts(self) -> Parts:
        return self._input_parts(self._side_inputs)

    def _input_parts(self, reads: int) -> Parts:
        """Of reading side inputs this often."""
        if not self._side_inputs:
            return Parts()
        holidays, terms = self._inputs.holidays, self._inputs.holiday_terms
        if holidays:
            self._program.context["holidays"] = self._program.array(
                "holidays", holidays.days, "int32_t"
            )
        of_holidays = _HOLIDAY_READ * reads * terms // self._side_inputs
        return Parts(kernels=("inputs",), operations=2 * HISTORY_READ * reads + of_holidays)

    def _seasons(self, seasons: Sequence[FourierSeason], counted: bool = True) -> str:
        if not seasons:
            return "NULL"
        frequencies = [1 / season.period for season in seasons]
        harmonics = [season.harmonics for season in seasons]
        return self._program.struct(
            "fourier_seasons",
            "seasons",
            count=len(seasons),
            frequencies=self._program.array("frequencies", frequencies, "double", counted),
            harmonics=self._program.array("harmonics", harmonics, "int32_t", counted),
        )


def _season_parts(seasons: Sequence[FourierSeason], positions: int) -> Parts:
    calls = sum(3 + 2 * season.harmonics for season in seasons)
    return Parts(
        kernels=("double_product", "fourier") if seasons else (),
        operations=positions * calls * LIBM_CALL,
    )
