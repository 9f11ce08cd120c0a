"""A run's status, from its records. It shows measured errors only, never an estimate."""

from searchrun.api.base import rounded
from searchrun.api.records import Plan, Trial
from searchrun.api.results import Finished
from searchrun.api.status import Baseline, Cost, FrontMember, Progress, Status, TrialCounts
from searchrun.engine.ledger import Ledger
from searchrun.engine.needs.models import NeedModels
from searchrun.search.front import hypervolume, measured_front


def summarise(
    status: Status,
    ledger: Ledger,
    progress: Progress,
    running: int = 0,
    repeats: int = 0,
    models: NeedModels | None = None,
) -> Status:
    """`status`, filled in with what the records say."""
    status = status.replace(repaired=tuple(ledger.damaged[-5:]))
    if not (plan := ledger.plan):
        return status

    trials = list(ledger.trials.records.values())
    finished = models.finished if models else None
    front = models.front if models else measured_front(plan, trials)
    members = [_member(trial, plan, finished, ledger) for trial in front]
    points = [plan.point(trial) for trial in front]
    volume = round(hypervolume(points, plan.reference), 4) if front and plan.reference else None
    failed = sum(bool(trial.problem) for trial in trials)
    reused = sum(trial.reused for trial in trials)
    seconds = round(sum(trial.seconds for trial in trials), 1)
    return status.replace(
        data=plan.prepared.description,
        left_out=plan.prepared.left_out,
        progress=progress,
        trials=TrialCounts(
            running=running,
            succeeded=len(trials) - failed - reused,
            failed=failed,
            reused=reused + repeats,
        ),
        best=members[0] if members else None,
        front=tuple(reversed(members)),
        hypervolume=volume,
        baselines=tuple(_baseline(baseline, finished) for baseline in plan.prepared.baselines),
        cost=Cost(
            epochs=sum(trial.trained_epochs for trial in trials),
            trainer_seconds=seconds,
            gpu_seconds=seconds * plan.training.gpus,
        ),
    )


def _member(trial: Trial, plan: Plan, finished: Finished | None, ledger: Ledger) -> FrontMember:
    reported = {name: _short(value) for name, value in plan.reported(trial).items()}
    member = FrontMember(
        id=trial.id,
        genes=trial.genes,
        parameters=trial.parameters,
        epochs=len(trial.curve),
        validation_error=reported[plan.objectives[0].name],
        objectives=plan.spec.task.listed_objectives(reported) or None,
    )
    if not finished:
        return member
    exported = finished.models[trial.id]
    key = plan.spec.task.model_key(exported.folder)
    return member.replace(**dict(exported.tested), model=ledger.store.uri(key))


def _baseline(baseline: Baseline, finished: Finished | None) -> Baseline:
    exported = finished and finished.baselines.get(baseline.name)
    tested = dict(exported.tested) if exported else {}
    return baseline.replace(validation_error=_short(baseline.validation_error), **tested)


def _short(error: float) -> float:
    """Six digits, which a `kubectl get` column has room for. The records keep them all."""
    return rounded(error, 6)
