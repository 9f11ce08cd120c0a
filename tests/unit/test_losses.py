"""Objects that go from the store during a run, and random sequences of every kind of fault."""

from collections import Counter
from contextlib import suppress
from random import Random

import pytest

from searchrun.api.problems import OUT_OF_MEMORY, STORE_UNAVAILABLE, Problem
from searchrun.engine.ledger import Ledger
from searchrun.store.base import StoreError
from tests.instant import MemoryStore, StoringRunner, answer, finished, small


def until(runner, spec, reached):
    while not reached(runner.step(spec)):
        runner.end_a_job()


@pytest.mark.parametrize("phase", ["Searching", "Finishing"])
@pytest.mark.parametrize("strategy", ["full", "adaptive"])
def test_a_run_whose_bucket_is_emptied_ends_with_all_its_records_and_models(strategy, phase):
    runner, spec = StoringRunner(), small(strategy)
    until(runner, spec, lambda status: status.phase == phase and status.progress.generation > 1)
    runner.store.content.clear()
    status, calm = runner.run(spec), finished(spec)
    assert (status.phase, runner.findings) == ("Succeeded", calm.findings)
    assert "had gone from" in str(status.repaired)
    read_back = Ledger(runner.store, runner.key)
    assert (read_back.plan, list(read_back.trials)) == (
        calm.ledger.plan,
        sorted(calm.ledger.trials),
    )
    for model in read_back.snapshot(status).finished.models.values():
        assert runner.store.keys(model.folder)


def test_only_a_front_members_lost_checkpoint_is_trained_again():
    runner, spec = StoringRunner(), small("full")
    until(runner, spec, lambda status: status.phase == "Finishing")
    lost, trained = runner.running[0].requests[0].front[0], len(runner.trial_requests)
    runner.store.delete(lost.checkpoint)
    status, calm = runner.run(spec), finished(spec)
    assert [request.genes for request in runner.trial_requests[trained:]] == [lost.genes]
    assert runner.findings == calm.findings
    assert status.cost.epochs == calm.statuses[-1].cost.epochs + 30


def test_data_that_has_changed_since_it_was_prepared_is_not_mixed_in():
    def changed(request):
        return (
            answer(request).replace(data="c" * 16) if request.kind == "prepare" else answer(request)
        )

    runner, spec = StoringRunner(), small()
    until(runner, spec, lambda status: status.phase == "Searching")
    runner.store.delete(f"prepared/{'a' * 16}.npz")
    runner.trainer = changed
    assert runner.run(spec).reason.startswith("BadData: the prepared data is gone")


class FlakyStore(MemoryStore):
    """Some calls are refused, as by a 429 or an outage, and some writes land although they fail."""

    def __init__(self, rng):
        super().__init__()
        self.rng, self.refusing = rng, 0.0

    def _maybe_refuse(self):
        if self.rng.random() < self.refusing:
            raise StoreError("busy")

    def put(self, key, content):
        self._maybe_refuse()
        super().put(key, content)
        self._maybe_refuse()

    def get(self, key, limit=None):
        self._maybe_refuse()
        return super().get(key, limit)

    def keys(self, prefix):
        self._maybe_refuse()
        return super().keys(prefix)


class Storm:
    """One random fault, or none, before each step."""

    def __init__(self, seed):
        self.rng = rng = Random(seed)
        self.options = {"search": {"population": 6, "algorithm": rng.choice(["nsga2", "pbil"])}}
        self.strategy = rng.choice(["full", "hybrid", "adaptive"])
        self.runner = StoringRunner(FlakyStore(rng), order=seed)
        self.spec, self.revision, self.is_open = small(self.strategy, **self.options), 1, True

    def step(self):
        """The status, unless the store has refused."""
        self.runner.age += 3
        with suppress(StoreError):
            if not self.is_open:
                self.runner.restart()
            self.is_open = False
            status = self.runner.step(self.spec, self.revision)
            self.is_open = True
            return status
        return None

    def strike(self):
        self.runner.trainer, self.runner.store.refusing = answer, 0
        self.rng.choice([*self.FAULTS, *[lambda self: None] * 12])(self)

    def kill_the_operator(self):
        self.is_open = False

    def delete_a_job(self):
        del self.runner.running[:1]

    def fail_a_job(self):
        reason = self.rng.choice([None, OUT_OF_MEMORY, STORE_UNAVAILABLE])
        self.runner.trainer = lambda _: reason and Problem(reason=reason, message="made up")

    def lose_objects(self):
        content, share = self.runner.store.content, self.rng.choice([0.02, 0.1, 0.3, 1])
        for key in [key for key in content if self.rng.random() < share]:
            del content[key]

    def refuse(self):
        self.runner.store.refusing = self.rng.choice([0.05, 1])

    def edit(self, suspend=None):
        packing = self.rng.choice([1, 3, "auto"])
        execution = {"parallelism": self.rng.randint(1, 5), "candidatesPerJob": packing}
        suspend = self.rng.random() < 0.3 if suspend is None else suspend
        self.spec = small(self.strategy, **self.options, execution=execution, suspend=suspend)
        self.revision += 1

    FAULTS = (kill_the_operator, delete_a_job, fail_a_job, lose_objects, refuse, edit)


@pytest.mark.parametrize("seed", range(25))
def test_any_sequence_of_faults_ends_with_the_undisturbed_front_or_a_reason(seed):
    storm = Storm(seed)
    runner, status = storm.runner, None
    for _ in range(80):
        storm.strike()
        runner.end_a_job()
        if (status := storm.step()) and status.ended:
            break
    else:
        runner.trainer, runner.store.refusing = answer, 0
        storm.edit(suspend=False)
        for _ in range(500):
            if (status := storm.step()).ended:
                break
            runner.end_a_job()

    assert status.ended
    tried = Counter((str(request.genes), request.epochs) for request in runner.trial_requests)
    assert max(tried.values(), default=0) <= 15
    if status.phase == "Failed" or status.trials.failed:
        assert status.reason or any(trial.problem for trial in runner.ledger.trials.values())
        return
    assert runner.findings == finished(small(storm.strategy, **storm.options)).findings
    runner.store.refusing = 0
    assert Ledger(runner.store, runner.key).trials == runner.ledger.trials
