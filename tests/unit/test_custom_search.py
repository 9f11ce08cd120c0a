"""The search for custom trainers, in the engine, with trainers that answer at once."""

import math
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from searchrun.api.problems import DIVERGED, Problem
from searchrun.api.results import Trained
from tests.instant import InstantRunner, MemoryStore, StoringRunner, answer, finished
from tests.support import make_spec, merged

UNIT = [{"name": name, "min": 0, "max": 1} for name in "abcd"]
MIXED = [
    {"name": "a", "min": 1e-4, "max": 1, "log": True},
    {"name": "kind", "values": ["x", "y"]},
    {"name": "b", "min": 1, "max": 9, "type": "integer", "when": {"kind": ["y"]}},
    {"name": "flag", "values": [True, False], "when": {"b": [2, 3]}},
]


def custom(genes=UNIT, epochs=15, objectives=({"name": "loss"},), **changes):
    task = {"command": ["train"], "genes": genes, "epochs": epochs, "objectives": objectives}
    base = {"custom": task, "search": {"population": 10, "generations": 4}}
    return make_spec(**merged(base, changes))


def bowl(genes):
    return sum((value - 0.2) ** 2 for value in genes.values() if not isinstance(value, str))


def trainer(loss=bowl, **further):
    """`loss` gives None where training diverges."""

    def train(request):
        if request.kind != "trial":
            return answer(request)
        if (end := loss(request.genes)) is None:
            return Problem(reason=DIVERGED, message="NaN")
        epochs = range(1, request.epochs + 1)
        curves = {"loss": [end + math.exp(-epoch) for epoch in epochs]}
        curves |= {name: [of(request.genes)] * len(epochs) for name, of in further.items()}
        return Trained(
            curves=curves,
            resumed_from=int(request.checkpoint.rpartition("@")[2]) if request.checkpoint else 0,
            checkpoint=f"{request.output}/checkpoint@{request.epochs}",
        )

    return train


def best(spec, **options):
    return finished(spec, trainer=trainer(**options)).statuses[-1].best


@pytest.mark.parametrize("epochs", [1, 15])
def test_the_default_closes_in_and_the_evolutionary_algorithms_beat_random_search(epochs):
    def error(algorithm, generations):
        search = {"algorithm": algorithm, "generations": generations}
        errors = (best(custom(epochs=epochs, search=search, seed=seed)) for seed in range(3))
        return sum(bowl(member.genes) for member in errors) / 3

    by_chance = error("random", 16)
    assert error(None, 8) < by_chance / 5
    assert max(error("nsga2", 16), error("pbil", 16)) < by_chance


@pytest.mark.parametrize("algorithm", ["bayesian", "nsga2", "pbil", "random"])
@pytest.mark.parametrize("strategy", ["adaptive", "full", "truncated"])
def test_a_seed_fixes_it_whatever_the_order_the_restarts_and_the_pauses(algorithm, strategy):
    def spec(generations, slots):
        search = {"algorithm": algorithm, "generations": generations}
        evaluation, execution = {"strategy": strategy}, {"parallelism": slots}
        return custom(MIXED, search=search, evaluation=evaluation, execution=execution)

    train = trainer(lambda genes: None if genes["a"] > 0.3 else bowl(genes))
    steady, shaken = finished(spec(3, 1), trainer=train), StoringRunner(trainer=train, order=1)
    shaken.run(spec(1, 8))
    while not shaken.step(spec(3, 8), revision=2).ended:
        shaken.end_a_job()
        if len(shaken.statuses) % 5 == 0:
            shaken.restart()
    assert shaken.ledger.generations == steady.ledger.generations
    assert shaken.statuses[-1].best.genes == steady.statuses[-1].best.genes
    assert max(Counter(request.output for request in shaken.trial_requests).values()) == 1
    assert shaken.statuses[-1].repaired == ()


def test_later_trials_start_while_a_slow_one_of_the_generation_before_runs():
    runner = InstantRunner(trainer=trainer())
    spec = custom(epochs=1, search={"population": 20}, execution={"parallelism": 8})
    while runner.step(spec).phase != "Searching" or len(runner.trial_requests) < 40:
        runner.end_a_job(0)
    slow, started = runner.running[-1], len(runner.trial_requests)
    while others := [place for place, job in enumerate(runner.running) if job != slow]:
        runner.end_a_job(others[0])
        runner.step(spec)
    assert 15 <= len(runner.trial_requests) - started <= 20


def test_it_keeps_away_from_where_trials_fail_and_finds_the_edge():
    runner = finished(
        custom(epochs=1, search={"generations": 9}),
        trainer=trainer(lambda genes: bowl(genes) if genes["a"] > 0.5 else None),
    )
    late = [trial for trial in runner.ledger.trials.values() if trial.generation > 3]
    assert sum(bool(trial.problem) for trial in late) < len(late) / 2
    assert runner.statuses[-1].best.genes["a"] < 0.6


def test_it_finds_its_way_into_a_narrow_limit():
    objectives = [{"name": "loss"}, {"name": "size", "goal": "maximize", "limit": 2.7}]
    spec = custom(objectives=objectives, search={"generations": 6})
    assert best(spec, size=lambda g: g["a"] + g["b"] + g["c"]).objectives["size"] >= 2.7


def test_a_small_space_is_trained_to_its_end_before_it_counts_as_exhausted():
    spec = custom([{"name": "a", "values": [0, 1, 2]}], search={"generations": 50})
    runner = finished(spec, trainer=trainer())
    assert (runner.statuses[-1].reason[:10], runner.modes["full"]) == ("Exhausted:", 3)


def test_a_listed_candidate_is_tried_as_it_was_written():
    listed = {"a": 0.003, "kind": "y", "b": 2, "flag": False}
    runner = finished(custom(MIXED, search={"initial": [listed]}), trainer=trainer())
    assert repr(runner.ledger.generations["0000"].candidates[0]) == repr(listed)


GENES = [*MIXED, {"name": "epochs", "min": 1, "max": 40, "type": "integer"}]


@settings(max_examples=25)
@given(
    genes=st.sampled_from([GENES, MIXED[:1], MIXED[1:], [{"name": "a", "min": 2, "max": 2}]]),
    values=st.lists(st.sampled_from([0, 1e-300, -1, 3, 1e29, -1e29, None]), min_size=1, max_size=4),
    epochs=st.sampled_from([1, 2, 30]),
    objectives=st.integers(1, 3),
    population=st.integers(2, 11),
)
def test_any_space_and_any_values_give_a_front_of_finished_trials(
    genes, values, epochs, objectives, population
):
    def value(shift):
        return lambda genes: values[(len(repr(genes)) + shift) % len(values)]

    names = [{"name": name} for name in ("loss", "size", "time")[:objectives]]
    spec = custom(genes, epochs, names, search={"population": population, "generations": 2})
    train = trainer(value(0), size=lambda g: value(1)(g) or 0, time=lambda g: value(2)(g) or 0)
    runner = finished(spec, store=MemoryStore(), trainer=train)
    status = runner.statuses[-1]
    assert bool(status.front) == any(not trial.problem for trial in runner.ledger.trials.values())
    assert all(member.epochs == member.genes.get("epochs", epochs) for member in status.front)
