"""A Gaussian process over genes and rungs, whose settings are fitted to what it has seen.

A value is the sum of its rung's level, a smooth function of the genes, the candidate's own luck,
and noise. The function is a Matern 5/2 with a length for each gene, plus a parabola in each gene.
Its size changes from rung to rung, and it and the luck are less alike the further apart two are.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_solve, cholesky, solve_triangular
from scipy.linalg.lapack import dpotri
from scipy.optimize import minimize
from scipy.spatial.distance import cdist

from searchrun.search.axes import Array

Mask = NDArray[np.bool_]

_EVALUATIONS = 20
_JITTER = 1e-6
_SAME = 1e-20
_LENGTH, _LENGTH_SPREAD = 0.3, 0.8
_CATEGORY = 0.5  # the squared distance between two words, where a range's ends are 1 apart


class _Settings(NamedTuple):
    """Each but `growth` is a logarithm."""

    variance: float
    trend: float
    """The parabolas' variance, over that of the Matern."""
    growth: float
    """Of the function's size, from the last rung back to the first."""
    fading: float
    """Of the function's correlation, over the same way."""
    luck: float
    luck_fading: float
    noise: float


_USUAL = _Settings(-0.5, 0, 0, -1.5, -4, -0.5, -6)
_SPREAD = _Settings(1.5, 1.5, 0.5, 1.2, 2.5, 1, 2)


@dataclass(frozen=True)
class Sites:
    """Where values are taken."""

    shares: Array
    """As (site, gene)."""
    progress: Array
    """From 0 at the first rung to 1 at the last."""

    @classmethod
    def at(cls, shares: Array, progress: float) -> Self:
        return cls(shares, np.full(len(shares), float(progress)))


class GaussianProcess:
    def __init__(self, sites: Sites, values: Array, ordered: Mask) -> None:
        """`ordered` says which genes have values that can be nearer or further apart."""
        self._sites, self._ordered = sites, ordered
        self._centre, self._spread = values.mean(), values.std() or 1.0
        self._values = (values - self._centre) / self._spread
        self._on_rung = (sites.progress[:, None] == np.unique(sites.progress)).astype(float)
        self._lengths, self._settings, density = self._fit()
        self.evidence = float(density - len(values) * np.log(self._spread))
        """How likely the values are, as a logarithm."""
        self._noise = np.exp(self._settings.noise) + _JITTER

        kernel = self._kernel(sites, sites) + self._noise * np.eye(len(values))
        self._factor = cholesky(kernel, lower=True, check_finite=False)
        self._levels, self._weights = self._solve(self._factor)

    @property
    def unexplained(self) -> float:
        """The standard deviation of luck and noise, over that of the values."""
        return float(np.sqrt(np.exp(self._settings.luck) + self._noise))

    def await_values(self, sites: Sites) -> None:
        """They are taken to turn out as expected: the means stay, and the variances fall."""
        across = self._whitened(self._kernel(self._sites, sites))
        among = self._kernel(sites, sites) + self._noise * np.eye(len(sites.shares))
        corner = cholesky(among - across.T @ across, lower=True)
        self._factor = np.block([[self._factor, np.zeros_like(across)], [across.T, corner]])
        self._weights = np.append(self._weights, np.zeros(len(corner)))
        self._sites = Sites(
            np.vstack([self._sites.shares, sites.shares]),
            np.append(self._sites.progress, sites.progress),
        )

    def mean(self, shares: Array) -> Array:
        """On the last rung, whose level is taken to be that of the highest seen."""
        return self._mean(self._kernel(self._sites, Sites.at(shares, 1)))

    def foresee(self, shares: Array, rungs: Sequence[float]) -> tuple[Array, Array]:
        """The means, and as (rung, candidate) the standard deviation of how far a value on each
        of these rungs would move them. A value on the last rung is the result, noise and all."""
        alike, same = self._likeness(self._sites.shares, shares)
        own = 1 + np.exp(self._settings.trend) * self._own_trend(shares)

        def across(rung: float) -> Array:
            smooth, luck = _over_rungs(self._settings, self._sites.progress, np.array([rung]))
            return smooth * alike + luck * same

        def prior(first: float, second: float) -> Array:
            smooth, luck = _over_rungs(self._settings, np.array([first]), np.array([second]))
            return np.asarray(smooth[0] * own + luck[0])

        to_the_end = across(1)
        end = self._whitened(to_the_end)
        moves = []
        for rung in rungs:
            there = end if rung == 1 else self._whitened(across(rung))
            variance = np.maximum(prior(rung, rung) - (there * there).sum(axis=0), 0) + self._noise
            covariance = variance if rung == 1 else prior(rung, 1) - (there * end).sum(axis=0)
            moves.append(np.abs(covariance) / np.sqrt(variance))
        return self._mean(to_the_end), self._spread * np.array(moves)

    def _mean(self, across: Array) -> Array:
        return np.asarray(self._centre + self._spread * (self._levels[-1] + self._weights @ across))

    def _whitened(self, across: Array) -> Array:
        return np.asarray(solve_triangular(self._factor, across, lower=True, check_finite=False))

    def _kernel(self, first: Sites, second: Sites) -> Array:
        alike, same = self._likeness(first.shares, second.shares)
        smooth, luck = _over_rungs(self._settings, first.progress, second.progress)
        return smooth * alike + luck * same

    def _likeness(self, first: Array, second: Array) -> tuple[Array, Mask]:
        """By the genes alone, and whether two are one candidate."""
        ordered, weights = self._ordered, self._lengths**-2
        apart = cdist(first[:, ordered], second[:, ordered], "sqeuclidean", w=weights[ordered])
        for gene in np.flatnonzero(~ordered):
            apart += _CATEGORY * weights[gene] * (first[:, gene, None] != second[:, gene])
        trend = np.exp(self._settings.trend) * self._trend(first, second)
        return _matern(apart)[0] + trend, apart < _SAME

    def _trend(self, first: Array, second: Array) -> Array:
        total = self._parabolas(first) @ self._parabolas(second).T
        for gene in np.flatnonzero(~self._ordered):
            total += first[:, gene, None] == second[:, gene]
        return total / len(self._ordered)

    def _own_trend(self, shares: Array) -> Array:
        total = np.square(self._parabolas(shares)).sum(axis=1) + (~self._ordered).sum()
        return np.asarray(total / len(self._ordered))

    def _parabolas(self, shares: Array) -> Array:
        centred = 2 * shares[:, self._ordered] - 1
        return np.hstack([centred, 1.5 * np.square(centred) - 0.5])

    def _solve(self, factor: Array) -> tuple[Array, Array]:
        """The rungs' levels, by generalised least squares, and the observations' weights."""
        both = np.column_stack([self._on_rung, self._values])
        solved = cho_solve((factor, True), both, check_finite=False)
        normal = self._on_rung.T @ solved
        levels = np.linalg.solve(normal[:, :-1], normal[:, -1])
        return levels, solved[:, -1] - solved[:, :-1] @ levels

    def _fit(self) -> tuple[Array, _Settings, float]:
        """The most probable lengths and settings, under log-normal priors, and the logarithm of
        their density."""
        shares, genes = self._sites.shares, len(self._ordered)
        distances = np.empty((genes, len(shares) ** 2))
        for gene, column in enumerate(shares.T):
            steps = np.subtract.outer(column, column).ravel()
            distances[gene] = np.square(steps) if self._ordered[gene] else _CATEGORY * (steps != 0)
        same = distances.sum(axis=0).reshape(len(shares), -1) < _SAME
        trend = self._trend(shares, shares)
        usual = np.array([np.log(_LENGTH * np.sqrt(genes))] * genes + list(_USUAL))
        spread = np.array([_LENGTH_SPREAD] * genes + list(_SPREAD))

        def loss(deviations: Array) -> tuple[float, Array]:
            value, gradient = self._likelihood(usual + spread * deviations, distances, trend, same)
            return float(deviations @ deviations / 2 - value), deviations - spread * gradient

        found = minimize(
            loss,
            np.zeros(len(usual)),
            jac=True,
            method="L-BFGS-B",
            bounds=[(-3.5, 3.5)] * len(usual),
            options={"maxfun": _EVALUATIONS, "ftol": 1e-3},
        )
        best = usual + spread * found.x
        return np.exp(best[:genes]), _Settings(*best[genes:]), -found.fun

    def _likelihood(
        self, logs: Array, distances: Array, trend: Array, same: Mask
    ) -> tuple[float, Array]:
        """Its logarithm, and the gradient of that."""
        genes, on_rung = len(distances), self._on_rung
        weights, settings = np.exp(-2 * logs[:genes]), _Settings(*logs[genes:])
        rungs = np.unique(self._sites.progress)
        smooth, luck = _over_rungs(settings, rungs, rungs)
        sizes = on_rung @ smooth @ on_rung.T
        alike, slope = _matern((weights @ distances).reshape(same.shape))
        alike += np.exp(settings.trend) * trend
        kernel = sizes * alike + on_rung @ luck @ on_rung.T * same
        kernel[np.diag_indices_from(kernel)] += np.exp(settings.noise) + _JITTER

        factor = cholesky(kernel, lower=True, check_finite=False)
        _, solved = self._solve(factor)
        value = -self._values @ solved / 2 - np.log(np.diag(factor)).sum()

        lower = dpotri(factor, lower=True)[0]
        by_kernel = (np.outer(solved, solved) - lower - np.tril(lower, -1).T) / 2
        by_alike = by_kernel * sizes
        by_length = -2 * weights * (distances @ (by_alike * slope).ravel())
        by_smooth = on_rung.T @ (by_kernel * alike) @ on_rung * smooth
        by_luck = on_rung.T @ (by_kernel * same) @ on_rung * luck
        gaps = np.abs(rungs[:, None] - rungs)
        by_setting = _Settings(
            variance=by_smooth.sum(),
            trend=np.exp(settings.trend) * float(np.vdot(by_alike, trend)),
            growth=(by_smooth * (2 - rungs[:, None] - rungs)).sum(),
            fading=-np.exp(settings.fading) * (by_smooth * gaps).sum(),
            luck=by_luck.sum(),
            luck_fading=-np.exp(settings.luck_fading) * (by_luck * gaps).sum(),
            noise=np.exp(settings.noise) * np.trace(by_kernel),
        )
        return value, np.concatenate([by_length, by_setting])


def _matern(apart: Array) -> tuple[Array, Array]:
    """At these squared distances, the correlation and its derivative by them."""
    distance = np.sqrt(5 * apart)
    decay = np.exp(-distance)
    first_order = (1 + distance) * decay
    return first_order + 5 / 3 * apart * decay, -5 / 6 * first_order


def _over_rungs(settings: _Settings, first: Array, second: Array) -> tuple[Array, Array]:
    """One candidate's covariance between these rungs: of the function, and of its luck."""
    gaps = np.abs(first[:, None] - second)
    size = settings.variance + settings.growth * (2 - first[:, None] - second)
    smooth = np.exp(size - np.exp(settings.fading) * gaps)
    return smooth, np.exp(settings.luck - np.exp(settings.luck_fading) * gaps)
