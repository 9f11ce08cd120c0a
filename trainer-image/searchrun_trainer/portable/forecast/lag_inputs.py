"""Inputs that are scaled by their own window, so that one model serves series of any size."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..arrays import Array, divided, mean_of_known
from .members import Naive
from .panel import FourierSeason, Panel, RegularSeries, like_offsets

_MOST_KNOWN_VALUES = 192  # for all steps together; beyond it, neighbouring steps are averaged
FARTHEST = 20  # spreads, for a value from outside the window
INPUT_LAGS = np.array([[-2, -1, 0]])


@dataclass(frozen=True)
class LikeMoments:
    period: int
    cycles: int


@dataclass(frozen=True, kw_only=True)
class Covariates:
    """What a model sees besides the latest values. It is the same for all models of a run."""

    like_moments: tuple[LikeMoments, ...]
    fourier_seasons: tuple[FourierSeason, ...]
    fixed: tuple[int, ...]
    """The signals that stay the same within a series."""
    varying: tuple[int, ...]
    """Those that are read up to the origin."""
    known: tuple[int, ...]

    def of_origins(self, panel: Panel, origins: Array) -> list[Array]:
        """Each as (origin, covariate)."""
        fixed = [panel.values[origins[:, None], np.array(self.fixed, int)]]
        return fixed + [panel.at(origins, INPUT_LAGS, s) for s in (*self.varying, *self.known)]

    def known_stride(self, horizon: int) -> int:
        """The steps of a known signal that are averaged, for a model of all steps at once."""
        return math.ceil(horizon * len(self.known) / _MOST_KNOWN_VALUES)

    def of_horizon(self, panel: Panel, origins: Array) -> list[Array]:
        """For a model of all steps at once. Each as (origin, covariate)."""
        covariates = [season.terms(panel.positions(origins)) for season in self.fourier_seasons]
        stride = self.known_stride(panel.horizon)
        for signal in self.known:
            ahead = panel.at(origins, panel.steps_ahead, signal)
            covariates.append(np.add.reduceat(ahead, range(0, panel.horizon, stride), 1) / stride)
        return covariates

    def of_steps(self, panel: Panel, origins: Array, steps: Array) -> list[Array]:
        """For a model of one step at a time. Each as (origin, step, covariate)."""
        positions = panel.positions(origins)[:, None] + steps
        covariates = [season.terms(positions) for season in self.fourier_seasons]
        covariates.append(np.stack([2 * steps / panel.horizon - 1, 2 / steps], axis=2))
        like = [like_offsets(steps, moments.period, 1) for moments in self.like_moments]
        offsets = np.concatenate([steps[:, :, None], *like], axis=2)
        return covariates + [panel.at(origins, offsets, signal) for signal in self.known]


class Examples(NamedTuple):
    """What a model needs besides the lags. All but `base` have a row for each example."""

    origins: Array
    level: Array
    spread: Array
    covariates: Array
    base: Array
    """As (example, output). A forecast is this plus the output times the spread."""


@dataclass(frozen=True, kw_only=True)
class LagInputs:
    span: int
    """The steps whose level and spread scale all values."""
    lags: int
    difference: int
    """Unless it is 0, the lags are changes over this many steps, and the spread is theirs."""
    by_step: bool
    """Whether an example is one step from an origin. Otherwise it is all of them."""
    base: Naive
    covariates: Covariates

    def width(self, horizon: int) -> int:
        """The numbers of one example."""
        covariates = self.covariates
        signals = 1 + len((*covariates.fixed, *covariates.varying, *covariates.known))
        panel = Panel.of([RegularSeries(np.zeros((1, signals)))], horizon)
        example = self.examples(panel, np.zeros(1, int), panel.steps_ahead)
        return self.lags + len(example.covariates[0])

    def matrix(self, panel: Panel, examples: Examples) -> Array:
        """As (example, input). Lags before a series' start are 0."""
        origins, repeats = np.unique(examples.origins, return_inverse=True)
        lags = self._past(panel, origins, self.lags)[repeats]
        scaled = divided(lags - examples.level[:, None], examples.spread[:, None])
        return np.concatenate([scaled, examples.covariates], axis=1, dtype=np.float32)

    def examples(self, panel: Panel, origins: Array, steps: Array) -> Examples:
        """`steps` are (origin or 1, step)."""
        window = self._past(panel, origins, self.span)
        level = np.zeros(len(origins)) if self.difference else mean_of_known(window)
        spread = np.sqrt(np.nan_to_num(mean_of_known(np.square(window - level[:, None]))))
        base = self.base.at_steps(panel, origins, steps)
        spread[spread < 1e-6 * np.abs(panel.values[origins, 0])] = 0  # rounding errors alone
        summary = self._summary(panel, origins, spread)
        covariates = [summary, *self.covariates.of_origins(panel, origins)]
        if not self.by_step:
            covariates += self.covariates.of_horizon(panel, origins)
            return Examples(origins, level, spread, _joined(covariates), base)

        by_step = [covariate[:, None] for covariate in covariates]
        by_step += self.covariates.of_steps(panel, origins, steps)
        by_step += self._like_moments(panel, origins, steps, base, spread)
        shaped = [np.broadcast_to(each, (*base.shape, each.shape[2])) for each in by_step]
        repeated = (np.repeat(each, base.shape[1]) for each in (origins, level, spread))
        origins, level, spread = repeated
        joined = _joined(shaped).reshape(base.size, -1)
        return Examples(origins, level, spread, joined, base.reshape(-1, 1))

    def lagged_series(self, panel: Panel) -> Array:
        """For each row, what the lags are taken from; NaN where there is no change yet."""
        rows = np.arange(len(panel.values))
        return self._past(panel, rows, 1)[:, 0]

    def _past(self, panel: Panel, origins: Array, steps: int) -> Array:
        past = panel.past(origins, steps + self.difference)
        return past[:, self.difference :] - past[:, :steps] if self.difference else past

    def _summary(self, panel: Panel, origins: Array, spread: Array) -> Array:
        """How full the window is, and how far the latest values lie from their like moments."""
        summary = [np.minimum(panel.history(origins) / self.span, 1)[:, None] - 1]
        for moments in self.covariates.like_moments:
            past = panel.past(origins, 2 * moments.period)
            changes = past[:, moments.period :] - past[:, : moments.period]
            latest = [changes[:, -1], mean_of_known(changes[:, -3:]), mean_of_known(changes)]
            summary.append(_in_spreads(np.column_stack(latest), spread[:, None]))
        return np.hstack(summary)

    def _like_moments(
        self, panel: Panel, origins: Array, steps: Array, base: Array, spread: Array
    ) -> list[Array]:
        """Those of each step, the last value and the window's mean, as distances from its base."""
        window = panel.past(origins, self.span)
        values = [np.column_stack([window[:, -1], mean_of_known(window)])[:, None]]
        for moments in self.covariates.like_moments:
            offsets = like_offsets(steps, moments.period, moments.cycles)
            values.append(panel.at(origins, offsets))
        return [_in_spreads(each - base[:, :, None], spread[:, None, None]) for each in values]


def _in_spreads(distances: Array, spread: Array) -> Array:
    return np.asarray(np.clip(divided(distances, spread), -FARTHEST, FARTHEST))


def _joined(covariates: list[Array]) -> Array:
    joined = np.concatenate(covariates, axis=-1, dtype=np.float32)
    return np.where(np.isnan(joined), 0, joined)
