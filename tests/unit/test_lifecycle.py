"""Suspending, budgets, hangs and pruning, on the engine alone."""

from collections import Counter

import pytest

from searchrun.api.base import UserError
from searchrun.api.keys import curve_key
from searchrun.api.problems import OUT_OF_MEMORY, STORE_UNAVAILABLE, Problem
from searchrun.api.results import Curve
from searchrun.client.prune import find_garbage
from searchrun.engine.ledger import RunKey
from tests.instant import InstantRunner, MemoryStore, answer, failing, finished, small

DIVERGING = failing(lambda r: r.genes["kernel"] % 3 == 0, Problem(reason="Diverged", message=""))


def under_way(spec, steps=4, **options):
    runner = InstantRunner(**options)
    for _ in range(steps):
        runner.step(spec)
        runner.end_a_job()
    runner.step(spec)
    return runner


def test_suspending_stops_every_job_and_costs_no_attempt():
    runner = under_way(small())
    assert len(runner.running) == 4
    status = runner.step(small(suspend=True), revision=2)
    assert (status.phase, status.trials.running, runner.running) == ("Suspended", 0, [])
    assert runner.run(small(), revision=3) == finished(small()).statuses[-1]
    assert not runner.store.keys(f"{runner.key.prefix}/failures")


@pytest.mark.parametrize(
    ("field", "value", "generation"),
    [("trainerTime", "17s", 1), ("deadline", "1m", 0), ("maxFailedTrials", 0, 0)],
)
def test_a_spent_budget_ends_the_run_with_its_front_and_a_larger_one_goes_on(
    field, value, generation
):
    runner = InstantRunner(trainer=DIVERGING)
    runner.age = 60
    status = runner.run(small(budget={field: value}))
    assert (status.phase, status.progress.generation) == ("Succeeded", generation)
    assert status.reason.startswith(f"BudgetSpent: budget.{field}")
    assert {member.epochs for member in status.front} == {30}
    assert runner.run(small(), revision=2).reason is None
    assert runner.findings == finished(small(), trainer=DIVERGING).findings


def test_a_hard_deadline_stops_every_job_at_once_and_a_later_one_goes_on():
    runner = under_way(spec := small(budget={"hardDeadline": "1m"}))
    runner.age = 60
    status = runner.step(spec)
    assert (status.phase, status.reason[:17], runner.running) == ("Failed", "DeadlineExceeded:", [])
    assert runner.run(small(budget={"hardDeadline": "2m"}), 2) == finished(small()).statuses[-1]
    assert runner.step(spec, revision=3).phase == "Succeeded"


def test_a_restart_past_the_deadline_keeps_the_generations_that_were_begun():
    spec = small(budget={"deadline": "1m"})
    runner = under_way(spec, steps=10)
    runner.age = 99
    runner.restart()
    assert runner.run(spec).progress.generation == 1


def test_a_job_without_progress_is_stopped_named_and_retried_and_a_slow_one_is_not():
    spec = small(execution={"parallelism": 2, "stallTimeout": "1m"})
    runner = under_way(spec, steps=1)
    slow, hung = runner.running
    for epoch in range(1, 4):
        runner.store.write(curve_key(slow.outputs[0]), Curve(errors=[9.0] * epoch))
        runner.age += 59
        status = runner.step(spec)
    assert status.reason.startswith("Hung: the trainer made no progress for 1m")
    assert (slow in runner.running, hung in runner.running) == (True, False)
    assert runner.run(spec) == finished(spec).statuses[-1]


def test_too_little_memory_for_every_candidate_is_not_held_against_them():
    starved = failing(lambda _: True, Problem(reason=OUT_OF_MEMORY, message="more"))
    runner = finished(small(), trainer=starved)
    assert runner.statuses[2].reason == runner.statuses[-1].reason == "OutOfMemory: more"
    runner.trainer = answer
    assert runner.run(small(), revision=2).trials == finished(small()).statuses[-1].trials
    assert runner.findings == finished(small()).findings


@pytest.mark.parametrize("reason", ["Crashed", "BadReport"])
def test_failed_trials_are_tried_again_once_for_each_time_that_is_asked(reason):
    def again(times):
        return small("full", search={"algorithm": "random"}, execution={"retryFailedTrials": times})

    broken = failing(lambda r: r.genes["kernel"] % 3 == 0, Problem(reason=reason, message="bug"))
    runner = finished(again(0), trainer=broken)
    failures = runner.statuses[-1].trials.failed
    assert runner.run(again(1), revision=2).trials.failed == failures > 0
    runner.trainer, tried = answer, len(runner.trial_requests)
    runner.restart()
    assert runner.run(again(1), revision=3).trials.failed == failures
    assert runner.run(again(2), revision=4).trials.failed == 0
    assert len(runner.trial_requests) == tried + failures
    assert runner.findings == finished(again(0)).findings


def test_a_failed_trial_keeps_its_log():
    crash = Problem(reason="Crashed", message="KeyError", log="Traceback ...")
    runner = finished(small(), trainer=failing(lambda r: r.genes["kernel"] % 3 == 0, crash))
    runner.restart()
    assert {t.problem for t in runner.ledger.trials.values()} == {None, crash}


REFUSING = failing(lambda _: True, Problem(reason=STORE_UNAVAILABLE, message="full"))


def test_an_outage_of_the_store_pauses_the_run_and_is_held_against_no_candidate():
    runner = under_way(small(), steps=18, trainer=REFUSING)
    assert (runner.statuses[-1].reason, runner.age > 0) == ("StoreUnavailable: full", True)
    runner.trainer = answer
    assert runner.run(small()).trials.failed == 0
    assert runner.findings == finished(small()).findings


def test_a_store_that_goes_on_refusing_fails_the_run_and_shows_what_that_cost():
    runner = finished(small(), trainer=REFUSING)
    status, tried = runner.statuses[-1], len(runner.trial_requests)
    assert (status.phase, status.reason) == ("Failed", "StoreUnavailable: full")
    assert max(Counter(str(request.genes) for request in runner.trial_requests).values()) == 5
    assert runner.age > 5 + 15 + 45 + 135
    assert 2 * (tried - 4) <= status.cost.trainer_seconds <= 2 * tried
    runner.trainer = answer
    runner.run(small(), revision=2)
    assert runner.findings == finished(small()).findings


def test_a_packed_job_that_is_killed_whole_charges_only_the_trial_that_it_was_at():
    spec = small("full", execution={"candidatesPerJob": 8}, search={"generations": 0})
    victim = finished(spec).trial_requests[2].genes
    runner = finished(spec, trainer=failing(lambda request: request.genes == victim, None))
    assert len(runner.store.keys(f"{runner.key.prefix}/failures")) == 3
    assert sorted(len(job.requests) for job in runner.started[1:-1]) == [1, 1, 5, 8]


def test_prune_refuses_during_a_run_and_lists_results_first():
    runner = under_way(small())
    runner.store.put(f"prepared/{'a' * 16}.npz", b"")
    with pytest.raises(UserError, match="run example is unfinished"):
        find_garbage(runner.store)
    runner.run(small())
    assert find_garbage(runner.store) == []
    garbage = find_garbage(runner.store, forget=["example"])
    results = [key.endswith("result.json") for key in garbage]
    assert (sorted(garbage), results) == (
        sorted(runner.store.content),
        sorted(results, reverse=True),
    )


def test_runs_that_were_deleted_unfinished_are_forgotten_together():
    store = under_way(small()).store
    other = InstantRunner(store)
    other.key = RunKey("other", "second")
    other.restart()
    other.step(small())
    with pytest.raises(UserError, match="give it up with --forget example --forget other"):
        find_garbage(store, ["example"])
    assert sorted(find_garbage(store, ["example", "other"])) == sorted(store.content)


def test_a_run_that_starts_while_prune_looks_loses_nothing():
    class Busy(MemoryStore):
        def keys(self, prefix):
            found = super().keys(prefix)
            if prefix == "runs":
                under_way(small(), store=self)
            return found

    assert find_garbage(store := Busy()) == []
    assert store.keys("trials")
