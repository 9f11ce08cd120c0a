"""What the CLI asks the trainer to do with exported models, on the same machine."""

from typing import Annotated, Literal

from pydantic import Field

from searchrun.api.base import Schema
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


Command = Annotated[Predict | SpecForRefit | Evaluate, Field(discriminator="kind")]
