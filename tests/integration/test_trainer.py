"""The trainer as a process, with real TensorFlow."""

import os
import signal
from pathlib import Path

import pytest

from searchrun.api.data import Data
from searchrun.api.rul import Rul
from searchrun.api.work import Assignment, Curve, PrepareRequest, Result, Training, TrialRequest
from searchrun.local.workers import Workers
from searchrun.store.folder import FolderStore
from tests.testbed.processes import eventually

GENES = {"layers": 2, "filters": 6, "kernel": 4, "dense": 20, "window": 30}
GENES |= {"batchSize": 64, "learningRate": 0.003}


class Trainer:
    def __init__(self, store, workers):
        self.store, self.workers = store, workers
        data = Data(uri="builtin:fleet")
        task = Rul(stride=4).resolve(data)
        (prepared,) = self.run(
            PrepareRequest(output="prepare", data=data, task=task, preset="default", seed=0)
        )
        self.training = Training(
            data=prepared.data, epochs=9, seed=0, threads=1, gpus=0, trainer=prepared.trainer
        )

    def request(self, output, epochs, checkpoint=None, genes=None, **training):
        training, genes = self.training.replace(**training), GENES | (genes or {})
        return TrialRequest(
            output=output, training=training, genes=genes, epochs=epochs, checkpoint=checkpoint
        )

    def run(self, *requests, meanwhile=lambda: None):
        self.workers.start(Assignment(run="test", requests=requests))
        meanwhile()
        assert self.workers.wait(timeout=120)[0].ended
        return [self.store.read(request.result_key, Result).outcome for request in requests]


@pytest.fixture(scope="module")
def trainer(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trainer")
    with Workers(folder, folder, 1, folder / "trainer.log") as workers:
        yield Trainer(FolderStore(folder), workers)


def test_a_short_trial_is_the_start_of_the_full_one_and_resumes_into_it(trainer):
    scored, short, full = trainer.run(*(trainer.request(f"to{n}", n) for n in (0, 4, 9)))
    (resumed,) = trainer.run(trainer.request("resumed", 9, short.checkpoint))
    assert scored.score == short.score == full.score == resumed.score
    assert (scored.curve, short.curve, resumed.curve) == ((), full.curve[:4], full.curve)
    assert resumed.resumed_from == 4
    assert full.curve[-1] < 16 < full.curve[0]


def test_another_seed_trains_differently(trainer):
    first, second = trainer.run(*(trainer.request(f"seed{n}", 1, seed=n) for n in (0, 1)))
    assert first.curve != second.curve


def descendants(pid):
    children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
    return [found for child in children for found in (int(child), *descendants(child))]


def test_the_curve_is_stored_while_a_trial_trains_and_a_killed_trial_costs_only_itself(trainer):
    endless = trainer.request("endless", 10**6).replace(
        training=trainer.training.replace(epochs=10**6)
    )

    def kill_once_it_has_a_curve():
        eventually(lambda: trainer.store.read("endless/curve.json", Curve))
        (worker,) = trainer.workers._busy
        (trial,) = descendants(worker.pid)
        os.kill(trial, signal.SIGKILL)

    killed, after = trainer.run(
        endless, trainer.request("after", 1), meanwhile=kill_once_it_has_a_curve
    )
    assert str(killed).startswith("Crashed: the trainer ended with SIGKILL")
    assert len(after.curve) == 1


@pytest.mark.parametrize("rate", [100, 1e30])
def test_divergence_is_a_failure_whether_or_not_the_error_is_finite(trainer, rate):
    (outcome,) = trainer.run(trainer.request("wild", 9, genes={"learningRate": rate}))
    assert outcome.reason == "Diverged"


def test_a_trial_that_was_given_a_gpu_never_falls_back_to_the_cpu(trainer):
    outcomes = trainer.run(*(trainer.request(f"gpu{n}", n, gpus=1) for n in (0, 1)))
    assert [outcome.reason for outcome in outcomes] == ["NoGPU"] * 2


def test_a_request_for_another_trainer_is_refused(trainer):
    (outcome,) = trainer.run(trainer.request("other", 1, trainer="0123"))
    assert outcome.reason == "TrainerChanged"
