"""What the file of each layer provides, as a class called `Implementation`."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from typing import Any, Generic, TypeVar, cast

import numpy as np

from searchrun.api.layers import Layer
from searchrun_trainer.networks.activations import Activations, Tensor
from searchrun_trainer.networks.keras_graph import KerasGraph
from searchrun_trainer.networks.onnx_graph import OnnxGraph
from searchrun_trainer.portable.arrays import Array

AnyLayer = TypeVar("AnyLayer", bound=Layer)


@dataclass(frozen=True)
class LayerImplementation(ABC, Generic[AnyLayer]):
    """`weights` are the layer's own, as its `weight_shapes` lists them."""

    layer: AnyLayer

    def initial_weights(self, rng: np.random.Generator) -> list[Array]:
        """As Keras would draw them."""
        return []

    @abstractmethod
    def forward(self, x: Activations, weights: Sequence[Tensor]) -> Activations:
        """For training, and as fast as it can be. Here each of the weights has a first axis for
        the network. `activations.py` gives the orders of the other axes."""

    @abstractmethod
    def to_keras(self, graph: KerasGraph, weights: Sequence[Array]) -> None:
        """Append it in stock layers. The LiteRT file is converted from those."""

    @abstractmethod
    def to_onnx(self, graph: OnnxGraph, weights: Sequence[Array]) -> None:
        """Append it in operations of opset 13."""


def implementation_of(layer: Layer) -> LayerImplementation[Any]:
    module = import_module(f"searchrun_trainer.networks.{layer.kind}")
    return cast(LayerImplementation[Any], module.Implementation(layer))


def glorot_uniform(shape: tuple[int, ...], rng: np.random.Generator, branches: int = 1) -> Array:
    """Each branch has its share of the last axis, and counts as a layer of its own."""
    *taps, inputs, outputs = shape
    fans = math.prod(taps) * (inputs + outputs // branches)
    limit = math.sqrt(6 / fans)
    return rng.uniform(-limit, limit, shape)
