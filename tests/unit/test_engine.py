from collections import Counter
from dataclasses import replace
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from searchrun.api.objectives import COUNTED, Objective
from searchrun.api.problems import BAD_DATA, DIVERGED, NO_GPU, Problem
from searchrun.api.status import Status
from searchrun.api.tasks.rul import Rul
from searchrun.client import Run
from searchrun.engine.conditions import with_conditions
from searchrun.engine.jobs import Job
from searchrun.engine.step import Facts
from searchrun.store.base import MAX_RECORD_BYTES
from tests.instant import InstantRunner, MemoryStore, answer, failing, finished, small
from tests.support import example, make_spec

STRATEGIES = ("full", "truncated", "extrapolated", "score", "hybrid", "adaptive")


@pytest.mark.parametrize(
    ("strategy", "epochs"),
    [("full", 30), ("truncated", 15), ("extrapolated", 15), ("score", 0)],
)
def test_a_strategy_judges_by_its_own_measure_and_finishes_the_front_in_full(strategy, epochs):
    runner = finished(small(strategy))
    status, trials = runner.statuses[-1], runner.ledger.trials
    for trial in (trial for name, trial in trials.items() if name.endswith(f"-{epochs}")):
        if strategy == "extrapolated":
            assert trial.fitness < trial.error
        else:
            assert trial.fitness == (trial.curve[epochs - 1] if epochs else trial.score)
    assert {request.epochs for request in runner.trial_requests} == {epochs, 30}
    assert status.phase == "Succeeded"
    assert {(member.epochs, member.test_error) for member in status.front} == {(30, 9)}
    assert status.best == min(status.front, key=lambda member: member.validation_error)


def test_hybrid_trains_the_first_generation_and_then_scores_the_small():
    runner = finished(small(search={"population": 20}))
    trials = runner.ledger.trials.values()
    first = [trial for trial in trials if trial.generation == 0]
    assert [trial.mode for trial in first] == ["full"] * 20
    assert set(runner.modes) == {"score", "short", "full"}
    for trial in trials:
        if trial.mode != "full":
            assert (trial.mode == "score") == (trial.parameters < 50_000)
        if trial.mode == "score":
            errors = [round(other.error, 4) for other in first]
            assert min(errors) <= round(trial.fitness, 4) <= max(errors)


def test_the_status_never_shows_an_estimate():
    runner = finished(small("extrapolated"))
    trials = runner.ledger.trials
    members = [member for status in runner.statuses for member in status.front]
    assert {member.epochs for member in members} == {15, 30}
    for member in members:
        measured = trials[f"{member.id}-{member.epochs}"].curve[-1]
        assert member.validation_error == pytest.approx(measured, rel=1e-5)


def test_no_epoch_is_paid_for_twice():
    runner = finished(small("extrapolated"))
    status, modes = runner.statuses[-1], runner.modes
    assert status.cost.epochs == 15 * (modes["short"] + modes["full"])
    assert status.trials.reused + modes["short"] == 8 * 4


@settings(max_examples=20)
@given(
    strategy=st.sampled_from(STRATEGIES),
    algorithm=st.sampled_from(["nsga2", "pbil", "random"]),
    parallelism=st.integers(1, 9),
    packing=st.sampled_from([1, 3, "auto"]),
    order=st.integers(),
)
def test_a_seed_fixes_the_search_however_it_is_run(
    strategy, algorithm, parallelism, packing, order
):
    search = {"algorithm": algorithm}
    execution = {"parallelism": parallelism, "candidatesPerJob": packing}
    runner, spec = InstantRunner(order=order), small(strategy, search=search, execution=execution)
    while not runner.step(spec).ended:
        assert len(runner.running) <= parallelism
        runner.end_a_job()
    assert runner.findings == finished(small(strategy, search=search)).findings


def test_another_seed_is_another_search():
    assert finished(small(seed=1)).findings != finished(small()).findings


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_another_runs_results_are_reused_and_cut_where_this_run_would_stop(strategy):
    store = finished(small("full"), run="other").store
    runner, alone = finished(small(strategy), store=store), finished(small(strategy))
    assert runner.findings == alone.findings
    assert len(runner.trial_requests) <= len(alone.trial_requests) - 8


class Crash(Exception):
    pass


class CrashingStore(MemoryStore):
    def __init__(self, writes):
        super().__init__()
        self.writes_left = writes

    def put(self, key, content):
        super().put(key, content)
        self.writes_left -= 1
        if not self.writes_left:
            raise Crash


@pytest.mark.parametrize("strategy", ["hybrid", "adaptive"])
def test_a_crash_after_any_write_changes_nothing_and_repeats_no_trial(strategy):
    spec = small(strategy, search={"population": 4, "generations": 2})
    undisturbed = finished(spec)
    writes = [key for key in undisturbed.store.content if not key.endswith("result.json")]
    for count in range(1, len(writes) + 1):
        runner = InstantRunner(CrashingStore(count))
        with pytest.raises(Crash):
            runner.run(spec)
        runner.restart()
        assert runner.run(spec) == undisturbed.statuses[-1]
        assert len(runner.started) == len(undisturbed.started)


def test_a_job_that_vanishes_is_started_again():
    runner, spec = InstantRunner(), small()
    while not runner.step(spec).ended:
        if len(runner.statuses) % 3:
            runner.end_a_job()
        else:
            runner.running.pop()
    assert runner.statuses[-1] == finished(spec).statuses[-1]


@pytest.mark.parametrize("strategy", ["hybrid", "adaptive"])
def test_raising_generations_continues_a_finished_run(strategy):
    runner = finished(small(strategy, search={"generations": 1}))
    runner.run(small(strategy), revision=2)
    assert runner.findings == finished(small(strategy)).findings
    assert max(Counter(request.output for request in runner.trial_requests).values()) == 1


@pytest.mark.parametrize("strategy", STRATEGIES)
@pytest.mark.parametrize("from_epoch", [1, 16])
def test_a_candidate_that_diverges_is_a_failed_trial_and_off_the_front(strategy, from_epoch):
    victim = finished(small(strategy)).statuses[-1].front[0].genes
    diverging = failing(
        lambda request: request.genes == victim and request.epochs >= from_epoch,
        Problem(reason=DIVERGED, message="nan"),
    )
    status = finished(small(strategy), trainer=diverging).statuses[-1]
    assert (status.phase, status.trials.failed) == ("Succeeded", 1)
    assert victim not in [member.genes for member in status.front]


def test_a_failure_is_not_reused_by_another_run():
    diverging = failing(lambda _: True, Problem(reason=DIVERGED, message="nan"))
    first = finished(small(), trainer=diverging, run="other")
    assert first.statuses[-1].reason.startswith("AllTrialsFailed: ")
    assert "Diverged: nan" in first.statuses[-1].reason
    assert finished(small(), store=first.store).statuses[-1].trials.failed == 0


def test_a_candidate_that_kills_its_job_costs_only_itself():
    spec = small("full", execution={"candidatesPerJob": 8}, search={"generations": 0})
    victim = finished(spec).trial_requests[2].genes
    runner = finished(spec, trainer=failing(lambda request: request.genes == victim, None))
    trials = runner.statuses[-1].trials
    assert (trials.succeeded, trials.failed) == (7, 1)
    assert sum(request.genes == victim for request in runner.trial_requests) == 3


def test_a_missing_gpu_fails_the_run_and_a_new_revision_tries_again():
    blind = failing(lambda _: True, Problem(reason=NO_GPU, message="none seen"))
    runner = finished(small(), trainer=blind, gpus=1)
    assert (runner.statuses[-1].reason, runner.modes) == ("NoGPU: none seen", {})
    runner.trainer = answer
    status = runner.run(small(), revision=2)
    assert (status.phase, status.trials.failed) == ("Succeeded", 0)
    assert status.cost.gpu_seconds == status.cost.trainer_seconds > 0


def test_bad_data_fails_the_run_at_once_without_a_gpu():
    runner = finished(small(), trainer=lambda _: Problem(reason=BAD_DATA, message="row 3"), gpus=1)
    assert runner.statuses[-1].reason == "BadData: row 3"
    assert [job.gpus for job in runner.started] == [0]


def test_only_the_last_job_is_given_the_test_data():
    *others, last = finished(small()).started
    assert last.requests[0].test_data == "b" * 16
    assert not any("b" * 16 in job.model_dump_json() for job in others)


@pytest.mark.parametrize("content", [b'{"format": 1, "ru', b" " * (MAX_RECORD_BYTES + 1)], ids=len)
def test_a_damaged_result_is_named_and_redone(content):
    runner, spec = InstantRunner(), small()
    runner.step(spec)
    runner.end_a_job()
    runner.step(spec)
    request = runner.running.pop().requests[0]
    runner.store.put(request.result_key, content)
    runner.ended.append(Job((request.output,), ended=True))
    status = runner.run(spec)
    assert status.replace(repaired=()) == finished(spec).statuses[-1]
    assert request.result_key in status.repaired[0]


def test_any_damaged_record_is_named_and_made_again_without_training():
    spec = small(search={"population": 4, "generations": 2})
    runner = finished(spec)
    findings, jobs = runner.findings, len(runner.started)
    for key in runner.store.keys("runs"):
        if not key.endswith("result.json"):
            runner.store.put(key, (whole := runner.store.get(key))[:-1])
            runner.restart()
            assert key in runner.run(spec).repaired[0]
            assert (runner.findings, len(runner.started)) == (findings, jobs)
            assert runner.store.get(key) == whole


@pytest.mark.parametrize("algorithm", ["nsga2", "random"])
def test_a_small_space_is_exhausted_and_says_so(algorithm):
    space = {name: {"values": [5]} for name in ("filters", "kernel", "dense")}
    status = finished(small(search={"space": space, "algorithm": algorithm})).statuses[-1]
    assert status.phase == "Succeeded"
    assert status.reason == "Exhausted: all 6 candidates of the space were tried"


def test_max_parameters_bounds_every_trial_or_fails_the_run_with_the_smallest_size():
    trials = finished(small(search={"maxParameters": 14_500})).ledger.trials
    assert 0 < max(trial.parameters for trial in trials.values()) <= 14_500
    reason = finished(small(search={"maxParameters": 100})).statuses[-1].reason
    assert reason.startswith("EmptySpace: the smallest network of the space has 13,366 parameters")


def test_auto_gives_each_slot_a_like_share_and_does_not_split_cheap_work():
    execution = {"candidatesPerJob": "auto", "parallelism": 4}
    search = {"population": 20, "generations": 0}
    trained = finished(small("full", execution=execution, search=search)).started[1:-1]
    assert len(trained) == 4
    assert {len(job.requests) for job in trained} <= {4, 5, 6}
    for job in trained:
        first, *_, last = (request.genes for request in job.requests)
        assert first["layers"] * first["filters"] > last["layers"] * last["filters"]
    scored = finished(small("score", execution=execution, search=search)).started[1]
    assert len(scored.requests) == 20


def test_a_job_that_waits_gives_the_run_its_reason():
    runner, spec = InstantRunner(), small()
    runner.step(spec)
    stuck = Job(runner.running[0].outputs, problem=Problem(reason="Unschedulable", message="full"))
    decision = runner.engine.step(Facts(spec, 1, 0, [stuck]))
    assert (decision.start, decision.status.reason) == ([], "Unschedulable: full")


def test_a_condition_keeps_its_time_until_its_truth_changes():
    first, second = (datetime(2027, 1, day, tzinfo=UTC) for day in (1, 2))
    searching = with_conditions(Status(phase="Searching"), None, first)
    failed = with_conditions(Status(phase="Failed", reason="BadData: a: b"), searching, second)
    assert with_conditions(Status(phase="Searching"), searching, second) == searching
    assert [(c.type, c.status) for c in failed.conditions if c.status == "True"] == [
        ("Stalled", "True")
    ]
    assert {(c.reason, c.message, c.last_transition_time) for c in failed.conditions} == {
        ("BadData", "a: b", "2027-01-02T00:00:00Z")
    }


def test_a_jobs_requests_fit_into_one_environment_variable():
    genes = [{"name": f"gene{n:028}", "values": ["a" * 64, "b" * 64]} for n in range(32)]
    spec = make_spec(
        base=example("shell")["spec"], custom={"genes": genes}, search={"population": 500}
    )
    runner = InstantRunner()
    runner.step(spec)
    runner.end_a_job()
    runner.step(spec)
    assert 64 * 1024 < max(len(job.model_dump_json()) for job in runner.running) < 128 * 1024


def test_the_second_objective_may_be_any_counted_or_measured_metric(monkeypatch):
    def trainer(request):
        outcome = answer(request)
        if request.kind != "trial":
            return outcome
        reach = (request.genes["kernel"] - request.genes["filters"],) * request.epochs
        return outcome.replace(curves=outcome.curves | {"reach": reach})

    monkeypatch.setitem(COUNTED, "relus", lambda network: network.relus)
    monkeypatch.setattr(Rul, "counted", tuple(COUNTED))
    usual = Rul().resolve("paper")
    for second in (Objective(name="relus"), Objective(name="reach", goal="maximize")):
        preset = replace(usual, objectives=(usual.objectives[0], second))
        monkeypatch.setattr(Rul, "resolve", lambda self, name, preset=preset: preset)
        runner = finished(small("adaptive", search={"population": 30}), trainer=trainer)
        front = runner.statuses[-1].front
        values = [second.sign * member.objectives[second.name] for member in front]
        assert len(front) > 1
        assert values == sorted(set(values))
        assert (runner.statuses[-1].hypervolume is not None) == (second.name in COUNTED)
        header, first_row, *_ = Run(runner.ledger).report().split("<table>")[1].split("</tr>")
        assert f"<th>{second.name}</th>" in header
        assert header.count("<th>") == first_row.count("<td>")
    unmeasured = finished(small("full")).statuses[-1]
    assert unmeasured.reason.endswith("BadReport: the trial measured no reach")
