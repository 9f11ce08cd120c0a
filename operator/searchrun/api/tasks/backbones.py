"""The forecasters' backbones: the layers that turn a window into features for the dense head."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

from searchrun.api.genes import Genes
from searchrun.api.layers import BidirectionalLstm, Convolution, Flatten, Layer, MaxPooling

_BLOCKS = (1, 2, 3)
_UNPOOLED = 8  # steps; pooling fewer would blur which readings are the latest
_CONVOLUTION_GENES = ("kernel1", "kernel2", "kernel3", "filters1", "filters2", "filters3")
_DECOMPOSITION_GENES = ("decomposition", "period", "loFrac", "loDelta")

BackboneName = Literal["stl-cnn", "cnn", "mlp", "bilstm"]


@dataclass(frozen=True)
class Backbone:
    genes: tuple[str, ...]
    """Its own, besides those that every forecaster has."""
    build: Callable[[Genes, int, int], tuple[list[Layer], int]]
    """From the genes, the window and the channels, to its layers and their number of features."""
    branches: int = 1
    """3 if the window is decomposed, with the channels of one component in each branch."""


def _cnn(genes: Genes, window: int, channels: int, branches: int = 1) -> tuple[list[Layer], int]:
    kernels = [int(genes[f"kernel{block}"]) for block in _BLOCKS]
    all_alike = branches == 1 and window <= _UNPOOLED and len(set(kernels)) == 1
    layers: list[Layer] = []
    length, inputs = window, channels // branches
    for block, kernel in zip(_BLOCKS, kernels, strict=True):
        filters = int(genes[f"filters{block}"])
        layers.append(Convolution(length, inputs, filters, kernel, branches, stacked=all_alike))
        inputs = filters
        if length > _UNPOOLED:
            layers.append(MaxPooling())
            length = math.ceil(length / 2)
    return [*layers, Flatten()], branches * length * inputs


def _mlp(genes: Genes, window: int, channels: int) -> tuple[list[Layer], int]:
    return [Flatten()], window * channels


def _bilstm(genes: Genes, window: int, channels: int) -> tuple[list[Layer], int]:
    units = int(genes["units"])
    return [BidirectionalLstm(window, channels, units)], 2 * units


BACKBONES: dict[BackboneName, Backbone] = {
    "stl-cnn": Backbone(
        (*_CONVOLUTION_GENES, *_DECOMPOSITION_GENES), partial(_cnn, branches=3), branches=3
    ),
    "cnn": Backbone(_CONVOLUTION_GENES, _cnn),
    "mlp": Backbone((), _mlp),
    "bilstm": Backbone(("units",), _bilstm),
}
