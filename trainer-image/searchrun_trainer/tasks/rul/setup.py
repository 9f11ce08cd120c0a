"""One candidate on a prepared fleet."""

import math
from dataclasses import replace

import numpy as np

from searchrun.api.genes import Genes
from searchrun.api.objectives import Metrics
from searchrun.api.tasks.rul import Rul
from searchrun_trainer.data.windows import Windows
from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.rul.members import RulNetwork
from searchrun_trainer.portable.rul.model import RulModel
from searchrun_trainer.portable.rul.windows import AgeChannel, RulWindow
from searchrun_trainer.tasks.rul.datasets import TrainingFleet
from searchrun_trainer.tasks.rul.importance import permuted_predictions
from searchrun_trainer.tasks.rul.scaling import DEVIATIONS
from searchrun_trainer.tasks.rul.validation import FleetValidation
from searchrun_trainer.tasks.rul.windows import FleetWindows
from searchrun_trainer.training.losses import squared_error
from searchrun_trainer.training.setup import CandidateSetup, FoldModels
from searchrun_trainer.training.training_set import TrainingSet


class RulSetup(CandidateSetup):
    def __init__(self, fleet: TrainingFleet, genes: Genes) -> None:
        self._fleet, self._validation = fleet, FleetValidation(fleet)
        self.network = Rul().network(genes, fleet.shape)
        self._window = RulWindow.of(
            length=self.network.window,
            spacing=math.ceil(int(genes["window"]) / self.network.window),
            regimes=fleet.regimes if genes.get("regimes") else None,
            age=AgeChannel(fleet.typical_life) if genes.get("age") else None,
        )
        self._windows = FleetWindows(fleet, self._window)
        on_all = [fleet.labels] if fleet.exports_from_all else []
        self.training_set = TrainingSet(
            series=self._windows.series,
            training=self._training_windows([*fleet.fold_labels, *on_all]),
            validation=self._windows.validation,
            loss=squared_error,
            decay=fleet.decay,
            label_scale=fleet.label_scale,
            spacing=self._window.spacing,
            jitter=self._jitter(float(genes.get("jitter", 0))),
        )

    def metrics(self, outputs: Array) -> Metrics:
        return {"rmse": self._validation.error(self.predictions(outputs))}

    def predictions(self, outputs: Array) -> Array:
        return outputs[:, 0]

    def final_training_set(self, on_everything: bool) -> TrainingSet | None:
        if self._fleet.exports_from_all or not on_everything:
            return None
        return replace(self.training_set, training=self._training_windows([self._fleet.labels]))

    def model(self, outputs: Array) -> RulModel:
        calibration = self._validation.calibration(self.predictions(outputs))
        return self._fleet.model(RulNetwork(window=self._window), calibration)

    def permuted_predictions(self, networks: FoldModels) -> Array:
        return permuted_predictions(self._fleet, self._windows, networks)

    def _training_windows(self, labels: list[Array]) -> Windows:
        """With these labels for each network."""
        return replace(self._windows.all, labels=np.column_stack(labels)[:, :, None]).labelled()

    def _jitter(self, deviations: float) -> Array | None:
        """The signals are shifted, and the age is not."""
        if not deviations:
            return None
        jitter = np.zeros(self.network.channels, np.float32)
        jitter[: self._fleet.shape.signals] = deviations / DEVIATIONS
        return jitter
