"""The share of a model's C that prepares a member's input.

The trainer counts whole models with these, and the engine candidates, from their genes.
"""

import math
from typing import Annotated

from pydantic import Field, NonNegativeInt

from searchrun.api.base import Schema
from searchrun.api.firmware.parts import FLOAT_BYTES, HISTORY_READ, LIBM_CALL, Parts

MEMBER = Parts(flash_bytes=72)
"""Any member's settings, and the calls that pass them."""

_FEWEST_ROWS = 16  # from whose distances a life's step is told


class LagParts(Schema):
    """Of a forecaster on lags, without what turns its inputs into outputs."""

    by_step: bool
    differences: bool
    parts: Parts
    difference: NonNegativeInt
    """The steps over which its changes are taken."""


class FirmwareShape(Schema):
    """What a candidate's footprint depends on, besides its genes."""

    shared: Annotated[dict[int, Parts], Field(min_length=1, max_length=1024)]
    """All of a model but its network and that one's input, by the signals that it reads."""
    density: Annotated[float, Field(ge=1, le=2)] = 1
    """Of a fleet: the readings that are kept for each step of a window."""
    conditions: NonNegativeInt = 0
    """Of a fleet: the signals from which the operating regime is told."""
    input_operations: NonNegativeInt = 0
    """Of a forecast: to read one row of its side inputs."""
    phases: NonNegativeInt = 0
    """Of a forecast: the seasons whose sine and cosine are channels of a window."""
    lags: Annotated[tuple[LagParts, ...], Field(max_length=4)] = ()

    def shared_for(self, signals: int) -> Parts:
        """For a number that was not foreseen, those of the next greater."""
        greater = (count for count in self.shared if count >= signals)
        return self.shared[min(greater, default=max(self.shared))]


def fleet_window_parts(
    length: int, spacing: int, signals: int, centroid_numbers: int, density: float
) -> Parts:
    """`centroid_numbers` is 0 for a window that is not scaled by regime."""
    of_a_row = 12 + signals + (2 * centroid_numbers + 2 * signals if centroid_numbers else 0)
    return MEMBER + Parts(
        rows=max(_FEWEST_ROWS, math.ceil(density * length * spacing)),
        operations=length * (spacing * of_a_row + 2 * signals),
    )


def series_window_parts(
    length: int, history: int, branches: int, input_operations: int, phases: int
) -> Parts:
    """More than one branch means a decomposition, which is a matrix for each."""
    filters = branches * length * history if branches > 1 else 0
    of_a_step = branches * (3 + input_operations + 3 * LIBM_CALL * phases)
    return MEMBER + Parts(
        kernels=("dot", "window", *(("double_product", "fourier") if phases else ())),
        flash_bytes=FLOAT_BYTES * filters + 16 * phases,
        rows=history,
        input_rows=length,
        operations=filters + 2 * HISTORY_READ * history + length * of_a_step,
    )


def lag_member_parts(
    inputs: Parts, outputs: Parts, lags: int, difference: int, calls: int
) -> Parts:
    """`outputs` are of its network, its trees or its regression, which it `calls` so often."""
    own = Parts(rows=lags + difference, operations=2 * HISTORY_READ * lags)
    return MEMBER + own + inputs + outputs.replace(operations=calls * outputs.operations)
