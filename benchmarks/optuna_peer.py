"""Optuna's NSGA-II over `keras.fit`: `python -m benchmarks.optuna_peer SPEC SECONDS OUT`.

It gets SearchRun's data, preprocessing, space, networks and schedule. Its clock starts once it has
imported and prepared.
"""

import json
import sys
import time
from pathlib import Path

import keras
import numpy as np
import optuna

from searchrun.api.spec import Spec
from searchrun_trainer.export.keras_model import keras_model
from searchrun_trainer.networks.network import initial_weights
from searchrun_trainer.tasks import rul


class Jitter(keras.Layer):
    def __init__(self, deviations: np.ndarray) -> None:
        super().__init__()
        self.deviations, self.seeds = deviations, keras.random.SeedGenerator(spec.seed)

    def call(self, x: keras.KerasTensor, training: bool = False) -> keras.KerasTensor:
        shape = (keras.ops.shape(x)[0], 1, x.shape[2])
        return x + self.deviations * keras.random.normal(shape, seed=self.seeds) if training else x


def train(genes: dict) -> tuple[float, int]:
    keras.backend.clear_session()
    setup = rul.PIPELINE.set_up(dataset, genes)
    network, training_set = setup.network, setup.training_set
    (x, y), validation = (
        (
            w.gather(training_set.series, network.window, training_set.spacing),
            w.labels / training_set.label_scale,
        )
        for w in (training_set.folds[0].training, training_set.folds[0].validation)
    )
    model = keras.Sequential(
        [Jitter(training_set.jitter), keras_model(network, initial_weights(network, rng))]
    )
    model.compile(keras.optimizers.Adam(rate := genes["learningRate"], amsgrad=True), "mse")
    schedule = keras.callbacks.LearningRateScheduler(lambda n: rate / (10 if n >= 20 else 1))
    model.fit(x, y, genes["batchSize"], 30, 0, [schedule], validation_data=validation)
    outputs = np.asarray(model(validation[0])) * training_set.label_scale
    return setup.metrics(outputs)["rmse"], network.parameters


spec, budget = Spec.model_validate_json(sys.argv[1]), float(sys.argv[2])
dataset, rng = rul.PIPELINE.prepare(spec).training, np.random.default_rng(spec.seed)
space = spec.space(dataset.shape)
optuna.logging.set_verbosity(optuna.logging.WARNING)
sampler = optuna.samplers.NSGAIISampler(population_size=spec.search.population, seed=spec.seed)
study = optuna.create_study(directions=["minimize"] * 2, sampler=sampler)
started, cpu, results = time.perf_counter(), time.process_time(), {}
while time.perf_counter() - started < budget:
    trial = study.ask()
    genes = {name: trial.suggest_categorical(name, values) for name, values in space.items()}
    if (key := json.dumps(genes)) not in results:  # Optuna itself would train a repeat again
        results[key] = (*train(genes), time.perf_counter() - started, time.process_time() - cpu)
        print(*results[key], flush=True)
    study.tell(trial, results[key][:2])
Path(sys.argv[3]).write_text(json.dumps([r for r in results.values() if r[2] <= budget]))
