"""What passes from layer to layer.

Each layer gives its output in the order of axes in which it computes fastest, and the next asks
for the order that it needs. So between like layers nothing is transposed.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

from keras import ops

Tensor = Any


class Activations(ABC):
    @abstractmethod
    def as_sequence(self) -> Tensor:
        """As (time, batch, channel)."""

    def as_features(self) -> Tensor:
        """As (feature, batch), flattened in Keras's order."""
        x = self.as_sequence()
        return ops.reshape(ops.transpose(x, (0, 2, 1)), (-1, x.shape[1]))


@dataclass(frozen=True)
class TimeMajor(Activations):
    """As (time, batch, channel)."""

    x: Tensor

    def as_sequence(self) -> Tensor:
        return self.x


@dataclass(frozen=True)
class Features(Activations):
    """As (feature, batch)."""

    x: Tensor

    def as_sequence(self) -> Tensor:
        raise TypeError("a layer that needs a sequence follows one that gives features")

    def as_features(self) -> Tensor:
        return self.x


@dataclass(frozen=True)
class Branched(Activations):
    """As (branch, time, batch, channel of the branch)."""

    x: Tensor

    @classmethod
    def of(cls, activations: Activations, branches: int) -> "Branched":
        if isinstance(activations, Branched) and activations.x.shape[0] == branches:
            return activations
        x = activations.as_sequence()
        length, batch, _ = x.shape
        return cls(ops.transpose(ops.reshape(x, (length, batch, branches, -1)), (2, 0, 1, 3)))

    def as_sequence(self) -> Tensor:
        _, length, batch, _ = self.x.shape
        return ops.reshape(ops.transpose(self.x, (1, 2, 0, 3)), (length, batch, -1))

    def as_features(self) -> Tensor:
        return ops.reshape(ops.transpose(self.x, (1, 0, 3, 2)), (-1, self.x.shape[2]))
