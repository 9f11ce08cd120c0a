"""Baselines and ensembles on the front, as the engine sees them."""

from searchrun.api.results import Ensemble
from searchrun.api.status import Baseline, EnsembleMember
from tests.instant import InstantRunner, answer, exported, finished, small
from tests.support import make_spec

BASELINES = (
    Baseline(name="mean", validation_error=40, parameters=10),
    Baseline(name="boosting", validation_error=5, parameters=9_000),
)


def trainer(request):
    """Boosting beats every network, and an ensemble of it and the best network beats both."""
    outcome = answer(request)
    if request.kind == "prepare":
        return outcome.replace(baselines=BASELINES)
    if request.kind == "trial":
        return outcome
    outcome.baselines["boosting"] = exported(f"{request.output}/boosting", 6)
    if not request.ensembling or request.spec.search.max_parameters:
        return outcome
    network = EnsembleMember(id=request.front[0].id, weight=0.5, genes=request.front[0].genes)
    members = (network, EnsembleMember(id="boosting", weight=0.5))
    ensemble = Ensemble(id="ensemble-abcdef", members=members, parameters=9_900, validation_error=4)
    outcome.models[ensemble.id] = exported(f"{request.output}/{ensemble.id}", 3)
    return outcome.replace(ensembles=(ensemble,))


def test_the_front_has_baselines_from_the_start_and_ensembles_at_the_end():
    runner = finished(make_spec(), trainer=trainer)
    during, end = runner.statuses[1], runner.statuses[-1]
    assert [member.id for member in during.front] == ["mean", "boosting"]
    assert [m.id for m in end.front if not m.genes] == ["mean", "boosting", "ensemble-abcdef"]
    assert (end.best.test_error, end.best.epochs, end.best.members[1].id) == (3, 30, "boosting")
    assert end.best.model.endswith("/ensemble-abcdef")
    assert end.front[1].model.endswith("/model.keras")
    (finish,) = runner.started[-1].requests
    offered = {each.id for each in (*finish.front, *finish.ensembling.others)}
    full = [trial for trial in runner.ledger.trials.values() if trial.mode == "full"]
    most_accurate = sorted(full, key=lambda trial: (trial.error, trial.id))[:40]
    assert {trial.id for trial in most_accurate} <= offered <= {trial.id for trial in full}


def test_a_baseline_over_the_size_limit_stays_off_the_front():
    status = finished(make_spec(search={"maxParameters": 8_999}), trainer=trainer).statuses[-1]
    assert status.best.genes
    assert status.front[0].id == "mean"


def test_the_papers_front_is_of_networks_and_each_has_a_job():
    runner = finished(small("hybrid"), trainer=trainer)
    assert all(member.genes for member in runner.statuses[-1].front)
    assert {len(job.requests) for job in runner.started} == {1}


def test_a_default_run_starts_few_jobs():
    assert len(finished(make_spec(), gpus=1).started) <= 25


def test_a_warm_start_takes_an_ensembles_networks_and_no_baseline():
    earlier = finished(make_spec(), trainer=trainer, run="earlier")
    runner = InstantRunner(earlier.store, trainer=trainer)
    runner.run(make_spec(seed=1, search={"warmStart": "example", "generations": 0}))
    front = earlier.statuses[-1].front
    assert list(runner.ledger.plan.initial) == [m.genes for m in reversed(front) if m.genes]
