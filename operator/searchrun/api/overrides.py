"""`search.space`: the genes of the built-in tasks, each of which a spec may set."""

from typing import Annotated, Literal

from pydantic import Field

from searchrun.api.base import Schema
from searchrun.api.genes import ChoiceGene, GeneValues, IntegerGene, RateGene, ShareGene
from searchrun.api.tasks.forecast import Decomposition

SearchedBackbone = Literal["linear", "lag-mlp", "step-mlp", "stl-cnn"]
Switch = Annotated[int, Field(ge=0, le=1)]
Layers = Annotated[int, Field(ge=1, le=32)]
Width = Annotated[int, Field(ge=1, le=512)]
Period = Annotated[int, Field(ge=2, le=512)]
Epochs = Annotated[int, Field(ge=1, le=1000)]
Length = Annotated[int, Field(ge=1, le=4096)]
Share = Annotated[float, Field(ge=0, le=1)]
Decay = Annotated[float, Field(ge=0, le=100)]
Deviations = Annotated[float, Field(ge=0, le=10)]


class SpaceOverrides(Schema):
    window: IntegerGene[Length] | None = None
    """Rows that the network sees."""
    dense: IntegerGene[Length] | None = None
    """Units of the dense layer. A forecaster has a second, with a quarter as many."""
    batch_size: IntegerGene[Length] | None = None
    """Windows in a training step."""
    learning_rate: RateGene | None = None
    """The rate at the start. It falls along a cosine, or under `preset: paper` as the paper's."""
    layers: IntegerGene[Layers] | None = None
    """`rul`: convolutions. The last has at most 5 filters."""
    filters: IntegerGene[Width] | None = None
    """`rul`: filters of each convolution."""
    kernel: IntegerGene[Width] | None = None
    """`rul`: the filters' length."""
    steps: IntegerGene[Length] | None = None
    """`rul`: the window is averaged down to this many steps."""
    age: IntegerGene[Switch] | None = None
    """`rul`: 1 makes the unit's age an input."""
    regimes: IntegerGene[Switch] | None = None
    """`rul`: 1 scales each signal within its operating regime."""
    signals: IntegerGene[Length] | None = None
    """`rul`: how many signals are read, in the order of use that `validate` lists them in."""
    jitter: ShareGene[Deviations] | None = None
    """`rul`: in training, each signal of a window is shifted at random by about this many
    standard deviations, so that the network cannot tell units apart by their levels."""
    backbone: ChoiceGene[SearchedBackbone] | None = None
    """`forecast`: the backbones to try, unless `forecast.model` names one."""
    lags: IntegerGene[Length] | None = None
    """`forecast`: the latest values that `linear`, `lag-mlp` and `step-mlp` read."""
    differences: IntegerGene[Switch] | None = None
    """`forecast`: 1 makes those the changes over a season, or with none over a step."""
    hidden: IntegerGene[Width] | None = None
    """`forecast`: units of each of the two hidden layers of `lag-mlp` and `step-mlp`."""
    weight_decay: ShareGene[Decay] | None = None
    """`forecast`: of the backbones on lags, as in AdamW."""
    kernel1: IntegerGene[Width] | None = None
    """`forecast`: the filters' length in the first block."""
    kernel2: IntegerGene[Width] | None = None
    """`forecast`: in the second."""
    kernel3: IntegerGene[Width] | None = None
    """`forecast`: in the third."""
    filters1: IntegerGene[Width] | None = None
    """`forecast`: each branch's filters in the first block."""
    filters2: IntegerGene[Width] | None = None
    """`forecast`: in the second."""
    filters3: IntegerGene[Width] | None = None
    """`forecast`: in the third."""
    units: IntegerGene[Width] | None = None
    """`forecast`: units of each direction of `bilstm`."""
    epochs: IntegerGene[Epochs] | None = None
    """`forecast`: each candidate's own `evaluation.epochs`."""
    decomposition: ChoiceGene[Decomposition] | None = None
    """`forecast`: the paper's single LOWESS pass, or Cleveland's STL."""
    period: IntegerGene[Period] | None = None
    """`forecast`: the season's length in the decomposition."""
    lo_frac: ShareGene[Share] | None = None
    """`forecast`: the share of the points in each local fit of the trend."""
    lo_delta: ShareGene[Share] | None = None
    """`forecast`: the share of the points over which `lowess` interpolates between fits."""

    def expand(self) -> GeneValues:
        fields = type(self).model_fields
        return {str(fields[name].alias): gene.expand() for name, gene in self if gene}
