"""A network in stock Keras layers."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any
from zipfile import ZipFile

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


def save_keras_model(model: keras.Model, path: Path) -> None:
    """Without the arguments that are None. Keras writes each new one, and older ones refuse it."""
    model.save(path)
    with ZipFile(path) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    config = json.loads(files["config.json"], object_hook=_without_unset_arguments)
    files["config.json"] = json.dumps(config).encode()
    with ZipFile(path, "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)


def _without_unset_arguments(node: dict[str, Any]) -> dict[str, Any]:
    if isinstance(arguments := node.get("config"), dict):
        node["config"] = {name: value for name, value in arguments.items() if value is not None}
        if node.get("class_name") == "InputLayer":
            node["config"].pop("optional", None)
    return node
