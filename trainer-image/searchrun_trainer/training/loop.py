"""The training loop: a whole epoch of many networks at a time, on data that stays on the device."""

import math
from dataclasses import replace

import numpy as np
import tensorflow as tf

from searchrun.api.layers import Network
from searchrun_trainer.networks.activations import Tensor
from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.training.amsgrad import OptimiserState
from searchrun_trainer.training.batches import DeviceWindows, on_device, validation_batches
from searchrun_trainer.training.graphs import Compilation, graphs_of
from searchrun_trainer.training.sources import source_of
from searchrun_trainer.training.training_set import TrainingSet

# Windows times their length. More leave a CPU's cache, so a batch's gradient is summed in slices.
_TRAINING_ROWS, _VALIDATION_ROWS = 32_768, 8_192
_ROWS_ON_A_GPU = 2**22

ALL_COMPILED = Compilation(shuffling=True, training=True, validation=True)


class TrainingLoop:
    """Trains and runs a training set's networks. None of them can affect another."""

    def __init__(
        self,
        network: Network,
        training_set: TrainingSet,
        batch_size: int,
        rng: np.random.Generator,
        xla: Compilation = ALL_COMPILED,
        on_gpu: bool = False,
    ) -> None:
        self.training_set = training_set
        self.graphs = graphs_of(network, training_set.loss, training_set.plain_adam, xla)
        self.source = source_of(training_set, network.window)

        training = training_set.training
        batch_size, count = training_set.batches(batch_size)
        rows = batch_size * network.window * training_set.networks
        slices = math.ceil(rows / (_ROWS_ON_A_GPU if on_gpu else _TRAINING_ROWS))
        scaled = replace(training, labels=training.labels / np.float32(training_set.label_scale))
        self.windows = DeviceWindows.of(scaled, count, batch_size, min(slices, batch_size), rng)
        self.jitter = self._draw_jitter(rng)

        largest = max(16, (_ROWS_ON_A_GPU if on_gpu else _VALIDATION_ROWS) // network.window)
        self.validation, self._validated = validation_batches(training_set.validation, largest)

    @property
    def steps(self) -> int:
        """Of an epoch."""
        return len(self.windows.places)

    def train_epoch(self, state: OptimiserState, rate: float, rotation: int) -> OptimiserState:
        """One pass over the windows, minimising each network's mean loss. Each `rotation`, up to
        the number of windows, gives other batches."""
        batches = self.graphs.shuffle(self.windows, tf.constant(rotation, tf.int64))
        start = OptimiserState(*map(tf.convert_to_tensor, state))
        trained: OptimiserState = self.graphs.train(
            start, self.source, batches, self.jitter, tf.constant(rate, tf.float32)
        )
        return trained

    def validate(self, weights: Tensor) -> Array:
        """Each fold's network on its validation windows, as (window, output), fold after fold."""
        outputs = np.asarray(self.graphs.predict(weights, self.source, self.validation))
        return np.asarray(outputs.mT[self._validated] * np.float32(self.training_set.label_scale))

    def _draw_jitter(self, rng: np.random.Generator) -> Tensor | None:
        """A shift for each place in an epoch. A window takes another place in each, and so gets
        another shift."""
        if (deviations := self.training_set.jitter) is None:
            return None
        shape = (*self.windows.places.shape, len(deviations))
        return on_device(deviations * rng.standard_normal(shape, np.float32))
