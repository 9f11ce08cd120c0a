"""A run's status, from its records. It shows measured errors only, never an estimate."""

from searchrun.api.base import rounded
from searchrun.api.spec import Spec
from searchrun.api.status import MAX_FRONT, Cost, Member, Progress, Status, TrialCounts
from searchrun.api.work import Problem
from searchrun.engine.course import Course, Stage
from searchrun.engine.ledger import Ledger
from searchrun.engine.records import Trial
from searchrun.search.algorithm import Objectives
from searchrun.search.front import find_front, hypervolume


def summarise(
    ledger: Ledger,
    course: Course | None,
    stage: Stage,
    spec: Spec,
    running: int,
    waiting: Problem | None,
) -> Status:
    remark = stage.remark or waiting
    status = Status(phase=stage.phase, reason=remark and str(remark), metric=spec.task.metric)
    status = status.replace(repaired=tuple(ledger.damaged[-5:]))
    if not course:
        return status

    trials = list(ledger.trials.records.values())
    front = [_member(t, stage, ledger) for t in (stage.front or _measured_front(trials))]
    points = [(member.validation_error, member.parameters) for member in front]
    failed, reused = sum(bool(t.problem) for t in trials), sum(t.reused for t in trials)
    seconds = round(sum(trial.seconds for trial in trials), 1)
    test_errors = stage.finished.baseline_test_errors if stage.finished else {}
    return status.replace(
        data=course.plan.prepared.description,
        progress=Progress(
            generation=max(0, course.generation), generations=spec.search.generations
        ),
        trials=TrialCounts(
            running=running,
            succeeded=len(trials) - failed - reused,
            failed=failed,
            reused=reused + course.repeats,
        ),
        best=front[0] if front else None,
        front=tuple(reversed(front)),
        hypervolume=round(hypervolume(points, _reference(course)), 4) if front else None,
        baselines=tuple(
            baseline.replace(
                validation_error=_short(baseline.validation_error),
                test_error=_short(test_errors[baseline.name]) if test_errors else None,
            )
            for baseline in course.plan.prepared.baselines
        ),
        cost=Cost(
            epochs=sum(trial.trained_epochs for trial in trials),
            trainer_seconds=seconds,
            gpu_seconds=seconds * course.plan.training.gpus,
        ),
    )


def _measured_front(trials: list[Trial]) -> list[Trial]:
    """Of each candidate's longest trial, leaving out a candidate that failed in any."""
    failed = {trial.id for trial in trials if trial.problem}
    by_length = sorted(trials, key=lambda trial: (len(trial.curve), trial.id))
    longest = {trial.id: trial for trial in by_length if trial.curve and trial.id not in failed}
    return find_front(longest.values(), lambda t: (t.curve[-1], t.parameters))[:MAX_FRONT]


def _member(trial: Trial, stage: Stage, ledger: Ledger) -> Member:
    member = Member(
        id=trial.id,
        genes=trial.genes,
        parameters=trial.parameters,
        epochs=len(trial.curve),
        validation_error=_short(trial.curve[-1]),
    )
    if not stage.finished:
        return member
    exported = stage.finished.models[trial.id]
    test_error = exported.test_error and _short(exported.test_error)
    return member.replace(test_error=test_error, model=ledger.store.uri(exported.model))


def _reference(course: Course) -> Objectives:
    plan, search = course.plan, course.plan.spec.search
    if search.reference:
        return search.reference.error, search.reference.parameters
    largest = plan.network(course.space.genes(course.space.largest)).parameters
    # A tenth beyond the limit, so that the largest network still dominates something.
    size = 1.1 * min(largest, search.max_parameters or largest)
    return plan.prepared.baselines[0].validation_error, size


def _short(error: float) -> float:
    """Six digits, which a `kubectl get` column has room for. The records keep them all."""
    return rounded(error, 6)
