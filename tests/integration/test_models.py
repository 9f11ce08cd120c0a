"""From users' tables to exported models and their predictions, through the CLI."""

import io
import json
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from searchrun_trainer.export.reading import read_model
from tests.fleets import columns, gearboxes
from tests.predicting import saved
from tests.support import SEARCHRUN, cmapss_table, manifest, run_file, searchrun, status_of

SEARCH = {
    "search": {"population": 2, "generations": 0},
    "evaluation": {"strategy": "full", "epochs": 6},
}
BLOCKED = ("searchrun", "searchrun_trainer", "pandas", "scipy", "sklearn")


def table_of(done):
    assert done.returncode == 0, done.stderr
    return pd.read_csv(io.StringIO(done.stdout))


def by_script(model, data, runtime, *options):
    """The bundled script, in a Python that cannot import this project, nor others than it needs."""
    blocked = BLOCKED[:2] if runtime == "keras" else (*BLOCKED, "tensorflow", "keras")
    code = f"import runpy, sys; sys.modules |= dict.fromkeys({blocked})\n"
    code += "runpy.run_path('predict.py', run_name='__main__')"
    command = [sys.executable, "-c", code, data, runtime, *options]
    return table_of(subprocess.run(command, cwd=model, capture_output=True, text=True))


def exported(folder, resource):
    status, name = status_of(run_file(folder, resource)), resource["metadata"]["name"]
    where = (name, "--store", folder / "store")
    searchrun("export", *where, "--out", folder / "model", check=True)
    return SimpleNamespace(folder=folder, status=status, where=where, model=folder / "model")


def engines(lives, seed):
    table = cmapss_table(lives, seed)
    frame = pd.DataFrame(table[:, [1, 6, 7]], columns=["Cycle", "<script>", "=1+1"])
    frame.loc[frame.index % 17 == 3, "<script>"] = np.nan
    names = np.array(["=1+1", "<script>", *(f"e{number}" for number in range(len(lives)))])
    return frame.assign(
        Engine=names[table[:, 0].astype(int) - 1], Mode=np.where(table[:, 2] % 2 > 1, "A", "b")
    )


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    folder = tmp_path_factory.mktemp("fleet")
    engines([90, 120, 140, 101, 88, 130], 0).assign(Site=4).to_csv(
        folder / "train.csv", index=False
    )
    engines([60, 3, 80], 1).to_csv(folder / "test.csv", index=False)
    (folder / "left.txt").write_text("9\n110\n40\n")
    data = {"uri": "train.csv", "testUri": "test.csv", "testLabelsUri": "left.txt"}
    return exported(
        folder, manifest("fleet", SEARCH, data=data, rul={"unit": "Engine", "cap": 100})
    )


def test_predict_reproduces_the_test_error_and_every_runtime_agrees(fleet):
    predicted = table_of(searchrun("predict", fleet.model, fleet.folder / "test.csv"))
    assert list(predicted) == ["unit", "time", "rul", "lower", "upper", "status"]
    assert (list(predicted.unit), list(predicted.time)) == (
        ["<script>", "'=1+1", "e0"],
        [3, 60, 80],
    )
    error = np.sqrt(np.mean((predicted.rul - [100, 9, 40]) ** 2))
    assert error == pytest.approx(fleet.status["best"]["testError"], rel=1e-5)
    assert ((predicted.lower <= predicted.rul) & (predicted.rul <= predicted.upper)).all()
    for runtime in ("litert", "onnx", "keras"):
        scripted = by_script(fleet.model, fleet.folder / "test.csv", runtime).sort_values("time")
        pd.testing.assert_frame_equal(scripted.reset_index(drop=True), predicted, atol=1e-3)


def test_a_program_predicts_from_its_own_columns(fleet):
    code = """if True:
        import pandas
        from searchrun_model.gateway import load_model
        frame = pandas.read_csv("../test.csv")
        print(pandas.DataFrame(load_model(".").predict_latest(frame)).to_csv(index=False))
    """
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=fleet.model, capture_output=True, text=True
    )
    scripted = by_script(fleet.model, fleet.folder / "test.csv", "litert")
    assert table_of(done).rul.tolist() == pytest.approx(scripted.rul.tolist(), rel=1e-5)


def test_the_card_and_the_report_describe_the_model(fleet):
    card, best = json.loads((fleet.model / "card.json").read_text()), fleet.status["best"]
    assert (card["name"], card["tested"]["testError"]) == (best["id"], best["testError"])
    searchrun("report", *fleet.where, "--out", page := fleet.folder / "page.html", check=True)
    for text in (page.read_text(), open(fleet.status["report"]).read()):  # noqa: PTH123, SIM115
        assert ("&lt;script&gt;" in text, "<script" in text, "Predicted against" in text) == (
            True,
            False,
            True,
        )


def test_a_baseline_is_exported_too_and_columns_are_matched_by_name(fleet, tmp_path):
    searchrun("export", *fleet.where, "--out", tmp_path / "trees", "--pick", "boosting", check=True)
    frame = pd.read_csv(fleet.folder / "test.csv").rename(columns=str.upper).assign(Other=1)
    frame.iloc[::-1, ::-1].to_parquet(today := tmp_path / "today.parquet")
    predicted = table_of(searchrun("predict", tmp_path / "trees", today))
    error = np.sqrt(np.mean((predicted.rul - [100, 9, 40]) ** 2))
    assert error == pytest.approx(fleet.status["baselines"][3]["testError"], rel=1e-5)
    frame.drop(columns="=1+1").to_csv(lacking := tmp_path / "lacking.csv", index=False)
    refused = searchrun("predict", tmp_path / "trees", lacking)
    assert (refused.returncode, "has no column =1+1" in refused.stderr) == (2, True)


def test_refit_takes_no_healthy_unit_for_a_failure_and_keeps_the_cap(tmp_path):
    failed = gearboxes(12)
    saved(tmp_path, columns(failed))
    young = gearboxes(9, seed=1).query("left > 55").assign(unit=lambda f: "new " + f.unit)
    today = saved(tmp_path, columns(pd.concat([failed, young])), "today.csv")
    first = exported(
        tmp_path, manifest("boxes", SEARCH, data={"uri": "data.csv"}, evaluation={"epochs": 15})
    )
    refused = searchrun("refit", first.model, today, "--out", tmp_path / "new")
    assert refused.returncode == 2
    assert "9 units, such as new G1, " in refused.stderr

    ends = failed.query("left == 0")[["unit", "cycle"]].assign(event="failure")
    ways = {
        "(12 failed, 9 running)": ["--events", saved(tmp_path, ends, "events.csv")],
        "(21 failed)": ["--all-failed"],
    }
    for number, (counts, way_out) in enumerate(ways.items()):
        new = tmp_path / f"new{number}"
        assert counts in searchrun("refit", first.model, today, "--out", new, *way_out).stdout
        assert (
            read_model(new).calibration.bounds.cap == read_model(first.model).calibration.bounds.cap
        )


def test_an_unfit_file_exits_with_2_and_what_was_left_out_is_shown_everywhere(fleet, tmp_path):
    tail = saved(tmp_path, pd.read_csv(fleet.folder / "test.csv").tail(2))
    script = [sys.executable, fleet.model / "predict.py", tail]
    for done in (
        searchrun("predict", fleet.model, tail),
        subprocess.run(script, capture_output=True, text=True),
    ):
        assert done.returncode == 2
        assert done.stdout.splitlines()[1].startswith("e0,80,,,,its history is too short")

    (line,) = fleet.status["leftOut"]
    assert line == "train.csv: 1 column: constant (site)"
    manifest_file = fleet.folder / "fleet.yaml"
    texts = [
        searchrun("run", manifest_file, "--store", fleet.folder / "store").stdout,
        searchrun("validate", manifest_file).stdout,
        Path(fleet.status["report"]).read_text(),
        (fleet.model / "README.md").read_text(),
    ]
    assert all(f"Left out: {line}" in text for text in texts)
    assert "Needs a reading every 1, " in texts[-1]


def test_validate_shows_what_was_read_and_stores_nothing(fleet, tmp_path):
    shown = searchrun("validate", fleet.folder / "fleet.yaml", cwd=tmp_path, check=True).stdout
    assert "6 units with 6 lives (6 failed); 4 signals" in shown
    assert "5 folds" in shown
    assert "Gaps: <script> 6.0%" in shown
    assert json.loads((fleet.model / "card.json").read_text())["data"] in shown
    assert not os.listdir(tmp_path)  # noqa: PTH208


@pytest.fixture(scope="module")
def series(tmp_path_factory):
    """Its next value depends on the size of its last, which no linear model can use."""
    folder, rng, values = tmp_path_factory.mktemp("series"), np.random.default_rng(0), [0.0]
    for _ in range(1499):
        values.append(1.5 - 1.2 * min(abs(values[-1]), 3) + rng.normal(0, 0.4))
    dates = pd.date_range("2020-01-01", periods=1500)
    frame = pd.DataFrame(
        {"Day": dates, "Load": np.round(values, 3), "Heat": rng.random(1500).round(2)}
    )
    frame.drop(index=[50, 1300]).to_csv(folder / "load.csv", index=False)
    space = {name: {"values": [8]} for name in ("window", "filters1", "filters2", "filters3")}
    space |= {"dense": {"values": [32]}}
    task = {"time": "Day", "value": "Load", "inputs": ["Heat"], "horizon": 2, "model": "stl-cnn"}
    search = {"algorithm": "pbil", "space": space | {"learningRate": {"values": [0.003]}}}
    changes = {"data": {"uri": "load.csv"}, "search": search, "evaluation": {"epochs": 20}}
    return exported(folder, manifest("load", SEARCH, forecast=task, **changes))


def test_the_network_beats_the_linear_forecasters_where_the_series_is_not_linear(series):
    errors = [b["testError"] for b in series.status["baselines"] if b["name"] != "boosting"]
    assert series.status["best"]["testError"] < 0.95 * min(errors)


def test_forecasts_reproduce_the_test_error_and_every_runtime_agrees(series):
    data = series.folder / "load.csv"
    every = table_of(searchrun("predict", series.model, data, "--all"))
    assert list(every) == ["time", "step", "forecast", "lower", "upper", "status"]
    tested = every.iloc[2 * 1049 :].merge(pd.read_csv(data), left_on="time", right_on="Day")
    error = np.mean((tested.forecast - tested.Load) ** 2)
    assert error == pytest.approx(series.status["best"]["testError"], rel=1e-4)
    latest = every.tail(2).reset_index(drop=True)
    assert list(latest.time) == ["2024-02-09", "2024-02-10"]
    for runtime in ("litert", "onnx"):
        pd.testing.assert_frame_equal(by_script(series.model, data, runtime), latest, atol=1e-4)


def test_evaluate_reproduces_the_test_error_and_sees_drift(series, tmp_path):
    data = series.folder / "load.csv"
    answer = json.loads(searchrun("evaluate", series.model, data, "-o", "json", check=True).stdout)
    assert answer["error"] == pytest.approx(series.status["best"]["testError"], rel=1e-4)
    later = pd.read_csv(data).tail(300).assign(Heat=lambda table: table.Heat + 0.5)
    later.to_csv(tmp_path / "later.csv", index=False)
    said = searchrun("evaluate", series.model, tmp_path / "later.csv", check=True).stdout
    assert "heat has drifted: its mean by +1." in said
    assert "load has drifted" not in said


def test_refit_trains_the_same_genes_on_all_of_todays_data(series, tmp_path):
    frame = pd.read_csv(series.folder / "load.csv")
    frame.assign(Load=100 + frame.Load).to_csv(today := tmp_path / "today.csv", index=False)
    searchrun("refit", series.model, today, "--out", tmp_path / "new", check=True)
    card = json.loads((tmp_path / "new/card.json").read_text())
    old = json.loads((series.model / "card.json").read_text())
    genes = [[member.get("genes") for member in c.get("members", [c])] for c in (old, card)]
    assert (genes[1], "tested" in card) == (genes[0], False)
    assert table_of(searchrun("predict", tmp_path / "new", today)).forecast.between(97, 103).all()


def test_predict_ends_quietly_when_its_reader_does(series):
    command = f"{SEARCHRUN} predict model load.csv --all | head -1"
    done = subprocess.run(command, shell=True, cwd=series.folder, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("time,step,forecast,lower,upper,status\n", "")
