"""Linear forecasters: the baselines, and the path that a network corrects.

Each is fitted to a scaled series with NaN for gaps, and turned into the plain numbers that
`portable.forecast.follow_path` evaluates.
"""

import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from searchrun_trainer.data.dataset import Array, How
from searchrun_trainer.portable.forecast import fill, follow_path, regressors

CONSTANT: How = {
    "anchored": False,
    "lags": [],
    "means": [],
    "waves": [],
    "inputLags": [],
    "seasons": [],
}

_MOST_ORIGINS, _ORIGINS_TO_CHOOSE_BY, _SMOOTHED_STEPS = 20_000, 5_000, 5_000
_LONGEST_SMOOTHED_SEASON, _LONGEST_LAG, _MOST_HARMONICS = 200, 60, 10
_PENALTIES = (1e-6, 1e-4, 1e-3, 0.01, 0.03, 0.1, 0.3, 1)


@dataclass(frozen=True)
class Fitted:
    terms: How
    error: float
    """The mean squared error to expect: for a regression by leaving each origin out, and for
    smoothing by Akaike's final prediction error."""

    @property
    def path(self) -> list[How]:
        return [self.terms | {"weight": 1.0}]


def targets(values: Array, origins: Array, horizon: int) -> Array:
    """What followed each origin, as (origin, step); NaN for a gap and beyond the end."""
    padded = np.append(values, np.full(horizon, np.nan))
    return np.asarray(padded[origins[:, None] + np.arange(1, horizon + 1)])


def thinned(origins: Array, most: int) -> Array:
    """At random, since every n-th would miss some phases of a season."""
    return np.sort(np.random.default_rng(0).permutation(origins)[:most])


def trends(values: Array) -> bool:
    """Such a series is forecast by its changes, which stay in the range that was seen."""
    return bool(np.corrcoef(values, np.arange(len(values)))[0, 1] ** 2 > 0.5)


class Forecasters:
    def __init__(self, scaled: Array, periods: Sequence[float], horizon: int) -> None:
        self._values, self._filled, self._horizon = scaled[:, 0], fill(scaled), horizon
        self._periods = periods
        self._seasons = [round(period) for period in periods]
        steps = np.arange(len(scaled))
        self._trends = trends(self._filled[:, 0])
        short = [season + 1 for season in self._seasons if season < _LONGEST_LAG]
        self._longest_lag = min(max([15, *short]), len(scaled) // 5)
        origins = steps[self._longest_lag : -1]
        self.origins = thinned(origins[~np.isnan(self._values[origins + 1])], _MOST_ORIGINS)

    def fit_all(self) -> tuple[dict[str, list[How]], list[How]]:
        """Each baseline as a path, and the network's own: two of them and a wider regression,
        weighted by their errors."""
        terms = self.choose_terms()
        baselines = {
            "last-value": self._repeat(1),
            "seasonal-naive": _best(map(self._repeat, self._seasons or [1])),
            "smoothing": self._smooth(),
            "autoregression": self.regress(terms),
        }
        wider = terms | {
            "lags": terms["lags"][:3],
            "means": [2**n for n in range(1, 11) if 2**n < len(self._values) / 8],
            "seasons": [season for season in self._seasons if 3 * season < len(self._values)],
        }
        members = [
            baselines["smoothing"],
            baselines["autoregression"],
            self.regress(wider, _PENALTIES),
        ]
        errors = np.maximum([member.error for member in members], 1e-30)
        weights = (errors.min() / errors) ** 4
        path = [
            m.terms | {"weight": w} for m, w in zip(members, weights / weights.sum(), strict=True)
        ]
        return {name: fitted.path for name, fitted in baselines.items()}, path

    def choose_terms(self) -> How:
        """Lags and Fourier pairs by the Hannan-Quinn criterion, one choice at a time."""
        origins = thinned(self.origins, _ORIGINS_TO_CHOOSE_BY)
        penalty = 2 * np.log(np.log(len(origins)))

        def terms(lags: int, *harmonics: int) -> How:
            return CONSTANT | {
                "anchored": self._trends,
                "lags": [*range(self._trends, lags + 1)],
                "waves": [[*wave] for wave in zip(self._periods, harmonics, strict=True)],
                "inputLags": [*range(min(3, self._longest_lag))],
            }

        def criterion(orders: list[int]) -> float:
            x, y = self._problem(terms(*orders), origins, 1)
            error = np.mean(np.square(x @ np.linalg.lstsq(x.T @ x, x.T @ y)[0] - y))
            return float(len(x) * np.log(error + 1e-20) + penalty * x.shape[1])

        most = [
            self._longest_lag,
            *(min(_MOST_HARMONICS, int(p / 2), len(origins) // 10) for p in self._periods),
        ]
        orders = [1] * len(most)
        for place in [*range(len(most))[::-1]] * 2:
            options = range(min(place, 1), max(most[place], 1) + 1)
            orders = min(
                ([*orders[:place], n, *orders[place + 1 :]] for n in options), key=criterion
            )
        return terms(*orders)

    def regress(self, terms: How, penalties: Sequence[float] = _PENALTIES[:1]) -> Fitted:
        """One ridge regression for each step, at the penalty with the least leave-one-out error."""
        x, y = self._problem(terms, self.origins, self._horizon)
        center, deviation = x.mean(axis=0), x.std(axis=0)
        deviation[deviation < 1e-9] = np.inf
        u, singular, vt = np.linalg.svd((x - center) / deviation, full_matrices=False)
        changes, leverage, fits = y - y.mean(axis=0), np.square(u), []
        for penalty in penalties:
            gain = singular / (singular**2 + penalty * len(x))
            slopes = vt.T @ (gain[:, None] * (u.T @ changes)) / deviation[:, None]
            left_out = np.maximum(1 - leverage @ (gain * singular) - 1 / len(x), 1e-6)
            error = np.mean(np.square((changes - (x - center) @ slopes) / left_out[:, None]))
            slopes[0] = y.mean(axis=0) - center @ slopes
            fits.append(Fitted(terms | {"coefficients": slopes.tolist()}, float(error)))
        return _best(fits)

    def _problem(self, terms: How, origins: Array, horizon: int) -> tuple[Array, Array]:
        """From the origins whose steps are all known; where gaps leave few, from filled values."""
        y = targets(self._values, origins, horizon)
        if 2 * np.count_nonzero(whole := ~np.isnan(y).any(axis=1)) < len(y):
            y = targets(self._filled[:, 0], origins, horizon)
            whole = ~np.isnan(y).any(axis=1)
        x = regressors(terms, self._filled, 0, origins[whole], horizon)
        return x, (y - self._filled[origins, :1] * terms["anchored"])[whole]

    def _repeat(self, season: int) -> Fitted:
        lags = season - 1 - np.arange(self._horizon) % season
        distinct = np.unique(lags)
        coefficients = np.vstack([0 * lags, distinct[:, None] == lags])
        return self._judge(
            CONSTANT | {"lags": distinct.tolist(), "coefficients": coefficients.tolist()}
        )

    def _smooth(self) -> Fitted:
        """Additive Holt-Winters, with the season that has the least AIC, or none."""
        from statsmodels.tsa.holtwinters import ExponentialSmoothing

        values = self._filled[-_SMOOTHED_STEPS:, 0]
        seasons = [
            s for s in self._seasons if s <= _LONGEST_SMOOTHED_SEASON and 2 * s + 10 < len(values)
        ]
        with warnings.catch_warnings(action="ignore"):
            fits = [
                ExponentialSmoothing(
                    values,
                    trend="add" if self._trends else None,
                    seasonal="add" if season else None,
                    seasonal_periods=season,
                    initialization_method="heuristic",
                ).fit(use_brute=len(values) < 500)
                for season in (None, *seasons)
            ]
        found = {
            name: np.nan_to_num(v)
            for name, v in min(fits, key=lambda f: f.aic).params.items()
            if v is not None
        }
        season = found["initial_seasons"] if len(found["initial_seasons"]) else [0.0]
        terms = {
            "alpha": float(found["smoothing_level"]),
            "beta": float(found["smoothing_trend"]),
            "gamma": float(found["smoothing_seasonal"]),
            "trend": float(found["initial_trend"]),
            "season": np.roll(season, len(self._values) - len(values)).tolist(),
        }
        fitted, count = self._judge(terms), len(season) + 3
        return Fitted(terms, fitted.error * (len(values) + count) / (len(values) - count))

    def _judge(self, terms: How) -> Fitted:
        made = follow_path([terms | {"weight": 1}], self._filled, 0, self.origins, self._horizon)
        misses = made - targets(self._values, self.origins, self._horizon)
        return Fitted(terms, float(np.nanmean(np.square(misses))))


def _best(fits: Iterable[Fitted]) -> Fitted:
    return min(fits, key=lambda fitted: fitted.error)
