"""Made-up fleets."""

import numpy as np
import pandas as pd


def gearboxes(count=24, seed=0):
    """Each is read until it fails. `left` is the truth, which `columns` leaves out."""
    rng, lives = np.random.default_rng(seed), []
    for number in range(1, count + 1):
        cycle = np.arange(1, rng.integers(70, 150) + 1)
        left = cycle[-1] - cycle
        wear = np.exp(-left / 25)
        signals = {
            "noise_db": 40 + rng.normal(0, 0.5) + 9 * wear + rng.normal(0, 0.3, len(cycle)),
            "oil_bar": 6 + rng.normal(0, 0.1) - 2 * wear + rng.normal(0, 0.08, len(cycle)),
        }
        lives.append(pd.DataFrame({"unit": f"G{number}", "cycle": cycle, **signals, "left": left}))
    return pd.concat(lives, ignore_index=True).round(3)


def columns(fleet):
    return fleet.drop(columns="left")


def dated(fleet):
    days = pd.Timestamp("2023-05-01") + pd.to_timedelta(fleet.cycle, "D")
    return fleet.assign(time=days).drop(columns="cycle")
