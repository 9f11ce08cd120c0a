"""Forecasting, from a file of series to a model's test error."""

from searchrun.api.genes import Genes
from searchrun.api.tasks.backbones import LagBackbone, backbone_of
from searchrun_trainer.pipeline import Pipeline
from searchrun_trainer.tasks.forecast.datasets import TestSeries, TrainingSeries
from searchrun_trainer.tasks.forecast.evaluate import evaluate, training_histories
from searchrun_trainer.tasks.forecast.firmware import firmware_shape
from searchrun_trainer.tasks.forecast.illustration import illustrate
from searchrun_trainer.tasks.forecast.lag_setup import LagSetup
from searchrun_trainer.tasks.forecast.predict import predict_file, predict_test
from searchrun_trainer.tasks.forecast.prepare import prepare_series
from searchrun_trainer.tasks.forecast.replay import replay
from searchrun_trainer.tasks.forecast.setup import ForecastSetup
from searchrun_trainer.tasks.forecast.validation import validation_of
from searchrun_trainer.tasks.forecast.window_setup import WindowSetup


def _set_up(series: TrainingSeries, genes: Genes) -> ForecastSetup:
    backbone = backbone_of(series.backbone, genes)
    if isinstance(backbone, LagBackbone):
        return LagSetup(series, genes, backbone.by_step)
    return WindowSetup(series, genes)


PIPELINE = Pipeline(
    training_data=TrainingSeries,
    test_data=TestSeries,
    prepare=prepare_series,
    set_up=_set_up,
    validation=validation_of,
    test=predict_test,
    predict=predict_file,
    replay=replay,
    firmware_shape=firmware_shape,
    illustrate=illustrate,
    histories=training_histories,
    evaluate=evaluate,
)
