"""What a released version stored opens whole, and gives the numbers that it gave."""

import io
import json
import shutil
import tarfile
from pathlib import Path

import pandas as pd
import pytest

from searchrun.api.base import UserError
from searchrun.client import open_run
from searchrun.engine.needs.plan import Platform
from searchrun.engine.step import Engine, Facts
from tests.firmware.machines import WARNINGS
from tests.support import manifest, run_file, searchrun, status_of, trials_of
from tests.testbed import programs

ARCHIVES = sorted(Path(__file__).parents[1].glob("fixtures/format-*.tar.xz"))


@pytest.fixture(params=ARCHIVES, ids=lambda path: path.name, autouse=True)
def released(request, tmp_path, monkeypatch):
    """The working directory is what `fixtures/record.py` recorded."""
    with tarfile.open(request.param) as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)


def expected(name):
    return json.loads(Path(f"expected/{name}.json").read_text())


def without(rows, *names):
    return [{key: value for key, value in row.items() if key not in names} for row in rows]


def without_nulls(value):
    """As a Job's environment has it."""
    return json.loads(
        json.dumps(value), object_pairs_hook=lambda p: {k: v for k, v in p if v is not None}
    )


def predictions(model, data):
    done = searchrun("predict", model, data, "--all")
    assert done.returncode == 0, done.stderr
    return pd.read_csv(io.StringIO(done.stdout))


def assert_same_table(actual, name):
    wanted = pd.read_csv(f"expected/{name}.csv")
    assert set(actual.pop("status")) == {"ok"}
    pd.testing.assert_frame_equal(actual, wanted, rtol=1e-5, atol=1e-5 * wanted.upper.std())


@pytest.mark.parametrize(
    "name", ["fleet", "series", "custom", "fleet-interrupted", "custom-interrupted"]
)
def test_a_runs_trials_and_report_are_read_whole(name):
    assert trials_of(name, "--store", "store") == expected(f"{name}-trials")
    run = open_run(name, "store")
    page = run.report()
    assert not run.ledger.damaged
    assert run.status.front
    assert all(member.id in page for member in run.status.front)


@pytest.mark.parametrize("name", ["fleet", "series", "custom"])
def test_a_finished_run_is_still_finished_with_the_same_status(name):
    status = status_of(searchrun("run", f"{name}.yaml", "--store", "store", "-o", "json"))
    wanted = expected(f"{name}-resource")["status"]
    places = ("report", "conditions", "best", "front")
    assert without([status], *places) == without([wanted], *places)
    assert without(status["front"], "model") == without(wanted["front"], "model")


@pytest.mark.parametrize("name", ["fleet", "series"])
def test_exported_networks_and_baselines_predict_what_they_did(name):
    assert_same_table(predictions(f"{name}/best", f"{name}.csv"), f"{name}-best")
    run = open_run(name, "store")
    run.export("again")
    for file in Path(name, "best").iterdir():
        assert Path("again", file.name).read_bytes() == file.read_bytes()
    for baseline in run.status.baselines:
        run.export(baseline.name, baseline.name)
        assert_same_table(predictions(baseline.name, f"{name}.csv"), f"{name}-{baseline.name}")


@pytest.mark.parametrize("name", ["fleet", "series"])
def test_an_exported_model_compiles_to_c_that_predicts_as_it_does(name):
    searchrun("compile", f"{name}/best", "--out", "c", "--replay", f"{name}.csv", check=True)
    programs.run("cc", *WARNINGS, "self_test.c", "model.c", "-lm", "-o", "self_test", cwd="c")
    assert "16 of 16 checks passed" in programs.run("./self_test", cwd="c")


@pytest.mark.parametrize("name", ["fleet", "series"])
def test_an_exported_model_is_refitted_to_the_same_network_with_like_predictions(name):
    """Releases may train differently."""
    searchrun("refit", f"{name}/best", f"{name}.csv", "--out", "refit", check=True)
    cards = [
        json.loads(Path(model, "card.json").read_text()) for model in (f"{name}/best", "refit")
    ]
    assert cards[0]["genes"] == cards[1]["genes"]
    ours, theirs = predictions("refit", f"{name}.csv"), pd.read_csv(f"expected/{name}-refit.csv")
    pd.testing.assert_frame_equal(ours.iloc[:, :2], theirs.iloc[:, :2])
    assert (ours.iloc[:, 2] - theirs.iloc[:, 2]).abs().mean() < 0.25 * theirs.iloc[:, 2].std()


def has_tried(name, genes):
    """A candidate of format 1, which read all the signals."""
    signals = open_run(name, "store").records.plan.prepared.shape.signals
    return genes | {"signals": signals} in [t["genes"] for t in trials_of(name, "--store", "store")]


def test_a_warm_start_takes_up_the_front():
    spec = json.loads(Path("fleet-warm.yaml").read_text())["spec"]
    status = status_of(run_file(Path.cwd(), manifest("warm", spec)))
    wanted = expected("fleet-warm-resource")["status"]
    earlier = expected("fleet-resource")["status"]
    assert has_tried("warm", earlier["best"]["genes"])
    assert status["best"]["testError"] < 1.1 * wanted["best"]["testError"]


def test_a_custom_run_that_was_under_way_finishes_as_if_undisturbed():
    done = searchrun("run", "custom-interrupted.yaml", "--store", "store", "-o", "json")
    status, wanted = status_of(done), expected("custom-resource")["status"]
    assert without(status["front"], "id", "model") == without(wanted["front"], "id", "model")
    assert (status["cost"]["epochs"], status["repaired"]) == (wanted["cost"]["epochs"], [])


def test_a_local_run_that_was_under_way_stops_with_a_way_out_that_works():
    stopped = searchrun("run", "fleet-interrupted.yaml", "--store", "store")
    assert stopped.returncode == 1
    assert "TrainerChanged" in stopped.stderr
    assert "search.warmStart" in stopped.stderr
    trials = trials_of("fleet-interrupted", "--store", "store")
    assert all(trial in trials for trial in expected("fleet-interrupted-trials"))

    spec = json.loads(Path("fleet-interrupted.yaml").read_text())["spec"]
    search = {"warmStart": "fleet-interrupted", "generations": 0}
    status_of(run_file(Path.cwd(), manifest("next", spec, seed=5, search=search)))
    best = open_run("fleet-interrupted", "store").status.best
    assert has_tried("next", best.genes)


@pytest.mark.parametrize("name", ["fleet-interrupted", "series"])
def test_on_a_cluster_a_runs_own_trainer_is_asked_in_the_words_that_it_knows(name):
    """There a run keeps the image with which it began."""
    for finishing in ("finishes", "front-*"):
        shutil.rmtree(*Path("store/runs/series").glob(f"*/{finishing}"))
    ledger = open_run(name, "store").ledger
    decision = Engine(ledger, Platform(parallelism=1)).step(Facts(ledger.plan.spec, 1, 0, []))
    assert decision.start[0].to_dict() == without_nulls(expected(f"{name}-assignment"))


def test_a_model_that_is_gone_from_the_store_is_the_users_error_as_it_was():
    run = open_run("fleet", "store")
    shutil.rmtree(Path("store", run.records.finished.exported(run.status.best.id).folder))
    with pytest.raises(UserError, match="has been removed from the store"):
        run.export("again")
