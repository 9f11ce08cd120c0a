"""Every candidate of two small spaces, trained with two seeds, for searches to be replayed on."""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from searchrun.api.genes import Genes, GeneValues
from searchrun.api.results import Prepared
from searchrun.api.spec import Spec


def _space(**genes: list[Any]) -> dict[str, Any]:
    return {"space": {name: {"values": values} for name, values in genes.items()}}


SPECS: dict[str, dict[str, Any]] = {
    "fd002": {
        "data": {"uri": "cmapss/train_FD002.txt"},
        "rul": {"stride": 10, "testFraction": 0},
        "search": _space(
            layers=[1, 2],
            filters=[2, 4, 8],
            kernel=[3],
            dense=[8, 32],
            steps=[4, 8, 16],
            window=[50, 150],
            age=[0, 1],
            regimes=[0, 1],
            jitter=[0.1, 0.4],
            batchSize=[128],
            learningRate=[0.003, 0.01],
        ),
    },
    "wikipedia": {
        "data": {"uri": "series/wikipedia_views_daily.csv"},
        "forecast": {},
        "search": _space(
            window=[8, 16, 32],
            kernel1=[3, 5],
            filters1=[2, 8],
            filters2=[4],
            filters3=[2, 8],
            dense=[8, 16, 32],
            loFrac=[0.3],
            batchSize=[64],
        ),
    },
}


@dataclass(frozen=True)
class Grid:
    spec: Spec
    prepared: Prepared
    space: GeneValues
    curves: Any
    """As (candidate, seed, epoch), with candidates in the order of `itertools.product`."""
    scores: Any
    epoch_seconds: Any
    start_seconds: Any
    """What a trial takes besides its epochs."""

    def index(self, genes: Genes) -> int:
        index = 0
        for name, values in self.space.items():
            index = index * len(values) + values.index(genes[name])
        return index


def path_of(name: str) -> Path:
    return Path(__file__).with_name(f"{name}.npz")


@cache
def load(name: str) -> Grid:
    arrays = dict(np.load(path_of(name)))
    about = json.loads(arrays.pop("about").item())
    prepared = Prepared.model_validate(about["prepared"])
    numbers = {key: array.astype(float) for key, array in arrays.items()}
    return Grid(Spec.model_validate(SPECS[name]), prepared, about["space"], **numbers)
