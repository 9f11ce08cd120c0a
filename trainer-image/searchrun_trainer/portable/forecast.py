"""From a regular series to its forecasts: a linear path, plus the network's correction to it.

A series is (step, column): the value, then the side inputs. `start` is its first step's place
on the model's calendar. A forecast made at an `origin` reads no later row.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

Array = np.typing.NDArray[Any]
How = dict[str, Any]
Network = Callable[[Array], Array] | None

HEADER = ("time", "step", "forecast", "lower", "upper")
_BLOCK = 4096
_CYCLES = 4


def places(calendar: How, time: Array) -> Array:
    """Each time as steps from the calendar's origin."""
    if calendar["months"]:
        time = time.astype("datetime64[s]").astype("datetime64[M]").astype(np.float64)
    return np.asarray((time - calendar["origin"]) / calendar["step"])


def times(calendar: How, at: Array) -> Array:
    time = calendar["origin"] + at * calendar["step"]
    if not calendar["months"]:
        return np.asarray(time)
    first, following = ((time + n).astype("datetime64[M]").astype("datetime64[s]") for n in (0, 1))
    return np.asarray(
        np.minimum(first.astype(float) + calendar["offset"], following.astype(float) - 86_400)
    )


def lay_out(calendar: How, time: Array, readings: Array) -> tuple[Array, int]:
    """The series and its `start`, from the first value to the last, with NaN for gaps."""
    at = places(calendar, time)
    if np.abs(at - at.round()).max() > 0.25 or len(np.unique(at.round())) < len(at):
        raise ValueError("the times are repeated, or do not fall on the model's steps")
    if np.isnan(readings[:, 0]).all():
        raise ValueError("there is no value")
    at = at.round().astype(int)
    valued = at[~np.isnan(readings[:, 0])]
    series = np.full((np.ptp(valued) + 1, readings.shape[1]), np.nan)
    inside = (valued.min() <= at) & (at <= valued.max())
    series[at[inside] - valued.min()] = readings[inside]
    return series, int(valued.min())


def scale(how: How, series: Array) -> Array:
    """Gaps stay NaN."""
    series = series.copy()
    if how["log"]:
        series[:, 0] = np.log(np.maximum(series[:, 0], how["log"]))
    return np.asarray((series - how["center"]) / how["scale"])


def unscale(how: How, values: Array) -> Array:
    values = values * how["scale"][0] + how["center"][0]
    return np.asarray(np.exp(values) if how["log"] else values)


def fill(scaled: Array) -> Array:
    """A gap takes the last value before it, or with none the column's centre."""
    latest = np.maximum.accumulate(np.where(np.isnan(scaled), 0, np.arange(len(scaled))[:, None]))
    return np.asarray(np.nan_to_num(np.take_along_axis(scaled, latest, axis=0)))


def _back(values: Array, origins: Array, lags: Any) -> Array:
    """Before the series' start, its first row is repeated."""
    return np.asarray(values[np.maximum(origins[:, None] - np.array(lags, int), 0)])


def _waves(at: Array, period: float, harmonics: int) -> Array:
    angles = 2 * np.pi * at[..., None] * np.arange(1, harmonics + 1) / period
    return np.concatenate([np.sin(angles), np.cos(angles)], axis=-1)


def regressors(terms: How, series: Array, start: int, origins: Array, horizon: int) -> Array:
    """As (origin, regressor). If `anchored`, levels are taken relative to the origin's value."""
    values = series[:, 0]
    anchor, sums = values[origins, None] * terms["anchored"], np.append(0, np.cumsum(values))

    def mean(span: int, ends: Array) -> Array:
        return np.asarray(
            (sums[ends + 1] - sums[np.maximum(ends + 1 - span, 0)]) / np.minimum(ends + 1, span)
        )

    columns = [np.ones((len(origins), 1)), _back(values, origins, terms["lags"]) - anchor]
    columns += [mean(span, origins)[:, None] - anchor for span in terms["means"]]
    columns += [_waves(start + origins, *wave) for wave in terms["waves"]]
    columns += [_back(side, origins, terms["inputLags"]) for side in series.T[1:]]
    for period in terms["seasons"]:  # what followed the like moment in the latest cycles
        steps = np.arange(1, horizon + 1)
        total, count = np.zeros((2, len(origins), horizon))
        for cycle in range(_CYCLES):
            then = origins[:, None] - period * (-(-steps // period) + cycle)
            known, then = then >= 0, np.maximum(then, 0)
            level = values[then] if terms["anchored"] else mean(period, then)
            total += known * (values[np.minimum(then + steps, origins[:, None])] - level)
            count += known
        columns.append(total / np.maximum(count, 1))
    return np.hstack(columns)


def _smooth(terms: How, values: Array, start: int, origins: Array, horizon: int) -> Array:
    """Additive Holt-Winters."""
    alpha, beta, gamma, period = terms["alpha"], terms["beta"], terms["gamma"], len(terms["season"])
    seasons = np.roll(terms["season"], -start).tolist()
    levels, trends = [values[0] - seasons[0] - terms["trend"]], [terms["trend"]]
    for step, value in enumerate(values[: origins.max() + 1].tolist()):
        expected = levels[-1] + trends[-1]
        surprise = value - expected - seasons[step]
        levels.append(expected + alpha * surprise)
        trends.append(trends[-1] + alpha * beta * surprise)
        seasons.append(seasons[step] + gamma * surprise)
    steps, now = np.arange(horizon), origins[:, None] + 1
    return np.asarray(
        np.array(levels)[now]
        + (steps + 1) * np.array(trends)[now]
        + np.array(seasons)[now + steps % period]
    )


def follow_path(path: list[How], series: Array, start: int, origins: Array, horizon: int) -> Array:
    """The weighted mean of linear forecasters, as (origin, step)."""
    total = np.zeros((len(origins), horizon))
    for terms in path:
        if "alpha" in terms:
            total += terms["weight"] * _smooth(terms, series[:, 0], start, origins, horizon)
            continue
        for at in range(0, len(origins), _BLOCK):
            block = origins[at : at + _BLOCK]
            change = regressors(terms, series, start, block, horizon) @ terms["coefficients"]
            total[at : at + _BLOCK] += terms["weight"] * (
                change + series[block, :1] * terms["anchored"]
            )
    return total


def cut(how: How, series: Array, start: int, origins: Array, parts: Array | None = None) -> Array:
    """The network's input, as (origin, step, channel). Each branch has its component of the
    value, then the side inputs and the calendar. `parts` stands in for the decomposition."""
    matrix = np.array(how["decomposition"], np.float32)
    lags = range(matrix.shape[1])[::-1]
    if parts is None:
        past = _back(series[:, 0], origins, range(matrix.shape[2])[::-1])
        past -= past[:, -len(lags) :].mean(axis=1, keepdims=True) * how["centred"]
        parts = (past @ matrix.mT).transpose(1, 2, 0) / how["spread"]
    else:
        parts = _back(parts, origins, lags)
    shared = [_back(series[:, 1:], origins, lags)]
    shared += [_waves(start + origins[:, None] - lags, period, 1) for period in how["waves"]]
    branches = [[parts[:, :, branch, None], *shared] for branch in range(len(matrix))]
    return np.concatenate([c for branch in branches for c in branch], axis=2, dtype=np.float32)


def predict(
    how: How,
    network: Network,
    series: Array,
    start: int,
    origins: Array,
    parts: Array | None = None,
) -> Array:
    """The forecasts from each origin with their 90% intervals, as (origin, step, 3)."""
    filled = fill(scale(how, series))
    forecasts = follow_path(how["path"], filled, start, origins, how["horizon"])
    for at in range(0, len(origins), _BLOCK) if network else ():
        windows = cut(how, filled, start, origins[at : at + _BLOCK], parts)
        forecasts[at : at + _BLOCK] += how["gain"] * network(windows)  # type: ignore[misc]
    ends = (forecasts + how["intervals"][end] for end in ("lower", "upper"))
    return unscale(how, np.stack([forecasts, *ends], axis=2))


def predict_rows(
    how: How, network: Network, time: Array, readings: Array, every: bool = False
) -> list[list[Any]]:
    """From the last value, or from `every` step."""
    series, start = lay_out(how["calendar"], time, readings)
    origins = np.arange(0 if every else len(series) - 1, len(series))
    steps = np.arange(1, how["horizon"] + 1)
    when = times(how["calendar"], start + origins[:, None] + steps).ravel()
    forecasts = predict(how, network, series, start, origins).reshape(-1, 3)
    return [
        [t, int(s), *f]
        for t, s, f in zip(when, np.resize(steps, len(when)), forecasts, strict=True)
    ]


def predict_latest(
    how: How, network: Network, time: Array, columns: dict[str, Array]
) -> list[list[Any]]:
    cells = np.column_stack([columns[name] for name in how["signals"]])
    return predict_rows(how, network, time, np.where(cells == "", "nan", cells).astype(np.float64))
