"""A network in stock Keras layers, and from those in LiteRT's format."""

from collections.abc import Sequence

import keras
import numpy as np
import tensorflow as tf

from searchrun.api.network import BidirectionalLstm, Convolution, Network
from searchrun_trainer.data.dataset import Array
from searchrun_trainer.models.convolution import Tensor
from searchrun_trainer.models.network import by_layer


def plain_model(network: Network, weights: Sequence[Array], unroll: bool = False) -> keras.Model:
    window = keras.Input((network.window, network.channels), name="window")
    count = network.convolutions[0].branches if network.convolutions else 1
    branches = keras.ops.split(window, count, axis=2) if count > 1 else [window]
    for number, (layer, own) in enumerate(by_layer(network, weights), start=1):
        if isinstance(layer, Convolution):
            shares = zip(*(np.split(array, count, axis=-1) for array in own), strict=True)
            branches = [
                _convolve(layer, x, share) for x, share in zip(branches, shares, strict=True)
            ]
        elif isinstance(layer, BidirectionalLstm):
            lstm = keras.layers.Bidirectional(keras.layers.LSTM(layer.units, unroll=unroll))
            branches = [_apply(lstm, window, own)]
        else:
            x = keras.layers.Concatenate()(branches) if branches[1:] else branches[0]
            x = keras.layers.Flatten()(x) if x.ndim > 2 else x
            activation = "relu" if number < len(network.layers) else None
            branches = [_apply(keras.layers.Dense(layer.outputs, activation), x, own)]
    return keras.Model(window, branches[0])


def _convolve(layer: Convolution, x: Tensor, weights: Sequence[Array]) -> Tensor:
    stock = keras.layers.Conv1D(layer.outputs, layer.kernel, padding="same", activation="relu")
    x = _apply(stock, x, weights)
    return keras.layers.MaxPooling1D(layer.pool, padding="same")(x) if layer.pool > 1 else x


def _apply(layer: keras.Layer, x: Tensor, weights: Sequence[Array]) -> Tensor:
    x = layer(x)
    layer.set_weights(weights)
    return x


def litert_model(model: keras.Model) -> bytes:
    """For one window at a time, in built-in operations only."""
    weights = [tf.constant(variable) for variable in model.get_weights()]

    def run(window: Tensor) -> Tensor:  # on constants, so that there are no variables to freeze
        return model.stateless_call(weights, model.non_trainable_variables, window)[0]

    window = tf.TensorSpec((1, *model.input_shape[1:]), name="window")
    function = tf.function(run, autograph=False).get_concrete_function(window)
    return bytes(tf.lite.TFLiteConverter.from_concrete_functions([function]).convert())
