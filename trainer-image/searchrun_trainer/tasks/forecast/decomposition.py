"""Trend, season and remainder.

Both methods are linear in the series, so applied once to the identity they become a matrix, with
which any window is decomposed from its own past by one product.
"""

from functools import cache
from typing import Any

import numpy as np

from searchrun.api.genes import Genes
from searchrun.api.tasks.backbones import DECOMPOSITION_GENES
from searchrun_trainer.data.dataset import Array

COMPONENTS = ("trend", "seasonal", "remainder")
_CYCLES = 3


def decompose(values: Array, genes: Genes) -> Array:
    """As (step, component)."""
    from statsmodels.nonparametric.smoothers_lowess import lowess
    from statsmodels.tsa.seasonal import STL

    period, share, length = int(genes["period"]), float(genes["loFrac"]), len(values)
    if genes["decomposition"] == "stl":
        span = max(period + 1, round(share * length)) | 1
        jump = max(1, span // 10)  # as Cleveland et al. advise
        fitted = STL(values, period, trend=span, trend_jump=jump).fit()
        trend, seasonal = fitted.trend, fitted.seasonal
    else:
        steps, delta = np.arange(length, dtype=float), float(genes["loDelta"]) * length
        share = min(1, max(share, 4 / length))  # a fit to fewer points is the series itself
        trend = lowess(
            values, steps, share, 0, delta, is_sorted=True, missing="none", return_sorted=False
        )
        phases = np.arange(length) % period
        means = np.bincount(phases, values - trend) / np.bincount(phases)
        seasonal = (means - means.mean())[phases]
    return np.column_stack([trend, seasonal, values - trend - seasonal])


def decomposition_matrix(genes: Genes) -> Array:
    """As (component, step of the window, step of its past). Without a period, the identity."""
    window = int(genes["window"])
    if "period" not in genes:
        return np.eye(window)[None]
    length = max(window, _CYCLES * int(genes["period"]))
    return _impulse_responses(length, **{name: genes[name] for name in DECOMPOSITION_GENES})[
        :, -window:
    ]


@cache
def _impulse_responses(length: int, **genes: Any) -> Array:
    return np.array([decompose(impulse, genes) for impulse in np.eye(length)]).T
