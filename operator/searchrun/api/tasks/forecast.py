"""The forecasting task: its settings, its genes and its networks (Vasco-Carofilis et al.)."""

import math
from dataclasses import dataclass
from typing import Annotated, Literal, Self

from pydantic import Field

from searchrun.api.data import Column, TimeColumns
from searchrun.api.genes import Genes, GeneValues
from searchrun.api.layers import Dense, Network
from searchrun.api.objectives import PARAMETERS, Objective
from searchrun.api.tasks.backbones import BACKBONES, BackboneName
from searchrun.api.tasks.base import MAX_FOLDS, DataShape, Preset, PresetName, RateDecay
from searchrun.api.tasks.builtin import BuiltinTask

Decomposition = Literal["lowess", "stl"]

_FOLDS = 3
_COMMON_GENES = ("window", "epochs", "dense", "batchSize", "learningRate")
_PAPER_SPACE: GeneValues = {
    "window": [*range(52, 101, 2)],
    "epochs": [*range(20, 141, 20)],
    "kernel1": [*range(3, 14)],
    "kernel2": [*range(3, 10)],
    "kernel3": [*range(3, 6)],
    "filters1": [*range(8, 33, 8)],
    "filters2": [*range(16, 65, 8)],
    "filters3": [*range(32, 129, 16)],
    "units": [*range(8, 33, 8)],
    "dense": [64],
    "decomposition": ["lowess"],
    "period": [*range(30, 62)],
    "loFrac": [tenths / 10 for tenths in range(11)],
    "loDelta": [hundredths / 100 for hundredths in range(21)],
    "batchSize": [*range(1, 17)],
    "learningRate": [1e-3],
}


@dataclass(frozen=True, kw_only=True)
class ForecastPreset(Preset):
    leaks: bool
    """Whether candidates are judged on the test stretch, and the series is decomposed whole."""
    adapts_inputs: bool
    """Whether logarithms, the season's phase and centred windows are used where they suit."""
    learns_residuals: bool
    """Whether the network corrects a linear model. Otherwise it forecasts the value itself."""
    decay: RateDecay
    folds: int
    exports_from_trial: bool
    """Whether a trial also trains the network to export, on training and validation alike."""


class Forecast(BuiltinTask):
    time: TimeColumns | None = None
    """The column of dates, Unix seconds or step numbers, or a list such as `[year, month, day]`.
    If left out, the column called time, cycle, timestamp or date, or else the first."""
    value: Column | None = None
    """The column to forecast. It can be left out where there is only one."""
    inputs: Annotated[tuple[Column, ...], Field(max_length=32)] = ()
    """Other columns that may help. They are read only up to a forecast's origin."""
    horizon: Annotated[int, Field(ge=1, le=400)] = 1
    """Steps ahead. Errors are means over all of them."""
    period: Annotated[float, Field(ge=2)] | None = None
    """A season's length in steps, besides those of the clock and the calendar."""
    model: BackboneName = "stl-cnn"
    """The network's backbone. `stl-cnn` is the paper's."""
    test_fraction: Annotated[float, Field(ge=0, le=0.5)] = 0.3
    """The last part of the series, scored once at the end."""
    validation_fraction: Annotated[float, Field(gt=0, le=0.5)] = 0.25
    """The last part of the rest, on which candidates are judged."""
    folds: Annotated[int, Field(ge=1, le=MAX_FOLDS)] | None = None
    """Rolling origins: that part is cut into this many, and each is forecast by models that were
    fitted to all before it. If left out 3; always 1 under `preset: paper`."""
    leak_free: bool = False
    """Under `preset: paper`, keeps the paper's genes but not its leaks. Other runs never leak."""

    name = "forecast"
    predicts_ahead = True

    @property
    def metric(self) -> str:
        return "mse"

    @property
    def gene_names(self) -> frozenset[str]:
        return frozenset((*_COMMON_GENES, *BACKBONES[self.model].genes))

    def resolve(self, preset: PresetName) -> ForecastPreset:
        error = Objective(name=self.metric)
        if preset == "paper":
            return ForecastPreset(
                strategy="full",
                objectives=(error,),
                space=lambda shape: self._own_genes(_PAPER_SPACE),
                leaks=not self.leak_free,
                adapts_inputs=False,
                learns_residuals=False,
                decay="none",
                folds=1,
                exports_from_trial=False,
            )
        return ForecastPreset(
            strategy="adaptive",
            objectives=(error, Objective(name=PARAMETERS)),
            space=lambda shape: self._own_genes(_default_space(shape)),
            ensembles=True,
            candidates_per_job="auto",
            leaks=False,
            adapts_inputs=True,
            learns_residuals=True,
            decay="cosine",
            folds=self.folds or _FOLDS,
            exports_from_trial=True,
        )

    def for_refit(self, events: str | None, all_failed: bool) -> Self:
        return self.with_events(events).replace(test_fraction=0)

    def _own_genes(self, space: GeneValues) -> GeneValues:
        return {name: values for name, values in space.items() if name in self.gene_names}

    def network(self, genes: Genes, shape: DataShape) -> Network:
        backbone = BACKBONES[self.model]
        window, channels = int(genes["window"]), backbone.branches * shape.signals
        layers, features = backbone.build(genes, window, channels)
        wide = int(genes["dense"])
        narrow = max(4, wide // 4)
        head = [
            Dense(features, wide, relu=True),
            Dense(wide, narrow, relu=True),
            Dense(narrow, self.horizon),
        ]
        return Network(window, channels, (*layers, *head))


def _default_space(shape: DataShape) -> GeneValues:
    """Few shapes, since tracing and compiling one takes longer than training it."""
    periods = shape.periods or (4,)
    longest = min(64, shape.windows // shape.folds // 4)
    lengths = [max(8, min(length, longest)) for length in (8, 16, periods[0], 2 * periods[0])]
    windows = {2 ** math.ceil(math.log2(length)) for length in lengths}
    return {
        "window": [*sorted(windows)],
        "kernel1": [3],
        "kernel2": [3],
        "kernel3": [3],
        "filters1": [4],
        "filters2": [4],
        "filters3": [4],
        "units": [4, 16],
        "dense": [8, 32],
        "decomposition": ["lowess", "stl"],
        "period": [*periods],
        "loFrac": [0.1, 0.3, 0.6],
        "loDelta": [0.01],
        "batchSize": [shape.batch_size],
        "learningRate": [0.0003, 0.001, 0.003],
    }
