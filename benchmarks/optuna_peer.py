"""Optuna's TPE with pruning: `python -m benchmarks.optuna_peer keras|lightgbm SPEC SECONDS`.

It gets SearchRun's folds, preprocessing and windows. For each finished trial it prints the Unix
time and the cross-validated RMSE.
"""

import sys
import time
from collections.abc import Callable, Iterator

import numpy as np
import optuna

from benchmarks.peers.workload import Array, Workload
from searchrun.api.layers import Network
from searchrun.api.spec import Spec
from searchrun_trainer.portable.rul.members import summarise_windows
from searchrun_trainer.tasks.rul.prepare import prepare_fleet
from searchrun_trainer.tasks.rul.setup import RulSetup

_EPOCHS, _FIRST_FOLDS_LOOKS = 30, (6, 9, 15)  # epochs between its chances to prune

Outputs = Iterator[tuple[int, Array]]
"""Time after time, a fold and its scaled predictions. A fold's last ones count."""


class Peer:
    def __init__(self, spec: Spec) -> None:
        self._fleet = prepare_fleet(spec).training
        self._space = spec.space(self._fleet.shape)
        self._compiled: dict[Network, object] = {}

    def objective(self, trial: optuna.Trial, fit: Callable[[optuna.Trial], Outputs]) -> float:
        fleet, squared = self._fleet, {}
        for step, (fold, outputs) in enumerate(fit(trial)):
            predicted = fleet.bounds.predictions(outputs * fleet.label_scale)
            squared[fold] = np.square(predicted - fleet.labels[fleet.held_out[fold]])
            error = float(np.sqrt(np.concatenate(list(squared.values())).mean()))
            trial.report(error, step)
            if trial.should_prune():
                raise optuna.TrialPruned
        print(time.time(), error, flush=True)
        return error

    def keras(self, trial: optuna.Trial) -> Outputs:
        """On SearchRun's space, with one compilation for each shape."""
        from benchmarks.peers.in_keras import KerasFolds

        genes = {name: self._suggest(trial, name) for name in self._space}
        network, workload = self._workload(genes)
        if network not in self._compiled:
            self._compiled[network] = KerasFolds(workload, _EPOCHS)
        folds = self._compiled[network]
        folds.load(workload)
        for fold, held_out in enumerate(self._fleet.held_out):
            folds.restart()
            for epochs in (_EPOCHS,) if fold else _FIRST_FOLDS_LOOKS:
                folds.train(fold, epochs)
                yield fold, folds.predict()[held_out]

    def lightgbm(self, trial: optuna.Trial) -> Outputs:
        """On each signal's mean, slope and latest level, over a window that it chooses."""
        import lightgbm

        genes = {name: values[-1] for name, values in self._space.items()}
        genes |= {"window": self._suggest(trial, "window")}
        _, workload = self._workload(genes | {"steps": trial.suggest_int("steps", 4, 32, log=True)})
        features = summarise_windows(workload.windows)
        settings = {
            "num_leaves": trial.suggest_int("num_leaves", 4, 128, log=True),
            "learning_rate": trial.suggest_float("learning_rate", 0.02, 0.3, log=True),
            "feature_fraction": trial.suggest_float("feature_fraction", 0.1, 1),
            "min_data_in_leaf": trial.suggest_int("min_data_in_leaf", 5, 300, log=True),
            "lambda_l2": trial.suggest_float("lambda_l2", 1e-3, 100, log=True),
            "extra_trees": trial.suggest_categorical("extra_trees", [False, True]),
            "max_bin": 63,
            "verbose": -1,
        }
        trees = trial.suggest_int("trees", 50, 800, log=True)
        for fold, held_out in enumerate(self._fleet.held_out):
            training = lightgbm.Dataset(features[~held_out], workload.labels[~held_out, fold])
            yield fold, lightgbm.train(settings, training, trees).predict(features[held_out])

    def _suggest(self, trial: optuna.Trial, name: str) -> object:
        values = self._space[name]
        return values[trial.suggest_int(name, 0, len(values) - 1)]

    def _workload(self, genes: dict) -> tuple[Network, Workload]:
        setup = RulSetup(self._fleet, genes)
        folds = self._fleet.shape.folds
        return setup.network, Workload.of(setup.network, setup.training_set, genes, folds)


if __name__ == "__main__":
    library, spec, seconds = sys.argv[1], Spec.model_validate_json(sys.argv[2]), float(sys.argv[3])
    peer = Peer(spec)
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    sampler = optuna.samplers.TPESampler(seed=spec.seed, multivariate=True)
    study = optuna.create_study(sampler=sampler, pruner=optuna.pruners.MedianPruner())
    study.optimize(lambda trial: peer.objective(trial, getattr(peer, library)), timeout=seconds)
