"""Remaining useful life, from a fleet's lives to a model's test error."""

import math
from dataclasses import replace
from itertools import pairwise
from typing import Any

import numpy as np

from searchrun.api.genes import Genes
from searchrun.api.spec import Spec
from searchrun.api.tasks.base import DataShape
from searchrun.api.tasks.rul import Rul
from searchrun_trainer.data.dataset import Array, Dataset, How, empty_aligned
from searchrun_trainer.data.windows import Fold, Windows
from searchrun_trainer.portable import rul as portable
from searchrun_trainer.selection.testing import TestPredictions, interval_ends
from searchrun_trainer.tasks.base import Split
from searchrun_trainer.tasks.rul.baselines import fit_baselines
from searchrun_trainer.tasks.rul.fleet import FleetConventions
from searchrun_trainer.tasks.rul.prepare import prepare_fleet
from searchrun_trainer.tasks.rul.scaling import DEVIATIONS
from searchrun_trainer.tasks.rul.sources import read_units
from searchrun_trainer.training.training_set import TrainingSet

HEADER = portable.HEADER

_SUMMARISED_STEPS, _SUMMARISED_SHARE = 20, 0.3  # of a typical life
_INTERVAL_BINS, _WINDOWS_A_BIN = 6, 100
_BLOCK = 8192


def prepare(spec: Spec) -> Split:
    training, test, details = prepare_fleet(spec)
    training.fits["baselines"] = _baselines(training)
    return Split(training, test, details)


class _Exercise:
    def __init__(self, dataset: Dataset, genes: Genes) -> None:
        arrays, how = dataset.arrays, dataset.about["how"]
        self.network = Rul().network(genes, DataShape(**dataset.about["shape"]))
        spacing = math.ceil(int(genes["window"]) / self.network.window)
        self._how: How = how | {
            "regimes": how["regimes"] if genes.get("regimes") else None,
            "age": bool(genes.get("age")),
            "steps": self.network.window,
            "spacing": spacing,
        }
        first = portable.earliest(arrays["starts"][arrays["lives"]], arrays["last"], spacing)
        self._all = Windows(first.astype(np.int32), arrays["last"], arrays["labels"][:, None])
        validation = (arrays["folds"] == fold for fold in range(arrays["folds"].max() + 1))
        jitter = np.zeros(self.network.channels, np.float32)
        jitter[: len(how["signals"])] = float(genes.get("jitter", 0)) / DEVIATIONS
        self.training_set = TrainingSet(
            self._series(arrays),
            tuple(Fold(self._all[~chosen], self._all[chosen]) for chosen in validation),
            dataset.about["labelScale"],
            spacing,
            jitter if jitter.any() else None,
        )
        self._labels = np.concatenate([fold.validation.labels for fold in self.training_set.folds])

    def error(self, outputs: Array) -> float:
        misses = portable.bound(self._how, outputs.astype(np.float64)) - self._labels
        return float(np.sqrt(np.mean(np.square(misses))))

    def final_training_set(self, on_everything: bool) -> TrainingSet | None:
        if len(self.training_set.folds) == 1 and not on_everything:
            return None
        return replace(self.training_set, folds=(Fold(self._all, self._all[:1]),))

    def preprocessing(self, outputs: Array) -> How:
        """Misses grow with the life left, so intervals are found for a few levels of prediction."""
        predicted = portable.bound(self._how, outputs[:, 0].astype(np.float64))
        count = min(_INTERVAL_BINS, len(predicted) // _WINDOWS_A_BIN + 1)
        bins = np.array_split(predicted.argsort(kind="stable"), count)
        ends = [interval_ends(self._labels[rows, 0] - predicted[rows]) for rows in bins]
        lower, upper = zip(*ends, strict=True)
        at = [float(np.median(predicted[rows])) for rows in bins]
        return self._how | {"intervals": {"at": at, "lower": lower, "upper": upper}}

    def _series(self, arrays: dict[str, Array]) -> Array:
        scaled = arrays["series"]
        if not (self._how["regimes"] or self._how["age"] or self._how["spacing"] > 1):
            return scaled
        series = empty_aligned((len(scaled), self.network.channels), scaled.dtype)
        for rows in _lives(arrays):
            series[rows] = portable.channels(self._how, scaled[rows], arrays["age"][rows])
        return series


exercise = _Exercise


def _baselines(dataset: Dataset) -> dict[str, dict[str, Any]]:
    """They get what helps the networks: the regimes, the age and a long window."""
    steps = max(2, min(_SUMMARISED_STEPS, dataset.about["shape"]["life"] // 3))
    spacing = max(1, round(_SUMMARISED_SHARE * dataset.about["shape"]["life"] / steps))
    genes: Genes = dict.fromkeys(("layers", "filters", "kernel", "dense", "age", "regimes"), 1)
    setting = _Exercise(dataset, genes | {"window": steps * spacing, "steps": steps})

    def summarise(windows: Windows) -> Array:
        blocks = (windows[start : start + _BLOCK] for start in range(0, len(windows), _BLOCK))
        series = setting.training_set.series
        return np.concatenate(
            [portable.summarise(b.gather(series, steps, spacing)) for b in blocks]
        )

    def fit(windows: Windows) -> dict[str, How]:
        windows = windows[:: len(windows) // 50_000 + 1]
        return fit_baselines(summarise(windows), windows.labels[:, 0])

    folds = [
        (fit(fold.training), summarise(fold.validation)) for fold in setting.training_set.folds
    ]
    final = setting.final_training_set(on_everything=False)
    baselines = {}
    for name, fitted in (fit(final.folds[0].training) if final else folds[0][0]).items():
        by_fold = [portable.run_baseline(fits[name], x) for fits, x in folds]
        outputs = np.concatenate(by_fold)[:, None]
        how = setting.preprocessing(outputs) | {"baseline": fitted}
        baselines[name] = {"how": how, "error": setting.error(outputs)}
    return baselines


def score(how: How, network: portable.Network, test: Dataset) -> TestPredictions:
    arrays = test.arrays
    predicted = np.concatenate(
        [
            portable.predict(
                how, network, arrays["readings"][rows], arrays["age"][rows], last - rows.start
            )
            for number, rows in enumerate(_lives(arrays))
            if len(last := arrays["last"][arrays["lives"] == number])
        ]
    )
    units = np.array(test.about["units"])[arrays["lives"]]
    groups, nasa_score = np.unique(units, return_inverse=True)[1], None
    if not how["dated"]:
        late = predicted[:, 0] - arrays["labels"]
        penalties = np.expm1(np.minimum(np.maximum(late / 10, -late / 13), 100))
        nasa_score = float((np.bincount(groups, penalties) / np.bincount(groups)).sum())
    return TestPredictions(
        arrays["labels"][:, None], predicted[:, None], groups, units.tolist(), 0.5, nasa_score
    )


def components(how: How, test: Dataset) -> dict[str, Array]:
    return {}


def predict(
    how: How, network: portable.Network, spec: Spec, uri: str, every: bool
) -> list[list[Any]]:
    assert spec.data
    assert spec.rul
    like = FleetConventions(
        dated=how["dated"], age_is_time=how["ageIsTime"], categories=how["categories"]
    )
    data = spec.data.replace(test_uri=None, test_labels_uri=None)
    fleet = read_units(uri, data, spec.rul.replace(target=None), like, how["signals"]).training
    readings = fleet.select(how["signals"], uri)
    answers = []
    for life in fleet.lives if every else {life.unit: life for life in fleet.lives}.values():
        time = fleet.time[life.rows] * (portable.DAY if how["dated"] else 1)
        rows = np.arange(0 if every else len(time) - 1, len(time))
        predicted = portable.predict(how, network, readings[life.rows], fleet.age(life), rows)
        answers += [
            [life.unit, when, *left] for when, left in zip(time[rows], predicted, strict=True)
        ]
    return answers


def _lives(arrays: dict[str, Array]) -> list[slice]:
    return [slice(*ends) for ends in pairwise([*arrays["starts"].tolist(), len(arrays["age"])])]
