"""Trainers to tune. The search was developed on `DEVELOPMENT`, and only scored on `HELD_OUT`.

A trainer yields its objectives after each epoch, and depends on its genes and the seed alone.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import count
from random import Random

import moocore
import numpy as np
from sklearn.datasets import load_diabetes, load_digits, make_classification
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.metrics import log_loss
from sklearn.model_selection import train_test_split
from sklearn.neural_network import MLPClassifier

from searchrun.api.base import digest
from searchrun.api.genes import Genes
from searchrun.api.objectives import Point

Reports = Iterator[Point]
Course = list[tuple[int, float]]
"""Epochs spent, and the score to be had for them."""


@dataclass(frozen=True)
class Problem:
    name: str
    genes: list[dict]
    """As `custom.genes`."""
    train: Callable[[Genes, int], Reports]
    """It reports NaN where training diverges."""
    epochs: int = 30
    corner: Point | None = None
    """With two objectives, of the box whose share a front dominates."""

    @property
    def objectives(self) -> list[str]:
        return ["loss", "size"] if self.corner else ["loss"]

    def score(self, finished: Sequence[Point]) -> float:
        """The least loss, or the share of the box that the front leaves undominated."""
        if not self.corner:
            return min((point[0] for point in finished), default=math.inf)
        shares = np.reshape(finished, (-1, 2)) / self.corner
        return 1 - (moocore.hypervolume(shares, ref=[1, 1]) if finished else 0)


def _unit_genes(number: int) -> list[dict]:
    return [{"name": f"x{index}", "min": 0, "max": 1} for index in range(number)]


def _noise(genes: Genes, seed: int) -> Random:
    return Random(digest(genes, seed))


def _bowl(genes: Genes, seed: int) -> Reports:
    """The first gene also sets the pace, so early epochs favour the wrong value of it."""
    x = np.array(list(genes.values()))
    end = float(np.square(x - [0.2, 0.7, 0.45, 0.85, 0.3, 0.6]).sum())
    noise = _noise(genes, seed)
    for epoch in count(1):
        yield (end + math.exp(-epoch / (6 - 3 * x[0])) + noise.gauss(0, 0.001),)


_HARTMANN_WIDTHS = np.array(
    [
        [10, 3, 17, 3.5, 1.7, 8],
        [0.05, 10, 17, 0.1, 8, 14],
        [3, 3.5, 1.7, 10, 17, 8],
        [17, 8, 0.05, 10, 0.1, 14],
    ]
)
_HARTMANN_CENTRES = 1e-4 * np.array(
    [
        [1312, 1696, 5569, 124, 8283, 5886],
        [2329, 4135, 8307, 3736, 1004, 9991],
        [2348, 1451, 3522, 2883, 3047, 6650],
        [4047, 8828, 8732, 5743, 1091, 381],
    ]
)


def _hartmann(genes: Genes, seed: int) -> Reports:
    x = np.array(list(genes.values()))
    wells = np.exp(-(_HARTMANN_WIDTHS * np.square(x - _HARTMANN_CENTRES)).sum(axis=1))
    end = 3.32237 - float(wells @ [1, 1.2, 3, 3.2])
    noise = _noise(genes, seed)
    for epoch in count(1):
        yield (end + (1 + x[1]) / epoch - (1 + x[1]) / 30 + noise.gauss(0, 0.01),)


def _slow_starters(genes: Genes, seed: int) -> Reports:
    """Deep networks and low rates start worst. Deep ones end best."""
    rate = math.log10(genes["rate"]) - (1 - genes["momentum"] if "momentum" in genes else 0)
    end = 0.2 + 0.05 * (rate + 2.8) ** 2 + 0.4 / genes["layers"]
    end += 0.5 * (genes["dropout"] - 0.3) ** 2 + 0.02 * (math.log10(genes["decay"]) + 4) ** 2
    end += {"adam": 0.03, "sgd": 0, "adagrad": 0.1}[genes["optimiser"]]
    pace = (1.5 + 0.5 * genes["layers"] + 2 * genes["dropout"]) * 1.3 ** (-2.8 - rate)
    noise = _noise(genes, seed)
    luck = noise.gauss(0, 0.004)
    for epoch in count(1):
        yield (end + luck + 1.5 * math.exp(-epoch / pace) + noise.gauss(0, 0.004),)


def _zdt(genes: Genes, seed: int) -> Reports:
    size, *rest = genes.values()
    distance = 1 + 6 * sum((x - 0.35) ** 2 for x in rest)
    end = distance * (1 - math.sqrt(size / distance))
    noise = _noise(genes, seed)
    for epoch in count(1):
        yield end + math.exp(-epoch / (3 + 2 * size)) + noise.gauss(0, 0.003), size


def _rosenbrock(genes: Genes, seed: int) -> Reports:
    """Two genes do nothing, the noise is 3%, and a sixth of the space diverges."""
    x = 4 * np.array([genes[f"x{index}"] for index in range(4)]) - 2
    end = math.log1p((100 * np.square(x[1:] - x[:-1] ** 2) + np.square(1 - x[:-1])).sum())
    noise = _noise(genes, seed)
    for epoch in count(1):
        loss = (end + 0.2 + (4 + x[2]) * epoch**-0.8) * noise.gauss(1, 0.03)
        yield (math.nan if genes["x0"] - genes["x1"] > 0.42 else loss,)


def _families(genes: Genes, seed: int) -> Reports:
    """Each family of models has its own genes, and the best family is the hardest to tune."""
    if genes["family"] == "linear":
        end, pace = 0.5 + 0.02 * (math.log10(genes["penalty"]) + 2) ** 2, 2
    elif genes["family"] == "trees":
        end, pace = 0.3 + 0.01 * (genes["depth"] - 7) ** 2 + (genes["share"] - 0.7) ** 2, 5
    else:
        a, b = 15 * genes["a"] - 5, 15 * genes["b"]
        branin = (b - 0.12918 * a**2 + 1.59155 * a - 6) ** 2 + 9.60211 * math.cos(a) + 10
        end, pace = 0.1 + 0.02 * branin + 0.03 * (math.log2(genes["width"]) - 7) ** 2, 7
    end += 0.1 * (math.log10(genes["rate"]) + 2.5) ** 2
    noise = _noise(genes, seed)
    for epoch in count(1):
        yield (end + 0.8 * math.exp(-epoch / pace) + noise.gauss(0, 0.005),)


@cache
def _digits() -> list[np.ndarray]:
    x, y = load_digits(return_X_y=True)
    return train_test_split(x / 16, y, train_size=500, test_size=600, random_state=0)


@cache
def _clusters() -> list[np.ndarray]:
    x, y = make_classification(1200, 20, n_informative=8, n_classes=4, random_state=0)
    return train_test_split(x, y, train_size=600, random_state=0)


def _perceptron(data: list[np.ndarray], seed: int, **settings: object) -> Iterator[float]:
    x, x_held, y, y_held = data
    network = MLPClassifier(random_state=np.random.RandomState(seed), **settings)
    while True:
        try:
            network.partial_fit(x, y, classes=np.unique(y))
            yield log_loss(y_held, network.predict_proba(x_held))
        except ValueError:
            yield math.nan


def _digits_network(genes: Genes, seed: int) -> Reports:
    settings = dict(genes)
    layers = (settings.pop("width"),) * settings.pop("layers")
    return zip(_perceptron(_digits(), seed, hidden_layer_sizes=layers, **settings))


def _small_network(genes: Genes, seed: int) -> Reports:
    settings = dict(genes)
    first, second = settings.pop("first"), settings.pop("second")
    weights = 21 * first + (first + 1) * second + (second + 1) * 4
    losses = _perceptron(
        _clusters(), seed, hidden_layer_sizes=(first, second), batch_size=64, **settings
    )
    return ((loss, weights) for loss in losses)


@cache
def _diabetes() -> list[np.ndarray]:
    return train_test_split(*load_diabetes(return_X_y=True), test_size=0.4, random_state=0)


def _boosting(genes: Genes, seed: int) -> Reports:
    """An epoch is four more trees."""
    x, x_held, y, y_held = _diabetes()
    trees = GradientBoostingRegressor(warm_start=True, random_state=seed, **genes)
    for epoch in count(1):
        trees.set_params(n_estimators=4 * epoch).fit(x, y)
        yield (float(np.sqrt(np.square(trees.predict(x_held) - y_held).mean())),)


def _log(name: str, low: float, high: float, **more: object) -> dict:
    return {"name": name, "min": low, "max": high, "log": True, **more}


def _whole(name: str, low: int, high: int, **more: object) -> dict:
    return {"name": name, "min": low, "max": high, "type": "integer", **more}


DEVELOPMENT = [
    Problem("Bowl", _unit_genes(6), _bowl),
    Problem("Hartmann-6", _unit_genes(6), _hartmann),
    Problem(
        "Slow starters",
        [
            _log("rate", 1e-5, 1e-1),
            _whole("layers", 1, 8),
            {"name": "dropout", "min": 0, "max": 0.8},
            _log("decay", 1e-7, 1e-1),
            {"name": "optimiser", "values": ["adam", "sgd", "adagrad"]},
            {"name": "momentum", "min": 0, "max": 0.99, "when": {"optimiser": ["sgd"]}},
        ],
        _slow_starters,
    ),
    Problem(
        "Network on digits",
        [
            _log("learning_rate_init", 1e-4, 1),
            _log("alpha", 1e-6, 10),
            _whole("width", 8, 96, log=True),
            _whole("layers", 1, 3),
            _whole("batch_size", 32, 256, log=True),
            {"name": "activation", "values": ["relu", "tanh", "logistic"]},
            {"name": "solver", "values": ["adam", "sgd"]},
            {"name": "momentum", "min": 0, "max": 0.99, "when": {"solver": ["sgd"]}},
        ],
        _digits_network,
    ),
    Problem("ZDT1, two objectives", _unit_genes(5), _zdt, corner=(1.2, 1.1)),
]

HELD_OUT = [
    Problem("Noisy Rosenbrock", _unit_genes(6), _rosenbrock, epochs=27),
    Problem(
        "Three families",
        [
            {"name": "family", "values": ["linear", "trees", "network"]},
            _log("rate", 1e-5, 1),
            _log("penalty", 1e-6, 100, when={"family": ["linear"]}),
            _whole("depth", 1, 16, when={"family": ["trees"]}),
            {"name": "share", "min": 0.1, "max": 1, "when": {"family": ["trees"]}},
            {"name": "a", "min": 0, "max": 1, "when": {"family": ["network"]}},
            {"name": "b", "min": 0, "max": 1, "when": {"family": ["network"]}},
            _whole("width", 8, 1024, log=True, when={"family": ["network"]}),
        ],
        _families,
    ),
    Problem(
        "Boosting on diabetes",
        [
            _log("learning_rate", 0.003, 1),
            _whole("max_depth", 1, 8),
            _whole("min_samples_leaf", 1, 60, log=True),
            {"name": "subsample", "min": 0.2, "max": 1},
            {"name": "max_features", "min": 0.1, "max": 1},
        ],
        _boosting,
        epochs=20,
    ),
    Problem(
        "Small network, two objectives",
        [
            _log("learning_rate_init", 1e-4, 0.3),
            _log("alpha", 1e-5, 10),
            _whole("first", 2, 64, log=True),
            _whole("second", 2, 64, log=True),
            {"name": "activation", "values": ["relu", "tanh"]},
        ],
        _small_network,
        epochs=20,
        corner=(1.4, 3000),
    ),
]
