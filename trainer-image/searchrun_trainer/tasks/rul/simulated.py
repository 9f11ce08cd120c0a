"""`builtin:fleet`: a simulated fleet, the same on every machine. No real machine is behind it."""

import numpy as np

from searchrun_trainer.portable.arrays import Array
from searchrun_trainer.portable.rul.fleet import Fleet
from searchrun_trainer.tasks.rul.fleet import FleetConventions, FleetSource, one_life_each

# Each sensor's healthy level, its shift at failure, and its noise.
_SENSORS = {
    "load": (70.0, 0.0, 8.0),
    "bearing_temperature": (62.0, 9.0, 1.2),
    "oil_temperature": (48.0, 4.0, 0.9),
    "vibration": (2.1, 2.4, 0.3),
    "outlet_pressure": (8.4, -0.9, 0.14),
    "flow": (120.0, -11.0, 2.2),
    "motor_current": (31.0, 2.5, 0.6),
    "ambient_temperature": (21.0, 0.0, 2.5),
}


def simulate_fleet() -> FleetSource:
    rng = np.random.default_rng(0)
    training, test = _simulate(40, 1.0, rng), _simulate(30, 0.3, rng)
    conventions = FleetConventions(conditions=("load",), cap=125.0)
    return FleetSource(
        "builtin:fleet (simulated)", training, conventions, test, score_last_rows=True
    )


def _simulate(count: int, least_seen: float, rng: np.random.Generator) -> Fleet:
    """Units whose records stop somewhere between `least_seen` of their life and all of it."""
    lives = rng.integers(120, 240, count)
    seen = np.ceil(lives * rng.uniform(least_seen, 1, count)).astype(int)
    left = [life - 1 - np.arange(rows) for life, rows in zip(lives, seen, strict=True)]
    signals = np.concatenate([_readings(cycles_left, rng) for cycles_left in left])
    units = np.repeat(np.arange(1, count + 1), seen)
    cycles = np.concatenate([np.arange(1.0, rows + 1) for rows in seen])
    histories = one_life_each(units, cycles, lives - seen)
    return Fleet(tuple(_SENSORS), signals.astype(np.float32), cycles, histories)


def _readings(cycles_left: Array, rng: np.random.Generator) -> Array:
    """Wear grows exponentially, at each unit's own pace; load moves every sensor that wears."""
    level, shift, noise = np.array(list(_SENSORS.values())).T
    wear = np.exp(-cycles_left / rng.uniform(40, 65))
    calibration = rng.normal(0, 0.5, len(level))
    scatter = rng.normal(size=(len(wear), len(level)))
    scatter += scatter[:, :1] * (shift != 0)
    return np.asarray(level + np.outer(wear, shift) + noise * (calibration + scatter))
