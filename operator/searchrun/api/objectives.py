"""Metrics, which are counted before training or measured in it, and those that are optimised."""

from collections.abc import Callable
from typing import Annotated, Literal

from pydantic import Field

from searchrun.api.base import Schema
from searchrun.api.layers import Network

MetricName = Annotated[str, Field(pattern=r"^[A-Za-z][A-Za-z0-9_]*$", max_length=32)]
Metrics = dict[MetricName, float]
"""With their own signs, whichever way is better."""
Point = tuple[float, ...]
"""A value for each of a run's objectives, signed so that less is better."""

PARAMETERS = "parameters"
FLASH_BYTES, RAM_BYTES, OPERATIONS = "flashBytes", "ramBytes", "operations"
COUNT_TITLES = {
    PARAMETERS: "parameters",
    FLASH_BYTES: "bytes of flash",
    RAM_BYTES: "bytes of RAM",
    OPERATIONS: "operations",
}
"""The sizes of a whole model."""
COUNTED: dict[str, Callable[[Network], int]] = {
    PARAMETERS: lambda network: network.parameters,
}
"""The metrics that follow from a network's layers. None may fall as a gene rises."""
SizeName = Literal["parameters", "flashBytes", "operations"]


class Objective(Schema):
    name: MetricName
    """As the trainer reports it."""
    goal: Literal["minimize", "maximize"] = "minimize"
    """Which way is better."""
    limit: float | None = None
    """A candidate that is worse than this stays off the front."""

    @property
    def sign(self) -> int:
        """The engine minimises a value times this."""
        return 1 if self.goal == "minimize" else -1
