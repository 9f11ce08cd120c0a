"""Remaining useful life, from a fleet's files to a model's test error."""

from dataclasses import replace

from searchrun.api.spec import Spec
from searchrun.api.tasks.base import DataShape
from searchrun_trainer.pipeline import Pipeline, PreparedData
from searchrun_trainer.portable.rul.model import RulModel
from searchrun_trainer.portable.rul.windows import AgeChannel
from searchrun_trainer.tasks.rul.alarm import plan_alarm
from searchrun_trainer.tasks.rul.baselines import with_baselines
from searchrun_trainer.tasks.rul.datasets import TestFleet, TrainingFleet
from searchrun_trainer.tasks.rul.evaluate import evaluate, training_histories
from searchrun_trainer.tasks.rul.firmware import firmware_shape
from searchrun_trainer.tasks.rul.illustration import illustrate
from searchrun_trainer.tasks.rul.predict import predict_file, predict_test
from searchrun_trainer.tasks.rul.prepare import prepare_fleet
from searchrun_trainer.tasks.rul.ranking import rank_signals, signals_that_trees_use
from searchrun_trainer.tasks.rul.refit import spec_for_refit
from searchrun_trainer.tasks.rul.replay import replay
from searchrun_trainer.tasks.rul.setup import RulSetup
from searchrun_trainer.tasks.rul.subsets import reordered
from searchrun_trainer.tasks.rul.validation import FleetValidation


def _prepare(spec: Spec) -> PreparedData[TrainingFleet, TestFleet]:
    prepared = prepare_fleet(spec)
    if "signals" in spec.space(prepared.training.shape):
        training = _ranked_with_baselines(prepared.training)
        prepared.details["Signals"] = ", ".join(training.inputs.signals)
    else:
        training = with_baselines(prepared.training)
    if spec.ensemble_size:
        training = replace(training, shape=_counting_every_number(training))
    return replace(prepared, training=training)


def _ranked_with_baselines(fleet: TrainingFleet) -> TrainingFleet:
    ranking = rank_signals(fleet)
    fleet = with_baselines(reordered(fleet, ranking.order))
    counts = {*ranking.counts, max(*ranking.counts, signals_that_trees_use(fleet))}
    shape = fleet.shape.replace(
        fewest_signals=ranking.required, signal_counts=tuple(sorted(counts))
    )
    return replace(fleet, shape=shape)


def _counting_every_number(fleet: TrainingFleet) -> DataShape:
    """Any model of the fleet has the preprocessing and the calibration of this one."""
    model = next(iter(fleet.baselines.values())).model
    assert isinstance(model, RulModel)
    return fleet.shape.replace(
        other_parameters=model.preprocessing.parameters + model.calibration.parameters,
        signal_parameters=model.preprocessing.parameters // fleet.shape.signals,
        switched_parameters={
            "regimes": fleet.regimes.parameters if fleet.regimes else 0,
            "age": AgeChannel(fleet.typical_life).parameters,
        },
    )


PIPELINE = Pipeline(
    training_data=TrainingFleet,
    test_data=TestFleet,
    prepare=_prepare,
    set_up=RulSetup,
    validation=FleetValidation,
    test=predict_test,
    predict=predict_file,
    replay=replay,
    firmware_shape=firmware_shape,
    illustrate=illustrate,
    histories=training_histories,
    evaluate=evaluate,
    plan_alarm=plan_alarm,
    spec_for_refit=spec_for_refit,
)
