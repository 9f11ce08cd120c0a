"""What training and finishing need from a task for one candidate."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence

import numpy as np

from searchrun.api.layers import Network
from searchrun.api.objectives import Metrics
from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.model import Model
from searchrun_trainer.training.training_set import TrainingSet

FoldModels = Callable[[int, Array], Array]
"""From a fold's number and windows to the first output of that fold's model for each."""


class CandidateSetup(ABC):
    """One candidate on one dataset.

    `outputs` are its networks' on their validation windows, as (window, output), fold after fold.
    """

    network: Network
    training_set: TrainingSet

    @abstractmethod
    def metrics(self, outputs: Array) -> Metrics:
        """The task's `metric` first, then any others that are measured."""

    @abstractmethod
    def predictions(self, outputs: Array) -> Array:
        """Its model's, out of fold, as the task's `Validation` takes them."""

    @abstractmethod
    def final_training_set(self, on_everything: bool) -> TrainingSet | None:
        """What the exported network learns from, unless it is the last of the trial's networks."""

    @abstractmethod
    def model(self, outputs: Array) -> Model:
        """The model that the exported network is a member of."""

    def exported_network(self, weights: Sequence[Array]) -> tuple[Network, Sequence[Array]]:
        """Without any padding that `network` was trained with."""
        return self.network, weights

    def correction(self, outputs: Array) -> float | None:
        """Where the network corrects other members, the share of that which is applied."""
        return None

    def permuted_predictions(self, networks: FoldModels) -> Array:
        """Out of fold, with one input after another shuffled, for `Validation.importance`."""
        return np.empty(0)
