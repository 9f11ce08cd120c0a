"""What keeps a long run's steps cheap must not change what it finds."""

import pytest

from searchrun.client import Run
from searchrun.engine import folders, ledger, spending
from searchrun.search import contenders
from searchrun.search.front import measured_front
from tests.instant import InstantRunner, finished, small

LONG = {"population": 20, "generations": 12}


@pytest.mark.parametrize("strategy", ["hybrid", "adaptive"])
def test_the_running_front_is_that_of_all_trials_at_every_step(strategy):
    runner, spec = InstantRunner(), small(strategy, search={"generations": 6})
    while not runner.step(spec).ended:
        if plan := runner.ledger.plan:
            assert runner.ledger.tally.front == measured_front(
                plan, list(runner.ledger.trials.values())
            )
        runner.end_a_job()


@pytest.mark.parametrize("algorithm", ["nsga2", "pbil", "random"])
def test_looking_only_at_the_contenders_finds_the_same(monkeypatch, algorithm):
    spec = small("extrapolated", search=LONG | {"algorithm": algorithm})
    whole = finished(spec)
    monkeypatch.setattr(contenders, "_MOST", 10)
    monkeypatch.setattr(contenders, "_MOST_ACCURATE", 3)
    assert finished(spec).findings == whole.findings


def test_a_narrowed_adaptive_search_does_not_depend_on_restarts(monkeypatch):
    monkeypatch.setattr(contenders, "_MOST", 10)
    monkeypatch.setattr(contenders, "_MOST_ACCURATE", 3)
    runner, spec = InstantRunner(order=1), small("adaptive", search=LONG)
    while not runner.step(spec).ended:
        runner.end_a_job()
        if len(runner.statuses) % 9 == 0:
            runner.restart()
    assert runner.findings == finished(spec).findings


def test_bundled_trials_are_read_back_and_a_damaged_bundle_is_made_again(monkeypatch):
    monkeypatch.setattr(folders, "_MOST_LOOSE", 25)
    runner = finished(spec := small("full", search=LONG))
    status, trials, jobs = runner.statuses[-1], dict(runner.ledger.trials), len(runner.started)
    first, *_ = runner.store.keys(f"{runner.key.prefix}/bundles")
    assert len(runner.store.keys(f"{runner.key.prefix}/trials")) < 25 < len(trials)
    runner.restart()
    assert runner.ledger.trials == trials

    runner.store.put(first, b"{")
    runner.restart()
    assert runner.run(spec).replace(repaired=()) == status
    runner.restart()
    assert (runner.ledger.trials, len(runner.started)) == (trials, jobs)


def test_a_run_ends_before_it_outgrows_the_operator_and_its_report_shows_a_sample(monkeypatch):
    monkeypatch.setattr(spending, "_MOST_MEMORY", 100_000)
    monkeypatch.setattr(ledger, "_MOST_TRIALS", 20)
    runner = finished(small("full", search=LONG | {"algorithm": "random"}))
    status, run = runner.statuses[-1], Run(runner.ledger)
    assert (status.phase, status.trials.succeeded) == ("Succeeded", 100)
    assert status.reason.startswith("TooManyTrials")
    assert {member.id for member in status.front} < {trial.id for trial in run.records.trials}
    assert f"a sample of {len(run.records.trials)} trials" in run.report()
    assert len(run.trials()) == 100
