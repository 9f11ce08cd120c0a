"""Remaining useful life, from a fleet's files to a model's test error."""

from dataclasses import replace

from searchrun.api.spec import Spec
from searchrun_trainer.pipeline import Pipeline, PreparedData
from searchrun_trainer.tasks.rul.baselines import fit_baselines
from searchrun_trainer.tasks.rul.datasets import TestFleet, TrainingFleet
from searchrun_trainer.tasks.rul.predict import predict_file, predict_test
from searchrun_trainer.tasks.rul.prepare import prepare_fleet
from searchrun_trainer.tasks.rul.refit import spec_for_refit
from searchrun_trainer.tasks.rul.setup import RulSetup


def _prepare(spec: Spec) -> PreparedData[TrainingFleet, TestFleet]:
    prepared = prepare_fleet(spec)
    training = replace(prepared.training, baselines=fit_baselines(prepared.training))
    return replace(prepared, training=training)


PIPELINE = Pipeline(
    training_data=TrainingFleet,
    test_data=TestFleet,
    prepare=_prepare,
    set_up=RulSetup,
    test=predict_test,
    predict=predict_file,
    spec_for_refit=spec_for_refit,
)
