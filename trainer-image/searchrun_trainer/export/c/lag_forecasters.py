"""Forecasters on lags, in C: networks, a regression and trees, on the same inputs."""

from typing import NamedTuple

from searchrun.api.firmware.members import lag_member_parts
from searchrun.api.firmware.networks import buffers_of, network_parts
from searchrun.api.firmware.parts import HISTORY_READ, NotCompilableError, Parts
from searchrun_trainer.export.c.covariates import CovariateReader, season_parts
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
from searchrun_trainer.portable.forecast.members import Naive
from searchrun_trainer.portable.forecast.model import ForecastModel


class LagSettings(NamedTuple):
    pointer: str
    parts: Parts
    """Without those that grow with the number of lags."""


class _Outputs(NamedTuple):
    """What turns a row of lags into outputs."""

    function: str
    room: int
    """The numbers that it needs in its input."""
    parts: Parts


class LagForecasters:
    def __init__(self, program: Program, model: ForecastModel) -> None:
        self._program, self._horizon = program, model.horizon
        self._covariates = CovariateReader(program, model.inputs)

    def body_of(self, member: LagForecaster) -> list[str]:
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
            seasons=self._covariates.seasons(covariates.fourier_seasons),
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
        own += naive_parts(inputs.base, self._horizon) + self._covariates.input_parts(input_reads)
        return own + season_parts(covariates.fourier_seasons, steps)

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


def naive_parts(naive: Naive, horizon: int) -> Parts:
    operations = horizon * (5 + HISTORY_READ * naive.cycles)
    return Parts(kernels=("naive",), rows=naive.period * naive.cycles, operations=operations)
