"""The forecasting task: its settings, its presets and its networks."""

from dataclasses import dataclass
from datetime import date
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field

from searchrun.api.base import Rule
from searchrun.api.data import Column, TimeColumns
from searchrun.api.firmware.members import FirmwareShape
from searchrun.api.firmware.networks import network_parts
from searchrun.api.firmware.parts import Footprint, WeightType
from searchrun.api.genes import Genes, GeneValues
from searchrun.api.layers import Network
from searchrun.api.objectives import PARAMETERS, Objective
from searchrun.api.tasks.backbones import BACKBONES, BackboneName, LagBackbone, backbone_of
from searchrun.api.tasks.base import (
    MAX_FOLDS,
    DataShape,
    GeneConditions,
    Preset,
    PresetName,
    RateDecay,
)
from searchrun.api.tasks.builtin import BuiltinTask
from searchrun.api.tasks.forecast_spaces import PAPER_SPACE, default_space

Decomposition = Literal["lowess", "stl"]
ErrorName = Literal["mse", "mae", "mase"]
Columns = Annotated[tuple[Column, ...], Field(max_length=32)]
Date = Annotated[
    str,
    Field(pattern=r"^\d{4}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d)?)?$", max_length=19),
    BeforeValidator(lambda value: str(value) if isinstance(value, date) else value),  # as in YAML
]

_FOLDS = 3
_TRAINING_GENES = ("epochs", "batchSize", "learningRate")
ON_LAGS = tuple(name for name, each in BACKBONES.items() if isinstance(each, LagBackbone))


@dataclass(frozen=True, kw_only=True)
class ForecastPreset(Preset):
    leaks: bool
    """Whether candidates are judged on the test stretch, and the series is decomposed whole."""
    adapts_inputs: bool
    """Whether logarithms, the season's phase and centred windows are used where they suit."""
    learns_residuals: bool
    """Whether the network corrects a linear model. Otherwise it forecasts the value itself."""
    follows_level: bool
    """Whether forecasts and their intervals adapt to shifts, to the level and to a floor of 0."""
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
    series: Column | None = None
    """The column that names each of many series. One model then serves them all."""
    inputs: Columns = ()
    """Other columns that may help. They are read only up to a forecast's origin."""
    known: Columns | None = None
    """Columns that are known ahead, such as prices. To predict, the file goes on with rows that
    have them, and no value."""
    holidays: Annotated[str, Field(pattern=r"^[A-Za-z]{2,3}(-[\w ]{1,32})?$")] | None = None
    """A country, or a country and its region, such as `US` or `DE-BY`. Its public holidays are
    known ahead."""
    horizon: Annotated[int, Field(ge=1, le=2000)] = 1
    """Steps ahead. Errors are means over all of them."""
    error_name: Annotated[ErrorName | None, Field(alias="metric")] = None
    """What is trained for and searched by. If left out `mse`. With `mase`, each series counts
    alike, whatever its size."""
    period: Annotated[float, Field(ge=2)] | None = None
    """A season's length in steps, besides those of the clock and the calendar."""
    model: BackboneName | None = None
    """The network's backbone. If left out it is searched, or under `preset: paper` `stl-cnn`."""
    test_fraction: Annotated[float, Field(ge=0, le=0.5)] = 0.3
    """The last part of the series, scored once at the end."""
    test_steps: Annotated[int, Field(ge=1)] | None = None
    """In its place, the last steps of each series."""
    test_from: Date | None = None
    """In its place, all from this date, or date and local time."""
    validation_fraction: Annotated[float, Field(gt=0, le=0.5)] = 0.25
    """The last part of the rest, on which candidates are judged."""
    folds: Annotated[int, Field(ge=1, le=MAX_FOLDS)] | None = None
    """Rolling origins: that part is cut into this many, and each is forecast by models that were
    fitted to all before it. If left out 3, or with `series` 1; always 1 under `preset: paper`."""
    leak_free: bool = False
    """Under `preset: paper`, keeps the paper's genes but not its leaks. Other runs never leak."""

    name = "forecast"
    predicts_ahead = True

    rules = (
        Rule(
            "testFrom",
            "give testSteps or testFrom, not both",
            "!has(self.testSteps) || !has(self.testFrom)",
            lambda task: not (task.test_steps and task.test_from),
        ),
        Rule(
            "model",
            f"with series, model is one of {', '.join(ON_LAGS)}",
            f"!has(self.series) || !has(self.model) || self.model in {list(ON_LAGS)}",
            lambda task: not task.series or task.model in (None, *ON_LAGS),
        ),
    )

    @property
    def metric(self) -> ErrorName:
        return self.error_name or "mse"

    @property
    def suits_paper(self) -> bool:
        return not self.series and self.model not in ON_LAGS

    @property
    def gene_names(self) -> frozenset[str]:
        of_backbones = (gene for name in self._backbones for gene in BACKBONES[name].genes)
        return frozenset((*_TRAINING_GENES, *of_backbones, *(() if self.model else ("backbone",))))

    @property
    def gene_conditions(self) -> GeneConditions:
        conditions: GeneConditions = {}
        for name, backbone in BACKBONES.items():
            for gene in backbone.genes:
                conditions.setdefault(gene, {"backbone": []})["backbone"].append(name)
        return conditions

    def resolve(self, preset: PresetName) -> ForecastPreset:
        error = Objective(name=self.metric)
        if preset == "paper":
            return ForecastPreset(
                strategy="full",
                objectives=(error,),
                space=lambda shape: self._paper_space(),
                leaks=not self.leak_free,
                adapts_inputs=False,
                learns_residuals=False,
                follows_level=False,
                decay="none",
                folds=1,
                exports_from_trial=False,
            )
        return ForecastPreset(
            strategy="adaptive",
            objectives=(error, Objective(name=PARAMETERS)),
            space=self._default_space,
            ensembles=True,
            candidates_per_job="auto",
            leaks=False,
            adapts_inputs=True,
            learns_residuals=True,
            follows_level=True,
            decay="cosine",
            folds=self.folds or (1 if self.series else _FOLDS),
            exports_from_trial=True,
        )

    def for_refit(self, events: str | None, all_failed: bool) -> Self:
        return self.with_events(events).replace(test_fraction=0, test_steps=None, test_from=None)

    def network(self, genes: Genes, shape: DataShape) -> Network:
        return backbone_of(self.model, genes).network(genes, shape, self.horizon)

    def footprint(
        self, genes: Genes, shape: DataShape, firmware: FirmwareShape, weights: WeightType
    ) -> Footprint:
        network = self.network(genes, shape)
        backbone = backbone_of(self.model, genes)
        member = backbone.parts(
            genes, network, network_parts(network, weights), firmware, self.horizon
        )
        return (firmware.shared_for(shape.signals) + member).footprint

    @property
    def _backbones(self) -> tuple[str, ...]:
        """Those that a search may try."""
        if self.model:
            return (self.model,)
        return ON_LAGS if self.series else (*ON_LAGS, "stl-cnn")

    def _paper_space(self) -> GeneValues:
        own = (*_TRAINING_GENES, *backbone_of(self.model, {}).genes)
        return {name: values for name, values in PAPER_SPACE.items() if name in own}

    def _default_space(self, shape: DataShape) -> GeneValues:
        all_genes = default_space(shape, on_lags=self.model in (None, *ON_LAGS))
        space = {name: values for name, values in all_genes.items() if name in self.gene_names}
        if self.model:
            return space
        smallest = {name: values[0] for name, values in space.items()}
        by_size = sorted(
            self._backbones,
            key=lambda name: self.network(smallest | {"backbone": name}, shape).parameters,
        )
        return {"backbone": [*by_size], **space}
