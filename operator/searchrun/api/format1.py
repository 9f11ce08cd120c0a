"""The records of format 1 that have changed since.

They held metrics by position, not by name, and a plan did not list its objectives.
"""

from collections.abc import Sequence
from typing import Annotated, Literal

from pydantic import Field

from searchrun.api.base import Record, Schema
from searchrun.api.genes import Genes, GeneValues
from searchrun.api.objectives import PARAMETERS, Objective
from searchrun.api.problems import Problem
from searchrun.api.records import Mode, Plan, Trial
from searchrun.api.requests import TrialSettings
from searchrun.api.results import Finished, Prepared, Result, Trained
from searchrun.api.spec import Spec


class _Plan(Record):
    spec: Spec
    space: GeneValues
    initial: tuple[Genes, ...] = ()
    image: str | None = None
    training: TrialSettings
    prepared: Prepared


class _Trial(Record):
    id: str
    genes: Genes
    parameters: int | None = None
    generation: int
    mode: Mode
    score: float | None = None
    curve: tuple[float, ...] = ()
    others: tuple[float, ...] = ()
    """The objectives after the first. Like the curve, they are signed so that less is better."""
    estimate: float | None = None
    checkpoint: str | None = None
    problem: Problem | None = None
    reused: bool = False
    seconds: float = 0
    trained_epochs: int = 0


class _Trained(Schema):
    kind: Literal["trained"] = "trained"
    score: float | None = None
    curve: tuple[float, ...] = ()
    others: tuple[tuple[float, ...], ...] = ()
    """For each epoch, a custom trainer's further objectives, signed as the curve is."""
    resumed_from: int = 0
    checkpoint: str | None = None


class _Result(Record):
    run: str
    seconds: Annotated[float, Field(ge=0)]
    outcome: Annotated[Prepared | _Trained | Finished | Problem, Field(discriminator="kind")]


def migrate_plan(content: bytes) -> Plan:
    old = _Plan.model_validate_json(content)
    objectives = [Objective(name="rmse" if old.spec.rul else "mse"), Objective(name=PARAMETERS)]
    if old.spec.custom:
        objectives = list(old.spec.custom.objectives)
    elif old.spec.forecast and old.spec.preset == "paper":
        objectives.pop()
    return Plan(**old.model_dump(exclude={"format"}), objectives=tuple(objectives))


def migrate_trial(content: bytes, objectives: Sequence[Objective]) -> Trial:
    old = _Trial.model_validate_json(content)
    counted = {PARAMETERS: old.parameters} if old.parameters else {}
    measured = {}
    if old.curve:
        for objective, value in zip(objectives, (old.curve[-1], *old.others), strict=True):
            if objective.name not in counted:
                measured[objective.name] = objective.sign * value
    unchanged = old.model_dump(exclude={"format", "parameters", "others"})
    return Trial(**unchanged, counted=counted, measured=measured)


def migrate_result(content: bytes, objectives: Sequence[Objective]) -> Result:
    old = _Result.model_validate_json(content)
    outcome = old.outcome
    if not isinstance(outcome, _Trained):
        return Result(run=old.run, seconds=old.seconds, outcome=outcome)
    by_position = [outcome.curve, *zip(*outcome.others, strict=True)]
    curves = {}
    for objective, values in zip(objectives, by_position, strict=False):
        curves[objective.name] = tuple(objective.sign * value for value in values)
    trained = Trained(
        score=outcome.score,
        curves=curves,
        resumed_from=outcome.resumed_from,
        checkpoint=outcome.checkpoint,
    )
    return Result(run=old.run, seconds=old.seconds, outcome=trained)
