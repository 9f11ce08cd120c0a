"""`strategy: adaptive`, and warm starts."""

import math
from collections import Counter
from random import Random

import pytest

from searchrun.api.base import digest
from tests.instant import InstantRunner, answer, finished, small

USUAL = {"search": {"population": 20, "generations": 10}, "execution": {"candidatesPerJob": 100}}


@pytest.mark.parametrize("algorithm", ["nsga2", "pbil"])
def test_it_nears_the_full_searchs_front_for_a_fraction_of_its_epochs(algorithm):
    changes = USUAL | {"search": USUAL["search"] | {"algorithm": algorithm}}
    runner, full = finished(small("adaptive", **changes)), finished(small("full", **changes))
    ours, theirs = runner.statuses[-1], full.statuses[-1]
    assert ours.hypervolume > theirs.hypervolume - 0.01
    assert ours.cost.epochs < 0.2 * theirs.cost.epochs
    assert {member.epochs for member in ours.front} == {30}

    reached = Counter()
    for request in runner.trial_requests:
        name = digest(request.genes)
        assert request.epochs > reached[name]
        assert (request.checkpoint or "@0").endswith(f"@{reached[name]}")
        reached[name] = request.epochs
    assert (ours.cost.epochs, ours.trials.reused) == (reached.total(), 0)


def test_a_candidate_that_starts_slowly_and_ends_best_still_reaches_the_front():
    def trainer(request):
        """Deep networks are the worst after three epochs, and the best after thirty."""
        if request.kind != "trial":
            return answer(request)
        depth, luck = request.genes["layers"] - 3, Random(digest(request.genes)).gauss(0, 0.1)
        curve = [
            12 - 0.6 * depth + luck + 20 * math.exp(-n / (2 + 0.8 * depth)) for n in range(1, 31)
        ]
        return answer(request).replace(curves={"rmse": tuple(curve[: request.epochs])})

    def deepest(strategy, seed, **evaluation):
        spec = small(strategy, seed=seed, evaluation=evaluation, **USUAL)
        return finished(spec, trainer=trainer).statuses[-1].best.genes["layers"]

    assert sum(deepest("adaptive", seed) == 8 for seed in range(10)) >= 7
    assert deepest("truncated", 0, shortEpochs=3) < 6


def test_listed_candidates_and_an_earlier_front_open_the_first_generation():
    earlier = finished(small("full"), run="earlier")
    listed = [{"layers": 4, "filters": 9, "kernel": 99, "dense": 72}, {"layers": 8}]
    search = {"warmStart": "example", "initial": listed, "population": 12}
    runner = finished(small("adaptive", seed=1, search=search), store=earlier.store)
    first, second, *rest = runner.ledger.generations.get("0000").candidates
    assert [first[name] for name in listed[0]] == [4, 9, 25, 70]
    assert (second["layers"], len(rest)) == (8, 10)
    assert all(member.genes in rest for member in earlier.statuses[-1].front)


def test_a_warm_start_from_no_run_fails_before_any_job():
    runner = InstantRunner()
    status = runner.run(small(search={"warmStart": "absent"}))
    assert (status.reason[:10], runner.started) == ("NoSuchRun:", [])
