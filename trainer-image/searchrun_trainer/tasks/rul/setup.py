"""One candidate on a prepared fleet."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from searchrun.api.genes import Genes
from searchrun.api.layers import Network
from searchrun.api.objectives import Metrics
from searchrun.api.tasks.rul import Rul
from searchrun_trainer.data.windows import Windows
from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.rul.members import RulNetwork
from searchrun_trainer.portable.rul.model import RulModel
from searchrun_trainer.portable.rul.windows import AgeChannel, RegimeScaling, RulWindow
from searchrun_trainer.tasks.rul.datasets import TrainingFleet
from searchrun_trainer.tasks.rul.importance import permuted_predictions
from searchrun_trainer.tasks.rul.scaling import DEVIATIONS
from searchrun_trainer.tasks.rul.subsets import narrowed, regimes_of
from searchrun_trainer.tasks.rul.validation import FleetValidation
from searchrun_trainer.tasks.rul.windows import FleetWindows
from searchrun_trainer.training.losses import squared_error
from searchrun_trainer.training.setup import CandidateSetup, FoldModels
from searchrun_trainer.training.training_set import TrainingSet


class RulSetup(CandidateSetup):
    def __init__(self, fleet: TrainingFleet, genes: Genes) -> None:
        self._fleet, self._validation = fleet, FleetValidation(fleet)
        self._genes, self._signals = genes, Rul.signals_read(genes, fleet.shape)
        # Signals that are not read are trained on as zeros, so that no further shape is compiled.
        self.network = Rul().network(genes | {"signals": fleet.shape.signals}, fleet.shape)
        self._regimes = fleet.regimes if genes.get("regimes") else None
        window = self._window(self._regimes)
        self._windows = FleetWindows(fleet, window, self._signals)
        on_all = [fleet.labels] if fleet.exports_from_all else []
        self.training_set = TrainingSet(
            series=self._windows.series,
            training=self._training_windows([*fleet.fold_labels, *on_all]),
            validation=self._windows.validation,
            loss=squared_error,
            decay=fleet.decay,
            label_scale=fleet.label_scale,
            spacing=window.spacing,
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
        if self._signals == self._fleet.shape.signals:
            return self._fleet.model(RulNetwork(window=self._window(self._regimes)), calibration)
        regimes = self._regimes and regimes_of(self._regimes, range(self._signals))
        member = RulNetwork(window=self._window(regimes).of_first(self._signals))
        return narrowed(self._fleet.model(member, calibration), self._fleet, self._signals)

    def exported_network(self, weights: Sequence[Array]) -> tuple[Network, Sequence[Array]]:
        kernel, *others = weights
        unread = range(self._signals, self._fleet.shape.signals)
        network = Rul().network(self._genes, self._fleet.shape)
        return network, [np.delete(kernel, unread, axis=1), *others]

    def permuted_predictions(self, networks: FoldModels) -> Array:
        return permuted_predictions(self._fleet, self._windows, networks)

    def _window(self, regimes: RegimeScaling | None) -> RulWindow:
        return RulWindow.of(
            length=self.network.window,
            spacing=Rul.spacing(self._genes, self.network),
            regimes=regimes,
            age=AgeChannel(self._fleet.typical_life) if self._genes.get("age") else None,
        )

    def _training_windows(self, labels: list[Array]) -> Windows:
        """With these labels for each network."""
        return replace(self._windows.all, labels=np.column_stack(labels)[:, :, None]).labelled()

    def _jitter(self, deviations: float) -> Array | None:
        """The signals are shifted, and the age is not."""
        if not deviations:
            return None
        jitter = np.zeros(self.network.channels, np.float32)
        jitter[: self._signals] = deviations / DEVIATIONS
        return jitter
