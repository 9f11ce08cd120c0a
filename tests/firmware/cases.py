"""Made-up data that, between them, bring out every part of a model."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pandas as pd

from tests.fleets import columns, gearboxes
from tests.shops import TASK, shops

_WINDOW_GENES = {"window": [8, 13, 30], "dense": [6, 16]}
_CONVOLUTIONS = {f"kernel{n}": [1, 2, 3, 6] for n in "123"} | {f"filters{n}": [2, 5] for n in "123"}
_LAG_GENES = {"lags": [2, 9, 16], "differences": [0, 1]}
BACKBONES = {
    "linear": _LAG_GENES,
    "lag-mlp": _LAG_GENES | {"hidden": [4, 16]},
    "step-mlp": _LAG_GENES | {"hidden": [4, 16]},
    "mlp": _WINDOW_GENES,
    "cnn": _WINDOW_GENES | _CONVOLUTIONS,
    "bilstm": _WINDOW_GENES | {"units": [3, 8]},
    "stl-cnn": _WINDOW_GENES
    | _CONVOLUTIONS
    | {"decomposition": ["lowess", "stl"], "period": [4, 7], "loFrac": [0.3], "loDelta": [0.01]},
}
FLEET_GENES = {
    "layers": [1, 2, 3],
    "filters": [2, 5, 12],
    "kernel": [1, 2, 5],
    "dense": [4, 32],
    "steps": [1, 4, 12],
    "window": [6, 25, 60],
    "age": [0, 1],
    "regimes": [0, 1],
    "signals": [1, 2, 9],
}


@dataclass(frozen=True)
class Case:
    frame: Callable[[np.random.Generator], pd.DataFrame]
    spec: dict
    data: dict = field(default_factory=dict)

    @property
    def is_fleet(self):
        return "rul" in self.spec


def _gearboxes(rng):
    return columns(gearboxes(16, rng.integers(1000)))


def _in_regimes(rng):
    fleet = _gearboxes(rng)
    load = rng.choice([0, 40, 100], len(fleet))
    others = {f"sensor{n}": rng.normal(n * load, 1) + fleet.noise_db / 3 for n in range(7)}
    return fleet.assign(load=load, noise_db=fleet.noise_db + load, **others).round(3)


def _at_odd_times(rng):
    fleet = _gearboxes(rng)
    seconds = 3600 * fleet.cycle + rng.integers(-700, 700, len(fleet))
    return fleet.assign(time=_times("2023-05-01", seconds, "s")).drop(columns="cycle")


def _read_often(rng):
    fleet = _gearboxes(rng)
    fleet = fleet.loc[fleet.index.repeat(3)].reset_index(drop=True)
    hours = 24 * fleet.cycle + 8 * (fleet.index % 3)
    noise = rng.normal(0, 0.3, len(fleet)).round(3)
    fleet = fleet.assign(time=_times("2023-02-01", hours, "h"), noise_db=fleet.noise_db + noise)
    return fleet.drop(columns="cycle")


def _times(start, counts, unit):
    return pd.Timestamp(start, tz="UTC") + pd.to_timedelta(np.asarray(counts), unit)


def _seasonal(rng, times, period, growth=0.0):
    steps = np.arange(len(times))
    level = 50 * np.exp(growth * steps / len(steps))
    season = 1 + 0.25 * np.sin(2 * np.pi * steps / period) + 0.1 * (steps % period == 1)
    values = level * season * rng.normal(1, 0.03, len(steps))
    return pd.DataFrame({"time": times, "value": values.round(3)})


def _with_weather(rng):
    frame = _seasonal(rng, _times("2023-10-12", range(700), "h"), 24)
    weather = rng.normal(10, 3, len(frame)).round(2)
    return frame.assign(weather=weather, value=frame.value + weather - 50)


def _shops(rng):
    """One sells nothing on most days."""
    frame = shops(8).rename(columns={"day": "time"})
    idle = (frame.shop == "shop 0") & (rng.random(len(frame)) < 0.8)
    return frame.assign(sold=frame.sold.where(~idle, 0))


def _transactions(rng):
    seconds = np.sort(rng.integers(0, 300 * 86400, 1100))
    return pd.DataFrame(
        {"time": _times("2022-01-01", seconds, "s"), "value": rng.integers(1, 9, 1100)}
    )


def _months(rng):
    return _seasonal(rng, pd.date_range("1996-01-01", periods=240, freq="BME"), 12, growth=2.5)


def _dated(start, periods, step, period):
    return lambda rng: _seasonal(rng, pd.date_range(start, periods=periods, freq=step), period)


_THRESHOLD = {"signal": "oil_bar", "below": 0.8, "relative": True, "readings": 2}
_BERLIN = {"timezone": "Europe/Berlin"}
CASES = {
    "cycles": Case(_gearboxes, {"rul": {}}),
    "regimes": Case(_in_regimes, {"rul": {"conditions": ["load"]}}),
    "odd times": Case(_at_odd_times, {"rul": {}}),
    "threshold": Case(_gearboxes, {"rul": {"threshold": _THRESHOLD}}),
    "daily medians": Case(_read_often, {"rul": {}}, {"resample": {"every": "1d"}, **_BERLIN}),
    "fleet of the paper": Case(_gearboxes, {"rul": {}, "preset": "paper"}),
    "months": Case(_months, {"forecast": {"horizon": 14, "holidays": "US"}}),
    "hours": Case(
        _with_weather,
        {"forecast": {"value": "value", "inputs": ["weather"], "horizon": 5, "holidays": "DE"}},
        _BERLIN,
    ),
    "shops": Case(_shops, {"forecast": TASK | {"time": "time"}}),
    "weekdays": Case(_dated("2021-01-04", 400, "B", 5), {"forecast": {"horizon": 3}}),
    "meter": Case(
        _dated("2022-01-01 12:00", 1000, "6h", 28),
        {"forecast": {"horizon": 2}},
        {"resample": {"every": "1d", "how": "sum"}},
    ),
    "log": Case(_transactions, {"forecast": {}}, {"resample": {"every": "1d", "how": "sum"}}),
    "monthly peaks": Case(
        _dated("2005-01-01", 700, "7D", 52),
        {"forecast": {"horizon": 2}},
        {"resample": {"every": "1mo", "how": "max"}},
    ),
    "series of the paper": Case(
        lambda rng: _seasonal(rng, np.arange(400), 7),
        {"forecast": {"horizon": 2}, "preset": "paper"},
    ),
}
