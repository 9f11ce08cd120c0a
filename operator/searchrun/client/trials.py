"""A run's trials, as users see them."""

from typing import Annotated

from pydantic import Field

from searchrun.api.base import Schema
from searchrun.api.firmware.parts import Footprint
from searchrun.api.genes import Genes
from searchrun.api.objectives import Metrics
from searchrun.api.records import Mode, Plan, Trial
from searchrun.engine.ledger import Ledger

_IfCounted = Annotated[int | None, Field(exclude_if=lambda count: count is None)]


class TrialRow(Schema):
    id: str
    generation: int
    genes: Genes
    mode: Mode
    epochs: int
    seconds: float
    parameters: int | None
    validation_error: float | None
    """Measured, or absent."""
    objectives: Metrics
    estimated_error: float | None
    score: float | None
    reused: bool
    failure: str | None
    log: str | None
    curve: list[float]
    flash_bytes: _IfCounted = None
    ram_bytes: _IfCounted = None
    operations: _IfCounted = None


def list_trials(ledger: Ledger) -> list[TrialRow]:
    """By generation, then id and length."""
    if not ledger.plan:
        return []
    rows = [_row(ledger.plan, trial) for trial in ledger.trials.values()]
    return sorted(rows, key=lambda row: (row.generation, row.id, row.epochs))


def _row(plan: Plan, trial: Trial) -> TrialRow:
    curve = [plan.objectives[0].sign * value for value in trial.curve]
    return TrialRow(
        id=trial.id,
        generation=trial.generation,
        genes=trial.genes,
        mode=trial.mode,
        epochs=len(curve),
        seconds=trial.seconds,
        parameters=trial.parameters,
        validation_error=curve[-1] if curve else None,
        objectives=plan.spec.task.listed_objectives(plan.reported(trial)),
        estimated_error=trial.estimate,
        score=trial.score,
        reused=trial.reused,
        failure=str(trial.problem) if trial.problem else None,
        log=trial.problem.log if trial.problem else None,
        curve=curve,
        **dict(Footprint.of(trial.counted) or {}),
    )
