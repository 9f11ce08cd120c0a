"""A model of many series, from the search to its forecasts."""

import json

import numpy as np
import pandas as pd
import pytest

from tests.integration.test_models import by_script, exported, table_of
from tests.predicting import saved
from tests.shops import TASK, shops, with_next_week
from tests.support import manifest, searchrun

SPACE = {"lags": {"values": [7]}, "hidden": {"values": [16]}, "learningRate": {"values": [0.01]}}
INITIAL = [{"backbone": name, "differences": 0} for name in ("linear", "lag-mlp", "step-mlp")]
SEARCH = {
    "search": {"population": 3, "generations": 0, "space": SPACE, "initial": INITIAL},
    "evaluation": {"strategy": "full", "epochs": 10},
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shops")
    frame = shops().replace({"shop": {"shop 3": "=<script>"}})
    saved(folder, frame)
    saved(folder, with_next_week(frame), "today.csv")
    saved(
        folder,
        frame.assign(sold=frame.sold.mask(frame.groupby("shop").cumcount(ascending=False) < 7)),
        "before.csv",
    )
    task = TASK | {"testSteps": 7}
    return exported(folder, manifest("shops", SEARCH, data={"uri": "data.csv"}, forecast=task))


def test_forecasts_reproduce_the_test_error_which_is_far_below_the_naive_one(run):
    best, baselines = run.status["best"], {b["name"]: b for b in run.status["baselines"]}
    assert best["testError"] < 0.5 * baselines["seasonal-naive"]["testError"]
    forecast = table_of(searchrun("predict", run.model, run.folder / "before.csv"))
    forecast["series"] = forecast.series.str.removeprefix("'")
    actual = pd.read_csv(run.folder / "data.csv").rename(columns={"shop": "series", "day": "time"})
    joined = forecast.merge(actual)
    assert np.abs(joined.forecast - joined.sold).mean() == pytest.approx(best["mae"], rel=1e-4)
    errors = pd.read_csv(run.model / "errors.csv")
    assert "'=<script>" in errors.series.tolist()
    assert errors.mase.mean() == pytest.approx(best["mase"], rel=1e-4)


def test_evaluate_scores_only_what_followed_the_training_data(run):
    done = searchrun("evaluate", run.model, run.folder / "data.csv", "-o", "json", check=True)
    answer, best = json.loads(done.stdout), run.status["best"]
    assert answer["count"] == 7 * len(pd.read_csv(run.model / "errors.csv"))
    assert answer["error"] == pytest.approx(best["testError"], rel=1e-4)
    assert answer["coverage"] == best["coverage"]


def test_every_runtime_agrees_and_the_level_is_the_users(run, tmp_path):
    today, network = run.folder / "today.csv", tmp_path / "network"
    searchrun("export", *run.where, "--out", network, "--pick", "network", check=True)
    usual = table_of(searchrun("predict", network, today))
    for runtime in ("litert", "onnx"):
        pd.testing.assert_frame_equal(by_script(network, today, runtime), usual, rtol=1e-4)
    half = table_of(searchrun("predict", network, today, "--level", "50"))
    assert ((half.upper - half.lower) < (usual.upper - usual.lower)).all()
    refused = searchrun("predict", network, today, "--level", "150")
    assert (refused.returncode, "from 1 to 99" in refused.stderr) == (2, True)


def test_the_report_shows_forecasts_errors_by_step_and_the_worst_series(run):
    searchrun("report", *run.where, "--out", page := run.folder / "page.html", check=True)
    text = page.read_text()
    for title in ("Forecasts", "Errors by step", "The worst series", "Interval score"):
        assert title in text
    assert "<script" not in text


def test_a_refit_keeps_the_members_and_tests_nothing(run, tmp_path):
    searchrun("refit", run.model, run.folder / "today.csv", "--out", tmp_path / "new", check=True)
    old, new = (json.loads((f / "card.json").read_text()) for f in (run.model, tmp_path / "new"))
    assert (new["parameters"], "tested" in new) == (
        pytest.approx(old["parameters"], rel=0.1),
        False,
    )
    genes = [[m.get("genes") for m in card.get("members", [card])] for card in (old, new)]
    assert genes[0] == genes[1]
