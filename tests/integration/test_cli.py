"""`searchrun run` and `searchrun trials`, as a user calls them."""

import csv
import json
import shutil
import signal
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from searchrun.api.resource import SearchRun
from searchrun.local.runner import run_locally
from searchrun.store.folder import FolderStore
from tests.support import (
    SEARCHRUN,
    TINY,
    cmapss_table,
    example,
    findings,
    manifest,
    run_file,
    searchrun,
    status_of,
    trials_of,
    write_cmapss,
    write_ncmapss,
)
from tests.testbed.processes import eventually

ONE_PAIR = {"search": {"population": 2, "generations": 0}}


def test_a_run_ends_with_fully_trained_models_beside_baselines(tiny_locally):
    status = tiny_locally.status
    assert (status["phase"], status["conditions"][0]["status"]) == ("Succeeded", "True")
    assert "simulated" in status["data"]
    assert {member["epochs"] for member in status["front"] if member["genes"]} <= {6}
    assert {row["epochs"] for row in tiny_locally.findings if row.get("mode") == "full"} == {6}
    mean, age, *others = status["baselines"]
    assert [baseline["name"] for baseline in (age, *others)] == ["age", "ridge", "boosting"]
    for error in ("validationError", "testError"):
        assert max(model[error] for model in (status["best"], *others)) < 0.6 * mean[error]


def test_parallelism_changes_nothing(tiny_locally, tmp_path):
    status = status_of(run_file(tmp_path, manifest("tiny", TINY, execution={"parallelism": 4})))
    trials = trials_of("tiny", "--store", tmp_path / "store")
    assert findings(status, trials) == tiny_locally.findings


def test_running_a_finished_run_again_prints_its_front_and_trains_nothing(tiny_locally):
    folder = tiny_locally.folder
    before = sorted(folder.rglob("result.json"))
    done = searchrun("run", folder / "tiny.yaml", "--store", folder / "store")
    assert all(member["id"] in done.stdout for member in tiny_locally.status["front"])
    assert "simulated" in done.stdout
    assert sorted(folder.rglob("result.json")) == before


def test_trials_are_listed_as_a_table_csv_and_json(tiny_locally):
    arguments = ("trials", "tiny", "--store", tiny_locally.folder / "store")
    trials = trials_of(*arguments[1:])
    rows = list(csv.DictReader(searchrun(*arguments, "-o", "csv").stdout.splitlines()))
    assert {trial["mode"] for trial in trials} == {"score", "short", "full"}
    for row, trial in zip(rows, trials, strict=True):
        assert (row["id"], int(row["filters"])) == (trial["id"], trial["genes"]["filters"])
        assert row["validationError"] == str(trial["validationError"] or "")
    assert len(searchrun(*arguments).stdout.splitlines()) == len(trials) + 1
    unknown = searchrun("trials", "tinny", *arguments[2:])
    assert (unknown.returncode, "has no run tinny; it has tiny" in unknown.stderr) == (2, True)


def test_a_run_carries_on_after_ctrl_c_and_after_a_kill(tiny_locally, tmp_path):
    resource, store = manifest("tiny", TINY), tmp_path / "store"
    (file := tmp_path / "tiny.yaml").write_text(json.dumps(resource))

    def recorded():
        return {path: path.read_bytes() for path in store.glob("runs/tiny/*/trials/*.json")}

    def workers():
        found = subprocess.run(
            ["grep", "-lszxF", store, *Path("/proc").glob("[0-9]*/cmdline")], stdout=subprocess.PIPE
        )
        return found.stdout.split()

    for stop, code, trials in ((signal.SIGINT, 130, 1), (signal.SIGKILL, -9, 3)):
        command = [SEARCHRUN, "run", file, "--store", store]
        with subprocess.Popen(command, stderr=subprocess.PIPE, preexec_fn=hear_ctrl_c) as process:
            eventually(lambda trials=trials: len(recorded()) >= trials, pause=0.05)
            assert workers()
            process.send_signal(stop)
            assert b"Traceback" not in process.communicate()[1]
        assert process.returncode == code
        eventually(lambda: not workers(), timeout=20)

    before = recorded()
    status = status_of(run_file(tmp_path, resource))
    assert findings(status, trials_of("tiny", "--store", store)) == tiny_locally.findings
    assert before.items() <= recorded().items()
    assert status["cost"]["epochs"] == tiny_locally.status["cost"]["epochs"]


def hear_ctrl_c():
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a shell's background jobs inherit it ignored


def test_test_files_change_only_test_errors_and_the_model_reproduces_them(tmp_path):
    write_cmapss(tmp_path / "train.txt", cmapss_table([90, 120, 140, 101, 88, 130]))
    data = {"uri": "train.txt", "testUri": "test.txt", "testLabelsUri": "rul.txt"}
    resource = manifest("files", TINY, data=data, rul={"folds": 1})
    seen = []
    for store, lives, labels in (("a", [60, 70], [9, 50]), ("b", [12, 80, 45], [90, 3, 40])):
        write_cmapss(tmp_path / "test.txt", cmapss_table(lives, seed=len(lives)))
        (tmp_path / "rul.txt").write_text("\n".join(map(str, labels)))
        if seen:
            stale = run_file(tmp_path, resource, "a")
            assert (stale.returncode, "test.txt has changed" in stale.stderr) == (2, True)
        status = status_of(run_file(tmp_path, resource, store))
        assert "testInterval" not in status["best"]  # too few units for one
        tested = ("testError", "coverage", "nasaScore")
        test_errors = [member.pop(field) for member in status["front"] for field in tested]
        test_errors += [member.pop("int8TestError", None) for member in status["front"]]
        seen.append(
            (findings(status, trials_of("files", "--store", tmp_path / store)), test_errors)
        )
    assert seen[0][0] == seen[1][0]
    assert seen[0][1] != seen[1][1]

    searchrun("export", "files", "--store", tmp_path / "b", "--out", tmp_path / "model", check=True)
    predicted = searchrun("predict", tmp_path / "model", tmp_path / "test.txt")
    rows = csv.DictReader(predicted.stdout.splitlines())
    errors = np.subtract([float(row["rul"]) for row in rows], labels)
    assert np.sqrt(np.mean(errors**2)) == pytest.approx(status["best"]["testError"], rel=1e-4)


def test_the_paper_preset_runs_on_a_file_of_ncmapss_layout(tmp_path):
    write_ncmapss(tmp_path / "ds02.h5", {2: 4000, 5: 3000}, {11: 1000})
    evaluation = {"strategy": "truncated", "epochs": 2}
    resource = manifest(
        "p", ONE_PAIR, preset="paper", data={"uri": "ds02.h5"}, evaluation=evaluation
    )
    status = status_of(run_file(tmp_path, resource))
    assert "20 signals; 140 windows; validation by 28 windows shuffled" in status["data"]
    assert (status["best"]["genes"]["window"], status["best"]["testError"] > 0) == (50, True)
    assert Path(status["best"]["model"]).is_file()


def test_a_wrong_spec_or_missing_data_exits_with_2_and_the_cause(tmp_path):
    wrong = run_file(tmp_path, manifest(search={"population": 1}))
    assert (wrong.returncode, wrong.stdout) == (2, "")
    assert "spec.search.population: Input should be greater than or equal to 2" in wrong.stderr

    resource = manifest("late", TINY, data={"uri": "train.txt"}, **ONE_PAIR)
    missing = run_file(tmp_path, resource)
    assert missing.returncode == 2
    assert missing.stderr.endswith("error: BadData: train.txt: No such file or directory\n")
    write_cmapss(tmp_path / "train.txt", cmapss_table([90, 120, 140]))
    assert "test on 1 units" in status_of(run_file(tmp_path, resource))["data"]


def test_a_run_whose_trials_all_diverge_exits_with_1(tmp_path):
    search = ONE_PAIR["search"] | {"space": {"learningRate": {"values": [1e9]}}}
    done = run_file(tmp_path, manifest("wild", TINY, search=search))
    status = json.loads(done.stdout)["status"]
    assert (done.returncode, status["trials"]["failed"]) == (1, 2)
    assert not any(member["genes"] or "model" in member for member in status["front"])
    assert "Diverged" in done.stderr


def test_prune_removes_only_what_no_run_needs(tiny_locally, tmp_path):
    shutil.copytree(tiny_locally.folder / "store", store := tmp_path / "store")
    (stray := store / f"trials/{'0' * 16}/old/0/result.json").parent.mkdir(parents=True)
    for path in (stray, mine := store / "trials/notes.txt"):
        path.touch()
    assert searchrun("prune", "--store", store).stdout == f"{stray}\n"
    assert stray.exists()
    searchrun("prune", "--store", store, "--yes", check=True)
    assert not stray.exists()
    assert status_of(run_file(tmp_path, manifest("same", TINY)))["trials"]["succeeded"] == 0
    for name in ("tiny", "same"):
        searchrun("prune", "--store", store, "--forget", name, "--yes", check=True)
    assert [path for path in store.glob("[!.]*/**/*") if path.is_file()] == [mine]


def test_help_imports_nothing_heavy():
    code = "import sys, searchrun.cli.main; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert "typer" in loaded
    assert not loaded & {"numpy", "pydantic", "kubernetes", "minio", "rich"}


def test_a_run_that_is_under_way_is_neither_started_again_nor_forgotten(tmp_path):
    resource, store = example("shell"), FolderStore(tmp_path / "store")
    with closing(run_locally(SearchRun.model_validate(resource), tmp_path, store)) as statuses:
        next(statuses)
        forgetting = searchrun("prune", "--store", store.root, "--forget", "shell", "--yes")
        for refused in (run_file(tmp_path, resource), forgetting):
            assert (refused.returncode, "run shell is under way" in refused.stderr) == (2, True)
    status_of(run_file(tmp_path, resource))

    (partial := store.root / "trials" / f".{'0' * 32}").write_bytes(b"of a killed write")
    searchrun("prune", "--store", store.root, "--yes", check=True)
    assert not partial.exists()
