"""A candidate's training, epoch by epoch."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from searchrun.api.base import digest
from searchrun.api.genes import Genes
from searchrun.api.problems import DIVERGED
from searchrun.api.requests import TrialSettings
from searchrun_trainer.data.dataset import Array
from searchrun_trainer.failure import AttemptError
from searchrun_trainer.networks.network import initial_weights
from searchrun_trainer.tasks.base import CandidateSetup
from searchrun_trainer.training.amsgrad import OptimiserState
from searchrun_trainer.training.checkpoint import Checkpoint
from searchrun_trainer.training.loop import TrainingLoop
from searchrun_trainer.training.training_set import TrainingSet

_DIVERGENCE = 10  # outputs this many times the largest label are no longer predictions
# Seconds that XLA saves, and how many make it worth while, given that most trials are short.
_SAVED_A_STEP, _SAVED_A_WEIGHT, _SAVED_A_MULTIPLICATION = 1.5e-4, 8e-9, 3e-11
_WORTH_COMPILING = 2


@dataclass(frozen=True)
class TrainingSchedule:
    """Its randomness derives from the seed, the genes and the epoch alone, so a short trial is
    the start of a full one."""

    training: TrialSettings
    genes: Genes
    exercise: CandidateSetup

    def loop(self, training_set: TrainingSet) -> TrainingLoop:
        """XLA takes a second to compile, which is longer than the smallest networks train. The
        choice follows the full schedule, so a trial's length does not change its numbers."""
        network, batch = self.exercise.network, int(self.genes["batchSize"])
        windows = sum(len(fold.training) for fold in training_set.folds)
        step = _SAVED_A_STEP + _SAVED_A_WEIGHT * network.parameters
        epoch = windows * (step / batch + _SAVED_A_MULTIPLICATION * network.multiplications)
        pays = epoch * self.training.full_epochs(self.genes) > _WORTH_COMPILING
        return TrainingLoop(
            network, training_set, pays or network.recurrent or bool(self.training.gpus)
        )

    def first_weights(self) -> list[Array]:
        return initial_weights(self.exercise.network, self._randomness(0))

    def start(self) -> Checkpoint:
        return Checkpoint((self._first_state(),) * len(self.exercise.training_set.folds))

    def carry_on(self, loop: TrainingLoop, reached: Checkpoint, until: int) -> Iterator[Checkpoint]:
        """The trial after each further epoch."""
        folds = loop.training_set.folds
        largest = max(float(np.nanmax(np.abs(fold.training.labels))) for fold in folds)
        for epoch in range(len(reached.curve) + 1, until + 1):
            states = tuple(self._train(loop, s, n, epoch) for n, s in enumerate(reached.states))
            pairs = zip(states, folds, strict=True)
            outputs = np.concatenate(
                [loop.predict(s.weights, fold.validation) for s, fold in pairs]
            )
            if not (size := np.abs(outputs).mean()) < _DIVERGENCE * max(largest, 1):
                message = f"its outputs averaged {size:.3g} after epoch {epoch}; lower learningRate"
                raise AttemptError(DIVERGED, message)
            reached = Checkpoint(states, (*reached.curve, self.exercise.error(outputs)), outputs)
            yield reached

    def train_afresh(self, loop: TrainingLoop) -> OptimiserState:
        """All epochs on the loop's lesson, without validation."""
        state = self._first_state()
        for epoch in range(1, self.training.full_epochs(self.genes) + 1):
            state = self._train(loop, state, 0, epoch)
        return state

    def _first_state(self) -> OptimiserState:
        *hidden, kernel, bias = self.first_weights()
        return OptimiserState.start(
            [*hidden, kernel * (not self.exercise.training_set.corrects), bias]
        )

    def _train(
        self, loop: TrainingLoop, state: OptimiserState, fold: int, epoch: int
    ) -> OptimiserState:
        late = epoch > math.ceil(2 * self.training.full_epochs(self.genes) / 3)
        slowing = 10 if late and not loop.training_set.plain_adam else 1
        rate = float(self.genes["learningRate"]) / slowing
        rng, windows = self._randomness(epoch), loop.training_set.folds[fold].training
        shuffled = windows[rng.permutation(len(windows))]
        return loop.train_epoch(state, shuffled, int(self.genes["batchSize"]), rate, rng)

    def _randomness(self, epoch: int) -> np.random.Generator:
        return np.random.default_rng([self.training.seed, int(digest(self.genes), 16), epoch])
