"""The remaining-useful-life task: its settings, its genes and its network (Mo and Iacca)."""

from itertools import pairwise
from typing import Annotated, ClassVar

from pydantic import Field

from searchrun.api.base import Model
from searchrun.api.data import Data, Preset
from searchrun.api.genes import Genes, GeneValues
from searchrun.api.network import Convolution, Dense, Network

_LAST_FILTERS = 5


class Rul(Model):
    cap: Annotated[float, Field(gt=0)] | None = None
    """Labels above it, test labels too, are cut to it. If left out 125, or none for N-CMAPSS."""
    stride: Annotated[int, Field(ge=1)] | None = None
    """Rows from one window's end to the next. If left out 1, or 50 for N-CMAPSS."""
    validation_fraction: Annotated[float, Field(gt=0, le=0.5)] = 0.2
    """The share of the units held out for validation; of the windows under `preset: paper`."""

    metric: ClassVar[str] = "rmse"

    def resolve(self, data: Data) -> "Rul":
        """These settings, with the conventions of the data's field for what was left out."""
        cap, stride = (None, 50) if data.file_format == "ncmapss" else (125.0, 1)
        return self.replace(cap=self.cap or cap, stride=self.stride or stride)

    @staticmethod
    def genes(preset: Preset) -> GeneValues:
        paper = preset == "paper"
        return {
            "layers": [*range(3, 9)],
            "filters": [*range(5, 26)],
            "kernel": [*range(5, 26)],
            "dense": [*range(50, 151, 10)],
            "window": [50 if paper else 30],
            "batchSize": [512],
            "learningRate": [1e-4 if paper else 3e-4],
        }

    @staticmethod
    def network(genes: Genes, signals: int) -> Network:
        layers, filters, kernel, dense, window = (
            int(genes[name]) for name in ("layers", "filters", "kernel", "dense", "window")
        )
        channels = [signals, *[filters] * (layers - 1), _LAST_FILTERS]
        return Network(
            window,
            tuple(Convolution(inputs, outputs, kernel) for inputs, outputs in pairwise(channels)),
            (Dense(window * _LAST_FILTERS, dense), Dense(dense, 1)),
        )
