"""Keras's `Adam`, with or without `amsgrad`, on each network's weights as one row.

An optimiser that keeps a variable for each layer costs more to trace and compile than a small
network costs to train.
"""

from typing import NamedTuple

import numpy as np
import tensorflow as tf

from searchrun_trainer.networks.activations import Tensor
from searchrun_trainer.portable.arrays import Array

_BETA_1, _BETA_2, _EPSILON = 0.9, 0.999, 1e-7


class OptimiserState(NamedTuple):
    weights: Tensor
    momentum: Tensor
    velocity: Tensor
    top_velocity: Tensor
    steps: Tensor

    @classmethod
    def start(cls, weights: list[Array], networks: int) -> "OptimiserState":
        """Every network starts from these weights."""
        flat = np.tile(np.concatenate([array.ravel() for array in weights]), (networks, 1))
        zeros = np.zeros_like(flat)
        return cls(flat, zeros, zeros, zeros, np.float32(0))

    def step(self, gradient: Tensor, rate: Tensor, plain_adam: bool = False) -> "OptimiserState":
        steps = self.steps + 1
        momentum = self.momentum + (gradient - self.momentum) * (1 - _BETA_1)
        velocity = self.velocity + (tf.square(gradient) - self.velocity) * (1 - _BETA_2)
        top_velocity = velocity if plain_adam else tf.maximum(self.top_velocity, velocity)
        rate = rate * tf.sqrt(1 - _BETA_2**steps) / (1 - _BETA_1**steps)
        weights = self.weights - momentum * rate / (tf.sqrt(top_velocity) + _EPSILON)
        return OptimiserState(weights, momentum, velocity, top_velocity, steps)
