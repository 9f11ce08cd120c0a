"""From fleets to datasets: windows, the validation split and scaling."""

from dataclasses import dataclass

import numpy as np

from searchrun.api.base import UserError
from searchrun.api.data import Preset
from searchrun.api.rul import Rul
from searchrun_trainer.data.dataset import Dataset, Preprocessing
from searchrun_trainer.data.fleet import Array, Fleet, Source
from searchrun_trainer.data.windows import cut_windows


@dataclass(frozen=True)
class Split:
    training: Dataset
    """Its held-out windows are the validation windows. Nothing in it depends on the test data."""
    test: Dataset | None
    description: str


def split_source(source: Source, task: Rul, preset: Preset, seed: int) -> Split:
    """Takes over the source's readings, and scales them in place."""
    fleet, paper = source.training, preset == "paper"
    windows = cut_windows(fleet, task.stride, task.cap)
    # The paper splits shuffled windows, so its two sides share units; so does its scaler.
    groups = np.arange(len(windows)) if paper else windows.first
    held_out = _hold_out(groups, task.validation_fraction, seed, source.title)
    training, validation = windows[~held_out], windows[held_out]
    for name, part in (("training", training), ("validation", validation)):
        if np.ptp(part.labels) == 0:
            raise UserError(
                f"{source.title}: every {name} label is {part.labels[0]:g}; "
                "raise rul.cap, lower rul.stride or give more data"
            )

    seen = np.isin(fleet.starts, training.first) | paper
    preprocessing = _fit_scaling(fleet, seen, task.cap, source.title)
    label_scale = 1.0 if paper else float(np.abs(training.labels).max())
    dataset = Dataset(
        _scale(fleet, preprocessing), training, validation, preprocessing, label_scale
    )

    test = None
    if source.test:
        scored = cut_windows(source.test, None if source.score_last_rows else task.stride, task.cap)
        if not scored:
            raise UserError(f"{source.title}: no test unit is as long as rul.stride; lower it")
        series = _scale(source.test, preprocessing)
        test = Dataset(series, scored[:0], scored, preprocessing, label_scale)

    origin = "shuffled as in the paper, sharing units with training"
    description = (
        f"{source.title}: {len(fleet.starts)} units, {len(preprocessing.signals)} of "
        f"{len(fleet.names)} signals vary; {len(training):,} training windows, "
        f"{len(validation):,} for validation "
        f"({origin if paper else f'{len(set(validation.first))} units held out'}), "
        f"{len(test.held_out) if test else 0:,} for the test"
    )
    return Split(dataset, test, description)


def _hold_out(groups: Array, fraction: float, seed: int, title: str) -> Array:
    """Which windows belong to the groups drawn for validation."""
    distinct = np.unique(groups)
    if len(distinct) < 2:
        raise UserError(
            f"{title}: validation needs at least 2 units with as many rows as rul.stride; "
            "give more units, or lower the stride"
        )
    count = max(1, round(fraction * len(distinct)))
    return np.isin(groups, np.random.default_rng(seed).permutation(distinct)[:count])


def _fit_scaling(fleet: Fleet, seen: Array, cap: float | None, title: str) -> Preprocessing:
    """Map the range of the seen units to [-1, 1], and drop the signals that never move in them."""
    low = np.minimum.reduceat(fleet.signals, fleet.starts)[seen].min(axis=0).astype(np.float64)
    high = np.maximum.reduceat(fleet.signals, fleet.starts)[seen].max(axis=0).astype(np.float64)
    varies = high > low
    if not varies.any():
        raise UserError(f"{title}: every signal is constant, so there is nothing to learn from")
    return Preprocessing(
        signals=tuple(name for name, kept in zip(fleet.names, varies, strict=True) if kept),
        center=((high + low) / 2)[varies].tolist(),
        scale=((high - low) / 2)[varies].tolist(),
        cap=cap,
    )


def _scale(fleet: Fleet, preprocessing: Preprocessing) -> Array:
    series = fleet.signals
    if preprocessing.signals != fleet.names:
        series = series.take([fleet.names.index(name) for name in preprocessing.signals], axis=1)
    series -= preprocessing.center
    series /= preprocessing.scale
    return series
