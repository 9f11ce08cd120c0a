"""What the engine needs to know of forecasting models in C, to count candidates."""

from itertools import product

from searchrun.api.firmware.members import FirmwareShape, LagParts
from searchrun.api.spec import Spec
from searchrun_trainer.export.c.compiler import program_of
from searchrun_trainer.export.c.covariates import CovariateReader
from searchrun_trainer.export.c.lag_forecasters import LagForecasters
from searchrun_trainer.export.c.program import Target
from searchrun_trainer.portable.forecast.model import ForecastModel
from searchrun_trainer.portable.spelling import Spelling
from searchrun_trainer.tasks.forecast.datasets import TrainingSeries
from searchrun_trainer.tasks.forecast.examples import lag_inputs_of


def firmware_shape(series: TrainingSeries, spec: Spec, spelling: Spelling) -> FirmwareShape:
    """A candidate's model has the linear model, and intervals like the baselines'."""
    target = Target({}, spec.search.weight_type)
    models = []
    for baseline in series.baselines.values():
        assert isinstance(baseline.model, ForecastModel)
        models.append(baseline.model)
    intervals = max((model.calibration for model in models), key=lambda each: each.parameters)
    history = max(series.inputs.history, series.lag_history)
    model = series.model(series.final_linear_model, intervals, history)
    model = model.with_spelling(spelling)

    lags = []
    for by_step, differences in product((False, True), repeat=2):
        inputs, program = lag_inputs_of(series, by_step, differences), program_of(model, target)
        before = program.parts.flash_bytes
        parts = LagForecasters(program, model).lag_settings(inputs).parts
        parts = parts.replace(flash_bytes=program.parts.flash_bytes - before)
        lags.append(
            LagParts(
                by_step=by_step, differences=differences, difference=inputs.difference, parts=parts
            )
        )

    program = program_of(model, target)
    of_a_row = CovariateReader(program, model.inputs).input_row_parts()
    program.count(of_a_row.replace(operations=0))
    return FirmwareShape(
        shared={series.shape.signals: program.parts},
        input_operations=of_a_row.operations,
        phases=len(series.phase_periods),
        lags=tuple(lags),
    )
