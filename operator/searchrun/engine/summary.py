"""A run's status, from its records. It shows measured errors only, never an estimate."""

from searchrun.api.base import rounded
from searchrun.api.firmware.parts import Footprint
from searchrun.api.objectives import Point
from searchrun.api.records import Plan, Trial
from searchrun.api.results import Ensemble, Exported, Finished
from searchrun.api.status import (
    MAX_FRONT,
    Baseline,
    Cost,
    FrontMember,
    Progress,
    Status,
    TrialCounts,
)
from searchrun.engine.ledger import Ledger
from searchrun.engine.needs.models import NeedModels
from searchrun.search.front import find_front, hypervolume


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

    tally = ledger.tally
    finished = models.finished if models else None
    front = models.front if models else tally.front
    members = [_member(trial, plan, finished, ledger) for trial in front]
    if plan.ensemble_size:
        members = _front_of_all(members, plan, finished, ledger)
    points = [plan.point(trial) for trial in front]
    volume = round(hypervolume(points, plan.reference), 4) if front and plan.reference else None
    seconds = round(tally.seconds + ledger.failed_seconds, 1)
    return status.replace(
        data=plan.prepared.description,
        left_out=plan.prepared.left_out,
        progress=progress,
        trials=TrialCounts(
            running=running,
            succeeded=tally.count - tally.failed - tally.reused,
            failed=tally.failed,
            reused=tally.reused + repeats,
        ),
        best=members[0] if members else None,
        front=tuple(reversed(members)),
        hypervolume=volume,
        baselines=tuple(_baseline(baseline, finished) for baseline in plan.prepared.baselines),
        cost=Cost(
            epochs=tally.epochs,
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
        footprint=Footprint.of(trial.counted),
        epochs=len(trial.curve),
        validation_error=reported[plan.objectives[0].name],
        objectives=plan.spec.task.listed_objectives(reported) or None,
    )
    if not finished:
        return member
    exported = finished.models[trial.id]
    key = plan.spec.task.model_key(exported.folder)
    return member.replace(**dict(exported.tested), model=ledger.store.uri(key))


def _front_of_all(
    candidates: list[FrontMember], plan: Plan, finished: Finished | None, ledger: Ledger
) -> list[FrontMember]:
    """Of the candidates' front, the baselines that are small enough, and the ensembles."""
    others = [
        FrontMember(
            id=baseline.name,
            genes={},
            parameters=baseline.parameters,
            footprint=baseline.footprint,
            epochs=0,
            validation_error=_short(baseline.validation_error),
        )
        for baseline in plan.prepared.baselines
        if baseline.parameters
    ]
    others = [member for member in others if not plan.spec.search.exceeded(member.counts)]
    if finished:
        others += [_ensemble(ensemble, plan) for ensemble in finished.ensembles]
        others = [_with_export(member, finished.exported(member.id), ledger) for member in others]

    def objectives(member: FrontMember) -> Point:
        return member.validation_error, member.counts[plan.spec.search.size_name]

    return find_front(candidates + others, objectives)[:MAX_FRONT]


def _ensemble(ensemble: Ensemble, plan: Plan) -> FrontMember:
    trained = [member.genes for member in ensemble.members if member.genes]
    return FrontMember(
        id=ensemble.id,
        genes={},
        members=ensemble.members,
        parameters=ensemble.parameters,
        footprint=ensemble.footprint,
        epochs=max(map(plan.training.full_epochs, trained), default=0),
        validation_error=_short(ensemble.validation_error),
    )


def _with_export(member: FrontMember, exported: Exported, ledger: Ledger) -> FrontMember:
    return member.replace(**dict(exported.tested), model=ledger.store.uri(exported.folder))


def _baseline(baseline: Baseline, finished: Finished | None) -> Baseline:
    exported = finished and finished.baselines.get(baseline.name)
    tested = dict(exported.tested) if exported else {}
    return baseline.replace(validation_error=_short(baseline.validation_error), **tested)


def _short(error: float) -> float:
    """Six digits, which a `kubectl get` column has room for. The records keep them all."""
    return rounded(error, 6)
