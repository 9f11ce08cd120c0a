"""A model of stock Keras layers, as the layers append themselves to it."""

from collections.abc import Sequence

import keras
from keras import ops

from searchrun_trainer.networks.activations import Tensor
from searchrun_trainer.portable.arrays import Array


class KerasGraph:
    def __init__(self, window: Tensor, unroll: bool) -> None:
        self.branches: list[Tensor] = [window]
        """The output so far. Side by side, the branches make up its channels."""
        self.unroll = unroll
        """Whether recurrent layers are to be written out step by step."""

    def then(self, layer: keras.Layer, weights: Sequence[Array] = ()) -> None:
        self.then_in_branches([layer], [weights])

    def then_in_branches(
        self, layers: Sequence[keras.Layer], weights: Sequence[Sequence[Array]]
    ) -> None:
        """Each layer gets an equal share of the channels."""
        inputs = self._split(len(layers))
        self.branches = [layer(x) for layer, x in zip(layers, inputs, strict=True)]
        for layer, own in zip(layers, weights, strict=True):
            layer.set_weights(own)

    def output(self) -> Tensor:
        if len(self.branches) == 1:
            return self.branches[0]
        return keras.layers.Concatenate()(self.branches)

    def _split(self, count: int) -> list[Tensor]:
        if count == len(self.branches):
            return self.branches
        if count == 1:
            return [self.output()]
        return list(ops.split(self.output(), count, axis=2))
