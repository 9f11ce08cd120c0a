"""A network in stock Keras layers."""

from collections.abc import Sequence

import keras

from searchrun.api.layers import Network
from searchrun_trainer.networks.keras_graph import KerasGraph
from searchrun_trainer.networks.network import with_weights
from searchrun_trainer.portable.arrays import Array


def keras_model(network: Network, weights: Sequence[Array], unroll: bool = False) -> keras.Model:
    window = keras.Input((network.window, network.channels), name="window")
    graph = KerasGraph(window, unroll)
    for layer, own in with_weights(network, weights):
        layer.to_keras(graph, own)
    return keras.Model(window, graph.output())
