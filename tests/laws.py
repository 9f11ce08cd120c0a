"""Simulated fleets whose laws are known."""

from dataclasses import replace

import numpy as np
import pandas as pd

from searchrun_trainer.portable.plain_table import PlainTable
from searchrun_trainer.tasks import rul
from tests.support import make_spec

LAWS = {"rising": 3.0, "flat": 1.0, "falling": 0.7}
"""Weibull shapes. The scale is 100 cycles."""


def lifetimes(shape, count, rng):
    return np.ceil(100 * rng.weibull(shape, count)).astype(int)


def expected_life_left(shape, ages, cap):
    """Of a unit that is read at this age, and may fail at that very reading."""
    ages = np.asarray(ages, float)[:, None]
    outlasts = np.exp(-(((ages + np.arange(cap)) / 100) ** shape))
    return outlasts.sum(axis=1) / np.exp(-(((ages[:, 0] - 1) / 100) ** shape))


def watched(lives, until, rng, wear=0.0):
    """Each unit is read until it fails, or up to its age in `until`. Its signal rises by `wear`
    times its noise, mostly in the last 30 cycles."""
    rows = np.minimum(lives, until)
    cycle = np.concatenate([np.arange(1, count + 1) for count in rows])
    left = np.repeat(lives, rows) - cycle
    return pd.DataFrame(
        {
            "unit": np.repeat(np.arange(len(lives)), rows),
            "cycle": cycle,
            "heat": rng.normal(wear * np.exp(-left / 20), 1).round(3),
            "failure": (left == 0).astype(int),
        }
    )


def ends_of_watch(lives, running, staggered, rng):
    """Ages that leave this share of the units running."""
    spread = rng.uniform(0.1, 1, len(lives)) if staggered else np.ones(len(lives))
    until = np.ceil(spread * np.quantile(lives / spread, 1 - running, method="lower") - 1e-9)
    return np.maximum(until, 1).astype(int)


def prepare(folder, table, **task):
    """With its baselines."""
    table.to_csv(path := folder / "fleet.csv", index=False)
    task = {"events": {"column": "failure"}, "cap": 30} | task
    return rul.PIPELINE.prepare(make_spec(data={"uri": str(path)}, rul=task))


def baselines(folder, table, **task):
    """As they are exported, from all of the units."""
    prepared = prepare(folder, table, **{"testFraction": 0} | task)
    return {
        name: replace(
            each,
            model=replace(
                each.model, inputs=replace(each.model.inputs, spelling=prepared.spelling)
            ),
        )
        for name, each in prepared.training.baselines.items()
    }


def predictions(model, table):
    """From every reading."""
    plain = PlainTable("readings", dict(table.items()), model.inputs.spelling)
    return model.predict_table({}, plain, None, every=True)
