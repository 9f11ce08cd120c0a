"""Custom trainers that behave as real training scripts do."""

import json
import os
import signal
import subprocess
from importlib.util import find_spec
from pathlib import Path

import psutil
import pytest
import yaml

from tests.scripts import EPOCHS, scripted
from tests.support import SEARCHRUN, merged, run_file, searchrun, status_of, trials_of
from tests.testbed.processes import eventually
from tests.testbed.programs import ROOT

START = "from searchrun_trial import Trial\ntrial = Trial()\n"


def in_python(folder, code, values=(1, 2), **changes):
    (folder / "train.py").write_text(START + code)
    return scripted("", values, **merged({"custom": {"command": ["python", "train.py"]}}, changes))


def is_alive(file):
    pid = int(file.read_text())
    return psutil.pid_exists(pid) and psutil.Process(pid).status() != psutil.STATUS_ZOMBIE


@pytest.mark.parametrize("strategy", ["adaptive", "full"])
def test_one_that_stops_on_patience_has_finished(tmp_path, strategy):
    script = f"""touch $SEARCHRUN_CHECKPOINT/x
    {EPOCHS} [ $SEARCHRUN_GENE_X -lt 3 -a $e -gt 5 ] && exit 0; report $SEARCHRUN_GENE_X; done"""
    resource = scripted(
        script, range(1, 6), custom={"epochs": 15}, evaluation={"strategy": strategy}
    )
    status = status_of(run_file(tmp_path, resource))
    best = status["best"]
    assert (best["genes"], best["epochs"], status["trials"]["failed"]) == ({"x": 1}, 5, 0)
    searchrun("export", "own", "--store", tmp_path / "store", "--out", tmp_path / "o", check=True)


def test_a_mended_script_is_run_and_an_edited_one_is_not_mixed_with_the_earlier(tmp_path):
    resource = in_python(tmp_path, "import model\ntrial.report(**model.found(trial.genes['x']))")

    def run_with(found):
        (tmp_path / "model.py").write_text(f"found = lambda x: {found}")
        return run_file(tmp_path, resource)

    assert "BadReport" in run_with("{'los': x}").stderr
    assert status_of(run_with("{'loss': x}"))["best"]["validationError"] == 1
    edited = run_with("{'loss': 10 + x}")
    assert "(model.py), so this is a new search" in edited.stderr
    trials = trials_of("own", "--store", tmp_path / "store")
    assert sorted(trial["validationError"] for trial in trials) == [11, 12]


def test_a_run_whose_trials_all_failed_tries_them_again(tmp_path):
    resource = scripted("report $(cat value)")
    assert run_file(tmp_path, resource).returncode == 1
    (tmp_path / "value").write_text("3")
    assert status_of(run_file(tmp_path, resource))["trials"]["failed"] == 0


def test_an_edit_during_the_run_stops_it(tmp_path):
    code = "trial.report(loss=1)\nopen('train.py', 'a').write(' ')"
    done = run_file(tmp_path, in_python(tmp_path, code, execution={"parallelism": 1}))
    reason = json.loads(done.stdout)["status"]["reason"]
    assert (reason[:15], reason[-18:]) == ("TrainerChanged:", "files are train.py")


@pytest.mark.parametrize(("budget", "failed"), [({}, 5), ({"maxFailedTrials": 1}, 2)])
def test_when_every_trial_raises_the_user_sees_why(tmp_path, budget, failed):
    changes = {"values": range(5), "budget": budget, "execution": {"parallelism": 1}}
    done = run_file(tmp_path, in_python(tmp_path, "raise ValueError('no such layer')", **changes))
    status = json.loads(done.stdout)["status"]
    assert (done.returncode, status["trials"]["failed"]) == (1, failed)
    assert status["reason"].endswith("exit code 1: ValueError: no such layer")
    assert 'train.py", line 3, in <module>' in done.stderr
    log = done.stderr.partition("All output is in ")[2].splitlines()[0]
    assert "Traceback" in Path(log).read_text()


def test_the_log_has_all_of_a_burst_and_its_last_line(tmp_path):
    status_of(run_file(tmp_path, scripted("report 1; seq 500000; printf last", values=[1])))
    (log,) = (tmp_path / "store").rglob("trainer.log")
    lines = [line.partition(": ")[2] for line in log.read_text().splitlines() if "trials/" in line]
    assert lines == [*map(str, range(1, 500_001)), "last", "done"]


def test_no_child_outlives_its_trial(tmp_path):
    script = """for pid in $(cat pids); do kill -0 $pid && exit 1; done
    sleep 600 & echo $! >> pids
    setsid sh -c 'trap "" TERM; echo $$ | tee -a pids > daemon; exec sleep 600' &
    sleep 0.2; report 1"""
    status = status_of(run_file(tmp_path, scripted(script, execution={"parallelism": 1})))
    assert (status["trials"]["succeeded"], is_alive(tmp_path / "daemon")) == (2, False)


SAVING = """import os, pathlib, tempfile, time
tempfile.mkdtemp()
pathlib.Path("pid").write_text(str(os.getpid()))
assert trial.epochs()[-1] == trial.epoch + len(trial.epochs())
for epoch in trial.epochs():
    trial.report(loss=1 / epoch)
    print(epoch, file=open("epochs", "a"))
    while epoch == 3 and not trial.should_stop:
        time.sleep(0.01)
(trial.checkpoint / "state").touch()
"""


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_run_lets_its_trainer_save_and_leaves_nothing_behind(tmp_path, ending):
    wrapped = {"epochs": 5, "command": ["sh", "-c", "python train.py; true"]}
    changes = {"values": [1], "custom": wrapped, "evaluation": {"strategy": "full"}}
    resource = in_python(tmp_path, SAVING, **changes)
    (tmp_path / "own.yaml").write_text(json.dumps(resource))
    (scratch := tmp_path / "scratch").mkdir()
    heeding_ctrl_c = ["env", "--default-signal=INT"]  # a shell's background job ignores it
    command = [*heeding_ctrl_c, SEARCHRUN, "run", "own.yaml", "--store", "store"]
    with subprocess.Popen(command, cwd=tmp_path, env=os.environ | {"TMPDIR": str(scratch)}) as run:
        epochs = tmp_path / "epochs"
        try:
            eventually(lambda: epochs.exists() and "3" in epochs.read_text())
            run.send_signal(ending)
            run.wait(timeout=60)
        finally:
            run.kill()
    eventually(lambda: not any(scratch.iterdir()), timeout=10)
    assert not is_alive(tmp_path / "pid")
    assert status_of(run_file(tmp_path, resource))["best"]["epochs"] == 5
    assert epochs.read_text().split() == ["1", "2", "3", "4", "5"]


def test_one_that_dies_of_sigterm_starts_again_from_the_checkpoint_it_was_given(tmp_path):
    script = f"""{EPOCHS} echo $e > $SEARCHRUN_CHECKPOINT/x; echo $e >> epochs; report 1
    [ $e = 2 -a ! -e hung ] && touch hung && exec sleep 600; done; true"""
    changes = {"evaluation": {"strategy": "full"}, "execution": {"stallTimeout": "2s"}}
    status_of(run_file(tmp_path, scripted(script, [1], custom={"epochs": 3}, **changes)))
    assert (tmp_path / "epochs").read_text().split() == ["1", "2", "1", "2", "3"]


KERAS = """import keras, numpy
keras.utils.set_random_seed(0)
x = numpy.linspace(-1, 1, 64)[:, None]
if trial.epoch:
    model = keras.saving.load_model(trial.checkpoint / "model.keras")
else:
    model = keras.Sequential([keras.Input([1]), keras.layers.Dense(1)])
    model.compile(keras.optimizers.SGD(0.3), "mse")
callback = trial.keras_callback(loss="val_loss", size=keras.Model.count_params)
model.fit(x, 2 * x, 64, initial_epoch=trial.epoch, epochs=trial.full_epochs,
          validation_data=(x, 2 * x), callbacks=[callback])
"""


def test_the_keras_callback_reports_stops_and_resumes(tmp_path):
    custom = {"epochs": 6, "objectives": [{"name": "loss"}, {"name": "size"}]}
    changes = {"values": [1], "custom": custom, "evaluation": {"strategy": "truncated"}}
    status = status_of(run_file(tmp_path, in_python(tmp_path, KERAS, **changes)))
    short, full = trials_of("own", "--store", tmp_path / "store")
    assert (short["epochs"], status["cost"]["epochs"], full["objectives"]["size"]) == (3, 6, 2)
    assert full["curve"] == sorted(set(full["curve"]), reverse=True)
    assert Path(status["best"]["model"], "model.keras").exists()


@pytest.mark.skipif(not find_spec("torch"), reason="PyTorch is only among the benchmarks' packages")
def test_the_pytorch_example_learns_the_digits(tmp_path):
    folder = ROOT / "examples/torch_digits"
    (tmp_path / "train.py").write_text((folder / "train.py").read_text())
    resource = yaml.safe_load((folder / "searchrun.yaml").read_text())
    resource["spec"]["search"] = {"population": 2, "generations": 0}
    status = status_of(run_file(tmp_path, resource))
    assert status["best"]["validationError"] < 0.3
    assert status["cost"]["epochs"] == status["best"]["epochs"] + 2
