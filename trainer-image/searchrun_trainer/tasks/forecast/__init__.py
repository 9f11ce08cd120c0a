"""Forecasting, from a series' file to a model's test error."""

from searchrun_trainer.pipeline import Pipeline
from searchrun_trainer.tasks.forecast.datasets import TestSeries, TrainingSeries
from searchrun_trainer.tasks.forecast.predict import latest_components, predict_file, predict_test
from searchrun_trainer.tasks.forecast.prepare import prepare_series
from searchrun_trainer.tasks.forecast.setup import ForecastSetup
from searchrun_trainer.tasks.forecast.validation import SeriesValidation

PIPELINE = Pipeline(
    training_data=TrainingSeries,
    test_data=TestSeries,
    prepare=prepare_series,
    set_up=ForecastSetup,
    validation=SeriesValidation,
    test=predict_test,
    predict=predict_file,
    components=latest_components,
)
