"""Forecasters on inputs that are scaled by their own window."""

from abc import abstractmethod
from dataclasses import dataclass

import numpy as np

from ..arrays import Array
from ..model import NetworkMember, Networks
from ..trees import Tree, sum_of_trees
from .lag_inputs import LagInputs
from .members import Forecaster
from .panel import Panel


@dataclass(frozen=True, kw_only=True)
class LagForecaster(Forecaster):
    inputs: LagInputs

    def forecast_block(self, panel: Panel, origins: Array, networks: Networks) -> Array:
        examples = self.inputs.examples(panel, origins, panel.steps_ahead)
        outputs = self.outputs(self.inputs.matrix(panel, examples), networks)
        forecasts = examples.base + examples.spread[:, None] * outputs
        return np.asarray(forecasts.reshape(len(origins), panel.horizon))

    @abstractmethod
    def outputs(self, matrix: Array, networks: Networks) -> Array:
        """From (example, input) to (example, output)."""


@dataclass(frozen=True, kw_only=True)
class LagRegression(LagForecaster):
    intercepts: Array
    coefficients: Array
    """As (input, output)."""

    kind = "lag-regression"

    @property
    def parameters(self) -> int:
        return self.intercepts.size + self.coefficients.size

    def outputs(self, matrix: Array, networks: Networks) -> Array:
        return np.asarray(self.intercepts + matrix @ self.coefficients)


@dataclass(frozen=True, kw_only=True)
class LagTrees(LagForecaster):
    intercept: float
    trees: tuple[Tree, ...]

    kind = "lag-trees"

    @property
    def parameters(self) -> int:
        return 1 + sum(tree.parameters for tree in self.trees)

    def outputs(self, matrix: Array, networks: Networks) -> Array:
        return self.intercept + sum_of_trees(self.trees, matrix)[:, None]


@dataclass(frozen=True, kw_only=True)
class LagNetwork(LagForecaster, NetworkMember):
    kind = "lag-network"

    def outputs(self, matrix: Array, networks: Networks) -> Array:
        return networks[self.network](matrix[:, None])
