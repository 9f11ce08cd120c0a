"""The remaining-useful-life task: its settings, its genes and its network (Mo and Iacca)."""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import Annotated, Literal, Self

from pydantic import Field

from searchrun.api.base import Rule, Schema, UserError, rounded
from searchrun.api.data import SPAN_PATTERN, Cells, Column, Columns, TimeColumns, Uri
from searchrun.api.firmware.members import FirmwareShape, fleet_window_parts
from searchrun.api.firmware.networks import network_parts
from searchrun.api.firmware.parts import Footprint, WeightType
from searchrun.api.genes import Genes, GeneValues
from searchrun.api.layers import Convolution, Dense, Flatten, Network
from searchrun.api.objectives import PARAMETERS, Metrics, Objective
from searchrun.api.tasks.base import MAX_FOLDS, DataShape, Preset, PresetName, RateDecay
from searchrun.api.tasks.builtin import BuiltinTask

_LAST_FILTERS = 5
_WINDOWS = (0.1, 0.2, 0.35, 0.5, 0.75, 1)  # as shares of a typical life

Span = Annotated[
    Annotated[float, Field(gt=0)] | Annotated[str, Field(pattern=SPAN_PATTERN)],
    Field(json_schema_extra={"exclusiveMinimum": 0, "pattern": SPAN_PATTERN}),
]


class Events(Schema):
    column: Column
    """The column that names the event. An empty cell, or 0, is none."""
    uri: Uri | None = None
    """A table of events, with the readings' unit and time columns. If left out, the readings."""
    failure: Cells = ("failure", "1")
    """What the column says at a failure."""
    replacement: Cells = ("replacement",)
    """What it says when a unit is renewed before it has failed."""
    ignore: Cells = ()
    """What else it may say, such as `inspection`."""
    stray: Literal["ignore"] | None = None
    """`ignore` leaves out, and counts, events that match no unit or lie far outside its readings.
    If left out they stop the run, since they are mostly misspelled."""


class Threshold(Schema):
    signal: Column
    """The column that is watched. It is always an input."""
    below: float | None = None
    """A life ends once the signal is below this."""
    above: float | None = None
    """Or once it is above this."""
    relative: bool = False
    """Whether the limit is a share of the life's own first readings, as 0.8 of its capacity."""
    readings: Annotated[int, Field(ge=1, le=1000)] | None = None
    """In a row beyond the limit, the last of which ends the life. If left out 1, and a signal that
    comes back for good stops the run."""

    rules = (
        Rule(
            "below",
            "give either below or above",
            "has(self.below) != has(self.above)",
            lambda threshold: (threshold.below is None) != (threshold.above is None),
        ),
    )


class Alarm(Schema):
    lead_time: Span
    """From an alarm until the unit can be replaced, written as `cap` is."""
    failure_cost: Annotated[float, Field(gt=0, le=1e15)]
    """All that a failure costs, with the new unit."""
    replacement_cost: Annotated[float, Field(gt=0, le=1e15)]
    """What a planned replacement costs."""

    rules = (
        Rule(
            "failureCost",
            "a failure must cost more than a planned replacement, or no alarm pays",
            "self.failureCost > self.replacementCost",
            lambda alarm: alarm.failure_cost > alarm.replacement_cost,
        ),
    )


@dataclass(frozen=True, kw_only=True)
class RulPreset(Preset):
    splits_by_unit: bool
    """Otherwise shuffled windows are split, so that training and validation share units."""
    limits_windows: bool
    """Whether the stride is chosen to bound the number of windows. Otherwise it is the data's."""
    standardises: bool
    """Whether signals lose their spikes and are standardised. Otherwise their range is -1 to 1."""
    scales_labels: bool
    """Whether networks learn labels that are divided by the largest."""
    clips_predictions: bool
    """Whether predictions are held between 0 and the cap."""
    shrinks_predictions: bool
    """Whether a model that validation hardly tells from the mean label is drawn towards it."""
    exports_from_all: bool
    """Whether exported models learn from the validation windows too."""
    decay: RateDecay


class Rul(BuiltinTask):
    unit: Column | None = None
    """The column that names the unit. If left out `unit`, or in a folder each file's name."""
    time: TimeColumns | None = None
    """The column of cycles, Unix seconds or dates, or a list such as `[year, month, day]`. If
    left out, the column called time, cycle, timestamp or date."""
    age: Column | None = None
    """Where units enter the data used, the column of their age at their first reading; in days if
    time is dates. It may be the time's own. If left out, a unit is new when its data begins."""
    signals: Columns | None = None
    """The inputs. If left out, every column that is not a label, an id or a counter."""
    conditions: Columns | None = None
    """Inputs that say how a unit is run, from which operating regimes are found. If left out
    C-MAPSS's settings, N-CMAPSS's flight data, and none of a table's."""
    target: Column | None = None
    """A column of the life left; in days if time is dates. If left out, the time to failure."""
    events: Events | None = None
    """Cuts units into lives. If left out, each unit fails at its last row."""
    threshold: Threshold | None = None
    """A life also fails where a signal crosses a limit. Without `events`, the others still run."""
    endings: Literal["allFailed", "latestRunning"] | None = None
    """Without `events`, `target` or `threshold`: `allFailed` if every unit fails at its last row,
    or `latestRunning` if those that last until the data's latest time are still running. Needed
    only where the data casts doubt on the first."""
    cap: Span | None = None
    """Labels above it, test labels too, are cut to it: a number in the time column's units, or a
    span such as `30d`. If left out 125 for C-MAPSS, none for N-CMAPSS, and otherwise 0.6 of the
    median life."""
    alarm: Alarm | None = None
    """Gives each model the threshold at which an alarm costs least, and `predict` a column."""
    stride: Annotated[int, Field(ge=1)] | None = None
    """Rows from one window's end to the next. If left out, enough to leave at most 25,000
    windows; under `preset: paper` 1, or 50 for N-CMAPSS."""
    validation_fraction: Annotated[float, Field(gt=0, le=0.5)] = 0.2
    """The share of the units that a fold holds out; of the windows under `preset: paper`."""
    folds: Annotated[int, Field(ge=1, le=MAX_FOLDS)] | None = None
    """Of the cross-validation over units; 1 is a single validation set. If left out, as many as
    `validationFraction` goes into 1, so 5. Never more than there are units with a failure."""
    test_fraction: Annotated[float, Field(ge=0, le=0.5)] = 0.2
    """The share of the units held out for the test, where the data has no test units."""

    name = "rul"
    rules = (
        Rule(
            "threshold",
            "a threshold and a target both say when a life ends; give one",
            "!has(self.threshold) || !has(self.target)",
            lambda task: not (task.threshold and task.target),
        ),
    )

    @property
    def has_labels(self) -> bool:
        """Whether the data says when lives end. Otherwise they are taken to at their last rows."""
        return bool(self.events or self.target or self.threshold)

    @property
    def metric(self) -> str:
        return "rmse"

    @property
    def uris(self) -> tuple[str, ...]:
        return (self.events.uri,) if self.events and self.events.uri else ()

    def resolve(self, preset: PresetName) -> RulPreset:
        return _PRESETS[preset]

    def for_refit(self, events: str | None, all_failed: bool) -> Self:
        """That all of the first data's units failed says nothing of today's."""
        endings = None if self.endings == "allFailed" else self.endings
        task = self.replace(test_fraction=0, endings="allFailed" if all_failed else endings)
        if events and not self.events:
            return task.replace(events=Events(column="event", uri=events))
        return task.with_events(events)

    def with_events(self, uri: str | None) -> Self:
        if not (self.events and self.events.uri):
            return super().with_events(uri)
        if not uri:
            raise UserError("this model needs today's table of events; see --events")
        return self.replace(events=self.events.replace(uri=uri))

    @staticmethod
    def signals_read(genes: Genes, shape: DataShape) -> int:
        wanted = int(genes.get("signals", shape.signals))
        return min(max(wanted, shape.fewest_signals), shape.signals)

    def with_later_genes(self, genes: Genes, shape: DataShape) -> Genes:
        return {"signals": shape.signals} | genes

    def count(self, genes: Genes, shape: DataShape) -> Metrics:
        counts = super().count(genes, shape)
        of_a_signal = shape.signal_parameters
        if genes.get("regimes") and shape.switched_parameters.get("regimes"):
            of_a_signal += 2 * shape.regimes  # a centre and a gain in each
        counts[PARAMETERS] -= of_a_signal * (shape.signals - self.signals_read(genes, shape))
        return counts

    def footprint(
        self, genes: Genes, shape: DataShape, firmware: FirmwareShape, weights: WeightType
    ) -> Footprint:
        network, signals = self.network(genes, shape), self.signals_read(genes, shape)
        centroid_numbers = shape.regimes * firmware.conditions if genes.get("regimes") else 0
        window = fleet_window_parts(
            network.window,
            self.spacing(genes, network),
            signals,
            centroid_numbers,
            firmware.density,
        )
        return (firmware.shared_for(signals) + window + network_parts(network, weights)).footprint

    @staticmethod
    def spacing(genes: Genes, network: Network) -> int:
        """The rows from one of a window's steps to the next."""
        return math.ceil(int(genes["window"]) / network.window)

    def network(self, genes: Genes, shape: DataShape) -> Network:
        filters, kernel, dense = int(genes["filters"]), int(genes["kernel"]), int(genes["dense"])
        window = int(genes["window"])
        steps = min(int(genes.get("steps", window)), window)
        channels = self.signals_read(genes, shape) + int(genes.get("age", 0))
        widths = [channels, *[filters] * (int(genes["layers"]) - 1), min(filters, _LAST_FILTERS)]
        convolutions = [
            Convolution(steps, inputs, outputs, kernel, stacked=True)
            for inputs, outputs in pairwise(widths)
        ]
        head = [Flatten(), Dense(steps * widths[-1], dense, relu=True), Dense(dense, 1)]
        return Network(steps, channels, (*convolutions, *head))


def _default_space(shape: DataShape) -> GeneValues:
    """Few shapes, since compiling one takes longer than training it; on five fleets, deeper
    networks and finer windows were no better. The other genes cost nothing."""
    windows = {max(1, round(rounded(share * shape.life, 2))) for share in _WINDOWS}
    return {
        "layers": [1],
        "filters": [2, 5],
        "kernel": [1, 5],
        "dense": [8, 32],
        "steps": [4],
        "window": [*sorted(windows)],
        "age": [1],
        "regimes": [0, 1] if shape.regimes > 1 else [0],
        "signals": [*shape.signal_counts] or [shape.signals],
        "jitter": [0.2, 0.4, 0.8, 1.6],
        "batchSize": [shape.batch_size],
        "learningRate": [0.005, 0.01, 0.02],
    }


def _paper_space(shape: DataShape) -> GeneValues:
    return {
        "layers": [*range(3, 9)],
        "filters": [*range(5, 26)],
        "kernel": [*range(5, 26)],
        "dense": [*range(50, 151, 10)],
        "window": [50],
        "batchSize": [512],
        "learningRate": [1e-4],
    }


_OBJECTIVES = (Objective(name="rmse"), Objective(name=PARAMETERS))
_PRESETS = {
    "default": RulPreset(
        strategy="adaptive",
        objectives=_OBJECTIVES,
        space=_default_space,
        ensembles=True,
        candidates_per_job="auto",
        splits_by_unit=True,
        limits_windows=True,
        standardises=True,
        scales_labels=True,
        clips_predictions=True,
        shrinks_predictions=True,
        exports_from_all=True,
        decay="cosine",
    ),
    "paper": RulPreset(
        strategy="hybrid",
        objectives=_OBJECTIVES,
        space=_paper_space,
        splits_by_unit=False,
        limits_windows=False,
        standardises=False,
        scales_labels=False,
        clips_predictions=False,
        shrinks_predictions=False,
        exports_from_all=False,
        decay="step",
    ),
}
