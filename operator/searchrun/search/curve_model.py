"""Where one objective will end, for any genes, going by the values seen on each rung."""

from collections.abc import Mapping, Sequence

import numpy as np

from searchrun.search.axes import Array
from searchrun.search.gaussian_process import GaussianProcess, Sites
from searchrun.search.space import Candidate, Space

Curves = Mapping[Candidate, Mapping[float, float]]
"""Each candidate's values, by the progress of their rungs."""

_FLOORS = (3, 0.15)  # below the lowest value, as multiples of its distance from the median


class CurveModel:
    """Losses have a floor and a long upper tail, so the process is of their logarithm above a
    floor: a far one or a near one, whichever makes the values likelier."""

    def __init__(self, space: Space, curves: Curves) -> None:
        candidates = [candidate for candidate, curve in curves.items() for _ in curve]
        progress = [rung for curve in curves.values() for rung in curve]
        sites = Sites(space.shares(np.array(candidates)), np.array(progress))
        values = np.array([value for curve in curves.values() for value in curve.values()])
        self._lowest = values.min()
        gap = (np.median(values) - self._lowest) or np.ptp(values) or abs(self._lowest) or 1.0

        def fit(depth: float) -> tuple[float, float, GaussianProcess]:
            logs = np.log1p((values - self._lowest) / depth)
            process = GaussianProcess(sites, logs, np.array(space.ordered))
            return process.evidence - (np.log(depth) + logs).sum(), depth, process

        _, self._depth, self.process = max(fit(floor * gap) for floor in _FLOORS)

    def expected(self, shares: Array) -> Array:
        return self._values(self.process.mean(shares))

    def outcomes(self, shares: Array, rungs: Sequence[float], deviations: Array) -> Array:
        """As (rung, candidate, deviation): what may be expected after a trial to that rung."""
        mean, moves = self.process.foresee(shares, rungs)
        return self._values(mean[:, None] + moves[:, :, None] * deviations)

    def _values(self, logs: Array) -> Array:
        return np.asarray(self._lowest + self._depth * np.expm1(np.minimum(logs, 100)))
