"""The forecasters' backbones: each makes a network from a candidate's genes."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Literal

from searchrun.api.firmware.members import FirmwareShape, lag_member_parts, series_window_parts
from searchrun.api.firmware.parts import NotCompilableError, Parts
from searchrun.api.genes import Genes
from searchrun.api.layers import (
    BidirectionalLstm,
    Bypass,
    Convolution,
    Dense,
    Flatten,
    Layer,
    MaxPooling,
    Network,
)
from searchrun.api.tasks.base import DataShape, LagShape

_BLOCKS = (1, 2, 3)
_DECOMPOSED_CYCLES = 3
_UNPOOLED = 8  # steps; pooling fewer would blur which readings are the latest
_WINDOW_GENES = ("window", "dense")
_LAG_GENES = ("lags", "differences", "weightDecay")
_CONVOLUTION_GENES = ("kernel1", "kernel2", "kernel3", "filters1", "filters2", "filters3")
_DECOMPOSITION_GENES = ("decomposition", "period", "loFrac", "loDelta")

BackboneName = Literal["linear", "lag-mlp", "step-mlp", "stl-cnn", "cnn", "mlp", "bilstm"]


@dataclass(frozen=True)
class Backbone(ABC):
    genes: tuple[str, ...]
    """Its own, besides those of the training."""

    @abstractmethod
    def network(self, genes: Genes, shape: DataShape, horizon: int) -> Network: ...

    def parts(
        self, genes: Genes, network: Network, own: Parts, firmware: FirmwareShape, horizon: int
    ) -> Parts:
        """Of its member in C, from its network's `own`."""
        raise NotCompilableError("there is no C for this backbone")


@dataclass(frozen=True)
class LagBackbone(Backbone):
    """It reads one row: lags that are scaled by their own window, and then covariates."""

    by_step: bool = False
    """Whether it forecasts one step at a time, and is told which."""

    def network(self, genes: Genes, shape: DataShape, horizon: int) -> Network:
        lags = shape.lags or LagShape()
        inputs = int(genes["lags"]) + (lags.step_covariates if self.by_step else lags.covariates)
        units = int(genes["hidden"]) if "hidden" in self.genes else 0
        hidden = [Bypass(inputs, units)] if units else []
        output = Dense(inputs + units, 1 if self.by_step else horizon)
        return Network(1, inputs, (Flatten(), *hidden, output))

    def parts(
        self, genes: Genes, network: Network, own: Parts, firmware: FirmwareShape, horizon: int
    ) -> Parts:
        wanted = self.by_step, bool(genes["differences"])
        (inputs,) = (each for each in firmware.lags if (each.by_step, each.differences) == wanted)
        calls = horizon if self.by_step else 1
        return lag_member_parts(inputs.parts, own, int(genes["lags"]), inputs.difference, calls)


@dataclass(frozen=True)
class WindowBackbone(Backbone):
    """One of the paper's. It turns a window into features for two dense layers."""

    build: Callable[[Genes, int, int], tuple[list[Layer], int]]
    """From the genes, the window and the channels, to its layers and their number of features."""
    branches: int = 1
    """3 if the window is decomposed, with the channels of one component in each branch."""

    def network(self, genes: Genes, shape: DataShape, horizon: int) -> Network:
        window, channels = int(genes["window"]), self.branches * shape.signals
        layers, features = self.build(genes, window, channels)
        wide = int(genes["dense"])
        narrow = max(4, wide // 4)
        head = [
            Dense(features, wide, relu=True),
            Dense(wide, narrow, relu=True),
            Dense(narrow, horizon),
        ]
        return Network(window, channels, (*layers, *head))

    def parts(
        self, genes: Genes, network: Network, own: Parts, firmware: FirmwareShape, horizon: int
    ) -> Parts:
        history = decomposed_steps(network.window, int(genes.get("period", 0)))
        window = series_window_parts(
            network.window, history, self.branches, firmware.input_operations, firmware.phases
        )
        return window + own.called_with(history)


def decomposed_steps(window: int, period: int) -> int:
    """Those of its past from which a window is decomposed."""
    return max(window, _DECOMPOSED_CYCLES * period)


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


BACKBONES: dict[str, Backbone] = {
    "linear": LagBackbone(_LAG_GENES),
    "lag-mlp": LagBackbone((*_LAG_GENES, "hidden")),
    "step-mlp": LagBackbone((*_LAG_GENES, "hidden"), by_step=True),
    "stl-cnn": WindowBackbone(
        (*_WINDOW_GENES, *_CONVOLUTION_GENES, *_DECOMPOSITION_GENES),
        partial(_cnn, branches=3),
        branches=3,
    ),
    "cnn": WindowBackbone((*_WINDOW_GENES, *_CONVOLUTION_GENES), _cnn),
    "mlp": WindowBackbone(_WINDOW_GENES, _mlp),
    "bilstm": WindowBackbone((*_WINDOW_GENES, "units"), _bilstm),
}


def backbone_of(model: str | None, genes: Genes) -> Backbone:
    """Genes that name none are of the paper's."""
    return BACKBONES[model or str(genes.get("backbone", "stl-cnn"))]
