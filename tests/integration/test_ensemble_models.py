"""Ensembles and baselines are models like any other: each exports, predicts and refits."""

import json

import keras
import numpy as np
import pandas as pd
import pytest

from searchrun_trainer.export.reading import read_model
from tests.integration.test_models import by_script, engines, exported, table_of
from tests.support import manifest, searchrun

ONE_SHAPE = {"filters": {"values": [5]}, "kernel": {"values": [1]}, "dense": {"values": [8]}}
SEARCH = {
    "search": {"population": 8, "generations": 0, "space": ONE_SHAPE},
    "evaluation": {"strategy": "full", "epochs": 12},
}
LEFT = [9, 70, 40]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ensembles")
    lives = np.random.default_rng(0).integers(80, 150, 15).tolist()
    engines(lives, 0).to_csv(folder / "train.csv", index=False)
    engines([60, 70, 80], 1).to_csv(folder / "test.csv", index=False)
    (folder / "left.txt").write_text("\n".join(map(str, LEFT)))
    data = {"uri": "train.csv", "testUri": "test.csv", "testLabelsUri": "left.txt"}
    return exported(folder, manifest("fleet", SEARCH, data=data, rul={"unit": "Engine"}))


def card_of(folder):
    return json.loads((folder / "card.json").read_text())


def test_the_best_is_an_ensemble_that_predicts_its_test_error_in_every_runtime(run):
    best, test = run.status["best"], run.folder / "test.csv"
    assert len(best["members"]) > 1
    assert best["validationError"] < min(b["validationError"] for b in run.status["baselines"])
    predicted = table_of(searchrun("predict", run.model, test)).sort_values("time")
    cap = read_model(run.model).calibration.bounds.cap
    error = np.sqrt(np.mean((predicted.rul - np.minimum(LEFT, cap)) ** 2))
    assert error == pytest.approx(best["testError"], rel=1e-5)
    for runtime in ("litert", "onnx"):
        scripted = by_script(run.model, test, runtime).sort_values("time")
        pd.testing.assert_frame_equal(scripted, predicted, atol=1e-3)


def test_evaluate_takes_a_file_of_labels_and_no_healthy_unit_for_a_failure(run):
    test, labels = run.folder / "test.csv", run.folder / "left.txt"
    answer = json.loads(
        searchrun("evaluate", run.model, test, "--labels", labels, "-o", "json").stdout
    )
    assert (answer["count"], answer["error"]) == (3, run.status["best"]["testError"])
    engines([150, 160], 5).groupby("Engine").head(30).to_csv(
        young := run.folder / "young.csv", index=False
    )
    assert "look healthy at their last rows" in searchrun("evaluate", run.model, young).stderr


def test_every_fitted_number_of_each_model_on_the_front_is_counted(run, tmp_path):
    kinds = set()
    for member in run.status["front"]:
        folder = tmp_path / member["id"]
        searchrun("export", *run.where, "--out", folder, "--pick", member["id"], check=True)
        networks = [keras.saving.load_model(path) for path in folder.glob("*.keras")]
        counted = read_model(folder).parameters + sum(n.count_params() for n in networks)
        assert counted == member["parameters"] == card_of(folder)["parameters"]
        kinds.add("ensemble" if "members" in member else "network" if networks else "baseline")
    assert kinds == {"baseline", "network", "ensemble"}


def test_a_single_network_can_be_picked(run, tmp_path):
    searchrun("export", *run.where, "--out", tmp_path / "one", "--pick", "network", check=True)
    assert [path.name for path in tmp_path.glob("one/*.keras")] == ["model.keras"]
    card = card_of(tmp_path / "one")
    assert card["genes"]["filters"] == 5
    assert min(card["microseconds"].values()) > 0
    assert card["fileBytes"]["model.onnx"] == (tmp_path / "one/model.onnx").stat().st_size


@pytest.mark.parametrize("pick", ["best", "boosting"])
def test_a_refit_keeps_what_the_model_is_made_of(run, tmp_path, pick):
    old, new, today = tmp_path / "old", tmp_path / "new", tmp_path / "today.csv"
    searchrun("export", *run.where, "--out", old, "--pick", pick, check=True)
    engines([95, 120, 140, 101, 88, 130, 111], 2).to_csv(today, index=False)
    done = searchrun("refit", old, today, "--out", new, "--all-failed")
    assert done.returncode == 0, done.stderr

    def recipe(folder):
        members = card_of(folder).get("members", [])
        kinds = [member.kind for member in read_model(folder).members]
        return kinds, [(member["weight"], member.get("genes")) for member in members]

    assert recipe(new) == recipe(old)
    assert "7 units" in card_of(new)["description"]
    predicted = table_of(searchrun("predict", new, today))
    assert (predicted.rul < 20).all()
