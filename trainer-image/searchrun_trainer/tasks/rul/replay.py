"""A unit's readings and a model's predictions for them, for a device's self-test."""

import numpy as np

from searchrun.api.spec import Spec
from searchrun_trainer.data.recording import (
    CHECKS,
    MOST_NUMBERS,
    Check,
    Recording,
    Replay,
    spread_over,
)
from searchrun_trainer.portable.model import Networks
from searchrun_trainer.portable.omissions import Omissions
from searchrun_trainer.portable.rul.model import RulModel
from searchrun_trainer.portable.zones import DAY
from searchrun_trainer.tasks.rul.predict import read_fleet


def replay(model: RulModel, networks: Networks, spec: Spec, omissions: Omissions) -> Replay:
    """Of the file's longest life, from its start."""
    fleet, _ = read_fleet(model, spec, omissions)
    life = max(fleet.lives, key=lambda life: life.row_count)
    rows = min(life.row_count, MOST_NUMBERS // (len(fleet.names) + 2))
    signals, age = fleet.signals[life.rows][:rows], fleet.age(life)[:rows]
    checks = []
    for last in spread_over(np.arange(rows), CHECKS):
        so_far = slice(last + 1)
        values, statuses = model.predict_life(
            networks, signals[so_far], age[so_far], np.array([last])
        )
        shown = statuses.withhold(values).astype(float)
        checks.append(Check(last + 1, statuses.reasons[0], shown))
    times = np.append(life.born, fleet.time[life.rows][:rows])
    if model.inputs.dated:
        times = np.round(DAY * times, 3)
    return Replay(Recording(times[1:], signals, born=times[0]), checks)
