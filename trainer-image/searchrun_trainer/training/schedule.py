"""A candidate's training, epoch by epoch."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from searchrun.api.base import digest
from searchrun.api.genes import Genes
from searchrun.api.problems import DIVERGED
from searchrun.api.requests import TrialSettings
from searchrun.api.tasks.base import RateDecay
from searchrun_trainer.failure import AttemptError
from searchrun_trainer.networks.network import forward, initial_weights, unflatten
from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.training.amsgrad import OptimiserState
from searchrun_trainer.training.batches import on_device
from searchrun_trainer.training.checkpoint import Checkpoint
from searchrun_trainer.training.graphs import Compilation
from searchrun_trainer.training.loop import ALL_COMPILED, TrainingLoop
from searchrun_trainer.training.setup import CandidateSetup
from searchrun_trainer.training.training_set import TrainingSet

_DIVERGENCE = 10  # outputs this many times the largest label are no longer predictions
# Seconds that XLA saves, and how many make it worth while.
_SAVED_A_STEP, _SAVED_A_WEIGHT, _SAVED_A_UNIT_OF_COST = 1.5e-4, 8e-9, 3e-11
_WORTH_COMPILING = 0.5


@dataclass(frozen=True)
class TrainingSchedule:
    """Its randomness derives from the seed, the genes and the epoch alone, so a short trial is
    the start of a full one."""

    training: TrialSettings
    genes: Genes
    setup: CandidateSetup

    def loop(self, training_set: TrainingSet) -> TrainingLoop:
        network, batch_size = self.setup.network, int(self.genes["batchSize"])
        xla, on_gpu = self._compilation(training_set), bool(self.training.gpus)
        return TrainingLoop(network, training_set, batch_size, self._randomness(-1), xla, on_gpu)

    def first_weights(self) -> list[Array]:
        return initial_weights(self.setup.network, self._randomness(0))

    def start(self) -> Checkpoint:
        return Checkpoint(self._first_state(self.setup.training_set))

    def carry_on(self, loop: TrainingLoop, reached: Checkpoint, until: int) -> Iterator[Checkpoint]:
        """The trial after each further epoch."""
        for epoch in range(reached.epochs + 1, until + 1):
            state = self._train(loop, reached.state, epoch)
            outputs = loop.validate(state.weights)
            _check_outputs(loop, outputs, epoch)
            if epoch == self._epochs:
                _check_last_network(loop, state, epoch)
            reached = reached.after_epoch(state, self.setup.metrics(outputs), outputs)
            yield reached

    def final_weights(self, trial: Checkpoint, on_everything: bool) -> list[Array]:
        """The exported network's, with the labels' scale folded into its last layer."""
        training_set, state = self.setup.training_set, trial.state
        if final := self.setup.final_training_set(on_everything):
            training_set, state = final, self._train_afresh(final)
        last_network = unflatten(self.setup.network, state.weights[-1:])
        *hidden, kernel, bias = (np.asarray(array)[0] for array in last_network)
        scale = np.float32(training_set.label_scale)
        return [*hidden, kernel * scale, bias * scale]

    def fold_outputs(self, trial: Checkpoint, fold: int, windows: Array) -> Array:
        """The first of one fold's network, for windows that are (window, step, channel)."""
        network = self.setup.network
        weights = unflatten(network, trial.state.weights[fold : fold + 1])
        outputs = forward(network, weights, on_device(windows.transpose(1, 0, 2)))
        return np.asarray(outputs[0, 0] * self.setup.training_set.label_scale)

    @property
    def _epochs(self) -> int:
        return self.training.full_epochs(self.genes)

    def _compilation(self, training_set: TrainingSet) -> Compilation:
        """XLA takes half a second for each graph, which is longer than some networks train. The
        choice follows the full schedule, so a trial's length does not change its numbers."""
        network = self.setup.network
        if self.training.gpus or network.recurrent:
            return ALL_COMPILED
        batch_size, of_an_epoch = training_set.batches(int(self.genes["batchSize"]))
        windows = self._epochs * of_an_epoch
        step = _SAVED_A_STEP + _SAVED_A_WEIGHT * network.parameters * training_set.networks
        window = _SAVED_A_UNIT_OF_COST * network.training_cost
        in_steps = step * windows / batch_size
        in_training = in_steps + window * windows * training_set.networks
        in_validation = window * self._epochs * sum(map(len, training_set.validation))
        return Compilation(
            shuffling=False,
            training=in_training > _WORTH_COMPILING,
            validation=in_validation > _WORTH_COMPILING,
        )

    def _train_afresh(self, training_set: TrainingSet) -> OptimiserState:
        """All epochs, without validation."""
        loop, state = self.loop(training_set), self._first_state(training_set)
        for epoch in range(1, self._epochs + 1):
            state = self._train(loop, state, epoch)
        _check_last_network(loop, state, self._epochs)
        return state

    def _first_state(self, training_set: TrainingSet) -> OptimiserState:
        *hidden, kernel, bias = self.first_weights()
        weights = [*hidden, kernel * (not training_set.starts_at_zero), bias]
        return OptimiserState.start(weights, training_set.networks)

    def _train(self, loop: TrainingLoop, state: OptimiserState, epoch: int) -> OptimiserState:
        share = rate_share(loop.training_set.decay, epoch, self._epochs)
        rotation = int(self._randomness(epoch).integers(len(loop.training_set.training)))
        rate = share * float(self.genes["learningRate"])
        if weight_decay := float(self.genes.get("weightDecay", 0)):
            kept = math.exp(-weight_decay * rate * loop.steps)  # for all of the epoch's steps
            state = state._replace(weights=state.weights * kept)
        return loop.train_epoch(state, rate, rotation)

    def _randomness(self, epoch: int) -> np.random.Generator:
        """Epoch 0 draws the weights, and -1 the windows' order and jitter."""
        return np.random.default_rng([self.training.seed, int(digest(self.genes), 16), epoch + 1])


def rate_share(decay: RateDecay, epoch: int, epochs: int) -> float:
    """Of `learningRate`, in this epoch. The first is 1."""
    if decay == "cosine":
        return (1 + math.cos(math.pi * (epoch - 0.5) / epochs)) / 2
    if decay == "step" and epoch > math.ceil(2 * epochs / 3):
        return 0.1
    return 1.0


def _check_outputs(loop: TrainingLoop, outputs: Array, epoch: int) -> None:
    size = np.abs(outputs).mean()
    if not size < _DIVERGENCE * max(loop.training_set.largest_label, 1):
        message = f"its outputs averaged {size:.3g} after epoch {epoch}; lower learningRate"
        raise AttemptError(DIVERGED, message)


def _check_last_network(loop: TrainingLoop, state: OptimiserState, epoch: int) -> None:
    """The one to export may have no fold of its own, so it stands in for those of all folds."""
    weights = np.asarray(state.weights)
    _check_outputs(loop, loop.validate(np.broadcast_to(weights[-1], weights.shape)), epoch)
