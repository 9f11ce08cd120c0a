"""Tuned Keras: XLA, many steps in a call, and one compilation for all the folds."""

import keras
import numpy as np

from benchmarks.peers.workload import Array, Workload

_STEPS_A_CALL = 32


class _JitteredWindows(keras.Layer):
    """Takes windows' numbers, so that the data stays on the device."""

    def __init__(self, workload: Workload) -> None:
        super().__init__()
        self.windows = self.add_weight(workload.windows.shape, "zeros", trainable=False)
        self.jitter = self.add_weight(workload.jitter.shape, "zeros", trainable=False)
        self.seeds = keras.random.SeedGenerator(0)

    def call(self, numbers: keras.KerasTensor, training: bool = False) -> keras.KerasTensor:
        x = keras.ops.take(self.windows, numbers, axis=0)
        shape = (keras.ops.shape(x)[0], 1, x.shape[2])
        return x + self.jitter * keras.random.normal(shape, seed=self.seeds) if training else x


class _Cosine(keras.optimizers.schedules.LearningRateSchedule):
    """Its peak can change without a new compilation."""

    def __init__(self, steps: float) -> None:
        self.peak, self._steps = keras.Variable(0.0, trainable=False), steps

    def __call__(self, step: keras.KerasTensor) -> keras.KerasTensor:
        progress = keras.ops.cast(step, "float32") / float(self._steps)
        return self.peak * (1 + keras.ops.cos(np.pi * progress)) / 2


class KerasFolds:
    """Trains one network after another."""

    def __init__(self, workload: Workload, epochs: int) -> None:
        self._rng, self._windows = np.random.default_rng(0), _JitteredWindows(workload)
        layers = [keras.Input((), dtype="int32"), self._windows]
        for filters, kernel in workload.convolutions.tolist():
            layers.append(keras.layers.Conv1D(filters, kernel, padding="same", activation="relu"))
        head = [keras.layers.Dense(workload.dense, "relu"), keras.layers.Dense(1)]
        self._model = keras.Sequential([*layers, keras.layers.Flatten(), *head])
        learned = np.count_nonzero(~np.isnan(workload.labels), axis=0).mean()
        self._rate = _Cosine(steps=epochs * learned / workload.batch_size)
        optimiser = keras.optimizers.Adam(self._rate, amsgrad=True)
        optimiser.build(self._model.trainable_variables)
        self._model.compile(optimiser, "mse", jit_compile=True, steps_per_execution=_STEPS_A_CALL)
        self._variables = [*self._model.trainable_variables, *optimiser.variables]
        self._start = [variable.numpy() for variable in self._variables]
        self.load(workload)

    def load(self, workload: Workload) -> None:
        """Another of the same shape."""
        self._workload = workload
        self._windows.windows.assign(workload.windows)
        self._windows.jitter.assign(workload.jitter)
        self._rate.peak.assign(workload.learning_rate)

    def restart(self) -> None:
        for variable, value in zip(self._variables, self._start, strict=True):
            variable.assign(value)

    def train(self, fold: int, epochs: int) -> None:
        """In one call of `fit` and in whole batches, which spares it an epoch's overhead."""
        labels, batch_size = self._workload.labels[:, fold], self._workload.batch_size
        learned = np.flatnonzero(~np.isnan(labels)).astype(np.int32)
        order = np.concatenate([self._rng.permutation(learned) for _ in range(epochs)])
        order = order[: len(order) // batch_size * batch_size]
        self._model.fit(order, labels[order], batch_size, shuffle=False, verbose=0)

    def predict(self) -> Array:
        """For every window, so that this too is compiled once."""
        numbers = np.arange(len(self._workload.labels), dtype=np.int32)
        return self._model.predict_on_batch(numbers)[:, 0]
