"""Trend, season and remainder.

Both methods are linear in the series, so applied once to the identity they become a matrix, with
which any window is decomposed from its own past by one product.
"""

from functools import cache
from typing import Literal

import numpy as np

from searchrun.api.genes import Genes
from searchrun.api.tasks.backbones import decomposed_steps
from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.forecast.panel import Panel
from searchrun_trainer.portable.forecast.windows import DecompositionSettings, ForecastWindow

COMPONENTS = ("trend", "seasonal", "remainder")


def decomposition_of(genes: Genes) -> DecompositionSettings | None:
    if "period" not in genes:
        return None
    method: Literal["lowess", "stl"] = "stl" if genes["decomposition"] == "stl" else "lowess"
    return DecompositionSettings(
        method, int(genes["period"]), float(genes["loFrac"]), float(genes["loDelta"])
    )


def decompose(values: Array, settings: DecompositionSettings) -> Array:
    """As (step, component)."""
    method = _by_stl if settings.method == "stl" else _by_lowess
    trend, seasonal = method(values, settings)
    return np.column_stack([trend, seasonal, values - trend - seasonal])


def decompose_whole(filled: Panel, window: ForecastWindow) -> Array | None:
    """The paper decomposes the whole series, which puts each target into its own inputs."""
    values = filled.series(0).values[:, 0]
    return decompose(values, window.decomposition) if window.decomposition else None


def decomposition_filters(settings: DecompositionSettings | None, window: int) -> Array:
    """As (component, step of the window, step of its past). Without settings, the identity."""
    if not settings:
        return np.eye(window)[None]
    history = decomposed_steps(window, settings.period)
    return _impulse_responses(history, settings)[:, -window:]


@cache
def _impulse_responses(length: int, settings: DecompositionSettings) -> Array:
    return np.array([decompose(impulse, settings) for impulse in np.eye(length)]).T


def _by_stl(values: Array, settings: DecompositionSettings) -> tuple[Array, Array]:
    from statsmodels.tsa.seasonal import STL

    span = max(settings.period + 1, round(settings.lo_frac * len(values)))
    odd_span = span if span % 2 else span + 1
    jump = max(1, odd_span // 10)  # as Cleveland et al. advise
    fitted = STL(values, settings.period, trend=odd_span, trend_jump=jump).fit()
    return fitted.trend, fitted.seasonal


def _by_lowess(values: Array, settings: DecompositionSettings) -> tuple[Array, Array]:
    """The paper's: one LOWESS pass, and the centred mean of each phase of what is left."""
    from statsmodels.nonparametric.smoothers_lowess import lowess

    steps = np.arange(len(values))
    trend = lowess(
        values,
        steps.astype(float),
        frac=min(1, max(settings.lo_frac, 4 / len(values))),  # fewer points give the series itself
        it=0,
        delta=settings.lo_delta * len(values),
        is_sorted=True,
        missing="none",
        return_sorted=False,
    )
    phases = steps % settings.period
    means = np.bincount(phases, values - trend) / np.bincount(phases)
    return trend, (means - means.mean())[phases]
