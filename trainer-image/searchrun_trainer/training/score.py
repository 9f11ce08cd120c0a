"""The training-free score: how well an untrained network's ReLUs tell windows apart."""

from collections.abc import Sequence

import numpy as np

from searchrun.api.base import rounded
from searchrun.api.layers import Network
from searchrun.api.results import WORST_SCORE
from searchrun_trainer.networks.network import relu_outputs
from searchrun_trainer.portable.arrays import Array

SCORED_WINDOWS = 512
_ROUNDING = 1e-6  # where `Conv1D` gives exactly zero, the way through the DFT leaves this much


def score_network(network: Network, weights: Sequence[Array], windows: Array) -> float:
    """10^4 over the log-determinant of the Hamming kernel; lower is better.

    `windows` is (window, time, signal).
    """
    # Rounding can hide a singular kernel from slogdet, so its two causes are tested exactly.
    if (units := network.relus) + 1 < len(windows):
        return WORST_SCORE
    kernel = np.zeros((len(windows), len(windows)))
    one_network = [array[None] for array in weights]
    for (layer,) in map(np.asarray, relu_outputs(network, one_network, windows.transpose(1, 0, 2))):
        signs = (layer > _ROUNDING * layer.max()).astype(np.float32) * 2 - 1
        kernel += signs.T @ signs  # agreements less disagreements, exact in float32 below 2^24
    kernel = (kernel + units) / 2

    equal_codes = np.count_nonzero(kernel == units) > len(windows)
    sign, log_determinant = np.linalg.slogdet(kernel)
    if equal_codes or sign <= 0:
        return WORST_SCORE
    return rounded(WORST_SCORE / max(log_determinant, 1.0), 9)  # LAPACKs differ after that
