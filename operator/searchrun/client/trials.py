"""A run's trials, as users see them."""

from typing import Any

from searchrun.engine.ledger import Ledger


def list_trials(ledger: Ledger) -> list[dict[str, Any]]:
    """By generation, then id and length. `validationError` is measured, or absent."""
    if not (plan := ledger.plan):
        return []
    trials, sign = ledger.trials.records.values(), plan.objectives[0].sign
    return [
        {
            "id": trial.id,
            "generation": trial.generation,
            "genes": trial.genes,
            "mode": trial.mode,
            "epochs": len(trial.curve),
            "seconds": trial.seconds,
            "parameters": trial.parameters,
            "validationError": trial.error and sign * trial.error,
            "objectives": plan.spec.task.listed_objectives(plan.reported(trial)),
            "estimatedError": trial.estimate,
            "score": trial.score,
            "reused": trial.reused,
            "failure": trial.problem and str(trial.problem),
            "log": trial.problem and trial.problem.log,
            "curve": [sign * error for error in trial.curve],
        }
        for trial in sorted(trials, key=lambda t: (t.generation, t.id, len(t.curve)))
    ]
