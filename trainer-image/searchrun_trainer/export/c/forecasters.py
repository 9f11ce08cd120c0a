"""Each kind of forecaster as a function of C, from a state to its forecasts."""

import math
from typing import NamedTuple

from searchrun.api.firmware.members import MEMBER, series_window_parts
from searchrun.api.firmware.networks import buffers_of, network_parts
from searchrun.api.firmware.parts import HISTORY_READ, LIBM_CALL, NotCompilableError, Parts
from searchrun_trainer.export.c.covariates import CovariateReader, season_parts
from searchrun_trainer.export.c.lag_forecasters import LagForecasters, naive_parts
from searchrun_trainer.export.c.literals import as_float
from searchrun_trainer.export.c.network import declare_network
from searchrun_trainer.export.c.program import Program
from searchrun_trainer.portable.forecast.lag_members import (
    LagForecaster,
)
from searchrun_trainer.portable.forecast.members import Forecaster, Naive
from searchrun_trainer.portable.forecast.model import ForecastModel
from searchrun_trainer.portable.forecast.panel import FourierSeason
from searchrun_trainer.portable.forecast.regressors import PROFILE_CYCLES
from searchrun_trainer.portable.forecast.single import HoltWinters, Regression, WindowNetwork
from searchrun_trainer.portable.forecast.theta import ALPHAS, Theta

_PARAMETERS = "const model_state *state, float *forecasts"


class Smoother(NamedTuple):
    settings: str
    memory: str
    """Its field in the state."""


class _Alphas(NamedTuple):
    name: str
    size: int


class Forecasters:
    def __init__(self, program: Program, model: ForecastModel) -> None:
        self._program, self._horizon = program, model.horizon
        self._covariates = CovariateReader(program, model.inputs)
        self._on_lags = LagForecasters(program, model)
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
                lines = self._on_lags.body_of(member)
            case _:
                raise NotCompilableError(f"there is no C for the kind {member.kind}")
        return self._program.function("void", "member", _PARAMETERS, lines)

    def fallback(self, theta: Theta) -> str:
        """It runs only after a shift, so its operations are not counted."""
        lines = self._theta(theta, is_usual=False)
        return self._program.function("void", "fallback", _PARAMETERS, lines)

    def _naive(self, member: Naive) -> list[str]:
        self._program.count(MEMBER + naive_parts(member, self._horizon))
        call = f"naive(state, {member.period}, {member.cycles}, i + 1)"
        return [f"for (int32_t i = 0; i < MODEL_OUTPUTS; i++) forecasts[i] = {call};"]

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
        input_reads = (
            self._covariates.side_inputs * len(regressors.input_lags) + member.known_effects.size
        )
        own = Parts(
            kernels=("dot", "regression"),
            rows=max(rows),
            input_rows=max(regressors.input_lags, default=0) + 1,
            operations=member.coefficients.size + (HISTORY_READ + 1) * reads,
        )
        own += self._covariates.input_parts(input_reads) + season_parts(
            regressors.fourier_seasons, 1
        )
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
            seasons=self._covariates.seasons(regressors.fourier_seasons),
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
        channels = branches * (1 + self._covariates.side_inputs + 2 * len(phases))
        network = program.target.network(member.network, window.length, channels, self._horizon)
        parts = series_window_parts(
            window.length,
            window.history,
            branches,
            self._covariates.input_row_parts().operations,
            len(phases),
        )
        of_network = network_parts(network, program.target.weights).called_with(window.history)
        program.count(parts + self._covariates.input_parts(0) + of_network)
        shape = program.struct(
            "window_shape",
            "window",
            length=window.length,
            history=window.history,
            branches=branches,
            centred=int(window.centred),
            scale=as_float(window.scale),
            filters=program.array("filters", window.filters if branches > 1 else (), counted=False),
            phases=self._covariates.seasons(phases, counted=False),
        )
        return [
            f"float past[{window.history}], window[{buffers_of(network).first}];",
            f"gather_window(state, {shape}, past, window);",
            f"{declare_network(program, member.network)}(window, forecasts);",
        ]
