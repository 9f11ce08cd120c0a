"""A candidate's training, epoch by epoch."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from searchrun.api.base import digest
from searchrun.api.genes import Genes
from searchrun.api.problems import DIVERGED
from searchrun.api.requests import TrialSettings
from searchrun_trainer.data.windows import Fold
from searchrun_trainer.failure import AttemptError
from searchrun_trainer.networks.network import initial_weights, unflatten
from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.training.amsgrad import OptimiserState
from searchrun_trainer.training.checkpoint import Checkpoint
from searchrun_trainer.training.loop import TrainingLoop
from searchrun_trainer.training.setup import CandidateSetup
from searchrun_trainer.training.training_set import TrainingSet

_DIVERGENCE = 10  # outputs this many times the largest label are no longer predictions
# Seconds that XLA saves, and how many make it worth while, given that most trials are short.
_SAVED_A_STEP, _SAVED_A_WEIGHT, _SAVED_A_UNIT_OF_COST = 1.5e-4, 8e-9, 3e-11
_WORTH_COMPILING = 2


@dataclass(frozen=True)
class TrainingSchedule:
    """Its randomness derives from the seed, the genes and the epoch alone, so a short trial is
    the start of a full one."""

    training: TrialSettings
    genes: Genes
    setup: CandidateSetup

    def loop(self, training_set: TrainingSet) -> TrainingLoop:
        """XLA takes a second to compile, which is longer than the smallest networks train. The
        choice follows the full schedule, so a trial's length does not change its numbers."""
        network, batch = self.setup.network, int(self.genes["batchSize"])
        windows = sum(len(fold.training) for fold in training_set.folds)
        step = _SAVED_A_STEP + _SAVED_A_WEIGHT * network.parameters
        epoch = windows * (step / batch + _SAVED_A_UNIT_OF_COST * network.training_cost)
        pays = epoch * self.training.full_epochs(self.genes) > _WORTH_COMPILING
        return TrainingLoop(
            network, training_set, pays or network.recurrent or bool(self.training.gpus)
        )

    def first_weights(self) -> list[Array]:
        return initial_weights(self.setup.network, self._randomness(0))

    def start(self) -> Checkpoint:
        return Checkpoint((self._first_state(),) * len(self.setup.training_set.folds))

    def carry_on(self, loop: TrainingLoop, reached: Checkpoint, until: int) -> Iterator[Checkpoint]:
        """The trial after each further epoch."""
        folds = loop.training_set.folds
        largest_label = max(float(np.nanmax(np.abs(fold.training.labels))) for fold in folds)
        for epoch in range(reached.epochs + 1, until + 1):
            states, by_fold = [], []
            for fold, state in zip(folds, reached.states, strict=True):
                states.append(self._train(loop, state, fold, epoch))
                by_fold.append(loop.predict(states[-1].weights, fold.validation))
            outputs = np.concatenate(by_fold)
            size = np.abs(outputs).mean()
            if not size < _DIVERGENCE * max(largest_label, 1):
                message = f"its outputs averaged {size:.3g} after epoch {epoch}; lower learningRate"
                raise AttemptError(DIVERGED, message)
            reached = reached.after_epoch(states, self.setup.metrics(outputs), outputs)
            yield reached

    def final_weights(self, trial: Checkpoint, on_everything: bool) -> list[Array]:
        """The exported network's, with the labels' scale folded into its last layer."""
        training_set, state = self.setup.training_set, trial.states[0]
        if final := self.setup.final_training_set(on_everything):
            training_set, state = final, self.train_afresh(self.loop(final))
            if not np.isfinite(state.weights).all():
                raise AttemptError(DIVERGED, "a model diverged on all the data; lower learningRate")
        *hidden, kernel, bias = map(np.asarray, unflatten(self.setup.network, state.weights))
        scale = np.float32(training_set.label_scale)
        return [*hidden, kernel * scale, bias * scale]

    def train_afresh(self, loop: TrainingLoop) -> OptimiserState:
        """All epochs on the loop's first fold, without validation."""
        state = self._first_state()
        for epoch in range(1, self.training.full_epochs(self.genes) + 1):
            state = self._train(loop, state, loop.training_set.folds[0], epoch)
        return state

    def _first_state(self) -> OptimiserState:
        *hidden, kernel, bias = self.first_weights()
        return OptimiserState.start(
            [*hidden, kernel * (not self.setup.training_set.starts_at_zero), bias]
        )

    def _train(
        self, loop: TrainingLoop, state: OptimiserState, fold: Fold, epoch: int
    ) -> OptimiserState:
        late = epoch > math.ceil(2 * self.training.full_epochs(self.genes) / 3)
        slowing = 10 if late and not loop.training_set.plain_adam else 1
        rate = float(self.genes["learningRate"]) / slowing
        rng = self._randomness(epoch)
        shuffled = fold.training[rng.permutation(len(fold.training))]
        return loop.train_epoch(state, shuffled, int(self.genes["batchSize"]), rate, rng)

    def _randomness(self, epoch: int) -> np.random.Generator:
        return np.random.default_rng([self.training.seed, int(digest(self.genes), 16), epoch])
