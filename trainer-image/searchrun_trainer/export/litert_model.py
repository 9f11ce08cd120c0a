"""A Keras model in LiteRT's format."""

import keras
import tensorflow as tf

from searchrun_trainer.networks.activations import Tensor


def litert_model(model: keras.Model) -> bytes:
    """For one window at a time, in built-in operations only."""
    weights = [tf.constant(variable) for variable in model.get_weights()]

    def run(window: Tensor) -> Tensor:  # on constants, so that there are no variables to freeze
        return model.stateless_call(weights, model.non_trainable_variables, window)[0]

    window = tf.TensorSpec((1, *model.input_shape[1:]), name="window")
    function = tf.function(run, autograph=False).get_concrete_function(window)
    return bytes(tf.lite.TFLiteConverter.from_concrete_functions([function]).convert())
