"""From one life's readings, oldest first, to the life that it has left."""

from collections.abc import Callable
from typing import Any

import numpy as np

Array = np.typing.NDArray[Any]
How = dict[str, Any]
Network = Callable[[Array], Array] | None

HEADER = ("unit", "time", "rul", "lower", "upper")
DAY = 86_400
_BLOCK = 4096


def scale(how: How, readings: Array) -> Array:
    """A gap takes the last reading before it, or with none the signal's centre."""
    scaled = (readings - np.float32(how["center"])) / np.float32(how["scale"])
    if (gaps := np.isnan(scaled)).any():
        latest = np.maximum.accumulate(np.where(gaps, 0, np.arange(len(gaps))[:, None]))
        scaled = np.nan_to_num(np.take_along_axis(scaled, latest, axis=0))
    return scaled


def find_regimes(regimes: How, scaled: Array) -> Array:
    """Each row's nearest regime."""
    centers = np.float32(regimes["conditions"])
    distances = np.square(centers).sum(axis=1) - 2 * scaled[:, regimes["columns"]] @ centers.T
    return np.asarray(distances.argmin(axis=1))


def channels(how: How, scaled: Array, age: Array) -> Array:
    """What windows are cut from: each row is the mean of the latest `spacing` rows."""
    if regimes := how["regimes"]:
        found = find_regimes(regimes, scaled)
        center, gain = (np.array(regimes[part], np.float32) for part in ("center", "gain"))
        scaled = (scaled - center[found]) * gain[found]
    if how["age"]:
        scaled = np.column_stack([scaled, age.astype(np.float32) / how["life"] - 0.5])
    if (spacing := how["spacing"]) == 1:
        return scaled
    counts, smooth = np.minimum(np.arange(1, len(scaled) + 1), spacing), np.empty_like(scaled)
    for channel, values in enumerate(scaled.T):
        sums = np.cumsum(values, dtype=np.float64)
        sums[spacing:] -= sums[:-spacing].copy()
        smooth[:, channel] = sums / counts
    return smooth


def earliest(start: Array | int, last: Array, spacing: int) -> Array:
    """Steps before a life's start repeat this row: the mean of the life's first readings."""
    return np.asarray(np.minimum(start + spacing - 1, last))


def cut(series: Array, first: Array, last: Array, steps: int, spacing: int = 1) -> Array:
    """The windows that end at the rows `last`, as (window, step, channel)."""
    rows = last[:, None] + spacing * np.arange(1 - steps, 1)
    return np.asarray(series[np.maximum(rows, first[:, None])])


def summarise(windows: Array) -> Array:
    """For the baselines: each channel's mean, slope and latest level."""
    time = np.linspace(-1, 1, windows.shape[1])
    weights = np.array([np.full(len(time), 1 / len(time)), time / (time @ time), time == time[-1]])
    return np.asarray(weights @ windows).reshape(len(windows), -1)


def run_baseline(baseline: How, summaries: Array) -> Array:
    """A linear model plus a sum of trees, whose leaves lead back to themselves."""
    total = baseline["intercept"] + summaries @ np.array(baseline["weights"])
    for tree in baseline["trees"]:
        feature, threshold, left, right, value = map(np.array, tree)
        nodes, rows = np.zeros(len(summaries), int), np.arange(len(summaries))
        while (left[nodes] != nodes).any():
            low = summaries[rows, feature[nodes]] <= threshold[nodes]
            nodes = np.where(low, left[nodes], right[nodes])
        total += value[nodes]
    return np.asarray(total)


def bound(how: How, life_left: Array) -> Array:
    return np.clip(life_left, 0, how["cap"]) if how["bounded"] else life_left


def predict(how: How, network: Network, readings: Array, age: Array, rows: Array) -> Array:
    """The life left at each of these rows, and its 90% interval, as (row, 3)."""
    series, outputs = channels(how, scale(how, readings), age), []
    for last in np.split(rows, range(_BLOCK, len(rows), _BLOCK)):
        first = earliest(0, last, how["spacing"])
        windows = cut(series, first, last, how["steps"], how["spacing"])
        baseline = how.get("baseline", {})
        outputs += [
            network(windows)[:, 0] if network else run_baseline(baseline, summarise(windows))
        ]
    left, intervals = bound(how, np.concatenate(outputs).astype(np.float64)), how["intervals"]
    ends = (left + np.interp(left, intervals["at"], intervals[end]) for end in ("lower", "upper"))
    return np.column_stack([left, *(np.clip(end, 0, how["cap"]) for end in ends)])


def predict_latest(
    how: How, network: Network, time: Array, columns: dict[str, Array]
) -> list[list[Any]]:
    """For each unit's last reading. A unit's rows are taken for one life, from its start."""

    def signal(name: str) -> Array:
        if name in how["categories"]:
            column, category = how["categories"][name]
            cells = np.array([" ".join(cell.split()).casefold() for cell in columns[column]])
            return np.where(cells == "", np.nan, cells == category)
        return np.where(columns[name] == "", "nan", columns[name]).astype(np.float64)

    readings = np.column_stack([signal(name) for name in how["signals"]]).astype(np.float32)
    units, answers = columns.get(how["unit"], np.full(len(time), "")), []
    for unit in dict.fromkeys(units.tolist()):
        rows = np.flatnonzero(units == unit)
        rows = rows[time[rows].argsort()]
        born = 0 if how["ageIsTime"] else time[rows[0]]
        age = (time[rows] - born) / (DAY if how["dated"] else 1)
        (answer,) = predict(how, network, readings[rows], age, np.array([len(rows) - 1]))
        answers.append([unit, time[rows[-1]], *answer])
    return answers
