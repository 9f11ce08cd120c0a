"""The values of the forecasters' genes, for all backbones together."""

import math

from searchrun.api.genes import GeneValues
from searchrun.api.tasks.base import DataShape, LagShape

PAPER_SPACE: GeneValues = {
    "window": [*range(52, 101, 2)],
    "epochs": [*range(20, 141, 20)],
    "kernel1": [*range(3, 14)],
    "kernel2": [*range(3, 10)],
    "kernel3": [*range(3, 6)],
    "filters1": [*range(8, 33, 8)],
    "filters2": [*range(16, 65, 8)],
    "filters3": [*range(32, 129, 16)],
    "units": [*range(8, 33, 8)],
    "dense": [64],
    "decomposition": ["lowess"],
    "period": [*range(30, 62)],
    "loFrac": [tenths / 10 for tenths in range(11)],
    "loDelta": [hundredths / 100 for hundredths in range(21)],
    "batchSize": [*range(1, 17)],
    "learningRate": [1e-3],
}


def default_space(shape: DataShape, on_lags: bool) -> GeneValues:
    """Few shapes, since tracing and compiling one takes longer than training it."""
    periods = shape.periods or (4,)
    longest = min(64, shape.windows // shape.folds // 4)
    lengths = [max(8, min(length, longest)) for length in (8, 16, periods[0], 2 * periods[0])]
    windows = {2 ** math.ceil(math.log2(length)) for length in lengths}
    span = (shape.lags or LagShape()).span
    return {
        "lags": [*sorted({math.ceil(span / share) for share in (8, 2, 1)})],
        "differences": [0, 1],
        "hidden": [16, 32, 64],
        "weightDecay": [0.1, 0.3, 1.0],
        "window": [*sorted(windows)],
        "kernel1": [3],
        "kernel2": [3],
        "kernel3": [3],
        "filters1": [4],
        "filters2": [4],
        "filters3": [4],
        "units": [4, 16],
        "dense": [8, 32],
        "decomposition": ["lowess", "stl"],
        "period": [*periods],
        "loFrac": [0.1, 0.3, 0.6],
        "loDelta": [0.01],
        "batchSize": [shape.batch_size],
        "learningRate": [0.001, 0.003, 0.01] if on_lags else [0.0003, 0.001, 0.003],
    }
