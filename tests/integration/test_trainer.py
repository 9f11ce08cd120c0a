"""The trainer as a process, with real TensorFlow."""

import os
import re
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from searchrun.api.results import Curve
from tests.testbed.processes import eventually
from tests.trainer import children, running_trainer

GENES = {"layers": 2, "filters": 6, "kernel": 4, "dense": 20, "window": 30}
GENES |= {"batchSize": 64, "learningRate": 0.003, "jitter": 0.1}


def curve(trained):
    return trained.curves["rmse"]


@pytest.fixture(scope="module")
def trainer(tmp_path_factory):
    folder, task = tmp_path_factory.mktemp("trainer"), {"stride": 4, "folds": 2}
    with running_trainer(folder, "builtin:fleet", rul=task) as trainer:
        yield trainer


def test_a_short_trial_is_the_start_of_the_full_one_and_resumes_into_it(trainer):
    scored, short, full = trainer.run(*(trainer.request(GENES, epochs) for epochs in (0, 15, 30)))
    (resumed,) = trainer.run(trainer.request(GENES, 30, short.checkpoint))
    assert scored.score == short.score == full.score == resumed.score
    assert (scored.curves, curve(short), curve(resumed)) == ({}, curve(full)[:15], curve(full))
    assert resumed.resumed_from == 15
    assert curve(full)[-1] < 16 < curve(full)[0]


def test_an_interrupted_trial_carries_on_from_its_progress_unless_that_is_damaged(trainer):
    short, full = trainer.run(*(trainer.request(GENES, epochs) for epochs in (7, 12)))
    progress = trainer.store.get(short.checkpoint)
    for content, start in ((progress, 7), (progress[:999], 0)):
        trainer.store.put("progress.npz", content)
        request = trainer.request(GENES, 12).replace(progress="progress.npz")
        assert curve(trainer.run(request)[0]) == curve(full)
        assert f"{request.output}: training from epoch {start} " in trainer.log
        assert not trainer.store.has("progress.npz")


def test_a_job_that_runs_again_does_not_train_what_it_has_finished(trainer):
    request = trainer.request(GENES, 1)
    assert trainer.run(request) == trainer.run(request)
    assert trainer.log.count(f"{request.output}: done") == 1


def test_under_the_papers_preset_the_rate_drops_after_20_of_30_epochs(tmp_path):
    with running_trainer(tmp_path, "builtin:fleet", "paper", rul={"stride": 16}) as trainer:
        dropped, kept = trainer.run(*(trainer.request(GENES, 21, epochs=n) for n in (30, 31)))
    assert curve(dropped)[:20] == curve(kept)[:20]
    assert curve(dropped)[20] != curve(kept)[20]


def test_another_seed_trains_differently(trainer):
    first, second = trainer.run(*(trainer.request(GENES, 1, seed=seed) for seed in (0, 1)))
    assert curve(first) != curve(second)


@pytest.mark.parametrize("shapes", [{}, {"jitter": 0, "batchSize": 32}], ids=["same", "other"])
def test_a_trial_that_finds_its_graphs_traced_gives_what_it_gives_in_a_new_fork(trainer, shapes):
    first = GENES | {"steps": 10}
    second = first | {"window": 60} | shapes
    _, alone = trainer.run(trainer.request(first, 0, seed=6), trainer.request(second, 2, seed=5))
    trainer.run(trainer.request(first, 0, seed=6), trainer.request(first, 2, seed=5))
    forks = children(trainer.pid)
    (shared,) = trainer.run(trainer.request(second, 2, seed=5))
    assert (curve(shared), shared.score) == (curve(alone), alone.score)
    assert children(trainer.pid) == forks != []


def test_a_fork_ends_once_it_has_grown_but_not_for_what_its_first_request_took(tmp_path):
    """On a GPU, the first starts CUDA."""
    code = """if True:
        import pathlib
        from searchrun.api.requests import PrepareRequest
        from searchrun.api.results import Trained
        from searchrun.store.folder import FolderStore
        from searchrun_trainer.runtime.fork import Fork
        from tests.support import make_spec
        held = []
        def handle(request, store):
            held.append(b"x" * 2**20 * int(request.output))
            return Trained()
        fork = Fork(handle, lambda: FolderStore(pathlib.Path(FOLDER)))
        for mebibytes in ("500", "200", "250"):
            fork.attempt("run", PrepareRequest(output=mebibytes, spec=make_spec()))
            print(fork.collect(), fork.process.is_alive())
    """.replace("FOLDER", repr(str(tmp_path)))
    printed = subprocess.check_output([sys.executable, "-c", code], text=True, timeout=60)
    assert printed.splitlines() == ["True True", "True True", "True False"]


def test_a_fork_that_was_killed_while_idle_is_replaced(trainer):
    trainer.run(trainer.request(GENES, 0))
    (idle,) = children(trainer.pid)
    os.kill(idle, signal.SIGKILL)
    eventually(lambda: "zombie" in Path(f"/proc/{idle}/status").read_text())
    assert trainer.run(trainer.request(GENES, 1))[0].epochs == 1


def test_a_worker_that_crashes_does_not_wait_for_its_idle_fork():
    code = "from searchrun_trainer.runtime.fork import Fork; idle = Fork(print, print); 1 / 0"
    crashed = subprocess.run([sys.executable, "-c", code], timeout=60, capture_output=True)
    assert b"ZeroDivisionError" in crashed.stderr


def test_a_failure_keeps_its_own_log_only(trainer):
    requests = trainer.request(GENES, 2), trainer.request(GENES | {"learningRate": 1e30}, 9)
    assert re.findall("training from .*", trainer.run(*requests)[1].log) == [
        "training from epoch 0 to 9"
    ]


def test_the_curve_is_stored_while_a_trial_trains_and_a_killed_trial_costs_only_itself(trainer):
    endless = trainer.request(GENES, 10**6, epochs=10**6)

    def kill_once_it_has_a_curve():
        eventually(lambda: trainer.store.read(f"{endless.output}/curve.json", Curve))
        (trial,) = children(trainer.pid)
        os.kill(trial, signal.SIGKILL)

    killed, after = trainer.run(
        endless, trainer.request(GENES, 1), meanwhile=kill_once_it_has_a_curve
    )
    assert str(killed).startswith("OutOfMemory: the trainer was killed")
    assert "epoch 1: validation error" in killed.log
    assert len(curve(after)) == 1


@pytest.mark.parametrize("rate", [100, 1e30])
def test_divergence_is_a_failure_whether_or_not_the_error_is_finite(trainer, rate):
    (outcome,) = trainer.run(trainer.request(GENES | {"learningRate": rate}, 9))
    assert outcome.reason == "Diverged"


def test_a_trial_that_was_given_a_gpu_never_falls_back_to_the_cpu(trainer):
    outcomes = trainer.run(*(trainer.request(GENES, epochs, gpus=1) for epochs in (0, 1)))
    assert [outcome.reason for outcome in outcomes] == ["NoGPU"] * 2


def test_a_request_for_another_trainer_is_refused(trainer):
    (outcome,) = trainer.run(trainer.request(GENES, 1, trainer="0123"))
    assert outcome.reason == "TrainerChanged"


def test_importing_the_handlers_leaves_tensorflow_safe_to_fork():
    """Once a process has looked for GPUs, its forks can no longer use them."""
    code = (
        "import searchrun_trainer.stages.trial, searchrun_trainer.stages.finish\n"
        "from tensorflow.python.eager.context import context\n"
        "print(context()._initialized, context()._physical_devices)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False None\n"
