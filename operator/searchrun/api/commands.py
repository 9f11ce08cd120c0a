"""What the CLI asks the trainer to do with exported models, on the same machine."""

from typing import Annotated, Literal

from pydantic import Field

from searchrun.api.base import Schema
from searchrun.api.firmware.parts import Footprint, WeightType
from searchrun.api.spec import Spec


class ModelOnData(Schema):
    folder: str
    spec: Spec
    """The model's own, with today's files for its data."""


class Predict(Schema):
    """Writes CSV."""

    kind: Literal["predict"] = "predict"
    model: ModelOnData
    every: bool = False
    level: float | None = None
    within: str | None = None


class SpecForRefit(Schema):
    """Writes the spec under which today's labels mean what the model's did."""

    kind: Literal["spec-for-refit"] = "spec-for-refit"
    model: ModelOnData


class Evaluate(Schema):
    """Writes an `EvaluateAnswer`."""

    kind: Literal["evaluate"] = "evaluate"
    models: Annotated[tuple[ModelOnData, ...], Field(min_length=1, max_length=2)]


class Compile(Schema):
    """Writes files into `out`, and then a `CompileAnswer`."""

    kind: Literal["compile"] = "compile"
    model: ModelOnData
    out: str
    weights: WeightType
    level: float | None = None
    replays: bool = False
    """Whether a self-test is made from the data."""


class CompileAnswer(Schema):
    files: tuple[str, ...]
    weights: WeightType | None
    """None for a model without a network."""
    footprint: Footprint
    left_out: tuple[str, ...]
    """Of the data for the self-test."""


Command = Annotated[Predict | SpecForRefit | Evaluate | Compile, Field(discriminator="kind")]
