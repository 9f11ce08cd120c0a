"""Trainers of users' own, on this machine."""

import json
from pathlib import Path

import pytest

from searchrun.client import Spec, run
from tests.scripts import scripted
from tests.support import example, run_file, searchrun, status_of, trials_of
from tests.testbed.processes import eventually


def test_the_shell_example_is_stopped_early_and_resumes_into_the_same_curve(tmp_path):
    status = status_of(run_file(tmp_path, example("shell")))
    trials = trials_of("shell", "--store", tmp_path / "store")
    assert {trial["epochs"] for trial in trials} <= {1, 2, 4, 10}
    assert len({trial["id"] for trial in trials}) < len(trials)
    for trial in trials:
        rate = trial["genes"]["rate"]
        expected = [9 * (1 - 2 * rate) ** (2 * n) for n in range(1, trial["epochs"] + 1)]
        assert trial["curve"] == pytest.approx(expected, abs=1e-3)
    assert status["cost"]["epochs"] == sum({t["id"]: t["epochs"] for t in trials}.values())
    searchrun(
        "export", "shell", "--store", tmp_path / "store", "--out", tmp_path / "out", check=True
    )
    assert float((tmp_path / "out/x").read_text()) == pytest.approx(3, abs=0.05)


@pytest.mark.parametrize(
    ("misdeed", "cause"),
    [
        ("echo boom; exit 3", "Crashed: the trainer ended with exit code 3: boom"),
        ("report NaN", "Diverged: the trainer reported"),
        ("true", "BadReport: the trainer broke its contract: it reported nothing"),
        ("report 1; report 1", "it went on after epoch 1"),
        ("report high", "is not a JSON object with numbers for loss"),
        ("echo $$ > pid; exec sleep 600", "Hung: the trainer made no progress for 1s"),
    ],
)
def test_a_trainer_that_misbehaves_fails_its_trial_with_the_cause(tmp_path, misdeed, cause):
    script = f'if [ "$SEARCHRUN_GENE_X" = 1 ]; then report 5; else {misdeed}; fi'
    timeout = {"stallTimeout": "1s"} if "sleep" in misdeed else {}
    status = status_of(run_file(tmp_path, scripted(script, execution=timeout)))
    assert (status["best"]["objectives"], status["trials"]["failed"]) == ({"loss": 5}, 1)
    (failed,) = (t for t in trials_of("own", "--store", tmp_path / "store") if t["failure"])
    assert cause in failed["failure"]
    assert ("boom" in failed["log"]) == ("boom" in misdeed)
    if timeout:
        status_file = Path(f"/proc/{(tmp_path / 'pid').read_text().strip()}/status")
        eventually(
            lambda: not status_file.exists() or "zombie" in status_file.read_text(), timeout=5
        )


def test_goals_limits_and_conditions_shape_the_front(tmp_path):
    code = (
        "from searchrun_trial import Trial\nt = Trial()\nn = t.genes['n']\n"
        "t.report(gain=n + t.genes.get('extra', 0), cost=n, risk=-n % 3)"
    )
    custom = {
        "command": ["python", "-c", code],
        "genes": [
            {"name": "n", "type": "integer", "min": 1, "max": 4},
            {"name": "kind", "values": ["=plain", "rich"]},
            {"name": "extra", "values": [0.25, 0.5], "when": {"kind": ["rich"]}},
        ],
        "objectives": [
            {"name": "gain", "goal": "maximize"},
            {"name": "cost", "limit": 3},
            {"name": "risk"},
        ],
    }
    spec = Spec.model_validate(
        {"custom": custom, "search": {"algorithm": "random", "population": 7}}
    )
    done = run("own", spec, tmp_path)
    assert done.wait().reason == "Exhausted: all 12 candidates of the space were tried"
    assert [member.objectives["gain"] for member in done.status.front] == [1.5, 2.5, 3.5]
    trials = done.trials()
    assert (trials.extra.isna() == (trials.kind == "=plain")).all()
    assert trials.gain.max() == trials.validationError.max() == 4.5
    assert ",'=plain," in searchrun("trials", "own", "--store", tmp_path, "-o", "csv").stdout
    assert "The front" in done.report()


def test_it_gets_its_data_but_no_credentials_and_is_not_reused_by_another_run(
    tmp_path, monkeypatch
):
    monkeypatch.setenv("SEARCHRUN_S3_SECRET_KEY", "9")
    (tmp_path / "value.txt").write_text("7")
    resource = scripted(
        'report $(cat "$SEARCHRUN_DATA_PATH")$SEARCHRUN_S3_SECRET_KEY', data={"uri": "value.txt"}
    )
    for name in ("first", "second"):
        status = status_of(run_file(tmp_path, resource | {"metadata": {"name": name}}))
        assert (status["best"]["validationError"], status["trials"]["reused"]) == (7, 0)
    compared = searchrun(
        "compare", "first,second", "f*", "--store", tmp_path / "store", "-o", "json"
    )
    assert [group["runs"] for group in json.loads(compared.stdout)["groups"]] == [2, 1]


def test_a_missing_program_fails_the_run_at_once(tmp_path):
    done = run_file(tmp_path, scripted("", custom={"command": ["./train"]}))
    assert (done.returncode, "there is no program ./train" in done.stderr) == (2, True)
